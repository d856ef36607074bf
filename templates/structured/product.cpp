// These two kernels multiply any band by a vector. The first reads each element once, for both its
// row and its column, and the second adds the partial sums in a fixed order.

#include "templates/common/conversions.hpp"
#include "templates/common/loops.hpp"
#include "templates/structured/chunk.hpp"
#include "templates/structured/kernels.hpp"
#include "templates/tuning/h100.hpp"

namespace ocblas::templates::structured {
namespace {

using ptxgen::kWarpSize;
using ptxgen::Type;
using ptxgen::Value;

/// Adds each term over the warp, and returns one of the sums: the first lanes get the first. Each
/// round halves the terms, so there is about one shuffle for each.
Value sum_over_lanes(Values terms) {
  ptxgen::Builder& builder = terms[0].builder();
  const Value lane = builder.lane_index();
  for (int distance = kWarpSize / 2; distance > 0; distance /= 2) {
    const size_t half = terms.size() / 2;
    const Value is_upper = (lane & distance) != 0;
    for (size_t i = 0; i < std::max<size_t>(half, 1); ++i) {
      const Value sent = half == 0 ? terms[i] : select(is_upper, terms[i], terms[i + half]);
      const Value kept = half == 0 ? terms[i] : select(is_upper, terms[i + half], terms[i]);
      terms[i] = kept + builder.shuffle(sent, lane ^ distance);
    }
    terms.resize(std::max<size_t>(half, 1));
  }
  return terms[0];
}

Value partial_at(const Spec& spec, const Declared& parameters, Value index) {
  return parameters.partials + bitcast(Type::u64, index * bytes_of(spec.dtype));
}

Value column_sum_at(const Spec& spec, const Declared& parameters, Value strip, Value column) {
  return partial_at(spec, parameters,
                    parameters.column_sums + strip * parameters.strip_columns + column -
                        first_column_of(spec, parameters.a, strip));
}

/// This sums a chunk along its rows, down its columns, or both.
class ChunkSums {
 public:
  ChunkSums(const Spec& spec, const Declared& parameters, const Chunk& chunk)
      : builder_(chunk.strip.builder()),
        spec_(spec),
        parameters_(parameters),
        chunk_(chunk),
        bytes_(bytes_of(spec.dtype)),
        warps_(spec.strip_rows / kWarpSize),
        thread_(builder_.thread_index()),
        row_(chunk.first_row + widened(thread_)),
        has_row_(row_ < chunk.band.rows),
        zero_(zero_of(builder_, spec.dtype)) {}

  void emit() {
    prepare();
    const Value row_sum = sum_groups();
    if (has_row_sums(spec_.reading)) {
      const Value place = partial_at(spec_, parameters_, chunk_.number * chunk_.band.rows + row_);
      builder_.if_(has_row_, [&] { store_element(spec_.dtype, row_sum, place); });
    }
    if (!has_column_sums(spec_.reading)) return;
    builder_.barrier();
    for_range(thread_, chunk_.columns, spec_.strip_rows, [&](Value column) {
      Value sum = zero_;
      for (int warp = 0; warp < warps_; ++warp)
        sum = sum + load_element(spec_.dtype, warp_sum_at(column + warp * kMostChunkColumns));
      store_element(
          spec_.dtype, sum,
          column_sum_at(spec_, parameters_, chunk_.strip, chunk_.first_column + widened(column)));
    });
  }

 private:
  Value warp_sum_at(Value index) const { return warp_sums_ + index * bytes_; }

  void prepare() {
    if (has_row_sums(spec_.reading)) {
      x_of_columns_ = builder_.shared_memory(static_cast<uint32_t>(kMostChunkColumns * bytes_));
      for (int first = 0; first < kMostChunkColumns; first += spec_.strip_rows) {
        const Value column = thread_ + first;
        copy_element(spec_.dtype, x_of_columns_ + column * bytes_,
                     address_of(parameters_.x, chunk_.first_column + widened(column)),
                     column < chunk_.columns);
      }
      commit_element_copies(builder_);
    }
    if (has_column_sums(spec_.reading)) {
      x_of_row_ = load_element(spec_.dtype, address_of(parameters_.x, row_), has_row_);
      warp_sums_ =
          builder_.shared_memory(static_cast<uint32_t>(warps_ * kMostChunkColumns * bytes_));
      for (int first = 0; first < warps_ * kMostChunkColumns; first += spec_.strip_rows)
        store_element(spec_.dtype, zero_, warp_sum_at(thread_ + first));
    }
    wait_for_element_copies(builder_, 0);
    builder_.barrier();
  }

