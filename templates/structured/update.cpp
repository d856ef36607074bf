// This kernel scales a triangle, or gives it an update of rank 1 or 2.

#include "templates/common/conversions.hpp"
#include "templates/structured/chunk.hpp"
#include "templates/structured/kernels.hpp"

namespace ocblas::templates::structured {
namespace {

using ptxgen::Value;

/// The update adds, for each of its terms, a factor of the row times one of the column.
struct Term {
  Value of_row;
  /// This is an array in shared memory.
  Value of_columns;
};

std::vector<Term> load_terms(const Spec& spec, const Declared& parameters, const Chunk& chunk,
                             Value alpha) {
  ptxgen::Builder& builder = alpha.builder();
  const Value thread = builder.thread_index();
  const int bytes = bytes_of(spec.dtype);
  const auto mirrored = [&](Value x) { return spec.reading == Reading::hermitian ? conj(x) : x; };
  const std::array vectors{parameters.x, parameters.y};
  std::vector<Term> terms;
  for (size_t i = 0; i < (spec.task == Task::rank_2 ? 2 : 1); ++i) {
    const Value of_row =
        load_element(spec.dtype, address_of(vectors[i], chunk.row), chunk.row < parameters.a.rows);
    const Value other =
        load_element(spec.dtype, address_of(vectors[1 - i], chunk.first_column + widened(thread)),
                     thread < chunk.columns);
    terms.push_back({of_row, builder.shared_memory(static_cast<uint32_t>(kStripRows * bytes))});
    store_element(spec.dtype, (i == 0 ? alpha : mirrored(alpha)) * mirrored(other),
                  terms[i].of_columns + thread * bytes);
  }
  builder.barrier();
  return terms;
}

/// As in the reference BLAS, a column whose factors are 0 is kept, whatever those of its rows are.
Values updated(const Values& old, const std::vector<Term>& terms, const Chunk& chunk, Value first) {
  Values sums = old;
  Values is_kept(old.size(), first.builder().from_bits(ptxgen::Type::pred, 1));
  for (const auto& [of_row, of_columns] : terms) {
    for (size_t i = 0; const Value of_column : chunk.load_group(of_columns, first)) {
      sums[i] = fma(of_row, of_column, sums[i]);
      is_kept[i] = is_kept[i] & (of_column == 0);
      ++i;
    }
  }
  for (size_t i = 0; i < sums.size(); ++i) sums[i] = select(is_kept[i], old[i], sums[i]);
  return sums;
}

}  // namespace

void emit_update(ptxgen::Builder& builder, const Spec& spec, const Declared& parameters) {
  const bool is_scaling = spec.task < Task::rank_1;
  const bool is_hermitian = spec.reading == Reading::hermitian;
  const Value alpha = value_of(parameters.alpha, spec.dtype);
  const Chunk chunk(builder, spec, parameters);
  builder.if_((chunk.columns > 0) & (alpha != (is_scaling ? 1 : 0)), [&] {
    const std::vector<Term> terms =
        is_scaling ? std::vector<Term>{} : load_terms(spec, parameters, chunk, alpha);
    chunk.for_each_group([&](Value first, const std::vector<Chunk::Element>& elements) {
      Values a;
      for (const auto& [address, is_stored, is_diagonal] : elements)
        a.push_back(
            load_element(spec.dtype, address, is_scaling ? is_stored & (alpha != 0) : is_stored));
      if (!is_scaling) a = updated(a, terms, chunk, first);
      for (size_t i = 0; i < a.size(); ++i) {
        const Chunk::Element& element = elements[i];
        if (is_scaling) a[i] = (is_hermitian ? real(alpha) : alpha) * a[i];
        if (is_hermitian) a[i] = select(element.is_diagonal, real(a[i]), a[i]);
        builder.if_(element.is_stored, [&] { store_element(spec.dtype, a[i], element.address); });
      }
    });
  });
}

}  // namespace ocblas::templates::structured
