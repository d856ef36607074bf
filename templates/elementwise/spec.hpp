#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "templates/common/array.hpp"

namespace ocblas::templates::elementwise {

/// This says how an elementwise kernel goes over its arrays.
enum class Variant : uint8_t {
  /// The arrays are contiguous, and each starts on a vector boundary.
  aligned,
  /// The arrays are contiguous, and each may start at any element.
  shifted,
  /// The arrays have any axes, and the first axis is a whole number of vectors.
  strided,
  /// This is like `strided`, but some arrays are transposed through shared memory.
  tiled,
};

inline constexpr std::array kContiguousVariants{Variant::aligned, Variant::shifted};

constexpr std::string_view name_of(Variant variant) {
  constexpr std::array<std::string_view, 4> kNames{"aligned", "shifted", "strided", "tiled"};
  return kNames[static_cast<size_t>(variant)];
}

/// With a graph, this decides a kernel's text. It holds no size, pointer or scalar, and no padding.
struct Spec {
  uint16_t sm;
  uint16_t block_threads;
  /// A vector is one access to each array.
  uint8_t vectors_per_thread;
  uint8_t vector_length;
  Variant variant;
  uint8_t rank = 1;
  uint8_t index_bits = 64;
  /// The kernel may loop over a vector's elements, if their code is too long to unroll.
  bool may_loop = true;
  std::array<uint8_t, 6> unused{};
  /// These are the layouts along the first axis. A `strided` array is transposed, and has its
  /// vectors along the second. Vectors of one element are `forward` or `strided`, whatever the
  /// stride.
  VectorLayouts layouts{};

  bool is_contiguous() const { return variant == Variant::aligned || variant == Variant::shifted; }
  /// Several vectors per thread mean that arithmetic is the limit, and that no register can be
  /// spared.
  bool may_go_backward() const { return is_contiguous() && vectors_per_thread == 1; }
  int vectors_per_block() const { return block_threads * vectors_per_thread; }
  int elements_per_block() const { return vectors_per_block() * vector_length; }
};

}  // namespace ocblas::templates::elementwise
