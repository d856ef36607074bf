#include "templates/gemm/guard.hpp"

#include <map>

#include "templates/common/conversions.hpp"
#include "templates/tile/structured_factor.hpp"

namespace ocblas::templates::gemm {
namespace {

using ptxgen::Type;
using ptxgen::Value;

Value has_any_not_finite(std::span<const Value> values) {
  Values probes(std::min<size_t>(values.size(), 4), values[0].builder().real(values[0].type(), 0));
  for (size_t i = 0; i < values.size(); ++i) probes[i % 4] = fma(values[i], 0, probes[i % 4]);
  for (size_t i = 1; i < probes.size(); ++i) probes[0] = probes[0] + probes[i];
  return probes[0] != 0;
}

}  // namespace

Values Guard::sums_by_loop(size_t product, std::span<const Fragment> fragments, Value row,
                           Value column) const {
  ptxgen::Builder& builder = row.builder();
  std::optional<StructuredFactor> structured;
  if (spec_.has_structured_a())
    structured.emplace(work_.factors[0], spec_.a_structure, parameters_.k);
  Values initial(fragments.size() * static_cast<size_t>(spec_.vector_length()),
                 zero_of(builder, spec_.accumulator_dtype()));
  initial.push_back(builder.integer(Type::u64, 0));
  return builder.loop(initial, [&](Values state) {
    const Value k = state.back();
    const Value short_k = convert(Type::u32, k);
    const auto row_of = [&](int offset) { return convert(Type::u32, work_.row) + row + offset; };
    const auto load = [&](size_t factor, int offset) {
      if (factor == 0 && structured)
        return structured->complete(structured->fetch(row_of(offset), short_k), row_of(offset),
                                    short_k);
      const Array& array = work_.factors[factor];
      const TileRange range = work_.range_of(factor);
      const Value first = factor == 0 ? row : column;
      const Value step = array.strides[1] * bytes_of(array.dtype);
      const Value address = start_of_matrix(array, work_.batch) +
                            (range.first_line + convert(Type::u64, first)) * step +
                            k * array.strides[0] * bytes_of(array.dtype);
      return load_elements(array.dtype, 1, address + step * offset,
                           first + offset < range.lines)[0];
    };
    std::map<std::pair<size_t, int>, Value> loaded;
    const auto element = [&](size_t factor, int offset) {
      const auto [place, is_new] = loaded.try_emplace({factor, offset});
      if (is_new) place->second = load(factor, offset);
      return spec_.is_conjugated(factor) ? conj(place->second) : place->second;
    };
    for (size_t i = 0; const Fragment& fragment : fragments) {
      const Value a = element(0, fragment.row);
      for (int j = 0; j < spec_.vector_length(); ++j, ++i) {
        const Value sum = fma(a, element(1 + product, fragment.column + j), state[i]);
        state[i] = is_triangular(spec_.a_structure.form)
                       ? select(structured.value().is_in_triangle(row_of(fragment.row), short_k),
                                sum, state[i])
                       : sum;
      }
    }
    state.back() = k + 1;
    return ptxgen::Builder::Iteration{state, state.back() < parameters_.k};
  });
}

// A finite sum stays as it is, so that its bits do not depend on its neighbours.
Values Guard::checked(size_t product, std::span<const Fragment> fragments, Value row, Value column,
                      const Values& sums) const {
  const bool checks_range = spec_.core == Core::bf16x6 || is_triangular(spec_.a_structure.form);
  if (!checks_range && !work_.is_misaligned) return sums;
  const auto is_wrong = [&](std::span<const Value> some) {
    if (!checks_range) return work_.is_misaligned.value();
    return work_.is_misaligned ? *work_.is_misaligned | has_any_not_finite(some)
                               : has_any_not_finite(some);
  };
  return row.builder().replace_if(is_wrong(sums), sums, [&] {
    Values redone = sums_by_loop(product, fragments, row, column);
    for (size_t i = 0; i < sums.size(); ++i)
      redone[i] = select(is_wrong({&sums[i], 1}), redone[i], sums[i]);
    return redone;
  });
}

}  // namespace ocblas::templates::gemm
