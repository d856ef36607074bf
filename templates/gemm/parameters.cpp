#include "templates/gemm/parameters.hpp"

#include <algorithm>

#include "templates/common/load_predicates.hpp"

namespace ocblas::templates::gemm {

void add_arrays(ParameterDeclarer& declarer, DType dtype, DType b_dtype, size_t products,
                const VectorLayouts& layouts) {
  constexpr std::array kNames{"a", "b", "second_b"};
  for (size_t factor = 0; factor <= products; ++factor)
    declarer.add_array(kNames.at(factor), factor == 0 ? dtype : b_dtype, VectorLayout::strided);
  declarer.add_graph_arrays(layouts, products);
}

Operands::Operands(ParameterDeclarer& declarer, const Graph& graph, size_t products)
    : scalars(declarer.declared_scalars) {
  // The right factors stand for the products, which are the graph's first inputs.
  const std::span<Array> arrays = declarer.declared_arrays;
  emit_load_predicates(graph, arrays.subspan(1));
  if (products == 1) arrays[0].predicate = arrays[1].predicate;
  std::ranges::copy(arrays.first(1 + products), std::back_inserter(factors));
  std::ranges::copy(arrays.subspan(1 + products), std::back_inserter(others));
}

Declared::Declared(ptxgen::Builder& builder, const Graph& graph, const Spec& spec) {
  ParameterDeclarer declarer(builder, graph);
  add_arrays(declarer, spec.dtype, spec.b_dtype, spec.products, spec.layouts);
  walk(declarer, spec);
  static_cast<Operands&>(*this) = Operands(declarer, graph, spec.products);
  // A list is read as soon as a work tile is known.
  if (spec.listed_arrays != 0) wait_for_inputs(builder);
}

}  // namespace ocblas::templates::gemm
