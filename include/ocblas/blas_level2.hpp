// This part of ocblas.hpp defines the methods of a Handle for BLAS level 2.
#pragma once

#include <cstdint>
#include <tuple>
#include <type_traits>

#include "ocblas/blas_call.hpp"

namespace ocblas::detail {

/// These are the arguments that the C functions take for a triangle's sizes and for its storage.
template <class Sizes, class Storage>
struct TriangleArguments {
  int64_t order() const { return std::get<0>(sizes); }

  Sizes sizes;
  Storage storage;
};

template <class T>
TriangleArguments<std::tuple<int64_t>, std::tuple<T*, int64_t>> checked_triangle(
    const char* function, ocblas_fill_mode_t, const ColumnMajor<T>& a) {
  return {{checked_order(function, "A", a)}, {a.data(), a.ld}};
}
template <class T>
TriangleArguments<std::tuple<int64_t, int64_t>, std::tuple<T*, int64_t>> checked_triangle(
    const char* function, ocblas_fill_mode_t uplo, const BandedTriangle<T>& a) {
  require_inside(function, "A", a, uplo);
  return {{a.n, a.k}, {a.data(), a.ld}};
}
template <class T>
TriangleArguments<std::tuple<int64_t>, std::tuple<T*>> checked_triangle(
    const char* function, ocblas_fill_mode_t, const PackedTriangle<T>& a) {
  require_inside(function, "AP", a);
  return {{a.n}, {a.data()}};
}

/// The sizes come from the matrix. For a real type, a Hermitian routine is the symmetric one.
template <class Handle>
class Level2Methods {
 public:
  /// Computes y = alpha * op(A) * x + beta * y, in any float or complex type. y may be float beside
  /// a 16-bit A and x.
  template <class T, class Y>
  void gemv(ocblas_operation_t op, ProductScalar<Element<Y>> alpha, const ColumnMajor<T>& a,
            InVector<T> x, ProductScalar<Element<Y>> beta, Y&& y) const {
    constexpr const char* kName = "ocblas::Handle::gemv";
    using Types = ProductTypes<T, T, Element<Y>>;
    require_inside(kName, "A", a);
    const Strided in = x.checked(kName, "x", cols_of(op, a));
    const Strided out = OutVector<Element<Y>>(y).checked(kName, "y", rows_of(op, a));
    call_blas(*this, mode_of(kName, alpha, beta), ocblas_gemv_ex, op, a.rows, a.cols,
              alpha.checked(kName, "alpha"), a.data(), Types::kFactors, a.ld, in.data(),
              Types::kFactors, in.increment, beta.checked(kName, "beta"), out.data(),
              Types::kOutput, out.increment);
  }
  template <class T>
  void gbmv(ocblas_operation_t op, InScalar<T> alpha, const Banded<T>& a, InVector<T> x,
            InScalar<T> beta, OutVector<T> y) const {
    constexpr const char* kName = "ocblas::Handle::gbmv";
    require_inside(kName, "A", a);
    const Strided in = x.checked(kName, "x", cols_of(op, a));
    const Strided out = y.checked(kName, "y", rows_of(op, a));
    call_blas(*this, mode_of(kName, alpha, beta),
              pick<std::remove_const_t<T>>(OCBLAS_DETAIL_SDCZ(gbmv)), op, a.rows, a.cols, a.kl,
              a.ku, alpha.checked(kName, "alpha"), a.data(), a.ld, in.data(), in.increment,
              beta.checked(kName, "beta"), out.data(), out.increment);
  }

  // These compute y = alpha * A * x + beta * y, from one triangle of A.

