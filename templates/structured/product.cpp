// These two kernels multiply any band by a vector. The first reads each element once, for both its
// row and its column, and the second adds the partial sums in a fixed order.

#include "templates/common/conversions.hpp"
#include "templates/common/loops.hpp"
#include "templates/structured/chunk.hpp"
#include "templates/structured/kernels.hpp"

namespace ocblas::templates::structured {
namespace {

using ptxgen::kWarpSize;
using ptxgen::Type;
using ptxgen::Value;

constexpr int kWarps = kStripRows / kWarpSize;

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
                        first_column_of(parameters.a, strip));
}

void sum_chunk(const Spec& spec, const Declared& parameters, const Chunk& chunk) {
  ptxgen::Builder& builder = chunk.row.builder();
  const DType dtype = spec.dtype;
  const Reading reading = spec.reading;
  const int bytes = bytes_of(dtype);
  const int line_bytes = kStripRows * bytes;
  const Value thread = builder.thread_index();
  const Value zero = zero_of(builder, dtype);
  const Value own_column = chunk.first_column + widened(thread);
  const Value has_row = chunk.row < parameters.a.rows;
  Value x_of_columns;
  Value x_of_row;
  Value warp_sums;
  if (has_column_sums(reading)) {
    x_of_row = load_element(dtype, address_of(parameters.x, chunk.row), has_row);
    warp_sums = builder.shared_memory(static_cast<uint32_t>(kWarps * line_bytes));
    for (int warp = 0; warp < kWarps; ++warp)
      store_element(dtype, zero, warp_sums + thread * bytes + warp * line_bytes);
  }
  if (has_row_sums(reading)) {
    x_of_columns = builder.shared_memory(static_cast<uint32_t>(line_bytes));
    const Value x =
        load_element(dtype, address_of(parameters.x, own_column), thread < chunk.columns);
    store_element(dtype, x, x_of_columns + thread * bytes);
  }
  builder.barrier();

  // What is not stored adds no term, since a zero would make NaN of an infinity in x.
  const Values row_sum = builder.variables({&zero, 1});
  chunk.for_each_group([&](Value first, const std::vector<Chunk::Element>& elements) {
    Values a;
    for (const Chunk::Element& element : elements)
      a.push_back(load_element(dtype, element.address, element.is_stored));
    if (has_row_sums(reading)) {
      const Values x = chunk.load_group(x_of_columns, first);
      Value sum = row_sum[0];
      for (size_t i = 0; i < a.size(); ++i) {
        const Value own = reading == Reading::hermitian
                              ? select(elements[i].is_diagonal, real(a[i]), a[i])
                              : a[i];
        sum = select(elements[i].is_stored, fma(own, x[i], sum), sum);
      }
      builder.assign(row_sum, {sum});
    }
    if (!has_column_sums(reading)) return;
    Values terms;
    for (size_t i = 0; i < a.size(); ++i) {
      const auto& [address, is_stored, is_diagonal] = elements[i];
      terms.push_back(select(is_mirrored(reading) ? is_stored & ~is_diagonal : is_stored,
                             (has_conjugates(reading) ? conj(a[i]) : a[i]) * x_of_row, zero));
    }
    const Value sum = sum_over_lanes(terms);
    const int lanes = kWarpSize / static_cast<int>(terms.size());
    const Value lane = builder.lane_index();
    const Value place =
        (thread >> log2_of(kWarpSize)) * kStripRows + first + (lane >> log2_of(lanes));
    builder.if_((lane & (lanes - 1)) == 0,
                [&] { store_element(dtype, sum, warp_sums + place * bytes); });
  });

  if (has_row_sums(reading)) {
    const Value place = partial_at(spec, parameters, chunk.number * parameters.a.rows + chunk.row);
    builder.if_(has_row, [&] { store_element(dtype, row_sum[0], place); });
  }
  if (!has_column_sums(reading)) return;
  builder.barrier();
  builder.if_(thread < chunk.columns, [&] {
    Value sum = zero;
    for (int warp = 0; warp < kWarps; ++warp)
      sum = sum + load_element(dtype, warp_sums + thread * bytes + warp * line_bytes);
    store_element(dtype, sum, column_sum_at(spec, parameters, chunk.strip, own_column));
  });
}

/// Adds the partials that have the numbers from `first` to before `end`, many loads at a time.
Value add_partials(DType dtype, Value sum, Value first, Value end,
                   const std::function<Value(Value)>& address) {
  const int at_once = bytes_of(dtype) > 8 ? 8 : 16;
  return fold_range(first, end, at_once, {sum}, [&](Value number, Values total) {
    Values partials;
    for (int i = 0; i < at_once; ++i)
      partials.push_back(load_element(dtype, address(number + i), number + i < end));
    for (const Value partial : partials) total[0] = total[0] + partial;
    return total;
  })[0];
}

}  // namespace

void emit_partial_sums(ptxgen::Builder& builder, const Spec& spec, const Declared& parameters) {
  const Value alpha = value_of(parameters.alpha, spec.dtype);
  const Chunk chunk(builder, spec, parameters);
  builder.if_((chunk.columns > 0) & (alpha != 0), [&] { sum_chunk(spec, parameters, chunk); });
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
  const DeclaredBand& band = parameters.a;
  const Value index = widened(builder.block_index()) * kStripRows + widened(builder.thread_index());
  builder.if_(index < y_length(spec, parameters), [&] {
    const Value alpha = value_of(parameters.alpha, spec.dtype);
    Value sum = zero_of(builder, spec.dtype);
    if (has_row_sums(spec.reading)) {
      const Value strip = widened(builder.block_index());
      const Value last = end_column_of(band, strip) - first_column_of(band, strip) - 1;
      sum = add_partials(
          spec.dtype, sum, builder.integer(Type::s64, 0),
          select(alpha == 0, 0, (last >> parameters.chunk_shift) + 1),
          [&](Value chunk) { return partial_at(spec, parameters, chunk * band.rows + index); });
    }
    if (has_column_sums(spec.reading)) {
      const Value first = max(index + band.lowest, 0);
      const Value last = min(index + band.highest, band.rows - 1);
      sum =
          add_partials(spec.dtype, sum, first >> log2_of(kStripRows),
                       select((alpha == 0) | (first > last), 0, (last >> log2_of(kStripRows)) + 1),
                       [&](Value strip) { return column_sum_at(spec, parameters, strip, index); });
    }
    finish_element(spec, parameters, index, alpha, sum);
  });
}

}  // namespace ocblas::templates::structured
