#include "templates/language/vector_products.hpp"

#include <utility>

namespace ocblas::templates::language {
namespace {

bool has_vector(const Product& product, const Shape& result) {
  return !product.has_rows || !product.has_columns || result.extents[0] == kOne ||
         result.extents[1] == kOne;
}

}  // namespace

std::optional<Launch> as_sums(const Launch& launch) {
  if (!launch.product || !has_vector(*launch.product, launch.along.shape)) return std::nullopt;
  const Product& product = *launch.product;
  const Graph& epilogue = launch.graph;
  Graph graph;
  const auto factor = [&](const std::string& name, Storage storage) {
    return cast(graph.array(name, product.dtype, storage.tag()), computed_dtype(product.dtype));
  };
  const Term left = factor("left", product.left);
  std::vector<Term> copies(epilogue.nodes().size());
  for (size_t i = 0; i < product.rights.size(); ++i) {
    const Term term = left * factor("right" + std::to_string(i), product.rights[i]);
    // The cores start from +0, as BLAS does, and so never give -0.
    copies[epilogue.arrays()[i].node] = apply(Primitive::sum, {term}) + 0;
  }
  for (const Port& port : std::span(epilogue.arrays()).subspan(product.rights.size()))
    copies[port.node] = graph.array(port.name, epilogue.dtype_of(port), port.tag);
  for (const Port& port : epilogue.scalars())
    copies[port.node] = graph.scalar(port.name, epilogue.dtype_of(port), port.tag);
  for (size_t id = 0; id < copies.size(); ++id) {
    if (copies[id].graph != nullptr) continue;
    Node node = epilogue.nodes()[id];
    for (NodeId& operand : node.operands) operand = copies[operand].node;
    copies[id] = graph.add(std::move(node));
  }
  for (const Port& port : epilogue.outputs()) graph.store(port.name, copies[port.node], port.tag);

  const size_t arrays = graph.arrays().size() + graph.outputs().size();
  for (size_t array = 1 + product.rights.size(); array < arrays; ++array) graph.set_per_row(array);
  // Any axis marks it as a reduction.
  return Launch{std::move(graph), {launch.along.shape, 1}};
}

}  // namespace ocblas::templates::language
