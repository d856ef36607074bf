#include "templates/elementwise/operands.hpp"

#include <algorithm>

#include "ptxgen/text.hpp"
#include "templates/axes.hpp"
#include "templates/elements.hpp"
#include "templates/lower.hpp"

namespace ocblas::templates::elementwise {

using ptxgen::Type;
using ptxgen::Value;

Value Array::at_offset(Value offset) const {
  if (offset.type() == Type::u32) {
    offset = bitcast(Type::u64, convert(Type::s64, bitcast(Type::s32, offset)));
  }
  return start + (offset << log2_of(bytes_of(dtype)));
}

Value Array::at(std::span<const Value> indices) const {
  Value offset = indices[0] * strides[0];
  for (size_t axis = 1; axis < indices.size(); ++axis)
    offset = offset + indices[axis] * strides[axis];
  return at_offset(offset);
}

Values Array::load(Value address, int length) const {
  if (run == Run::repeated) {
    Values copies(static_cast<size_t>(length), load_elements(dtype, 1, address)[0]);
    return copies;
  }
  if (run == Run::forward) return load_elements(dtype, length, address);
  const Values values = load_elements(dtype, length, address - (length - 1) * bytes_of(dtype));
  return {values.rbegin(), values.rend()};
}

void Array::store(Value address, Values values) const {
  if (run == Run::backward) {
    std::ranges::reverse(values);
    address = address - (std::ssize(values) - 1) * bytes_of(dtype);
  }
  store_elements(dtype, values, address);
}

Operands::Operands(ptxgen::Builder& builder, const Graph& graph, const Spec& spec, size_t rank)
    : builder_(builder), graph_(graph) {
  for (const Port& port : graph.scalars()) {
    scalars_.push_back(builder.parameter(port.name, carried_type(graph.dtype_of(port))));
  }
  const auto declare = [&](const Port& port) {
    Array array{graph.dtype_of(port),
                spec.run_of(inputs.size() + outputs.size()),
                builder.parameter(port.name, Type::u64),
                {}};
    for (size_t axis = 0; axis < rank; ++axis) {
      array.strides.push_back(builder.parameter(format_text("{}_stride{}", port.name, axis),
                                                index_type(spec.index_bits)));
    }
    return array;
  };
  for (const Port& port : graph.arrays()) inputs.push_back(declare(port));
  for (const Port& port : graph.outputs()) outputs.push_back(declare(port));
}

std::vector<Values> Operands::compute(std::span<const Values> loaded, int length) const {
  std::vector<Values> runs(outputs.size());
  Values element;
  for (size_t i = 0; i < static_cast<size_t>(length); ++i) {
    element.clear();
    for (const Values& run : loaded) element.push_back(run[i]);
    const Values results = lower(builder_, graph_, element, scalars_);
    for (size_t output = 0; output < runs.size(); ++output) runs[output].push_back(results[output]);
  }
  return runs;
}

void wait_for_inputs(ptxgen::Builder& builder) {
  if (builder.target().has(ptxgen::kDependentLaunch)) builder.wait_for_previous_grid();
}

}  // namespace ocblas::templates::elementwise
