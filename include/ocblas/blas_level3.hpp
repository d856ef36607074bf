// This part of ocblas.hpp defines the methods of a Handle for BLAS level 3.
#pragma once

#include <cstdint>

#include "ocblas/blas_call.hpp"

namespace ocblas::detail {

/// The sizes come from the matrices, and must agree. For a real type, a Hermitian routine is the
/// symmetric one.
template <class Handle>
class Level3Methods {
 public:
  /// Computes C = alpha * op(A) * op(B) + beta * C, in any float or complex type. C may be float
  /// beside a 16-bit A and B.
  template <class A, class B, class C>
  void gemm(ocblas_operation_t opa, ocblas_operation_t opb, ProductScalar<C> alpha,
            const ColumnMajor<A>& a, const ColumnMajor<B>& b, ProductScalar<C> beta,
            const ColumnMajor<C>& c) const {
    constexpr const char* kName = "ocblas::Handle::gemm";
    using Types = ProductTypes<A, B, C>;
    const auto [m, n, k] = GemmSizes(kName, opa, opb, a, b, c);
    require_inside(kName, "A", a);
    require_inside(kName, "B", b);
    require_inside(kName, "C", c);
    call_blas(*this, mode_of(kName, alpha, beta), ocblas_gemm_ex, opa, opb, m, n, k,
              alpha.checked(kName, "alpha"), a.data(), Types::kFactors, a.ld, b.data(),
              Types::kFactors, b.ld, beta.checked(kName, "beta"), c.data(), Types::kOutput, c.ld);
  }

  // These compute C = alpha * A * B + beta * C, with A on that side, from one triangle of A.

  template <class A, class B, class C>
  void symm(ocblas_side_mode_t side, ocblas_fill_mode_t uplo, InScalar<C> alpha,
            const ColumnMajor<A>& a, const ColumnMajor<B>& b, InScalar<C> beta,
            const ColumnMajor<C>& c) const {
    symmetric("ocblas::Handle::symm", pick<C, A, B>(OCBLAS_DETAIL_SDCZ(symm)), side, uplo, alpha, a,
              b, beta, c);
  }
  template <class A, class B, class C>
  void hemm(ocblas_side_mode_t side, ocblas_fill_mode_t uplo, InScalar<C> alpha,
            const ColumnMajor<A>& a, const ColumnMajor<B>& b, InScalar<C> beta,
            const ColumnMajor<C>& c) const {
    symmetric("ocblas::Handle::hemm", pick<C, A, B>(OCBLAS_DETAIL_PAIRED(symm, hemm)), side, uplo,
              alpha, a, b, beta, c);
  }

  // These compute one triangle of C = alpha * op(A) * op(A)^T + beta * C, or the same with ^H.

  template <class A, class C>
  void syrk(ocblas_fill_mode_t uplo, ocblas_operation_t op, InScalar<C> alpha,
            const ColumnMajor<A>& a, InScalar<C> beta, const ColumnMajor<C>& c) const {
    rank_k("ocblas::Handle::syrk", pick<C, A>(OCBLAS_DETAIL_SDCZ(syrk)), uplo, op, alpha, a, beta,
           c);
  }
  template <class A, class C>
  void herk(ocblas_fill_mode_t uplo, ocblas_operation_t op, RealScalar<C> alpha,
            const ColumnMajor<A>& a, RealScalar<C> beta, const ColumnMajor<C>& c) const {
    rank_k("ocblas::Handle::herk", pick<C, A>(OCBLAS_DETAIL_PAIRED(syrk, herk)), uplo, op, alpha, a,
           beta, c);
  }

  // These take op(B) as the second factor. The 2k forms also add the scaled product's transpose, or
  // its conjugate transpose.

  template <class A, class B, class C>
  void syrkx(ocblas_fill_mode_t uplo, ocblas_operation_t op, InScalar<C> alpha,
             const ColumnMajor<A>& a, const ColumnMajor<B>& b, InScalar<C> beta,
             const ColumnMajor<C>& c) const {
    rank_k_of_two("ocblas::Handle::syrkx", pick<C, A, B>(OCBLAS_DETAIL_SDCZ(syrkx)), uplo, op,
                  alpha, a, b, beta, c);
  }
  template <class A, class B, class C>
  void herkx(ocblas_fill_mode_t uplo, ocblas_operation_t op, InScalar<C> alpha,
             const ColumnMajor<A>& a, const ColumnMajor<B>& b, RealScalar<C> beta,
             const ColumnMajor<C>& c) const {
    rank_k_of_two("ocblas::Handle::herkx", pick<C, A, B>(OCBLAS_DETAIL_PAIRED(syrkx, herkx)), uplo,
                  op, alpha, a, b, beta, c);
  }
  template <class A, class B, class C>
  void syr2k(ocblas_fill_mode_t uplo, ocblas_operation_t op, InScalar<C> alpha,
             const ColumnMajor<A>& a, const ColumnMajor<B>& b, InScalar<C> beta,
             const ColumnMajor<C>& c) const {
    rank_k_of_two("ocblas::Handle::syr2k", pick<C, A, B>(OCBLAS_DETAIL_SDCZ(syr2k)), uplo, op,
                  alpha, a, b, beta, c);
  }
  template <class A, class B, class C>
  void her2k(ocblas_fill_mode_t uplo, ocblas_operation_t op, InScalar<C> alpha,
             const ColumnMajor<A>& a, const ColumnMajor<B>& b, RealScalar<C> beta,
             const ColumnMajor<C>& c) const {
    rank_k_of_two("ocblas::Handle::her2k", pick<C, A, B>(OCBLAS_DETAIL_PAIRED(syr2k, her2k)), uplo,
                  op, alpha, a, b, beta, c);
  }

