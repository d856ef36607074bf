#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "templates/common/array.hpp"

namespace ocblas::templates::elementwise {

/// How a kernel goes over its arrays.
enum class Variant : uint8_t {
  aligned,  ///< contiguous, and every array starts on a whole run
  shifted,  ///< contiguous, and each array may start at any element
  strided,  ///< any axes, the first of them a whole number of runs
  tiled,    ///< the same, but some arrays go through shared memory
};

inline constexpr std::array kContiguousVariants{Variant::aligned, Variant::shifted};

constexpr std::string_view name_of(Variant variant) {
  constexpr std::array<std::string_view, 4> kNames{"aligned", "shifted", "strided", "tiled"};
  return kNames[static_cast<size_t>(variant)];
}

/// With a graph, all that decides a kernel's text. It holds no size, pointer or scalar, and no
/// padding.
struct Spec {
  uint16_t sm;
  uint16_t block_threads;
  uint8_t vectors_per_thread;  ///< a run is one access to each array
  uint8_t vector_length;
  Variant variant;
  uint8_t rank = 1;
  uint8_t index_bits = 64;
  bool may_loop = true;  ///< over a run's elements, where their code is too long to repeat
  std::array<uint8_t, 6> unused{};
  /// Along the first axis. An array that lies across has its own runs along the second, and runs of
  /// one element lie `forward` or `across` whatever the stride.
  VectorLayouts layouts{};

  bool is_contiguous() const { return variant == Variant::aligned || variant == Variant::shifted; }
  /// Several runs a thread mean that arithmetic is the limit, and that no register can be spared.
  bool may_go_backward() const { return is_contiguous() && vectors_per_thread == 1; }
  int vectors_per_block() const { return block_threads * vectors_per_thread; }
  int elements_per_block() const { return vectors_per_block() * vector_length; }
};

}  // namespace ocblas::templates::elementwise
