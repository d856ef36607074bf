#pragma once

#include <span>
#include <vector>

namespace ocblas {

/// This array needs the heap only past `kInline` elements. Its elements start with no value.
template <class T, size_t kInline = 256>
class ShortArray : public std::span<T> {
 public:
  explicit ShortArray(size_t size) {
    if (size > kInline) spilled_.resize(size);
    std::span<T>::operator=({size > kInline ? spilled_.data() : storage_.elements, size});
  }
  ShortArray(const ShortArray&) = delete;
  ShortArray& operator=(const ShortArray&) = delete;

 private:
  /// This is a union, so that default member values are not written either.
  union Storage {
    Storage() {}          // NOLINT(modernize-use-equals-default): that would be deleted
    T elements[kInline];  // NOLINT(modernize-avoid-c-arrays): std::array would have to be
                          // constructed
  } storage_;
  std::vector<T> spilled_;
};

}  // namespace ocblas
