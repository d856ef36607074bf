#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

/// This file computes with sizes that nobody has checked yet, and leaves wild results for ocblas to
/// refuse.
namespace ocblas::cublas {

/// The size saturates.
inline size_t bytes_in(int64_t elements, int64_t element_bytes) {
  size_t bytes = 0;
  return __builtin_mul_overflow(elements, element_bytes, &bytes) ? SIZE_MAX : bytes;
}

/// Moves on by `count` strides of elements. The sum wraps, and a null pointer stays null.
inline void* advanced(const void* pointer, int64_t count, int64_t stride, size_t element_bytes) {
  if (pointer == nullptr) return nullptr;
  const size_t offset = static_cast<size_t>(count) * static_cast<size_t>(stride) * element_bytes;
  return std::bit_cast<void*>(std::bit_cast<uintptr_t>(pointer) + offset);
}

}  // namespace ocblas::cublas