  template <class T>
  void symv(ocblas_fill_mode_t uplo, InScalar<T> alpha, const ColumnMajor<T>& a, InVector<T> x,
            InScalar<T> beta, OutVector<T> y) const {
    symmetric("ocblas::Handle::symv", pick<std::remove_const_t<T>>(OCBLAS_DETAIL_SDCZ(symv)), uplo,
              alpha, a, x, beta, y);
  }
  template <class T>
  void hemv(ocblas_fill_mode_t uplo, InScalar<T> alpha, const ColumnMajor<T>& a, InVector<T> x,
            InScalar<T> beta, OutVector<T> y) const {
    symmetric("ocblas::Handle::hemv",
              pick<std::remove_const_t<T>>(OCBLAS_DETAIL_PAIRED(symv, hemv)), uplo, alpha, a, x,
              beta, y);
  }
  template <class T>
  void sbmv(ocblas_fill_mode_t uplo, InScalar<T> alpha, const BandedTriangle<T>& a, InVector<T> x,
            InScalar<T> beta, OutVector<T> y) const {
    symmetric("ocblas::Handle::sbmv", pick<std::remove_const_t<T>>(OCBLAS_DETAIL_SD(sbmv)), uplo,
              alpha, a, x, beta, y);
  }
  template <class T>
  void hbmv(ocblas_fill_mode_t uplo, InScalar<T> alpha, const BandedTriangle<T>& a, InVector<T> x,
            InScalar<T> beta, OutVector<T> y) const {
    symmetric("ocblas::Handle::hbmv",
              pick<std::remove_const_t<T>>(OCBLAS_DETAIL_PAIRED(sbmv, hbmv)), uplo, alpha, a, x,
              beta, y);
  }
  template <class T>
  void spmv(ocblas_fill_mode_t uplo, InScalar<T> alpha, const PackedTriangle<T>& a, InVector<T> x,
            InScalar<T> beta, OutVector<T> y) const {
    symmetric("ocblas::Handle::spmv", pick<std::remove_const_t<T>>(OCBLAS_DETAIL_SD(spmv)), uplo,
              alpha, a, x, beta, y);
  }
  template <class T>
  void hpmv(ocblas_fill_mode_t uplo, InScalar<T> alpha, const PackedTriangle<T>& a, InVector<T> x,
            InScalar<T> beta, OutVector<T> y) const {
    symmetric("ocblas::Handle::hpmv",
              pick<std::remove_const_t<T>>(OCBLAS_DETAIL_PAIRED(spmv, hpmv)), uplo, alpha, a, x,
              beta, y);
  }

  // These compute x = op(A) * x.

  template <class T>
  void trmv(ocblas_fill_mode_t uplo, ocblas_operation_t op, ocblas_diag_type_t diag,
            const ColumnMajor<T>& a, OutVector<T> x) const {
    triangular("ocblas::Handle::trmv", pick<std::remove_const_t<T>>(OCBLAS_DETAIL_SDCZ(trmv)), uplo,
               op, diag, a, x);
  }
  template <class T>
  void tbmv(ocblas_fill_mode_t uplo, ocblas_operation_t op, ocblas_diag_type_t diag,
            const BandedTriangle<T>& a, OutVector<T> x) const {
    triangular("ocblas::Handle::tbmv", pick<std::remove_const_t<T>>(OCBLAS_DETAIL_SDCZ(tbmv)), uplo,
               op, diag, a, x);
  }
  template <class T>
  void tpmv(ocblas_fill_mode_t uplo, ocblas_operation_t op, ocblas_diag_type_t diag,
            const PackedTriangle<T>& a, OutVector<T> x) const {
    triangular("ocblas::Handle::tpmv", pick<std::remove_const_t<T>>(OCBLAS_DETAIL_SDCZ(tpmv)), uplo,
               op, diag, a, x);
  }

  // These solve op(A) * x = b, where x holds b at the start.

