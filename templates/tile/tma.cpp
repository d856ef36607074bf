#include "templates/tile/tma.hpp"

namespace ocblas::templates {

using ptxgen::Type;
using ptxgen::Value;

ptxgen::Box TmaOperand::box(Value along, Value across, const Values& batch) const {
  if (offset) {
    using ptxgen::TensorMap;
    const Value near =
        (*offset & ((int64_t{1} << TensorMap::kFarShift) - 1)) >> log2_of(kVectorBytes);
    return {map,
            {convert(Type::s32, along), convert(Type::s32, across), convert(Type::s32, near)},
            convert(Type::s32, *offset >> TensorMap::kFarShift)};
  }
  Value matrix = batch[0] * batch_steps[0];
  for (size_t axis = 1; axis < batch_steps.size(); ++axis)
    matrix = matrix + batch[axis] * batch_steps[axis];
  return {map, {convert(Type::s32, along), convert(Type::s32, across), bitcast(Type::s32, matrix)}};
}

void load_by_tma(const TmaOperand& operand, const TileShape& shape, const TileRange& range,
                 Value step, int sharers, const Pipeline& pipeline, PipelineState state,
                 int lines_before, OutsideBox outside) {
  ptxgen::Builder& builder = step.builder();
  const Value own_rows = (builder.block_index() & (sharers - 1)) * (lines_in_box(shape) / sharers);
  const Value own = convert(Type::u64, own_rows);
  const Value k = convert(Type::u64, step * shape.depth);
  const Value start = pipeline.address_of(state) + (own_rows + lines_before) * kLineBytes;
  // TMA has no elements of 16 bytes, and takes each as two.
  const auto along = [&](Value index) { return bytes_of(shape.dtype) > 8 ? index * 2 : index; };
  for (int first = 0; first < shape.lines; first += lines_in_box(shape)) {
    const auto load = [&](Value line) {
      load_tile(start + first * kLineBytes, pipeline.full(state.stage),
                shape.is_transposed ? operand.box(along(line), k + own, range.batch)
                                    : operand.box(along(k), line + own, range.batch),
                sharers);
    };
    const Value line = range.first_line + first;
    if (outside == OutsideBox::replaced) {
      load(select(range.lines > first, line, range.first_line));
    } else {
      builder.if_(range.lines > first, [&] { load(line); });
    }
  }
}

// The swizzle is by 128 bytes. Groups of eight rows are 1,024 bytes apart, and a transposed tile's
// boxes are 8,192 bytes apart.
Values wgmma_descriptors(Value start, bool is_transposed) {
  const uint32_t leading = is_transposed ? kGroup * kLineBytes >> 4 : 1;
  Values all{join(((start & 0x3FFFF) >> 4) + (leading << 16),
                  start.builder().integer(Type::u32, 1 << 30 | 1024 >> 4))};
  for (int quarter = 1; quarter < 4; ++quarter)
    all.push_back(all[0] + (quarter * (is_transposed ? 16 * kLineBytes : 32) >> 4));
  return all;
}

}  // namespace ocblas::templates
