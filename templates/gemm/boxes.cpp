#include "templates/gemm/boxes.hpp"

#include "templates/elements.hpp"

namespace ocblas::templates::gemm {
namespace {

using ptxgen::Type;
using ptxgen::Value;

constexpr int kBufferBytes = 16 * kLineBytes;

/// For each warp. With three warpgroups, a second would cost a stage.
int buffers_of(const Spec& spec) { return spec.warps() > 8 ? 1 : 2; }

}  // namespace

int staging_bytes(const Spec& spec) {
  return spec.boxed_outputs == 0 ? 0 : spec.finishing_warps() * buffers_of(spec) * kBufferBytes;
}

ptxgen::Box Mapped::box(Value along, Value across, const Item& item) const {
  Value matrix = item.batch[0] * batch_steps[0];
  for (size_t axis = 1; axis < batch_steps.size(); ++axis)
    matrix = matrix + item.batch[axis] * batch_steps[axis];
  return {map, {convert(Type::s32, along), convert(Type::s32, across), bitcast(Type::s32, matrix)}};
}

BoxWriter::BoxWriter(const Graph& graph, const Spec& spec, std::span<const Mapped> maps,
                     Value staging, const Item& item, Value warp)
    : buffers_(buffers_of(spec)),
      staging_(staging + warp * (buffers_ * kBufferBytes)),
      item_(item),
      row_(item.row + convert(Type::u64, warp * 16)) {
  for (size_t i = 0; spec.boxed_outputs >> i != 0; ++i) {
    if ((spec.boxed_outputs >> i & 1) == 0) continue;
    const DType dtype = graph.dtype_of(graph.outputs()[i]);
    outputs_.push_back({i, dtype, &maps[outputs_.size()]});
    boxes_in_group_ += kGroup * bytes_of(dtype) / kLineBytes;
  }
  if (!outputs_.empty()) wait_for_tiles(warp.builder(), 0);
}

void BoxWriter::store(Value group, const std::vector<Values>& results) const {
  Value number = group * boxes_in_group_;
  for (const Output& output : outputs_) {
    const int width = kLineBytes / bytes_of(output.dtype);
    const std::span<const Value> values = results[output.position];
    for (int column = 0; column < kGroup; column += width) {
      // A thread has two rows of every fourth pair.
      store_box(number, output, group * kGroup + column,
                values.subspan(static_cast<size_t>(column / 2)));
      number = number + 1;
    }
  }
}

void BoxWriter::store_box(Value number, const Output& output, Value column,
                          std::span<const Value> values) const {
  ptxgen::Builder& builder = row_.builder();
  const int bytes = bytes_of(output.dtype);
  const Value lane = builder.thread_index() & (ptxgen::kWarpSize - 1);
  const Value own =
      ((lane >> 2) * kLineBytes + (lane & 3) * (2 * bytes)) ^ ((lane >> 2) * kVectorBytes);
  const Value buffer = staging_ + (number & (buffers_ - 1)) * kBufferBytes;
  wait_for_tiles(builder, buffers_ - 1);
  builder.warp_barrier();
  for (int offset = 0; offset < kLineBytes; offset += 8 * bytes) {
    for (const int row : {0, 8}) {
      store_elements(output.dtype, values.first(2), buffer + (own ^ offset) + row * kLineBytes);
      values = values.subspan(2);
    }
  }
  publish_shared(builder);
  builder.warp_barrier();
  builder.if_(elect(builder), [&] {
    store_tile(buffer, output.mapped->box(item_.column + convert(Type::u64, column), row_, item_));
    commit_tiles(builder);
  });
}

}  // namespace ocblas::templates::gemm
