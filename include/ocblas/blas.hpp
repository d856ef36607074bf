// This part of ocblas.hpp defines the BLAS methods of a Handle.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "ocblas/blas_arguments.hpp"
#include "ocblas/layout.hpp"
#include "ocblas/span.hpp"

namespace ocblas::detail {

/// A vector is a Buffer, a Span or a Strided. A scalar is a number, or the first element of a
/// Buffer or Span, which is read when the kernel runs. The handle's pointer mode has no say.
template <class Handle>
class BlasMethods {
  // Each of these has the element type of the argument that it names.
  template <class Array>
  using In = VectorArgument<const Element<Array>>;
  template <class Array>
  using Out = VectorArgument<Element<Array>>;
  template <class Array, size_t kCount = 1>
  using Scalar = ScalarArgument<const Element<Array>, kCount>;
  template <class NumberOrArray>
  using Number = typename NumberOf<NumberOrArray>::type;
  template <class Array>
  using ProductScalar = ScalarArgument<
      const std::conditional_t<std::is_same_v<Element<Array>, double>, double, float>>;

 public:
  /// Computes y += alpha * x.
  template <class Y>
  void axpy(Scalar<Y> alpha, In<Y> x, Y&& y) const {
    constexpr const char* kName = "ocblas::Handle::axpy";
    const VectorPair both(kName, x, Out<Y>(y));
    call(alpha.mode(), pick<Y>(ocblas_saxpy, ocblas_daxpy), both.n, alpha.checked(kName, "alpha"),
         both.x.data(), both.x.increment, both.y.data(), both.y.increment);
  }

  /// Computes x *= alpha.
  template <class X>
  void scal(Scalar<X> alpha, X&& x) const {
    constexpr const char* kName = "ocblas::Handle::scal";
    const Strided all = Out<X>(x).checked(kName, "x");
    call(alpha.mode(), pick<X>(ocblas_sscal, ocblas_dscal), all.n, alpha.checked(kName, "alpha"),
         all.data(), all.increment);
  }

  /// Copies x to y. Unless y is a Strided, it may be longer than x.
  template <class Y>
  void copy(In<Y> x, Y&& y) const {
    call_with(VectorPair("ocblas::Handle::copy", x, Out<Y>(y), x.size()), kHost,
              pick<Y>(ocblas_scopy, ocblas_dcopy));
  }

  template <class Y>
  void swap(Out<Y> x, Y&& y) const {  // NOLINT(bugprone-exception-escape): BLAS's swap
    call_with(VectorPair("ocblas::Handle::swap", x, Out<Y>(y)), kHost,
              pick<Y>(ocblas_sswap, ocblas_dswap));
  }

  /// Computes x, y = c x + s y, c y - s x.
  template <class Y>
  void rot(Out<Y> x, Y&& y, Scalar<Y> c, Scalar<Y> s) const {
    constexpr const char* kName = "ocblas::Handle::rot";
    call_with(VectorPair(kName, x, Out<Y>(y)), mode_of(kName, c, s),
              pick<Y>(ocblas_srot, ocblas_drot), c.checked(kName, "c"), s.checked(kName, "s"));
  }

  /// On the host, `param` is a std::array of 5.
  template <class Y>
  void rotm(Out<Y> x, Y&& y, Scalar<Y, 5> param) const {
    constexpr const char* kName = "ocblas::Handle::rotm";
    call_with(VectorPair(kName, x, Out<Y>(y)), param.mode(), pick<Y>(ocblas_srotm, ocblas_drotm),
              param.checked(kName, "param"));
  }

  /// On the host, all four arguments must be variables.
  template <class A>
  void rotg(A&& a, ScalarArgument<Number<A>> b, ScalarArgument<Number<A>> c,
            ScalarArgument<Number<A>> s) const {
    constexpr const char* kName = "ocblas::Handle::rotg";
    const ScalarArgument<Number<A>> first(a);
    call(mode_of(kName, first, b, c, s), pick<Span<Number<A>>>(ocblas_srotg, ocblas_drotg),
         first.checked(kName, "a"), b.checked(kName, "b"), c.checked(kName, "c"),
         s.checked(kName, "s"));
  }

