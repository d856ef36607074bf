#include "templates/gemm/arrays.hpp"

#include "templates/evaluator.hpp"
#include "templates/gates.hpp"

namespace ocblas::templates::gemm {

using ptxgen::Type;
using ptxgen::Value;

Arrays::Arrays(ptxgen::Builder& builder, const Graph& graph, const Spec& spec)
    : scalars(declare_scalars(builder, graph)) {
  const size_t rank = 2 + size_t{spec.batch_rank};
  for (const char* name : {"a", "b", "second_b"}) {
    if (factors.size() <= spec.products)
      factors.push_back(Array::declare(builder, name, spec.dtype, Run::across, rank, 64));
  }
  for (const std::span<const Port> ports :
       {std::span(graph.arrays()).subspan(spec.products), std::span(graph.outputs())}) {
    for (const Port& port : ports)
      others.push_back(Array::declare(builder, port.name, graph.dtype_of(port),
                                      spec.runs[others.size()], rank, 64));
  }
  // The right factors stand for the products.
  std::vector<Array> inputs(factors.begin() + 1, factors.end());
  inputs.insert(inputs.end(), others.begin(), others.end());
  apply_gates(graph, inputs);
  std::copy(inputs.begin() + spec.products, inputs.end(), others.begin());
  if (spec.products == 1) factors[0].gate = inputs[0].gate;
}

Value start_of_matrix(const Array& array, const Values& batch) {
  Value offset = convert(Type::u64, batch[0]) * array.strides[2];
  for (size_t axis = 1; axis < batch.size(); ++axis)
    offset = offset + convert(Type::u64, batch[axis]) * array.strides[2 + axis];
  return array.at_offset(offset);
}

}  // namespace ocblas::templates::gemm
