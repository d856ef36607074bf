#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "templates/dtype.hpp"

namespace ocblas::templates::elementwise {

enum class Variant : uint8_t {
  aligned,  ///< every array starts on a 16-byte boundary
  shifted,  ///< each array may start at any element
};

inline constexpr std::array kVariants{Variant::aligned, Variant::shifted};

constexpr std::string_view name_of(Variant variant) {
  return variant == Variant::aligned ? "aligned" : "shifted";
}

/// All that decides a kernel's text, and so its key in the cache. It holds no size, pointer or
/// scalar, and no padding.
struct Spec {
  uint16_t operation;  ///< its position in all_operations()
  uint16_t sm;
  uint16_t block_threads;
  uint8_t runs_per_thread;  ///< a run is one access to each array
  DType dtype;              ///< of the inputs
  DType result;
  Variant variant;
};

}  // namespace ocblas::templates::elementwise