  /// On the host, d1, d2 and x1 are variables, and `param` is a std::array of 5.
  template <class Param>
  void rotmg(ScalarArgument<Element<Param>> d1, ScalarArgument<Element<Param>> d2,
             ScalarArgument<Element<Param>> x1, Scalar<Param> y1, Param&& param) const {
    constexpr const char* kName = "ocblas::Handle::rotmg";
    const ScalarArgument<Element<Param>, 5> five(param);
    call(mode_of(kName, d1, d2, x1, y1, five), pick<Param>(ocblas_srotmg, ocblas_drotmg),
         d1.checked(kName, "d1"), d2.checked(kName, "d2"), x1.checked(kName, "x1"),
         y1.checked(kName, "y1"), five.checked(kName, "param"));
  }

  // A reduction waits and returns its result, or else stores it in `result` without waiting.

  template <class X>
  Element<X> dot(const X& x, In<X> y) const {
    Element<X> result = 0;
    dot(x, y, result);
    return result;
  }
  template <class X>
  void dot(const X& x, In<X> y, ScalarArgument<Element<X>> result) const {
    constexpr const char* kName = "ocblas::Handle::dot";
    call_with(VectorPair(kName, In<X>(x), y), result.mode(), pick<X>(ocblas_sdot, ocblas_ddot),
              result.checked(kName, "result"));
  }

  // clang-format off
  template <class X> Element<X> nrm2(const X& x) const { Element<X> result = 0; nrm2(x, result); return result; }
  template <class X> Element<X> asum(const X& x) const { Element<X> result = 0; asum(x, result); return result; }
  template <class X> void nrm2(const X& x, ScalarArgument<Element<X>> result) const { reduce("ocblas::Handle::nrm2", pick<X>(ocblas_snrm2, ocblas_dnrm2), x, result); }
  template <class X> void asum(const X& x, ScalarArgument<Element<X>> result) const { reduce("ocblas::Handle::asum", pick<X>(ocblas_sasum, ocblas_dasum), x, result); }

  // Indices count from 1, as in C.
  template <class X> int64_t iamax(const X& x) const { int64_t result = 0; iamax(x, result); return result; }
  template <class X> int64_t iamin(const X& x) const { int64_t result = 0; iamin(x, result); return result; }
  template <class X> void iamax(const X& x, ScalarArgument<int64_t> result) const { reduce("ocblas::Handle::iamax", pick<X>(ocblas_isamax, ocblas_idamax), x, result); }
  template <class X> void iamin(const X& x, ScalarArgument<int64_t> result) const { reduce("ocblas::Handle::iamin", pick<X>(ocblas_isamin, ocblas_idamin), x, result); }
  // clang-format on

  /// Computes y = alpha * op(A) * x + beta * y, in any float type. y may be float beside a 16-bit A
  /// and x.
  template <class T, class Y>
  void gemv(ocblas_operation_t op, ProductScalar<Y> alpha, const ColumnMajor<T>& a, In<Span<T>> x,
            ProductScalar<Y> beta, Y&& y) const {
    constexpr const char* kName = "ocblas::Handle::gemv";
    using Types = ProductTypes<T, T, Element<Y>>;
    require_inside(kName, "A", a);
    const Strided in = x.checked(kName, "x", op == OCBLAS_OP_N ? a.cols : a.rows);
    const Strided out = Out<Y>(y).checked(kName, "y", op == OCBLAS_OP_N ? a.rows : a.cols);
    call(mode_of(kName, alpha, beta), ocblas_gemv_ex, op, a.rows, a.cols,
         alpha.checked(kName, "alpha"), a.data(), Types::kFactors, a.ld, in.data(), Types::kFactors,
         in.increment, beta.checked(kName, "beta"), out.data(), Types::kOutput, out.increment);
  }

  /// Computes A += alpha * x * y^T.
  template <class T>
  void ger(Scalar<Span<T>> alpha, In<Span<T>> x, In<Span<T>> y, const ColumnMajor<T>& a) const {
    constexpr const char* kName = "ocblas::Handle::ger";
    static_assert(!std::is_const_v<T>, "A must be writable");
    require_inside(kName, "A", a);
    const Strided down = x.checked(kName, "x", a.rows);
    const Strided across = y.checked(kName, "y", a.cols);
    call(alpha.mode(), pick<Span<T>>(ocblas_sger, ocblas_dger), a.rows, a.cols,
         alpha.checked(kName, "alpha"), down.data(), down.increment, across.data(),
         across.increment, a.data(), a.ld);
  }