  template <class T>
  void trsv(ocblas_fill_mode_t uplo, ocblas_operation_t op, ocblas_diag_type_t diag,
            const ColumnMajor<T>& a, OutVector<T> x) const {
    triangular("ocblas::Handle::trsv", pick<std::remove_const_t<T>>(OCBLAS_DETAIL_SDCZ(trsv)), uplo,
               op, diag, a, x);
  }
  template <class T>
  void tbsv(ocblas_fill_mode_t uplo, ocblas_operation_t op, ocblas_diag_type_t diag,
            const BandedTriangle<T>& a, OutVector<T> x) const {
    triangular("ocblas::Handle::tbsv", pick<std::remove_const_t<T>>(OCBLAS_DETAIL_SDCZ(tbsv)), uplo,
               op, diag, a, x);
  }
  template <class T>
  void tpsv(ocblas_fill_mode_t uplo, ocblas_operation_t op, ocblas_diag_type_t diag,
            const PackedTriangle<T>& a, OutVector<T> x) const {
    triangular("ocblas::Handle::tpsv", pick<std::remove_const_t<T>>(OCBLAS_DETAIL_SDCZ(tpsv)), uplo,
               op, diag, a, x);
  }

  /// Computes A += alpha * x * y^T.
  template <class T>
  void ger(InScalar<T> alpha, InVector<T> x, InVector<T> y, const ColumnMajor<T>& a) const {
    outer("ocblas::Handle::ger", pick<T>(OCBLAS_DETAIL_PAIRED(ger, geru)), alpha, x, y, a);
  }
  /// Computes A += alpha * x * y^H.
  template <class T>
  void gerc(InScalar<T> alpha, InVector<T> x, InVector<T> y, const ColumnMajor<T>& a) const {
    outer("ocblas::Handle::gerc", pick<T>(OCBLAS_DETAIL_PAIRED(ger, gerc)), alpha, x, y, a);
  }

  // These add alpha * x * x^T, or alpha * x * x^H, to one triangle.

  template <class T>
  void syr(ocblas_fill_mode_t uplo, InScalar<T> alpha, InVector<T> x,
           const ColumnMajor<T>& a) const {
    rank_1("ocblas::Handle::syr", pick<T>(OCBLAS_DETAIL_SDCZ(syr)), uplo, alpha, x, a);
  }
  template <class T>
  void her(ocblas_fill_mode_t uplo, RealScalar<T> alpha, InVector<T> x,
           const ColumnMajor<T>& a) const {
    rank_1("ocblas::Handle::her", pick<T>(OCBLAS_DETAIL_PAIRED(syr, her)), uplo, alpha, x, a);
  }
  template <class T>
  void spr(ocblas_fill_mode_t uplo, InScalar<T> alpha, InVector<T> x,
           const PackedTriangle<T>& a) const {
    rank_1("ocblas::Handle::spr", pick<T>(OCBLAS_DETAIL_SD(spr)), uplo, alpha, x, a);
  }
  template <class T>
  void hpr(ocblas_fill_mode_t uplo, RealScalar<T> alpha, InVector<T> x,
           const PackedTriangle<T>& a) const {
    rank_1("ocblas::Handle::hpr", pick<T>(OCBLAS_DETAIL_PAIRED(spr, hpr)), uplo, alpha, x, a);
  }

  // These add alpha * x * y^T and its transpose, or alpha * x * y^H and its conjugate transpose.

  template <class T>
  void syr2(ocblas_fill_mode_t uplo, InScalar<T> alpha, InVector<T> x, InVector<T> y,
            const ColumnMajor<T>& a) const {
    rank_2("ocblas::Handle::syr2", pick<T>(OCBLAS_DETAIL_SDCZ(syr2)), uplo, alpha, x, y, a);
  }
  template <class T>
  void her2(ocblas_fill_mode_t uplo, InScalar<T> alpha, InVector<T> x, InVector<T> y,
            const ColumnMajor<T>& a) const {
    rank_2("ocblas::Handle::her2", pick<T>(OCBLAS_DETAIL_PAIRED(syr2, her2)), uplo, alpha, x, y, a);
  }
  template <class T>
  void spr2(ocblas_fill_mode_t uplo, InScalar<T> alpha, InVector<T> x, InVector<T> y,
            const PackedTriangle<T>& a) const {
    rank_2("ocblas::Handle::spr2", pick<T>(OCBLAS_DETAIL_SD(spr2)), uplo, alpha, x, y, a);
  }
  template <class T>
  void hpr2(ocblas_fill_mode_t uplo, InScalar<T> alpha, InVector<T> x, InVector<T> y,
            const PackedTriangle<T>& a) const {
    rank_2("ocblas::Handle::hpr2", pick<T>(OCBLAS_DETAIL_PAIRED(spr2, hpr2)), uplo, alpha, x, y, a);
  }

