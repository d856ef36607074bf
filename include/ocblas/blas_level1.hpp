// This part of ocblas.hpp defines the methods of a Handle for BLAS level 1.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ocblas/blas_call.hpp"

namespace ocblas::detail {

/// A vector is a Buffer, a Span or a Strided. A scalar is a number, or the first element of a
/// Buffer or Span, which is read when the kernel runs. The handle's pointer mode has no say.
template <class Handle>
class Level1Methods {
  // Each of these has the element type of the argument that it names.
  template <class Array>
  using In = InVector<Element<Array>>;
  template <class Array>
  using Out = OutVector<Element<Array>>;
  template <class Array, size_t kCount = 1>
  using Scalar = ScalarArgument<const Element<Array>, kCount>;
  template <class Array>
  using Part = PartOf<Element<Array>>;
  template <class NumberOrArray>
  using Number = typename NumberOf<NumberOrArray>::type;

 public:
  /// Computes y += alpha * x.
  template <class Y>
  void axpy(Scalar<Y> alpha, In<Y> x, Y&& y) const {
    constexpr const char* kName = "ocblas::Handle::axpy";
    const VectorPair both(kName, x, Out<Y>(y));
    call_blas(*this, alpha.mode(), pick<Element<Y>>(OCBLAS_DETAIL_SDCZ(axpy)), both.n,
              alpha.checked(kName, "alpha"), both.x.data(), both.x.increment, both.y.data(),
              both.y.increment);
  }

  /// Computes x *= alpha.
  template <class X>
  void scal(Scalar<X> alpha, X&& x) const {
    scale_by("ocblas::Handle::scal", pick<Element<X>>(OCBLAS_DETAIL_SDCZ(scal)), alpha, Out<X>(x));
  }
  /// Does the same with a real alpha, as csscal and zdscal do.
  template <class X>
  void scal_real(InScalar<Part<X>> alpha, X&& x) const {
    scale_by("ocblas::Handle::scal_real",
             pick<Element<X>>(ocblas_sscal, ocblas_dscal, ocblas_csscal, ocblas_zdscal), alpha,
             Out<X>(x));
  }

  /// Copies x to y. Unless y is a Strided, it may be longer than x.
  template <class Y>
  void copy(In<Y> x, Y&& y) const {
    call_with(VectorPair("ocblas::Handle::copy", x, Out<Y>(y), x.size()), kNoScalars,
              pick<Element<Y>>(OCBLAS_DETAIL_SDCZ(copy)));
  }

  template <class Y>
  void swap(Out<Y> x, Y&& y) const {  // NOLINT(bugprone-exception-escape): BLAS's swap
    call_with(VectorPair("ocblas::Handle::swap", x, Out<Y>(y)), kNoScalars,
              pick<Element<Y>>(OCBLAS_DETAIL_SDCZ(swap)));
  }

  /// Computes x, y = c x + s y, c y - conj(s) x.
  template <class Y>
  void rot(Out<Y> x, Y&& y, InScalar<Part<Y>> c, Scalar<Y> s) const {
    constexpr const char* kName = "ocblas::Handle::rot";
    call_with(VectorPair(kName, x, Out<Y>(y)), mode_of(kName, c, s),
              pick<Element<Y>>(OCBLAS_DETAIL_SDCZ(rot)), c.checked(kName, "c"),
              s.checked(kName, "s"));
  }
  /// Does the same with a real s, as csrot and zdrot do.
  template <class Y>
  void rot_real(Out<Y> x, Y&& y, InScalar<Part<Y>> c, InScalar<Part<Y>> s) const {
    constexpr const char* kName = "ocblas::Handle::rot_real";
    call_with(VectorPair(kName, x, Out<Y>(y)), mode_of(kName, c, s),
              pick<Element<Y>>(ocblas_srot, ocblas_drot, ocblas_csrot, ocblas_zdrot),
              c.checked(kName, "c"), s.checked(kName, "s"));
  }

  /// On the host, `param` is a std::array of 5.
  template <class Y>
  void rotm(Out<Y> x, Y&& y, Scalar<Y, 5> param) const {
    constexpr const char* kName = "ocblas::Handle::rotm";
    call_with(VectorPair(kName, x, Out<Y>(y)), param.mode(),
              pick<Element<Y>>(OCBLAS_DETAIL_SD(rotm)), param.checked(kName, "param"));
  }

  /// On the host, all four arguments must be variables.
  template <class A>
  void rotg(A&& a, ScalarArgument<Number<A>> b, ScalarArgument<PartOf<Number<A>>> c,
            ScalarArgument<Number<A>> s) const {
    constexpr const char* kName = "ocblas::Handle::rotg";
    const ScalarArgument<Number<A>> first(a);
    call_blas(*this, mode_of(kName, first, b, c, s), pick<Number<A>>(OCBLAS_DETAIL_SDCZ(rotg)),
              first.checked(kName, "a"), b.checked(kName, "b"), c.checked(kName, "c"),
              s.checked(kName, "s"));
  }