  /// Computes C = alpha * op(A) * op(B) + beta * C, in any float type. C may be float beside a
  /// 16-bit A and B.
  template <class A, class B, class C>
  void gemm(ocblas_operation_t opa, ocblas_operation_t opb, ProductScalar<Span<C>> alpha,
            const ColumnMajor<A>& a, const ColumnMajor<B>& b, ProductScalar<Span<C>> beta,
            const ColumnMajor<C>& c) const {
    constexpr const char* kName = "ocblas::Handle::gemm";
    using Types = ProductTypes<A, B, C>;
    const auto [m, n, k] = GemmSizes(kName, opa, opb, a, b, c);
    require_inside(kName, "A", a);
    require_inside(kName, "B", b);
    require_inside(kName, "C", c);
    call(mode_of(kName, alpha, beta), ocblas_gemm_ex, opa, opb, m, n, k,
         alpha.checked(kName, "alpha"), a.data(), Types::kFactors, a.ld, b.data(), Types::kFactors,
         b.ld, beta.checked(kName, "beta"), c.data(), Types::kOutput, c.ld);
  }

  /// a, b and c are the first of `batch` matrices, which start sa, sb and sc elements apart.
  template <class A, class B, class C>
  void gemm_strided_batched(ocblas_operation_t opa, ocblas_operation_t opb,
                            ProductScalar<Span<C>> alpha, const ColumnMajor<A>& a, int64_t sa,
                            const ColumnMajor<B>& b, int64_t sb, ProductScalar<Span<C>> beta,
                            const ColumnMajor<C>& c, int64_t sc, int64_t batch) const {
    constexpr const char* kName = "ocblas::Handle::gemm_strided_batched";
    using Types = ProductTypes<A, B, C>;
    const auto [m, n, k] = GemmSizes(kName, opa, opb, a, b, c);
    require_inside(kName, "A", a, sa, batch);
    require_inside(kName, "B", b, sb, batch);
    require_inside(kName, "C", c, sc, batch);
    call(mode_of(kName, alpha, beta), ocblas_gemm_strided_batched_ex, opa, opb, m, n, k,
         alpha.checked(kName, "alpha"), a.data(), Types::kFactors, a.ld, sa, b.data(),
         Types::kFactors, b.ld, sb, beta.checked(kName, "beta"), c.data(), Types::kOutput, c.ld, sc,
         batch);
  }

 private:
  friend Handle;
  BlasMethods() = default;

  static constexpr ocblas_pointer_mode_t kHost = OCBLAS_POINTER_MODE_HOST;

  template <class Array, class Single, class Double>
  static auto pick([[maybe_unused]] Single for_float, [[maybe_unused]] Double for_double) {
    if constexpr (std::is_same_v<Element<Array>, float>) {
      return for_float;
    } else {
      static_assert(std::is_same_v<Element<Array>, double>, "this routine takes float or double");
      return for_double;
    }
  }

  /// Other threads may be using the handle, so its own mode is neither read nor changed.
  template <class Function, class... Arguments>
  void call(ocblas_pointer_mode_t mode, Function function, Arguments... arguments) const {
    check(ocblas_push_thread_pointer_mode(mode));
    const ocblas_status_t status = function(static_cast<const Handle&>(*this).get(), arguments...);
    ocblas_pop_thread_pointer_mode();
    check(status);
  }

  template <class X, class Y, class Function, class... Rest>
  void call_with(const VectorPair<X, Y>& both, ocblas_pointer_mode_t mode, Function function,
                 Rest... rest) const {
    call(mode, function, both.n, both.x.data(), both.x.increment, both.y.data(), both.y.increment,
         rest...);
  }

  template <class Function, class X, class Result>
  void reduce(const char* name, Function function, const X& x, Result result) const {
    const Strided all = In<X>(x).checked(name, "x");
    call(result.mode(), function, all.n, all.data(), all.increment, result.checked(name, "result"));
  }
};

}  // namespace ocblas::detail
