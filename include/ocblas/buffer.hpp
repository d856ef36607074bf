// This part of ocblas.hpp defines owned device memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <string>
#include <type_traits>
#include <vector>

#include "ocblas/handle.hpp"
#include "ocblas/span.hpp"

namespace ocblas {

/// A Buffer owns its device memory. It may outlive its Handle.
template <class T>
class Buffer {
 public:
  /// The elements are not initialised.
  Buffer(const Handle& handle, int64_t size) : memory_(nullptr, {handle.handle_}), size_(size) {
    constexpr int64_t kLargest = std::numeric_limits<int64_t>::max() / int64_t{sizeof(T)};
    if (size < 0 || size > kLargest) {
      throw Error(size < 0 ? OCBLAS_STATUS_INVALID_VALUE : OCBLAS_STATUS_ALLOC_FAILED,
                  "ocblas::Buffer: cannot hold " + std::to_string(size) + " elements");
    }
    memory_.reset(handle.read<void*>(ocblas_malloc, static_cast<size_t>(size) * sizeof(T)));
  }
  Buffer(const Handle& handle, const std::vector<T>& values)
      : Buffer(handle, static_cast<int64_t>(values.size())) {
    from_host(values);
  }
  Buffer(const Handle& handle, std::initializer_list<T> values)
      : Buffer(handle, std::vector<T>(values)) {}

  T* data() { return static_cast<T*>(memory_.get()); }
  const T* data() const { return static_cast<const T*>(memory_.get()); }
  int64_t size() const { return memory_ ? size_ : 0; }

  Span<T> span() { return {data(), size()}; }
  Span<const T> span() const { return {data(), size()}; }
  operator Span<T>() { return span(); }
  operator Span<const T>() const { return span(); }
  Span<T> subspan(int64_t offset, int64_t count) { return span().subspan(offset, count); }
  Span<const T> subspan(int64_t offset, int64_t count) const {
    return span().subspan(offset, count);
  }

  /// Fills the first elements. Both copies follow the handle's stream, and block.
  void from_host(const std::vector<T>& values) {
    detail::require_size("ocblas::Buffer::from_host", "the buffer", DTypeOf<T>::value, size(),
                         static_cast<int64_t>(values.size()));
    if constexpr (std::is_same_v<T, bool>) {
      copy(data(), std::vector<uint8_t>(values.begin(), values.end()).data(), values.size());
    } else {
      copy(data(), values.data(), values.size());
    }
  }

  std::vector<T> to_host() const {
    // std::vector<bool> has no array of its own to copy into.
    using Stored = std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>;
    std::vector<Stored> values(static_cast<size_t>(size()));
    copy(values.data(), data(), values.size());
    if constexpr (std::is_same_v<T, bool>) {
      return {values.begin(), values.end()};
    } else {
      return values;
    }
  }

 private:
  void copy(void* to, const void* from, size_t count) const {
    if (count == 0) return;
    check(ocblas_memcpy(memory_.get_deleter().handle.get(), to, from, count * sizeof(T)));
  }

  detail::Owned<void, ocblas_free> memory_;
  int64_t size_;
};

}  // namespace ocblas
