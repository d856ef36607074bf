#include "templates/tile/tile_loader.hpp"

#include <algorithm>

#include "ptxgen/ir/async.hpp"
#include "templates/common/elements.hpp"

namespace ocblas::templates {

using ptxgen::Type;
using ptxgen::Value;

TileLoader::TileLoader(const SharedTile& tile, bool has_vectors, int threads, const Array& array,
                       const TileRange& range, Value k)
    : builder_(k.builder()),
      range_(range),
      k_(k),
      is_transposed_(tile.shape.is_transposed),
      element_bytes_(bytes_of(tile.shape.dtype)),
      has_vectors_(has_vectors),
      length_(has_vectors && tile.is_transposed == is_transposed_ ? kVectorBytes / element_bytes_
                                                                  : 1),
      tile_k_(tile.shape.depth),
      lines_(bitcast(Type::s32, range.lines)),
      corner_(start_of_matrix(array, range.batch) +
              range.first_line * array.strides[1] * element_bytes_),
      directions_(directions(tile, threads, array)) {}

std::array<TileLoader::Direction, 2> TileLoader::directions(const SharedTile& tile, int threads,
                                                            const Array& array) const {
  const Value thread = builder_.thread_index();
  std::array<Direction, 2> axes{
      {{tile.shape.depth, 0, tile.k_step, thread, array.strides[0] * element_bytes_},
       {tile.shape.lines, 0, tile.line_step, thread, array.strides[1] * element_bytes_}}};
  if (is_transposed_) std::swap(axes[0], axes[1]);
  // Where the copy transposes the operand, eight lanes along k by four lines have no bank
  // conflicts.
  const int lanes =
      std::min(axes[0].size / length_, tile.is_transposed == is_transposed_ ? threads : 8);
  axes[0].span = lanes * length_;
  axes[0].own = (thread & (lanes - 1)) * length_;
  if (has_vectors_) axes[0].global_step = builder_.integer(Type::u64, element_bytes_);
  axes[1].span = threads / lanes;
  axes[1].own = thread >> log2_of(lanes);
  return axes;
}

void TileLoader::perform(std::span<const Copy> copies) const {
  const int bytes = length_ * element_bytes_;
  if (bytes >= 4 && builder_.target().has(ptxgen::kAsyncCopies)) {
    for (const Copy& copy : copies)
      copy_async(copy.to, copy.from, bytes,
                 copy.bytes.value_or(builder_.integer(Type::u32, bytes)));
    return;
  }
  std::vector<Values> loaded;
  loaded.reserve(copies.size());
  for (const Copy& copy : copies)
    loaded.push_back(
        load_words(bytes, copy.bytes ? select(*copy.bytes != 0, copy.from, corner_) : copy.from));
  for (size_t i = 0; i < copies.size(); ++i) {
    if (const std::optional<Value>& inside = copies[i].bytes) {
      for (Value& word : loaded[i]) word = select(*inside != 0, word, 0);
    }
    store_words(bytes, loaded[i], copies[i].to);
  }
}

Value TileLoader::first_source() const {
  const auto& [inner, outer] = directions_;
  const Value own = convert(Type::u64, inner.own) * inner.global_step +
                    convert(Type::u64, outer.own) * outer.global_step;
  return corner_ + own +
         convert(Type::u64, range_.first_step) *
             ((is_transposed_ ? outer : inner).global_step * tile_k_);
}

Value TileLoader::next_source(Value source) const {
  return source + directions_[is_transposed_ ? 1 : 0].global_step * tile_k_;
}

Value TileLoader::whole_steps() const {
  const Value steps = min(range_.end_step, convert(Type::u32, k_ >> log2_of(tile_k_)));
  return select(lines_ == directions_[is_transposed_ ? 0 : 1].size, steps, 0);
}

void TileLoader::load(Value tile, Value source, Value step) const {
  const Value left = convert(Type::s32, min(k_ - convert(Type::u64, step) * tile_k_, tile_k_));
  copy(tile, source, select(step < range_.end_step, left, 0));
}

void TileLoader::copy(Value tile, Value source, std::optional<Value> k_left) const {
  const auto& [inner, outer] = directions_;
  const Value to = tile + inner.own * inner.shared_step + outer.own * outer.shared_step;
  const auto bytes_inside = [&](int line, int along) -> std::optional<Value> {
    if (!k_left) return std::nullopt;
    const Value inner_left =
        (is_transposed_ ? lines_ : *k_left) - bitcast(Type::s32, directions_[0].own);
    const Value outer_left =
        (is_transposed_ ? *k_left : lines_) - bitcast(Type::s32, directions_[1].own);
    const Value elements = bitcast(Type::u32, min(max(inner_left - along, 0), length_));
    return select(outer_left > line, elements * element_bytes_, 0);
  };
  const Value line_step = outer.global_step * outer.span;
  std::vector<Copy> copies;
  for (int line = 0; line < outer.size; line += outer.span) {
    for (int along = 0; along < inner.size; along += inner.span) {
      copies.push_back({to + (along * inner.shared_step + line * outer.shared_step),
                        source + inner.global_step * along, bytes_inside(line, along)});
    }
    source = source + line_step;
  }
  if (outer.span <= outer.size) return perform(copies);
  builder_.if_(outer.own < outer.size, [&] { perform(copies); });
}

}  // namespace ocblas::templates