 private:
  friend Handle;
  Level2Methods() = default;

  /// Calls the function with the members of all the tuples.
  template <class Function, class... Tuples>
  void call_joined(ocblas_pointer_mode_t mode, Function function, Tuples... tuples) const {
    std::apply([&](auto... arguments) { call_blas(*this, mode, function, arguments...); },
               std::tuple_cat(tuples...));
  }

  template <class T>
  static std::tuple<T*, int64_t> checked_vector(const char* function, const char* name,
                                                VectorArgument<T> x, int64_t n) {
    const Strided all = x.checked(function, name, n);
    return {all.data(), all.increment};
  }

  template <class Function, class Scalar, class Matrix, class X, class Y>
  void symmetric(const char* name, Function function, ocblas_fill_mode_t uplo, Scalar alpha,
                 const Matrix& a, X x, Scalar beta, Y y) const {
    const auto triangle = checked_triangle(name, uplo, a);
    const auto in = checked_vector(name, "x", x, triangle.order());
    const auto out = checked_vector(name, "y", y, triangle.order());
    call_joined(mode_of(name, alpha, beta), function, std::tuple(uplo), triangle.sizes,
                std::tuple(alpha.checked(name, "alpha")), triangle.storage, in,
                std::tuple(beta.checked(name, "beta")), out);
  }

  template <class Function, class Matrix, class X>
  void triangular(const char* name, Function function, ocblas_fill_mode_t uplo,
                  ocblas_operation_t op, ocblas_diag_type_t diag, const Matrix& a, X x) const {
    const auto triangle = checked_triangle(name, uplo, a);
    call_joined(kNoScalars, function, std::tuple(uplo, op, diag), triangle.sizes, triangle.storage,
                checked_vector(name, "x", x, triangle.order()));
  }

  template <class Function, class Scalar, class X, class T>
  void outer(const char* name, Function function, Scalar alpha, X x, X y,
             const ColumnMajor<T>& a) const {
    require_inside(name, "A", a);
    const Strided down = x.checked(name, "x", a.rows);
    const Strided across = y.checked(name, "y", a.cols);
    call_blas(*this, alpha.mode(), function, a.rows, a.cols, alpha.checked(name, "alpha"),
              down.data(), down.increment, across.data(), across.increment, a.data(), a.ld);
  }

  template <class Function, class Scalar, class X, class Matrix>
  void rank_1(const char* name, Function function, ocblas_fill_mode_t uplo, Scalar alpha, X x,
              const Matrix& a) const {
    const auto triangle = checked_triangle(name, uplo, a);
    const auto in = checked_vector(name, "x", x, triangle.order());
    call_joined(alpha.mode(), function,
                std::tuple(uplo, triangle.order(), alpha.checked(name, "alpha")), in,
                triangle.storage);
  }

  template <class Function, class Scalar, class X, class Matrix>
  void rank_2(const char* name, Function function, ocblas_fill_mode_t uplo, Scalar alpha, X x, X y,
              const Matrix& a) const {
    const auto triangle = checked_triangle(name, uplo, a);
    const auto first = checked_vector(name, "x", x, triangle.order());
    const auto second = checked_vector(name, "y", y, triangle.order());
    call_joined(alpha.mode(), function,
                std::tuple(uplo, triangle.order(), alpha.checked(name, "alpha")), first, second,
                triangle.storage);
  }
};

}  // namespace ocblas::detail