  /// Computes C = alpha * op(A) * B, for a triangular A on that side. C may be B.
  template <class A, class B, class C>
  void trmm(ocblas_side_mode_t side, ocblas_fill_mode_t uplo, ocblas_operation_t op,
            ocblas_diag_type_t diag, InScalar<C> alpha, const ColumnMajor<A>& a,
            const ColumnMajor<B>& b, const ColumnMajor<C>& c) const {
    constexpr const char* kName = "ocblas::Handle::trmm";
    require_side(kName, side, a, b);
    require_matrix(kName, "C", c, b.rows, b.cols);
    call_blas(*this, alpha.mode(), pick<C, A, B>(OCBLAS_DETAIL_SDCZ(trmm)), side, uplo, op, diag,
              b.rows, b.cols, alpha.checked(kName, "alpha"), a.data(), a.ld, b.data(), b.ld,
              c.data(), c.ld);
  }

  /// Solves op(A) * X = alpha * B, for a triangular A on that side. X replaces B.
  template <class A, class B>
  void trsm(ocblas_side_mode_t side, ocblas_fill_mode_t uplo, ocblas_operation_t op,
            ocblas_diag_type_t diag, InScalar<B> alpha, const ColumnMajor<A>& a,
            const ColumnMajor<B>& b) const {
    constexpr const char* kName = "ocblas::Handle::trsm";
    require_side(kName, side, a, b);
    call_blas(*this, alpha.mode(), pick<B, A>(OCBLAS_DETAIL_SDCZ(trsm)), side, uplo, op, diag,
              b.rows, b.cols, alpha.checked(kName, "alpha"), a.data(), a.ld, b.data(), b.ld);
  }

  /// Computes C = alpha * op(A) + beta * op(B).
  template <class A, class B, class C>
  void geam(ocblas_operation_t opa, ocblas_operation_t opb, InScalar<C> alpha,
            const ColumnMajor<A>& a, InScalar<C> beta, const ColumnMajor<B>& b,
            const ColumnMajor<C>& c) const {
    constexpr const char* kName = "ocblas::Handle::geam";
    require_matrix(kName, "A", a, c.rows, c.cols, opa);
    require_matrix(kName, "B", b, c.rows, c.cols, opb);
    require_inside(kName, "C", c);
    call_blas(*this, mode_of(kName, alpha, beta), pick<C, A, B>(OCBLAS_DETAIL_SDCZ(geam)), opa, opb,
              c.rows, c.cols, alpha.checked(kName, "alpha"), a.data(), a.ld,
              beta.checked(kName, "beta"), b.data(), b.ld, c.data(), c.ld);
  }

  /// Computes C = diag(x) * A, with the diagonal matrix on that side.
  template <class A, class C>
  void dgmm(ocblas_side_mode_t side, const ColumnMajor<A>& a, InVector<C> x,
            const ColumnMajor<C>& c) const {
    constexpr const char* kName = "ocblas::Handle::dgmm";
    require_inside(kName, "A", a);
    require_matrix(kName, "C", c, a.rows, a.cols);
    const Strided diagonal = x.checked(kName, "x", side == OCBLAS_SIDE_LEFT ? a.rows : a.cols);
    call_blas(*this, kNoScalars, pick<C, A>(OCBLAS_DETAIL_SDCZ(dgmm)), side, a.rows, a.cols,
              a.data(), a.ld, diagonal.data(), diagonal.increment, c.data(), c.ld);
  }

 private:
  friend Handle;
  Level3Methods() = default;

  template <class Function, class Scalar, class A, class B, class C>
  void symmetric(const char* name, Function function, ocblas_side_mode_t side,
                 ocblas_fill_mode_t uplo, Scalar alpha, const A& a, const B& b, Scalar beta,
                 const C& c) const {
    require_side(name, side, a, b);
    require_matrix(name, "C", c, b.rows, b.cols);
    call_blas(*this, mode_of(name, alpha, beta), function, side, uplo, b.rows, b.cols,
              alpha.checked(name, "alpha"), a.data(), a.ld, b.data(), b.ld,
              beta.checked(name, "beta"), c.data(), c.ld);
  }

  template <class Function, class Scalar, class A, class C>
  void rank_k(const char* name, Function function, ocblas_fill_mode_t uplo, ocblas_operation_t op,
              Scalar alpha, const A& a, Scalar beta, const C& c) const {
    const int64_t n = rows_of(op, a);
    require_inside(name, "A", a);
    require_matrix(name, "C", c, n, n);
    call_blas(*this, mode_of(name, alpha, beta), function, uplo, op, n, cols_of(op, a),
              alpha.checked(name, "alpha"), a.data(), a.ld, beta.checked(name, "beta"), c.data(),
              c.ld);
  }

  template <class Function, class Alpha, class A, class B, class Beta, class C>
  void rank_k_of_two(const char* name, Function function, ocblas_fill_mode_t uplo,
                     ocblas_operation_t op, Alpha alpha, const A& a, const B& b, Beta beta,
                     const C& c) const {
    const int64_t n = rows_of(op, a);
    require_inside(name, "A", a);
    require_matrix(name, "B", b, a.rows, a.cols);
    require_matrix(name, "C", c, n, n);
    call_blas(*this, mode_of(name, alpha, beta), function, uplo, op, n, cols_of(op, a),
              alpha.checked(name, "alpha"), a.data(), a.ld, b.data(), b.ld,
              beta.checked(name, "beta"), c.data(), c.ld);
  }
};

}  // namespace ocblas::detail
