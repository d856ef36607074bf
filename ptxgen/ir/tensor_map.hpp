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
  // A map that spans memory starts at this address, and its fourth axis has this stride and size.
  static constexpr uint64_t kFirstAddress = 16;
  static constexpr int kFarShift = 30;
  static constexpr uint64_t kFarSize = uint64_t{1} << 27;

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
  /// reach a matrix at any aligned address.
  bool spans_memory = false;
};

}  // namespace ocblas::ptxgen
