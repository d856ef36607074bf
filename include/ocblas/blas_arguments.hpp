// This part of ocblas.hpp defines what the BLAS methods take for a vector, a scalar or a matrix.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>

#include "ocblas/layout.hpp"
#include "ocblas/list_layout.hpp"
#include "ocblas/span.hpp"

namespace ocblas::detail {

template <class T>
inline constexpr ocblas_dtype_t kDTypeOf = DTypeOf<std::remove_const_t<T>>::value;
template <class T>
inline constexpr bool kHasTwoParts = kDTypeOf<T> == OCBLAS_CF32 || kDTypeOf<T> == OCBLAS_CF64;
/// This is the type of a complex type's parts, or a real type itself.
template <class T>
using PartOf =
    std::conditional_t<kDTypeOf<T> == OCBLAS_F64 || kDTypeOf<T> == OCBLAS_CF64, double, float>;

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

  /// An array may be longer than n, and a Strided may not. It is the first of `batch` vectors,
  /// `stride` apart.
  Strided<T> checked(const char* function, const char* name, int64_t n, int64_t stride = 0,
                     int64_t batch = 1) const {
    if (is_counted_) require_count(function, name, given_.n, n);
    const Strided<T> x(given_.array, n, given_.increment);
    require_inside(function, name, x, stride, batch);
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
  using Value = std::remove_const_t<T>;
  using Numbers = std::conditional_t<kCount == 1, Value, std::array<Value, kCount>>;
  using OnHost = std::conditional_t<std::is_const_v<T>, const Numbers, Numbers>;

 public:
  ScalarArgument(OnHost& numbers) : numbers_(first_of(numbers), kCount) {}
  /// A real number stands for a complex one, which lasts in `room` until the call returns.
  template <class U = T, std::enable_if_t<std::is_const_v<U> && kHasTwoParts<U>, int> = 0>
  ScalarArgument(PartOf<U> real, Value&& room = {}) : numbers_(&room, 1) {
    room = {real, 0};
  }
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

template <class T>
using InVector = VectorArgument<const std::remove_const_t<T>>;
template <class T>
using OutVector = VectorArgument<std::remove_const_t<T>>;
template <class T>
using InScalar = ScalarArgument<const std::remove_const_t<T>>;
template <class T>
using RealScalar = InScalar<PartOf<T>>;
/// The scalars of a product have its output's type, but are float beside a 16-bit one.
template <class T>
using ProductScalar = InScalar<std::conditional_t<sizeof(T) == 2, float, T>>;

/// This is a Buffer or Span of ints on the device, or nullptr for none.
template <class Int>
class OptionalInts {
 public:
  OptionalInts(std::nullptr_t) {}
  template <class Array, IfArrayOf<Array, Int> = 0>
  OptionalInts(Array&& array) : ints_(array), is_given_(true) {}

  /// There must be `each` for every matrix of the batch.
  Int* checked(const char* function, const char* name, int64_t each, int64_t batch) const {
    if (is_given_)
      require_size(function, name, ints_, reach(batch, static_cast<uint64_t>(each), each));
    return ints_.data();
  }

 private:
  Span<Int> ints_;
  bool is_given_ = false;
};

/// These are the element types of gemv's or gemm's operands.
template <class Left, class Right, class Output>
struct ProductTypes {
  static constexpr ocblas_dtype_t kFactors = kDTypeOf<Left>;
  static constexpr ocblas_dtype_t kOutput = kDTypeOf<Output>;
  static_assert(kHasTwoParts<Left> || kDTypeFacts[kFactors].is_float,
                "a product takes the float and complex types");
  static_assert(kFactors == kDTypeOf<Right>, "the factors must share a type");
  static_assert(kOutput == kFactors || (kOutput == OCBLAS_F32 && sizeof(Left) == 2),
                "the output must have the type of A, or be float beside a 16-bit one");
  static_assert(!std::is_const_v<Output>, "the output must be writable");
};

inline std::string shape_text(int64_t rows, int64_t cols) {
  return std::to_string(rows) + " by " + std::to_string(cols);
}

/// These give the sizes of op(A).
template <class Matrix>
int64_t rows_of(ocblas_operation_t op, const Matrix& a) {
  return op == OCBLAS_OP_N ? a.rows : a.cols;
}
template <class Matrix>
int64_t cols_of(ocblas_operation_t op, const Matrix& a) {
  return op == OCBLAS_OP_N ? a.cols : a.rows;
}

/// Checks that op(A) has this shape, and that A stays inside its array.
template <class Matrix>
void require_matrix(const char* function, const char* name, const Matrix& a, int64_t rows,
                    int64_t cols, ocblas_operation_t op = OCBLAS_OP_N) {
  if (op != OCBLAS_OP_N) std::swap(rows, cols);
  if (a.rows != rows || a.cols != cols) {
    throw Error(OCBLAS_STATUS_INVALID_VALUE, std::string(function) + ": " + name + " is " +
                                                 shape_text(a.rows, a.cols) + ", and must be " +
                                                 shape_text(rows, cols));
  }
  require_inside(function, name, a);
}

/// Checks a matrix that must be square, and returns its order.
template <class Matrix>
int64_t checked_order(const char* function, const char* name, const Matrix& a) {
  require_matrix(function, name, a, a.rows, a.rows);
  return a.rows;
}

/// Checks B, and the square A that stands on that side of it.
template <class A, class B>
void require_side(const char* function, ocblas_side_mode_t side, const A& a, const B& b) {
  const int64_t order = side == OCBLAS_SIDE_LEFT ? b.rows : b.cols;
  // An unknown side is left for the C function to name.
  if (side == OCBLAS_SIDE_LEFT || side == OCBLAS_SIDE_RIGHT)
    require_matrix(function, "A", a, order, order);
  require_inside(function, "B", b);
}

/// This checks and holds m, n and k of C = op(A) op(B).
struct GemmSizes {
  template <class A, class B, class C>
  GemmSizes(const char* function, ocblas_operation_t opa, ocblas_operation_t opb, const A& a,
            const B& b, const C& c)
      : m(rows_of(opa, a)), n(cols_of(opb, b)), k(cols_of(opa, a)) {
    const int64_t inner = rows_of(opb, b);
    if (inner == k && c.rows == m && c.cols == n) return;
    throw Error(OCBLAS_STATUS_INVALID_VALUE,
                std::string(function) + ": op(A) is " + shape_text(m, k) + " and op(B) is " +
                    shape_text(inner, n) +
                    (inner == k ? ", so C must be " + shape_text(m, n) + ", not " +
                                      shape_text(c.rows, c.cols)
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
