#include "templates/prologue/records.hpp"

#include <bitset>

#include "templates/prologue/bits.hpp"

namespace ocblas::templates::prologue {
namespace {

/// Records are measured in halves of bytes, as the addresses of 4-bit arrays are.
constexpr int64_t kMostHalves = 1024;
constexpr int64_t kVector = int64_t{2} * kVectorBytes;

int halves_of(const View& view) { return info_of(view.dtype).bits / 4; }

/// Only distances within a tensor matter, so the top bits go, and nothing overflows.
int64_t start_of(const View& view) {
  return static_cast<int64_t>(view.address << (is_nibble(view.dtype) ? 2 : 3) >> 2);
}

/// Returns true if a lane's steps along k are all near, and those across it all far.
bool lies_along_k(const ArrayTile& tile, const Spec& spec) {
  for (int bit = 0; bit < spec.register_bits(); ++bit) {
    const bool is_far = tile.steps[static_cast<size_t>(bit)] == ArrayTile::kFar;
    if (is_far != (bit >= spec.k_register_bits())) return false;
  }
  return true;
}

/// These are a tensor's steps from tile to tile, and from column to column.
struct Steps {
  Steps(const Matrix& matrix, const View& view, const Spec& spec)
      : length(Bits(matrix.space, matrix.k, false).offset_of(view, int64_t{1} << spec.k_bits) *
               halves_of(view)),
        pitch(view.strides[matrix.columns.first] * halves_of(view)) {}

  bool operator==(const Steps&) const = default;

  int64_t length;
  int64_t pitch;
};

// The vectors that cover a column's records must hold nothing else.
bool can_be_records(const Matrix& matrix, Steps steps, const Spec& spec) {
  const auto [length, pitch] = steps;
  const int64_t count = matrix.size_of(matrix.k) >> spec.k_bits;
  return count <= matrix.space.sizes[matrix.k.first + matrix.k.rank - 1] && length > 0 &&
         length >= Steps(matrix, *matrix.lead, spec).length && length <= kMostHalves &&
         length % 2 == 0 && (count * length | pitch) % kVector == 0 &&
         std::abs(pitch) * matrix.size_of(matrix.columns) < INT32_MAX &&
         (spec.records == 0 || (spec.records == 1 && length == int64_t{2} * spec.record_bytes));
}

/// Returns true if one tile of the views reads all of so many halves from `start`, and no other.
bool fill(const Matrix& matrix, std::span<const size_t> arrays, int64_t start, int64_t length,
          const Spec& spec) {
  const Bits k(matrix.space, matrix.k, false);
  std::bitset<kMostHalves> is_read;
  for (const size_t array : arrays) {
    const View& view = *matrix.views[array];
    const int64_t each = halves_of(view);
    for (int64_t half = 0; half < each << spec.k_bits; ++half) {
      const int64_t place =
          start_of(view) - start + k.offset_of(view, half / each) * each + half % each;
      if (place < 0 || place >= length) return false;
      is_read.set(static_cast<size_t>(place));
    }
  }
  return is_read.count() == static_cast<size_t>(length);
}

/// The arrays are the views of one tensor.
void add_records(const Matrix& matrix, std::span<const size_t> arrays, Spec& spec) {
  const Steps steps(matrix, *matrix.views[arrays[0]], spec);
  int64_t start = INT64_MAX;
  for (const size_t array : arrays) start = std::min(start, start_of(*matrix.views[array]));
  if (start % kVector != 0 || !can_be_records(matrix, steps, spec)) return;
  Spec own = spec;
  bool has_short_loads = false;
  for (const size_t array : arrays) {
    const View& view = *matrix.views[array];
    const int64_t first = start_of(view) - start;
    const int aligned = spec.tiles[array].alignment * halves_of(view);
    if (Steps(matrix, view, spec) != steps || first % 2 != 0 || first >= int64_t{2} * UINT8_MAX ||
        aligned < 2 || !lies_along_k(spec.tiles[array], spec))
      return;
    has_short_loads = has_short_loads || aligned < kVector;
    own.tiles[array].record_place = static_cast<uint8_t>(first / 2 + 1);
    own.in_second_records |= static_cast<uint8_t>(spec.records << array);
  }
  own.record_bytes = static_cast<uint16_t>(steps.length / 2);
  ++own.records;
  if (has_short_loads && fill(matrix, arrays, start, steps.length, spec)) spec = own;
}

}  // namespace

void choose_records(const Matrix& matrix, const OperandViews& operands, const Planner& planner,
                    Spec& spec) {
  if (matrix.profile.has_gathers || matrix.columns.rank > 1 || spec.index_bits > 32) return;
  unsigned done = matrix.profile.addressed;
  for (size_t first = 0; first < matrix.views.size(); ++first) {
    if ((done >> first & 1) != 0) continue;
    const View& base = planner.base_of(operands.storage_of(first));
    std::array<size_t, kMostArrays> arrays{};
    size_t count = 0;
    for (size_t i = first; i < matrix.views.size(); ++i) {
      if ((done >> i & 1) != 0 || &planner.base_of(operands.storage_of(i)) != &base) continue;
      arrays[count++] = i;
      done |= 1U << i;
    }
    add_records(matrix, std::span(arrays).first(count), spec);
  }
}

}  // namespace ocblas::templates::prologue
