// Describes a tensor in global memory to TMA.

#pragma once

#include <array>
#include <cstdint>

namespace ocblas::ptxgen {

/// The tensor has three axes, the first of them contiguous, and TMA copies it a box at a time. A
/// box is kBoxBytes wide, and in shared memory its 16-byte vectors are swizzled by their row
/// modulo 8.
struct TensorMap {
  static constexpr int kBoxBytes = 128;
  // In a map that spans memory, the fourth axis has this stride and size.
  static constexpr int kFarShift = 35;
  static constexpr uint64_t kFarSize = uint64_t{1} << (64 - kFarShift);

  int element_bytes;
  bool rounds_to_tf32;
  std::array<uint64_t, 3> sizes;
  /// These must be multiples of 16, as must the address.
  std::array<uint64_t, 2> stride_bytes;
  int box_rows;
  /// The L2 cache then fetches 256 bytes at a time, and not 128. That helps a stream of aligned
  /// lines from memory by 5%, and costs up to 15% where lines are not aligned.
  bool has_l2_promotion = false;
  /// The third axis then steps by 16 bytes, and a fourth goes on from its end, so that the two
  /// reach a matrix at any aligned address. The sum wraps round for one below the map's own, which
  /// must be valid: TMA touches it for a box that is outside the tensor.
  bool spans_memory = false;
};

}  // namespace ocblas::ptxgen
