// Packs tensor maps into launch arguments, and clips boxes to their tensors.

#include "ptxgen/sim/tma.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <stdexcept>

#include "ptxgen/sim/trap.hpp"
#include "ptxgen/sim/undefined_bytes.hpp"

namespace ocblas::ptxgen::sim {
namespace {

// A map's words hold these. The tag tells a map from an argument that nothing filled in.
enum Word : size_t {
  kTag,
  kAddress,
  kElementBytes,
  kRounds,
  kRows,
  kSpans,
  kSizes,
  kStrides = kSizes + 3
};
constexpr uint64_t kMapTag = 0x70616D5F6D6973;

void require(bool condition, const char* rule) {
  if (!condition) throw std::invalid_argument(rule);
}

/// Ties go to even. A NaN stays a NaN, and the largest finite numbers round to infinity.
uint32_t rounded_to_tf32(uint32_t bits) {
  constexpr uint32_t kInfinity = 0x7F800000;
  constexpr uint32_t kKept = ~uint32_t{0x1FFF};
  const uint32_t size = bits & 0x7FFFFFFF;
  if (size >= kInfinity) return size == kInfinity ? bits : 0x7FFFFFFF & kKept;
  return (bits ^ size) | ((size + 0xFFF + (size >> 13 & 1)) & kKept);
}

}  // namespace

void encode(const TensorMap& map, uint64_t address, std::span<uint64_t, kTensorMapWords> words) {
  const auto bytes = static_cast<uint64_t>(map.element_bytes);
  require(std::has_single_bit(bytes) && bytes <= 8, "its elements must have 1, 2, 4 or 8 bytes");
  require(!map.rounds_to_tf32 || bytes == 4, "only elements of 4 bytes can be rounded to TF32");
  require(address % kVectorBytes == 0, "its address must be a multiple of 16");
  require(map.box_rows >= 1 && map.box_rows <= 256, "its box must have 1 to 256 rows");
  for (const uint64_t size : map.sizes)
    require(size >= 1 && size <= uint64_t{1} << 32, "its sizes must be from 1 to 2^32");
  for (const uint64_t stride : map.stride_bytes) {
    require(stride % kVectorBytes == 0 && stride < uint64_t{1} << 40,
            "its strides must be multiples of 16 below 2^40");
  }
  std::ranges::fill(words, 0);
  words[kTag] = kMapTag;
  words[kAddress] = address;
  words[kElementBytes] = bytes;
  words[kRounds] = map.rounds_to_tf32 ? 1 : 0;
  words[kRows] = static_cast<uint64_t>(map.box_rows);
  words[kSpans] = map.spans_memory ? 1 : 0;
  std::ranges::copy(map.sizes, &words[kSizes]);
  std::ranges::copy(map.stride_bytes, &words[kStrides]);
}

TensorBox::TensorBox(std::span<const uint64_t, kTensorMapWords> words,
                     std::array<int32_t, 3> corner, std::optional<int32_t> far)
    : address_(words[kAddress] + (static_cast<uint64_t>(far.value_or(0)) << TensorMap::kFarShift)),
      map_{static_cast<int>(words[kElementBytes]),
           words[kRounds] != 0,
           {words[kSizes], words[kSizes + 1], words[kSizes + 2]},
           {words[kStrides], words[kStrides + 1]},
           static_cast<int>(words[kRows])},
      corner_(corner) {
  if (words[kTag] != kMapTag)
    throw Trap(TrapKind::invalid_operand, "a tensor map has not been encoded");
  if (far.has_value() != (words[kSpans] != 0))
    throw Trap(TrapKind::invalid_operand, "a box does not have the rank of its tensor map");
  if (int64_t{corner[0]} * map_.element_bytes % kVectorBytes != 0)
    throw Trap(TrapKind::misaligned, "a box does not start on a multiple of 16 bytes");
}

TensorBox::Span TensorBox::inside(size_t row) const {
  // A negative index wraps to one that is too large.
  const uint64_t y = static_cast<uint64_t>(int64_t{corner_[1]}) + row;
  const auto z = static_cast<uint64_t>(int64_t{corner_[2]});
  const int64_t start = int64_t{corner_[0]} * map_.element_bytes;
  const int64_t first = std::max<int64_t>(start, 0);
  const int64_t end = std::min(start + TensorMap::kBoxBytes,
                               static_cast<int64_t>(map_.sizes[0]) * map_.element_bytes);
  if (y >= map_.sizes[1] || z >= map_.sizes[2] || first >= end) return {};
  return {
      address_ + z * map_.stride_bytes[1] + y * map_.stride_bytes[0] + static_cast<uint64_t>(first),
      static_cast<size_t>(first - start), static_cast<size_t>(end - first)};
}

void TensorBox::convert(std::span<std::byte, kRowBytes> row) const {
  if (!map_.rounds_to_tf32) return;
  std::array<uint32_t, kRowBytes / 4> elements;
  std::memcpy(elements.data(), row.data(), kRowBytes);
  std::ranges::transform(elements, elements.begin(), rounded_to_tf32);
  std::memcpy(row.data(), elements.data(), kRowBytes);
}

}  // namespace ocblas::ptxgen::sim