  /// On the host, d1, d2 and x1 are variables, and `param` is a std::array of 5.
  template <class Param>
  void rotmg(ScalarArgument<Element<Param>> d1, ScalarArgument<Element<Param>> d2,
             ScalarArgument<Element<Param>> x1, Scalar<Param> y1, Param&& param) const {
    constexpr const char* kName = "ocblas::Handle::rotmg";
    const ScalarArgument<Element<Param>, 5> five(param);
    call_blas(*this, mode_of(kName, d1, d2, x1, y1, five),
              pick<Element<Param>>(OCBLAS_DETAIL_SD(rotmg)), d1.checked(kName, "d1"),
              d2.checked(kName, "d2"), x1.checked(kName, "x1"), y1.checked(kName, "y1"),
              five.checked(kName, "param"));
  }

  // A reduction waits and returns its result, or else stores it in `result` without waiting.

  /// Computes the sum of x * y.
  template <class X>
  void dot(const X& x, In<X> y, ScalarArgument<Element<X>> result) const {
    constexpr const char* kName = "ocblas::Handle::dot";
    call_with(VectorPair(kName, In<X>(x), y), result.mode(),
              pick<Element<X>>(OCBLAS_DETAIL_PAIRED(dot, dotu)), result.checked(kName, "result"));
  }
  /// Computes the sum of conj(x) * y.
  template <class X>
  void dotc(const X& x, In<X> y, ScalarArgument<Element<X>> result) const {
    constexpr const char* kName = "ocblas::Handle::dotc";
    call_with(VectorPair(kName, In<X>(x), y), result.mode(),
              pick<Element<X>>(OCBLAS_DETAIL_PAIRED(dot, dotc)), result.checked(kName, "result"));
  }

  // clang-format off
  template <class X> Element<X> dot(const X& x, In<X> y) const { Element<X> result{}; dot(x, y, result); return result; }
  template <class X> Element<X> dotc(const X& x, In<X> y) const { Element<X> result{}; dotc(x, y, result); return result; }
  template <class X> Part<X> nrm2(const X& x) const { Part<X> result = 0; nrm2(x, result); return result; }
  template <class X> Part<X> asum(const X& x) const { Part<X> result = 0; asum(x, result); return result; }
  template <class X> void nrm2(const X& x, ScalarArgument<Part<X>> result) const { reduce("ocblas::Handle::nrm2", pick<Element<X>>(ocblas_snrm2, ocblas_dnrm2, ocblas_scnrm2, ocblas_dznrm2), x, result); }
  template <class X> void asum(const X& x, ScalarArgument<Part<X>> result) const { reduce("ocblas::Handle::asum", pick<Element<X>>(ocblas_sasum, ocblas_dasum, ocblas_scasum, ocblas_dzasum), x, result); }

  // Indices count from 1, as in C.
  template <class X> int64_t iamax(const X& x) const { int64_t result = 0; iamax(x, result); return result; }
  template <class X> int64_t iamin(const X& x) const { int64_t result = 0; iamin(x, result); return result; }
  template <class X> void iamax(const X& x, ScalarArgument<int64_t> result) const { reduce("ocblas::Handle::iamax", pick<Element<X>>(ocblas_isamax, ocblas_idamax, ocblas_icamax, ocblas_izamax), x, result); }
  template <class X> void iamin(const X& x, ScalarArgument<int64_t> result) const { reduce("ocblas::Handle::iamin", pick<Element<X>>(ocblas_isamin, ocblas_idamin, ocblas_icamin, ocblas_izamin), x, result); }
  // clang-format on

 private:
  friend Handle;
  Level1Methods() = default;

  template <class Function, class Alpha, class T>
  void scale_by(const char* name, Function function, Alpha alpha, VectorArgument<T> x) const {
    const Strided all = x.checked(name, "x");
    call_blas(*this, alpha.mode(), function, all.n, alpha.checked(name, "alpha"), all.data(),
              all.increment);
  }

  template <class X, class Y, class Function, class... Rest>
  void call_with(const VectorPair<X, Y>& both, ocblas_pointer_mode_t mode, Function function,
                 Rest... rest) const {
    call_blas(*this, mode, function, both.n, both.x.data(), both.x.increment, both.y.data(),
              both.y.increment, rest...);
  }

  template <class Function, class X, class Result>
  void reduce(const char* name, Function function, const X& x, Result result) const {
    const Strided all = In<X>(x).checked(name, "x");
    call_blas(*this, result.mode(), function, all.n, all.data(), all.increment,
              result.checked(name, "result"));
  }
};

}  // namespace ocblas::detail
