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
};

}  // namespace ocblas::ptxgen
