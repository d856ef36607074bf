#include "templates/attention/epilogue.hpp"

namespace ocblas::templates::attention {

using ptxgen::Value;

Epilogue::Epilogue(const Work& work)
    : work_(work), context_(work.context), graph_(context_.formula.graph) {}

std::vector<bool> Epilogue::needed_nodes(bool is_per_row) const {
  std::vector<NodeId> roots;
  for (const Port& output : graph_.outputs()) {
    if (output.per_row == is_per_row) roots.push_back(output.node);
  }
  return reachable_pointwise(graph_, roots);
}

bool Epilogue::has_row_outputs() const {
  return std::ranges::any_of(graph_.outputs(), &Port::per_row);
}

Value Epilogue::address_of(size_t array, Value row, Value column) const {
  const Value start = work_.row_of(array, row);
  if (work_.arrays[array].layout == VectorLayout::broadcast) return start;
  if (context_.spec.vector_length == 1) return work_.along(array, start, column);
  return start + convert(ptxgen::Type::u64, column) * bytes_of(work_.arrays[array].dtype);
}

void Epilogue::run(bool is_per_row, Value row, Value column, const Values& results,
                   Value logsumexp) const {
  const std::vector<bool> is_needed = needed_nodes(is_per_row);
  const auto address_in = [&](size_t array) {
    return is_per_row ? work_.row_of(array, row) : address_of(array, row, column);
  };
  std::vector<Lowering::Known> elements(results.size(), Lowering::Known(is_needed.size()));
  for (NodeId id = 0; id < is_needed.size(); ++id) {
    const Node& node = graph_.nodes()[id];
    if (!is_needed[id]) continue;
    Values given;
    if (node.primitive == Primitive::array) {
      given = work_.arrays[node.index()].load(address_in(node.index()),
                                              static_cast<int>(results.size()));
    } else if (!is_pointwise(node.primitive)) {
      given = node.primitive == Primitive::attention ? results : Values(results.size(), logsumexp);
      for (Value& x : given) x = cast_unrounded(x, context_.spec.sum_dtype(), node.dtype);
    }
    for (size_t i = 0; i < elements.size(); ++i) {
      if (!given.empty()) elements[i][id] = given[i];
      context_.lowering.add(id, elements[i]);
    }
  }
  for (size_t array = graph_.arrays().size(); const Port& output : graph_.outputs()) {
    if (output.per_row == is_per_row) {
      Values values;
      for (const Lowering::Known& known : elements) values.push_back(known[output.node].value());
      work_.arrays[array].store(address_in(array), values);
    }
    ++array;
  }
}

void Epilogue::store(Value row, Value column, const Values& results, Value logsumexp) const {
  const size_t length = context_.spec.vector_length;
  for (size_t i = 0; i < results.size() / length; ++i) {
    const Value own = column + i * length;
    context_.builder.if_((row < context_.parameters.rows) & (own < context_.parameters.columns),
                         [&] { run(false, row, own, slice_of(results, i, length), logsumexp); });
  }
}

void Epilogue::store_row(Value row, Value logsumexp) const {
  context_.builder.if_(row < context_.parameters.rows,
                       [&] { run(true, row, context_.word(0), {logsumexp}, logsumexp); });
}

}  // namespace ocblas::templates::attention
