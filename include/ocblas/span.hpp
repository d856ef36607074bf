// This part of ocblas.hpp defines the element types, and views of arrays of them.
#pragma once

#include <array>
#include <complex>
#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>

#include "ocblas/error.hpp"

namespace ocblas {

// These hold the bits of the narrow floats. To use your own types, such as __half, specialise
// DTypeOf.
struct f16 {
  uint16_t bits;
};
struct bf16 {
  uint16_t bits;
};

struct e4m3 {
  uint8_t bits;
};
struct e5m2 {
  uint8_t bits;
};

// Each of these is a byte with two elements, the first in its low half. A Buffer or a Span counts
// such bytes, and a Tensor counts elements.
struct i4 {
  uint8_t bits;
};
struct u4 {
  uint8_t bits;
};

template <ocblas_dtype_t kDType>
using DTypeIs = std::integral_constant<ocblas_dtype_t, kDType>;

// clang-format off
template <class T> struct DTypeOf;
template <> struct DTypeOf<float> : DTypeIs<OCBLAS_F32> {};
template <> struct DTypeOf<double> : DTypeIs<OCBLAS_F64> {};
template <> struct DTypeOf<f16> : DTypeIs<OCBLAS_F16> {};
template <> struct DTypeOf<bf16> : DTypeIs<OCBLAS_BF16> {};
template <> struct DTypeOf<int32_t> : DTypeIs<OCBLAS_I32> {};
template <> struct DTypeOf<int64_t> : DTypeIs<OCBLAS_I64> {};
template <> struct DTypeOf<int8_t> : DTypeIs<OCBLAS_I8> {};
template <> struct DTypeOf<uint8_t> : DTypeIs<OCBLAS_U8> {};
template <> struct DTypeOf<bool> : DTypeIs<OCBLAS_BOOL> {};
template <> struct DTypeOf<std::complex<float>> : DTypeIs<OCBLAS_CF32> {};
template <> struct DTypeOf<std::complex<double>> : DTypeIs<OCBLAS_CF64> {};
template <> struct DTypeOf<e4m3> : DTypeIs<OCBLAS_E4M3> {};
template <> struct DTypeOf<e5m2> : DTypeIs<OCBLAS_E5M2> {};
template <> struct DTypeOf<i4> : DTypeIs<OCBLAS_I4> {};
template <> struct DTypeOf<u4> : DTypeIs<OCBLAS_U4> {};

namespace detail {

struct DTypeFacts {
  const char* name;
  int bytes;
  bool is_float;
  bool is_complex = false;
  /// So many elements share those bytes.
  int elements = 1;
};

/// These are in the order of ocblas_dtype_t.
inline constexpr std::array kDTypeFacts{
    DTypeFacts{"f32", 4, true},   DTypeFacts{"f64", 8, true},  DTypeFacts{"f16", 2, true},
    DTypeFacts{"bf16", 2, true},  DTypeFacts{"i32", 4, false}, DTypeFacts{"i64", 8, false},
    DTypeFacts{"i8", 1, false},   DTypeFacts{"u8", 1, false},  DTypeFacts{"bool", 1, false},
    DTypeFacts{"cf32", 8, false, true}, DTypeFacts{"cf64", 16, false, true},
    DTypeFacts{"e4m3", 1, true},  DTypeFacts{"e5m2", 1, true},
    DTypeFacts{"i4", 1, false, false, 2}, DTypeFacts{"u4", 1, false, false, 2}};

}  // namespace detail
// clang-format on

/// A Span is a view of elements in device memory. Calls check against its own size, even inside a
/// larger allocation.
template <class T>
class Span {
 public:
  Span() = default;
  Span(T* data, int64_t size) : data_(data), size_(size) {
    if (size < 0) {
      throw Error(OCBLAS_STATUS_INVALID_VALUE, "ocblas::Span: size is " + std::to_string(size));
    }
  }
  template <class U, std::enable_if_t<std::is_same_v<const U, T>, int> = 0>
  Span(Span<U> other) : data_(other.data()), size_(other.size()) {}

  T* data() const { return data_; }
  int64_t size() const { return size_; }

  Span subspan(int64_t offset, int64_t count) const {
    if (offset < 0 || count < 0 || count > size_ - offset) {
      throw Error(OCBLAS_STATUS_INVALID_VALUE, "ocblas::Span::subspan: " + std::to_string(count) +
                                                   " elements from " + std::to_string(offset) +
                                                   " do not lie within " + std::to_string(size_));
    }
    return {data_ + offset, count};
  }

 private:
  T* data_ = nullptr;
  int64_t size_ = 0;
};

namespace detail {

template <class Array>
using Pointee = std::remove_pointer_t<decltype(std::declval<Array&>().data())>;
template <class Array>
using Element = std::remove_const_t<Pointee<Array>>;

inline void require_size(const char* function, const char* name, ocblas_dtype_t dtype, int64_t held,
                         int64_t needed) {
  if (held >= needed) return;
  throw BufferTooSmall(std::string(function) + ": " + name + " holds " + std::to_string(held) +
                           " elements of " + kDTypeFacts.at(static_cast<size_t>(dtype)).name +
                           ", " + std::to_string(needed) + " are needed",
                       needed, held);
}

template <class T>
int64_t elements_in(Span<T> array) {
  constexpr int kEach = kDTypeFacts[DTypeOf<std::remove_const_t<T>>::value].elements;
  return array.size() > INT64_MAX / kEach ? INT64_MAX : array.size() * kEach;
}

template <class T>
void require_size(const char* function, const char* name, Span<T> array, int64_t needed) {
  require_size(function, name, DTypeOf<std::remove_const_t<T>>::value, elements_in(array), needed);
}

}  // namespace detail

}  // namespace ocblas
