#include "templates/gemm/parameters.hpp"

#include "templates/common/load_predicates.hpp"

namespace ocblas::templates::gemm {

Declared::Declared(ptxgen::Builder& builder, const Graph& graph, const Spec& spec) {
  ParameterDeclarer declarer(builder, graph);
  constexpr std::array kNames{"a", "b", "second_b"};
  for (size_t factor = 0; factor <= spec.products; ++factor)
    declarer.add_array(kNames.at(factor), spec.dtype, VectorLayout::strided);
  declarer.add_graph_arrays(spec.layouts, spec.products);
  walk(declarer, spec);

  // The right factors stand for the products, which are the graph's first inputs.
  std::vector<Array>& arrays = declarer.declared_arrays;
  emit_load_predicates(graph, std::span(arrays).subspan(1));
  if (spec.products == 1) arrays[0].predicate = arrays[1].predicate;
  scalars = declarer.declared_scalars;
  factors.assign(arrays.begin(), arrays.begin() + 1 + spec.products);
  others.assign(arrays.begin() + 1 + spec.products, arrays.end());
}

}  // namespace ocblas::templates::gemm
