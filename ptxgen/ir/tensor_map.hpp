#pragma once

#include <array>
#include <cstdint>

namespace ocblas::ptxgen {

/// A tensor of three axes, the first of them contiguous, that is copied a box at a time. A box is
/// kBoxBytes wide, and in shared memory its 16-byte runs are swizzled by their row modulo 8.
struct TensorMap {
  static constexpr int kBoxBytes = 128;

  int element_bytes;
  bool rounds_to_tf32;
  std::array<uint64_t, 3> sizes;
  std::array<uint64_t, 2> stride_bytes;  ///< multiples of 16, as the address must be
  int box_rows;
  /// The L2 cache then fetches 256 bytes at a time, and not 128. That helps a stream of aligned
  /// lines from memory by 5%, and costs up to 15% where lines are not aligned.
  bool has_l2_promotion = false;
};

}  // namespace ocblas::ptxgen
