#pragma once

#include <cstddef>

namespace ocblas::cublas {

/// A handle has these settings, and Lt has a descriptor of them. Nothing is emulated, so the
/// numbers are only kept for their getters.
struct Emulation {
  static constexpr size_t kRoom = 64;

  int strategy = 0;
  int special_values = 0xFFFF;
  int mantissa_control = 0;
  int max_mantissa_bits = 0;
  int mantissa_bit_offset = 0;
  /// This may point to device memory that is told how many bits an emulation kept.
  int* mantissa_bits = nullptr;
};

}  // namespace ocblas::cublas
