// This part of ocblas.hpp defines what the BLAS methods take for a vector or a scalar.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>

#include "ocblas/layout.hpp"
#include "ocblas/span.hpp"

namespace ocblas::detail {

template <class Array, class T>
using IfArrayOf = std::enable_if_t<std::is_convertible_v<Array, Span<T>>, int>;

/// A vector argument is a Strided, or a whole Buffer or Span.
template <class T>
class VectorArgument {
 public:
  template <class U, IfArrayOf<Span<U>, T> = 0>
  VectorArgument(const Strided<U>& x) : given_(x.array, x.n, x.increment), is_counted_(true) {}
  template <class Array, IfArrayOf<Array, T> = 0>
  VectorArgument(Array&& array) : given_(array, array.size(), 1) {}

  /// An array may be longer than n, and a Strided may not.
  Strided<T> checked(const char* function, const char* name, int64_t n) const {
    if (is_counted_ && given_.n != n) {
      throw Error(OCBLAS_STATUS_INVALID_VALUE, std::string(function) + ": " + name + "'s n is " +
                                                   std::to_string(given_.n) + ", and must be " +
                                                   std::to_string(n));
    }
    const Strided<T> x(given_.array, n, given_.increment);
    require_inside(function, name, x);
    return x;
  }
  Strided<T> checked(const char* function, const char* name) const {
    return checked(function, name, size());
  }

  int64_t size() const { return given_.n; }
  bool is_counted() const { return is_counted_; }

 private:
  Strided<T> given_;
  bool is_counted_ = false;
};

/// This checks and holds the two vectors of a level 1 routine.
template <class X, class Y>
struct VectorPair {
  VectorPair(const char* function, VectorArgument<X> its_x, VectorArgument<Y> its_y)
      : VectorPair(function, its_x, its_y, std::max(its_x.size(), its_y.size())) {}
  /// A Strided gives the count, if there is one.
  VectorPair(const char* function, VectorArgument<X> its_x, VectorArgument<Y> its_y,
             int64_t otherwise)
      : n(its_x.is_counted()   ? its_x.size()
          : its_y.is_counted() ? its_y.size()
                               : otherwise),
        x(its_x.checked(function, "x", n)),
        y(its_y.checked(function, "y", n)) {}

  int64_t n;
  Strided<X> x;
  Strided<Y> y;
};

/// A scalar argument is kCount numbers, either on the host or at the start of a Buffer or Span. It
/// lives for one call.
template <class T, size_t kCount = 1>
class ScalarArgument {
  using Real = std::remove_const_t<T>;
  using Numbers = std::conditional_t<kCount == 1, Real, std::array<Real, kCount>>;
  using OnHost = std::conditional_t<std::is_const_v<T>, const Numbers, Numbers>;

 public:
  ScalarArgument(OnHost& numbers) : numbers_(first_of(numbers), kCount) {}
  template <class Array, IfArrayOf<Array, T> = 0>
  ScalarArgument(Array&& array) : numbers_(array), mode_(OCBLAS_POINTER_MODE_DEVICE) {}

  T* checked(const char* function, const char* name) const {
    require_size(function, name, numbers_, kCount);
    return numbers_.data();
  }

  ocblas_pointer_mode_t mode() const { return mode_; }

 private:
  static T* first_of(OnHost& numbers) {
    if constexpr (kCount == 1) {
      return &numbers;
    } else {
      return numbers.data();
    }
  }

  Span<T> numbers_;
  ocblas_pointer_mode_t mode_ = OCBLAS_POINTER_MODE_HOST;
};

/// These are the element types of gemv's or gemm's operands.
template <class Left, class Right, class Output>
struct ProductTypes {
  static constexpr ocblas_dtype_t kFactors = DTypeOf<std::remove_const_t<Left>>::value;
  static constexpr ocblas_dtype_t kOutput = DTypeOf<std::remove_const_t<Output>>::value;
  static_assert(kDTypeFacts[kFactors].is_float, "a product takes the float types");
  static_assert(kFactors == DTypeOf<std::remove_const_t<Right>>::value,
                "the factors must share a type");
  static_assert(kOutput == kFactors || (kOutput == OCBLAS_F32 && kFactors >= OCBLAS_F16),
                "the output must have the type of A, or be float beside a 16-bit one");
  static_assert(!std::is_const_v<Output>, "the output must be writable");
};

/// This checks and holds m, n and k of C = op(A) op(B).
struct GemmSizes {
  template <class A, class B, class C>
  GemmSizes(const char* function, ocblas_operation_t opa, ocblas_operation_t opb,
            const ColumnMajor<A>& a, const ColumnMajor<B>& b, const ColumnMajor<C>& c)
      : m(opa == OCBLAS_OP_N ? a.rows : a.cols),
        n(opb == OCBLAS_OP_N ? b.cols : b.rows),
        k(opa == OCBLAS_OP_N ? a.cols : a.rows) {
    const int64_t inner = opb == OCBLAS_OP_N ? b.rows : b.cols;
    if (inner == k && c.rows == m && c.cols == n) return;
    const auto by = [](int64_t rows, int64_t cols) {
      return std::to_string(rows) + " by " + std::to_string(cols);
    };
    throw Error(OCBLAS_STATUS_INVALID_VALUE,
                std::string(function) + ": op(A) is " + by(m, k) + " and op(B) is " + by(inner, n) +
                    (inner == k ? ", so C must be " + by(m, n) + ", not " + by(c.rows, c.cols)
                                : ", whose inner sizes differ"));
  }

  int64_t m;
  int64_t n;
  int64_t k;
};

/// This gives the type of a number, or of an array's elements.
template <class Number, class = void>
struct NumberOf : std::decay<Number> {};
template <class Array>
struct NumberOf<Array, std::void_t<Element<Array>>> : std::decay<Element<Array>> {};

/// Returns the pointer mode that all of a call's scalars must have in common.
template <class First, class... Others>
ocblas_pointer_mode_t mode_of(const char* function, const First& first, const Others&... others) {
  if (((others.mode() == first.mode()) && ...)) return first.mode();
  throw Error(OCBLAS_STATUS_INVALID_VALUE,
              std::string(function) + ": the scalars must be all on the host or all on the device");
}

}  // namespace ocblas::detail
