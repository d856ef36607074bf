#include "templates/gemm/box_writer.hpp"

#include <algorithm>
#include <tuple>

#include "templates/common/elements.hpp"

namespace ocblas::templates::gemm {
namespace {

using ptxgen::Type;
using ptxgen::Value;

constexpr int kBufferBytes = 16 * kLineBytes;

/// Returns the staging buffers of each warp. With three warpgroups, a second would cost a stage.
int buffers_of(const Spec& spec) { return spec.warps() > 8 ? 1 : 2; }

}  // namespace

int staging_bytes(const Spec& spec) {
  return spec.boxed_outputs == 0 ? 0 : spec.finishing_warps() * buffers_of(spec) * kBufferBytes;
}

BoxWriter::BoxWriter(const Graph& graph, const Spec& spec, std::span<const TmaOperand> maps,
                     Value staging, const EpilogueView& tile, const WorkTile& work, Value warp)
    : inputs_(graph.arrays().size() - spec.products),
      view_(tile.moved(warp * 16, warp.builder().integer(Type::u32, 0))),
      buffers_(buffers_of(spec)),
      staging_(staging + warp * (buffers_ * kBufferBytes)),
      work_(work),
      row_(work.row + convert(Type::u64, warp * 16)) {
  const TmaOperand* next_map = maps.data();
  for (size_t i = 0; spec.boxed_outputs >> i != 0; ++i) {
    if (!spec.is_boxed(i)) continue;
    const DType dtype = graph.dtype_of(graph.outputs()[i]);
    outputs_.push_back({i, dtype, spec.is_mapped(i) ? next_map++ : nullptr});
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
      // A thread holds every fourth pair of columns, in two rows.
      store_box(number, output, group * kGroup + column,
                values.subspan(static_cast<size_t>(column / 2)));
      number = number + 1;
    }
  }
}

// Neighbouring lanes take neighbouring elements, so that a store touches few sectors.
void BoxWriter::copy_out(Value buffer, const Output& output, Value column) const {
  const int bytes = bytes_of(output.dtype);
  const int width = kLineBytes / bytes;
  const int lanes = std::min(width, ptxgen::kWarpSize);
  const Value lane = buffer.builder().lane_index();
  const Value own_row = lane >> log2_of(lanes);
  const Value own_column = lane & (lanes - 1);
  const Value own = (own_row * kLineBytes + own_column * bytes) ^ (own_row * kVectorBytes);
  std::vector<std::tuple<int, int, Values>> loaded;
  for (int row = 0; row < 16; row += ptxgen::kWarpSize / lanes) {
    for (int first = 0; first < width; first += lanes) {
      const Value place = own ^ ((first * bytes) ^ (row % 8 * kVectorBytes));
      loaded.emplace_back(row, first, load_words(bytes, buffer + place + row * kLineBytes));
    }
  }
  const EpilogueView view = view_.moved(own_row, column + own_column);
  for (const auto& [row, first, words] : loaded)
    view.store_bits(inputs_ + output.position, row, first, words);
}

void BoxWriter::store_box(Value number, const Output& output, Value column,
                          std::span<const Value> values) const {
  ptxgen::Builder& builder = row_.builder();
  const int bytes = bytes_of(output.dtype);
  const Value lane = builder.lane_index();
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
  if (output.mapped != nullptr) publish_shared(builder);
  builder.warp_barrier();
  if (output.mapped == nullptr) copy_out(buffer, output, column);
  // TMA cannot reach a misaligned matrix of a list.
  Predicate is_reached;
  if (output.mapped != nullptr && output.mapped->offset) {
    is_reached = (convert(Type::u32, *output.mapped->offset) & (kVectorBytes - 1)) == 0;
    builder.if_(~*is_reached, [&] { copy_out(buffer, output, column); });
  }
  const auto store_by_tma = [&] {
    store_tile(buffer,
               output.mapped->box(work_.column + convert(Type::u64, column), row_, work_.batch));
  };
  builder.if_(elect(builder), [&] {
    // Every box commits a group, even an empty one, since the wait above counts them.
    if (output.mapped != nullptr)
      is_reached ? builder.if_(*is_reached, store_by_tma) : store_by_tma();
    commit_tiles(builder);
  });
}

}  // namespace ocblas::templates::gemm
