#include "templates/gemm/boxes.hpp"

#include "ptxgen/tensor_map.hpp"
#include "templates/elements.hpp"
#include "templates/gemm/walks.hpp"

namespace ocblas::templates::gemm {

using ptxgen::Type;
using ptxgen::Value;

ptxgen::Box Mapped::box(Value along, Value across, const Item& item) const {
  Value matrix = item.batch[0] * batch_steps[0];
  for (size_t axis = 1; axis < batch_steps.size(); ++axis)
    matrix = matrix + item.batch[axis] * batch_steps[axis];
  return {map, {convert(Type::s32, along), convert(Type::s32, across), bitcast(Type::s32, matrix)}};
}

void BoxWriter::store(const Mapped& output, DType dtype, int column, const Values& values) {
  constexpr int kRowBytes = ptxgen::TensorMap::kBoxBytes;
  ptxgen::Builder& builder = row_.builder();
  const int bytes = bytes_of(dtype);
  const Value lane = builder.thread_index() & (ptxgen::kWarpSize - 1);
  const Value own =
      ((lane >> 2) * kRowBytes + (lane & 3) * (2 * bytes)) ^ ((lane >> 2) * kVectorBytes);
  for (size_t pair = 0; 2 * pair < values.size(); column += kRowBytes / bytes) {
    const Value buffer = staging_ + boxes_ % 2 * (kWarpStagingBytes / 2);
    // The tile before may have ended on either buffer.
    wait_for_tiles(builder, boxes_++ == 0 ? 0 : 1);
    builder.warp_barrier();
    for (int offset = 0; offset < kRowBytes; offset += 8 * bytes) {
      for (const int row : {0, 8})
        store_elements(dtype, run_in(values, pair++, 2), buffer + (own ^ offset) + row * kRowBytes);
    }
    publish_shared(builder);
    builder.warp_barrier();
    builder.if_(lane == 0, [&] {
      store_tile(buffer,
                 output.box(item_.column + column, item_.row + convert(Type::u64, row_), item_));
      commit_tiles(builder);
    });
  }
}

}  // namespace ocblas::templates::gemm
