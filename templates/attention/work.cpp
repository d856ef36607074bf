#include "templates/attention/work.hpp"

namespace ocblas::templates::attention {
namespace {

using ptxgen::Type;
using ptxgen::Value;
using Declared = Parameters<ParameterDeclarer>;

Declared declared(ParameterDeclarer& declarer, const Spec& spec) {
  Declared parameters;
  declarer.add_graph_arrays(spec.layouts);
  parameters.walk(declarer, spec);
  return parameters;
}

}  // namespace

Context::Context(ptxgen::Builder& its_builder, const Graph& graph, const Spec& its_spec)
    : builder(its_builder),
      spec(its_spec),
      formula(graph, spec),
      declarer(builder, formula.graph),
      parameters(declared(declarer, spec)),
      lowering(builder, formula.graph, declarer.declared_scalars),
      warp(builder.warp_index()) {}

Work::Work(const Context& its_context, Value its_number)
    : context(its_context), number(its_number), arrays(context.declarer.declared_arrays) {
  const Declared& parameters = context.parameters;
  const auto [section, in_section] = parameters.section[1].divide(number);
  const auto [from_last, matrix] = parameters.section[0].divide(in_section);
  first_row = (parameters.row_tiles - 1 - from_last) * context.spec.tile_rows();
  const Values batch = indices_of(section * parameters.section[0].size + matrix, parameters.batch,
                                  context.spec.batch_rank);
  for (Array& array : arrays) {
    for (size_t axis = 0; axis < batch.size(); ++axis) {
      array.start = array.at_offset(convert(Type::u64, batch[axis]) *
                                    array.strides[Declared::kFirstBatchAxis + axis]);
    }
  }
}

Value Work::row_of(size_t array, Value row) const {
  const Array& own = arrays[array];
  row = min(row, context.parameters.rows - 1);
  if (context.spec.core == Core::wgmma)
    return own.at_offset(convert(Type::u64, row) * own.strides[1]);
  const auto [query, head] = context.parameters.heads.divide(row);
  const Value offset = convert(Type::u64, query) * own.strides[1];
  return own.at_offset(offset + convert(Type::u64, head) * own.strides[Declared::kHeadAxis]);
}

Value Work::along(size_t array, Value address, Value index) const {
  const Array& own = arrays[array];
  return address + convert(Type::u64, index) * (own.strides[0] * bytes_of(own.dtype));
}

}  // namespace ocblas::templates::attention
