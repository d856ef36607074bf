#include "templates/attention/merge.hpp"

#include <cmath>

#include "templates/common/loops.hpp"
#include "templates/common/tickets.hpp"

namespace ocblas::templates::attention {

using ptxgen::Type;
using ptxgen::Value;

Merge::Merge(const Work& work, Value split, Value buffer)
    : work_(work),
      context_(work.context),
      spec_(context_.spec),
      split_(split),
      buffer_(buffer),
      bytes_(bytes_of(spec_.sum_dtype())),
      length_(kVectorBytes / bytes_) {}

// A warp's number counts through the rows first.
void Merge::share(const Softmax& softmax, const Values& accumulators) const {
  ptxgen::Builder& builder = context_.builder;
  const Value lane = builder.lane_index();
  const Value line = buffer_ + (context_.warp * kWarpRows + (lane >> 2)) * spec_.partial_bytes();
  const Value own = line + (lane & 3) * (2 * bytes_);
  const auto place = [&](size_t row, size_t column) {
    return static_cast<int>(8 * row) * spec_.partial_bytes() + static_cast<int>(column) * bytes_;
  };
  for (size_t i = 0; i < accumulators.size(); i += 2)
    builder.store(own, slice_of(accumulators, i / 2, 2),
                  place(row_in_fragments(i), column_in_fragments(i)));
  const Softmax::Rows peaks = softmax.peaks();
  const Softmax::Rows totals = softmax.totals();
  builder.if_((lane & 3) == 0, [&] {
    for (size_t row = 0; row < peaks.size(); ++row)
      builder.store(line, std::array{peaks[row], totals[row]}, place(row, spec_.width));
  });
}

// All of a pass's loads go out together, since each trip to the cache is much of a short call.
Merge::Partial Merge::merged(Value first, int step, Value count, int at_once, Value column) const {
  ptxgen::Builder& builder = context_.builder;
  const Type type = spec_.sum_type();
  Values none(static_cast<size_t>(length_) + 1, builder.real(type, 0));
  none.push_back(builder.real(type, -HUGE_VAL));
  Values all = fold_range(context_.word(0), count, at_once, none, [&](Value some, Values sums) {
    const Value old_peak = sums.back();
    Value peak = old_peak;
    std::vector<Values> partials;
    for (int i = 0; i < at_once; ++i) {
      const Value start = first + convert(first.type(), min(some + i, count - 1) * step);
      Values& own = partials.emplace_back(
          builder.load(type, length_, start + convert(first.type(), column * bytes_)));
      const Values ends = builder.load(type, 2, start, spec_.width * bytes_);
      append(own, {ends[1], ends[0]});
      peak = max_nan(peak, ends[0]);
    }
    sums.pop_back();
    const Value kept = weight_of(spec_, old_peak - base_of(peak));
    for (Value& sum : sums) sum = sum * kept;
    for (size_t i = 0; i < partials.size(); ++i) {
      const Value weight = weight_of(spec_, partials[i].back() - base_of(peak));
      for (size_t j = 0; j < sums.size(); ++j)
        sums[j] = select(some + i < count, fma(partials[i][j], weight, sums[j]), sums[j]);
    }
    sums.push_back(peak);
    return sums;
  });
  return {slice_of(all, 0, all.size() - 2), all.back(), all[all.size() - 2]};
}

Merge::Partial Merge::of_warps(Value row, Value column) const {
  return merged(buffer_ + row * spec_.partial_bytes(), spec_.tile_rows() * spec_.partial_bytes(),
                context_.word(spec_.key_warps), spec_.key_warps, column);
}

Value Merge::split_address(Value row, Value split) const {
  const Value rows = min(context_.parameters.rows, spec_.tile_rows());
  const Value number = (work_.number * rows + row) * context_.parameters.splits.size + split;
  return context_.parameters.partials + mul_wide(number, spec_.partial_bytes());
}

void Merge::for_own_vectors(const std::function<void(Value, Value)>& body) const {
  const int vectors = spec_.width / length_;
  const Value rows = min(context_.parameters.rows - work_.first_row, spec_.tile_rows());
  for_range(context_.builder.thread_index(), rows * vectors, spec_.warps() * ptxgen::kWarpSize,
            [&](Value vector) {
              const Value row = small_quotient(vector, vectors);
              body(row, (vector - row * vectors) * length_);
            });
}

void Merge::store(const std::function<Partial(Value, Value)>& partial_at,
                  Value first_column) const {
  ptxgen::Builder& builder = context_.builder;
  const Epilogue epilogue(work_);
  const Value logsumexps = builder.shared_memory(static_cast<uint32_t>(spec_.tile_rows() * bytes_));
  for_own_vectors([&](Value row, Value column) {
    auto [sums, peak, total] = partial_at(row, column);
    const Value factor = normalizer_of(spec_, total);
    for (Value& sum : sums) sum = sum * factor;
    const Value logsumexp = logsumexp_of(peak, total);
    epilogue.store(work_.first_row + row, first_column + column, sums, logsumexp);
    if (epilogue.has_row_outputs())
      builder.if_(column == 0, [&] { builder.store(logsumexps + row * bytes_, {&logsumexp, 1}); });
  });
  if (!epilogue.has_row_outputs()) return;
  builder.barrier();
  const Value row = builder.thread_index();
  const Value rows = min(context_.parameters.rows - work_.first_row, spec_.tile_rows());
  builder.if_((row < rows) & (first_column + spec_.width >= context_.parameters.columns), [&] {
    epilogue.store_row(work_.first_row + row,
                       builder.load(spec_.sum_type(), 1, logsumexps + row * bytes_)[0]);
  });
}

void Merge::finish(const Softmax& softmax, const Values& accumulators, Value first_column) const {
  ptxgen::Builder& builder = context_.builder;
  builder.barrier();
  share(softmax, accumulators);
  builder.barrier();
  if (!spec_.is_split) return store(std::bind_front(&Merge::of_warps, this), first_column);
  for_own_vectors([&](Value row, Value column) {
    const Partial own = of_warps(row, column);
    const Value start = split_address(row, split_);
    builder.store(start + convert(Type::u64, column * bytes_), own.sums);
    builder.if_(column == 0, [&] {
      builder.store(start, std::array{own.peak, own.total}, spec_.width * bytes_);
    });
  });
  const Value is_last =
      is_last_split(context_.parameters.tickets, work_.number, context_.parameters.splits.size);
  builder.if_(is_last, [&] {
    const auto of_splits = [&](Value row, Value column) {
      return merged(split_address(row, context_.word(0)), spec_.partial_bytes(),
                    context_.parameters.splits.size, spec_.core == Core::fma ? 4 : 16, column);
    };
    store(of_splits, first_column);
  });
}

}  // namespace ocblas::templates::attention
