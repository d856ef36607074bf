#include "templates/tile/tile_loader.hpp"

#include <algorithm>

#include "ptxgen/ir/async.hpp"
#include "templates/common/conversions.hpp"
#include "templates/common/elements.hpp"

namespace ocblas::templates {

using ptxgen::Type;
using ptxgen::Value;

TileLoader::TileLoader(const SharedTile& tile, bool has_vectors, int threads, const Array& array,
                       const TileRange& range, Value k, Structure structure)
    : builder_(k.builder()),
      tile_(tile),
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
      structured_(structure.form == Form::general
                      ? std::nullopt
                      : std::optional<StructuredFactor>(std::in_place, array, structure, k)),
      directions_(directions(tile, threads, array)) {}

std::array<TileLoader::Direction, 2> TileLoader::directions(const SharedTile& tile, int threads,
                                                            const Array& array) const {
  const Value thread = builder_.thread_index();
  std::array<Direction, 2> axes{{{tile.shape.depth, 0, thread, array.strides[0] * element_bytes_},
                                 {tile.shape.lines, 0, thread, array.strides[1] * element_bytes_}}};
  if (is_transposed_) std::swap(axes[0], axes[1]);
  // Where the copy transposes the operand, eight lanes along k by four lines have no bank
  // conflicts. A structured operand may lie either way in memory, so a warp takes nearly a square.
  const int most_lanes = tile.is_swizzled ? (structured_ ? 4 : tile_k_ / length_)
                         : tile.is_transposed == is_transposed_ ? threads
                                                                : 8;
  const int lanes = std::min(axes[0].size / length_, most_lanes);
  axes[0].span = lanes * length_;
  axes[0].own = (thread & (lanes - 1)) * length_;
  if (has_vectors_) axes[0].global_step = builder_.integer(Type::u64, element_bytes_);
  axes[1].span = threads / lanes;
  axes[1].own = thread >> log2_of(lanes);
  return axes;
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

std::vector<TileLoader::Copy> TileLoader::copies() const {
  const auto& [inner, outer] = directions_;
  std::vector<Copy> all;
  for (int across = 0; across < outer.size; across += outer.span) {
    for (int along = 0; along < inner.size; along += inner.span) all.push_back({along, across});
  }
  return all;
}

Values TileLoader::sources_of(Value source) const {
  const auto& [inner, outer] = directions_;
  const Value row_step = outer.global_step * outer.span;
  Values sources;
  for (const auto [along, across] : copies()) {
    if (along == 0 && across > 0) source = source + row_step;
    sources.push_back(source + inner.global_step * along);
  }
  return sources;
}

Value TileLoader::target_of(Value tile, Copy copy) const {
  const auto& [inner, outer] = directions_;
  return is_transposed_
             ? tile_.moved(tile + tile_.offset(inner.own, outer.own), copy.along, copy.across)
             : tile_.moved(tile + tile_.offset(outer.own, inner.own), copy.across, copy.along);
}

Values TileLoader::bytes_inside(Value step) const {
  const Value left = convert(Type::s32, min(k_ - convert(Type::u64, step) * tile_k_, tile_k_));
  const Value k_left = select(step < range_.end_step, left, 0);
  const Value inner_left =
      (is_transposed_ ? lines_ : k_left) - bitcast(Type::s32, directions_[0].own);
  const Value outer_left =
      (is_transposed_ ? k_left : lines_) - bitcast(Type::s32, directions_[1].own);
  Values bytes;
  for (const auto [along, across] : copies()) {
    const Value elements = bitcast(Type::u32, min(max(inner_left - along, 0), length_));
    bytes.push_back(select(outer_left > across, elements * element_bytes_, 0));
  }
  return bytes;
}

Value TileLoader::is_line_inside(Copy copy) const {
  return lines_ - bitcast(Type::s32, directions_[1].own) > copy.across;
}

void TileLoader::if_copying(const std::function<void()>& body) const {
  const Direction& outer = directions_[1];
  outer.span <= outer.size ? body() : builder_.if_(outer.own < outer.size, body);
}

bool TileLoader::is_async() const {
  return length_ * element_bytes_ >= 4 && builder_.target().has(ptxgen::kAsyncCopies);
}

std::array<Value, 2> TileLoader::indices_of(Copy copy, Value step) const {
  return {convert(Type::u32, range_.first_line) + directions_[1].own + copy.across,
          step * tile_k_ + directions_[0].own + copy.along};
}

Values TileLoader::fetch(Value source, Value step) const {
  Values words;
  if (structured_) {
    for (const Copy copy : copies()) {
      const auto [line, k] = indices_of(copy, step);
      words.push_back(structured_->fetch(line, k));
    }
    return words;
  }
  const Values bytes = bytes_inside(step);
  for (size_t i = 0; const Value from : sources_of(source))
    append(words, load_words(length_ * element_bytes_, from, bytes[i++] != 0));
  return words;
}

void TileLoader::put(Value tile, const Values& words, Value step) const {
  const std::vector<Copy> all = copies();
  if_copying([&] {
    for (size_t i = 0; i < all.size(); ++i) {
      Values own = slice_of(words, i, words.size() / all.size());
      if (structured_) {
        const auto [line, k] = indices_of(all[i], step);
        own = pack(tile_.shape.dtype, std::array{structured_->complete(own[0], line, k)});
      }
      store_words(length_ * element_bytes_, own, target_of(tile, all[i]));
    }
  });
}

// ptxas would wait for each small load before the next, unless an iteration lies between the loads
// and their stores.
void TileLoader::start(Value last_tile) {
  if (length_ * element_bytes_ < 4 || structured_)
    ahead_ = builder_.variables(fetch(first_source(), range_.first_step));
  if (!is_async() || is_transposed_ || !has_vectors_ || !tile_.is_swizzled) return;
  // `load_whole` skips the lines that are outside, which must be zeros in every stage by then.
  const Values zeros(kVectorBytes / 4, builder_.integer(Type::u32, 0));
  if_copying([&] {
    for (const Copy copy : copies())
      builder_.if_(~is_line_inside(copy),
                   [&] { builder_.store(target_of(last_tile, copy), zeros); });
  });
}

Value TileLoader::whole_steps() const {
  const Value steps = min(range_.end_step, convert(Type::u32, k_ >> log2_of(tile_k_)));
  return is_transposed_ ? select(lines_ == directions_[0].size, steps, 0) : steps;
}

void TileLoader::load_whole(Value tile, Value source) const {
  const Value bytes = builder_.integer(Type::u32, kVectorBytes);
  const Values sources = sources_of(source);
  if_copying([&] {
    for (size_t i = 0; const Copy copy : copies()) {
      const Value target = target_of(tile, copy);
      const auto start_copy = [&, from = sources[i++]] {
        copy_async(target, from, kVectorBytes, bytes);
      };
      is_transposed_ ? start_copy() : builder_.if_(is_line_inside(copy), start_copy);
    }
  });
}

void TileLoader::load(Value tile, Value source, Value step) const {
  if (!ahead_.empty()) {
    put(tile, ahead_, step);
    return builder_.if_(step + 1 < range_.end_step,
                        [&] { builder_.assign(ahead_, fetch(next_source(source), step + 1)); });
  }
  if (!is_async()) return put(tile, fetch(source, step), step);
  const Values sources = sources_of(source);
  const Values bytes = bytes_inside(step);
  const std::vector<Copy> all = copies();
  if_copying([&] {
    for (size_t i = 0; i < all.size(); ++i)
      copy_async(target_of(tile, all[i]), sources[i], length_ * element_bytes_, bytes[i]);
  });
}

}  // namespace ocblas::templates