  /// A whole warp takes each group of columns in which it has any element. What is not stored adds
  /// no term, since a zero would make NaN of an infinity in x.
  Value sum_groups() const {
    const DeclaredBand& band = chunk_.band;
    const int group = h100::structured::kThreadBytes / bytes_;
    const auto in_chunk = [&](Value column) {
      return clamped(column - chunk_.first_column, widened(chunk_.columns));
    };
    const Value first = in_chunk(row_ - band.highest);
    const Value count = select(has_row_, in_chunk(row_ - band.lowest + 1) - first, 0);
    const Value diagonal = convert(Type::u32, bitcast(Type::u64, row_ - chunk_.first_column));
    const Value warp_row = row_ - widened(builder_.lane_index());
    const Value warp_first = in_chunk(warp_row - band.highest) & ~static_cast<uint32_t>(group - 1);
    const Value warp_end =
        select(warp_row < band.rows, in_chunk(warp_row + kWarpSize - band.lowest), 0);
    const Values row_sum = builder_.variables({&zero_, 1});
    const Value start_column = chunk_.first_column + widened(warp_first);
    const Value start = address_of(band, spec_.dtype, row_, start_column);
    // The walk is an address, and the distance to the next.
    const Values first_walk{start, address_of(band, spec_.dtype, row_, start_column + 1) - start};
    fold_range(warp_first, warp_end, group, first_walk, [&](Value column, Values walk) {
      std::vector<Element> elements;
      for (int i = 0; i < group; ++i) {
        const Value is_stored = column - first + i < count;
        const Value is_diagonal = diagonal - column == i;
        elements.push_back({load_element(spec_.dtype, walk[0], is_stored), is_stored, is_diagonal});
        walk = {walk[0] + walk[1], walk[1] + bitcast(Type::u64, band.growth * bytes_)};
      }
      if (has_row_sums(spec_.reading))
        builder_.assign(row_sum, {add_along_row(row_sum[0], column, elements)});
      if (has_column_sums(spec_.reading)) add_down_columns(column, elements);
      return walk;
    });
    return row_sum[0];
  }

  struct Element {
    Value value;
    Value is_stored;
    Value is_diagonal;
  };

  Value add_along_row(Value sum, Value first, const std::vector<Element>& elements) const {
    const Values x = chunk_.load_group(x_of_columns_, first, static_cast<int>(elements.size()));
    for (size_t i = 0; const auto& [a, is_stored, is_diagonal] : elements) {
      const Value own = spec_.reading == Reading::hermitian ? select(is_diagonal, real(a), a) : a;
      sum = select(is_stored, fma(own, x[i++], sum), sum);
    }
    return sum;
  }

  void add_down_columns(Value first, const std::vector<Element>& elements) const {
    Values terms;
    for (const auto& [a, is_stored, is_diagonal] : elements) {
      terms.push_back(select(is_mirrored(spec_.reading) ? is_stored & ~is_diagonal : is_stored,
                             (has_conjugates(spec_.reading) ? conj(a) : a) * x_of_row_, zero_));
    }
    const Value sum = sum_over_lanes(terms);
    const int lanes = kWarpSize / static_cast<int>(terms.size());
    const Value lane = builder_.lane_index();
    const Value place =
        (thread_ >> log2_of(kWarpSize)) * kMostChunkColumns + first + (lane >> log2_of(lanes));
    builder_.if_((lane & (lanes - 1)) == 0,
                 [&] { store_element(spec_.dtype, sum, warp_sum_at(place)); });
  }

  ptxgen::Builder& builder_;
  const Spec& spec_;
  const Declared& parameters_;
  const Chunk& chunk_;
  int bytes_;
  int warps_;
  Value thread_;
  Value row_;
  Value has_row_;
  Value zero_;
  Value x_of_row_;
  /// These two are in shared memory. Each warp has its own sum of each column.
  Value x_of_columns_;
  Value warp_sums_;
};

/// Adds the partials that have the numbers from `first` to before `end`, many loads at a time. A
/// band in short strips has few.
Value add_partials(const Spec& spec, Value sum, Value first, Value end,
                   const std::function<Value(Value)>& address) {
  const int at_once = spec.strip_rows < kMostChunkColumns ? 4 : bytes_of(spec.dtype) > 8 ? 8 : 16;
  return fold_range(first, end, at_once, {sum}, [&](Value number, Values total) {
    Values partials;
    for (int i = 0; i < at_once; ++i)
      partials.push_back(load_element(spec.dtype, address(number + i), number + i < end));
    for (const Value partial : partials) total[0] = total[0] + partial;
    return total;
  })[0];
}

Value merged_sum(const Spec& spec, const Declared& parameters, Value index, Value is_read) {
  ptxgen::Builder& builder = index.builder();
  const DeclaredBand& band = parameters.a;
  const int shift = log2_of(spec.strip_rows);
  Value sum = zero_of(builder, spec.dtype);
  if (has_row_sums(spec.reading)) {
    const Value columns = clamped(
        end_column_of(spec, band, index >> shift) - first_column_of(spec, band, index >> shift),
        INT32_MAX);
    const Value chunks =
        parameters.chunk_columns.divide(columns + parameters.chunk_columns.size - 1).quotient;
    sum = add_partials(
        spec, sum, builder.integer(Type::s64, 0), widened(select(is_read, chunks, 0)),
        [&](Value chunk) { return partial_at(spec, parameters, chunk * band.rows + index); });
  }
  if (!has_column_sums(spec.reading)) return sum;
  const Value first = max(index + band.lowest, 0);
  const Value last = min(index + band.highest, band.rows - 1);
  return add_partials(spec, sum, first >> shift,
                      select(is_read & (first <= last), (last >> shift) + 1, 0),
                      [&](Value strip) { return column_sum_at(spec, parameters, strip, index); });
}

}  // namespace

void emit_partial_sums(ptxgen::Builder& builder, const Spec& spec, const Declared& parameters) {
  // Left to itself, ptxas spills a register here to fit a sixth block.
  if (spec.sm >= 90 && spec.sm < 120 && spec.dtype == DType::f64 && is_mirrored(spec.reading))
    builder.set_resident_blocks(5 * kMostChunkColumns / spec.strip_rows);
  const Value alpha = value_of(parameters.alpha, spec.dtype);
  const Chunk chunk(builder, spec, parameters);
  builder.if_((chunk.columns > 0) & (alpha != 0),
              [&] { ChunkSums(spec, parameters, chunk).emit(); });
}

void finish_element(const Spec& spec, const Declared& parameters, Value index, Value alpha,
                    Value sum) {
  const Value address = address_of(parameters.y, index);
  const Value beta = value_of(parameters.beta, spec.dtype);
  const Value old = load_element(spec.dtype, address, beta != 0);
  sum = sum + load_element(spec.dtype, address_of(parameters.x, index), parameters.is_unit != 0);
  // A complex 1 would make NaN of an infinity.
  const Value kept = select(beta == 1, old, beta * old);
  store_element(spec.dtype, select(alpha == 1, sum + kept, fma(alpha, sum, kept)), address);
}

void emit_merge(ptxgen::Builder& builder, const Spec& spec, const Declared& parameters) {
  const Value index =
      widened(builder.block_index()) * kMergeThreads + widened(builder.thread_index());
  builder.if_(index < y_length(spec, parameters), [&] {
    const Value alpha = value_of(parameters.alpha, spec.dtype);
    const Value sum = spec.task == Task::merge
                          ? merged_sum(spec, parameters, index, alpha != 0)
                          : load_element(spec.dtype, partial_at(spec, parameters, index));
    finish_element(spec, parameters, index, alpha, sum);
  });
}

}  // namespace ocblas::templates::structured
