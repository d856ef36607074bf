// This part of ocblas.hpp defines the methods of a Handle for batches of matrices.
#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "ocblas/blas_call.hpp"
#include "ocblas/list_layout.hpp"

namespace ocblas::detail {

template <class Handle>
class BatchMethods {
 public:
  /// a, x and y are the first of `batch` operands, which start sa, sx and sy elements apart.
  template <class T>
  void gemv_strided_batched(ocblas_operation_t op, InScalar<T> alpha, const ColumnMajor<T>& a,
                            int64_t sa, InVector<T> x, int64_t sx, InScalar<T> beta, OutVector<T> y,
                            int64_t sy, int64_t batch) const {
    constexpr const char* kName = "ocblas::Handle::gemv_strided_batched";
    require_inside(kName, "A", a, sa, batch);
    const Strided in = x.checked(kName, "x", cols_of(op, a), sx, batch);
    const Strided out = y.checked(kName, "y", rows_of(op, a), sy, batch);
    call_blas(*this, mode_of(kName, alpha, beta),
              pick<std::remove_const_t<T>>(OCBLAS_DETAIL_SDCZ(gemv_strided_batched)), op, a.rows,
              a.cols, alpha.checked(kName, "alpha"), a.data(), a.ld, sa, in.data(), in.increment,
              sx, beta.checked(kName, "beta"), out.data(), out.increment, sy, batch);
  }

  /// a, b and c are the first of `batch` matrices, which start sa, sb and sc elements apart.
  template <class A, class B, class C>
  void gemm_strided_batched(ocblas_operation_t opa, ocblas_operation_t opb, ProductScalar<C> alpha,
                            const ColumnMajor<A>& a, int64_t sa, const ColumnMajor<B>& b,
                            int64_t sb, ProductScalar<C> beta, const ColumnMajor<C>& c, int64_t sc,
                            int64_t batch) const {
    constexpr const char* kName = "ocblas::Handle::gemm_strided_batched";
    using Types = ProductTypes<A, B, C>;
    const auto [m, n, k] = GemmSizes(kName, opa, opb, a, b, c);
    require_inside(kName, "A", a, sa, batch);
    require_inside(kName, "B", b, sb, batch);
    require_inside(kName, "C", c, sc, batch);
    call_blas(*this, mode_of(kName, alpha, beta), ocblas_gemm_strided_batched_ex, opa, opb, m, n, k,
              alpha.checked(kName, "alpha"), a.data(), Types::kFactors, a.ld, sa, b.data(),
              Types::kFactors, b.ld, sb, beta.checked(kName, "beta"), c.data(), Types::kOutput,
              c.ld, sc, batch);
  }

  // In the rest, the batch is the length of A's list, and the other lists must be as long.

  template <class A, class X, class Y>
  void gemv_batched(ocblas_operation_t op, InScalar<Y> alpha, const MatrixList<A>& a,
                    const VectorList<X>& x, InScalar<Y> beta, const VectorList<Y>& y) const {
    constexpr const char* kName = "ocblas::Handle::gemv_batched";
    const int64_t batch = a.list.size();
    require_inside(kName, "A", a);
    require_vectors(kName, "x", x, cols_of(op, a));
    require_vectors(kName, "y", y, rows_of(op, a));
    call_blas(*this, mode_of(kName, alpha, beta), pick<Y, A, X>(OCBLAS_DETAIL_SDCZ(gemv_batched)),
              op, a.rows, a.cols, alpha.checked(kName, "alpha"),
              ListArgument(kName, "A", a.list, batch), a.ld,
              ListArgument(kName, "x", x.list, batch), x.increment, beta.checked(kName, "beta"),
              ListArgument(kName, "y", y.list, batch), y.increment, batch);
  }

  /// This takes the types that gemm does.
  template <class A, class B, class C>
  void gemm_batched(ocblas_operation_t opa, ocblas_operation_t opb, ProductScalar<C> alpha,
                    const MatrixList<A>& a, const MatrixList<B>& b, ProductScalar<C> beta,
                    const MatrixList<C>& c) const {
    constexpr const char* kName = "ocblas::Handle::gemm_batched";
    using Types = ProductTypes<A, B, C>;
    const int64_t batch = a.list.size();
    const auto [m, n, k] = GemmSizes(kName, opa, opb, a, b, c);
    require_inside(kName, "A", a);
    require_inside(kName, "B", b);
    require_inside(kName, "C", c);
    call_blas(*this, mode_of(kName, alpha, beta), ocblas_gemm_batched_ex, opa, opb, m, n, k,
              alpha.checked(kName, "alpha"), ListArgument(kName, "A", a.list, batch),
              Types::kFactors, a.ld, ListArgument(kName, "B", b.list, batch), Types::kFactors, b.ld,
              beta.checked(kName, "beta"), ListArgument(kName, "C", c.list, batch), Types::kOutput,
              c.ld, batch);
  }

  template <class A, class B>
  void trsm_batched(ocblas_side_mode_t side, ocblas_fill_mode_t uplo, ocblas_operation_t op,
                    ocblas_diag_type_t diag, InScalar<B> alpha, const MatrixList<A>& a,
                    const MatrixList<B>& b) const {
    constexpr const char* kName = "ocblas::Handle::trsm_batched";
    const int64_t batch = a.list.size();
    require_side(kName, side, a, b);
    call_blas(*this, alpha.mode(), pick<B, A>(OCBLAS_DETAIL_SDCZ(trsm_batched)), side, uplo, op,
              diag, b.rows, b.cols, alpha.checked(kName, "alpha"),
              ListArgument(kName, "A", a.list, batch), a.ld,
              ListArgument(kName, "B", b.list, batch), b.ld, batch);
  }

  /// Factors each A as P L U, in place. Without pivots no rows are swapped. info gets the number of
  /// each U's first zero pivot, or 0.
  template <class A>
  void getrf_batched(const MatrixList<A>& a, OptionalInts<int> pivots, Span<int> info) const {
    constexpr const char* kName = "ocblas::Handle::getrf_batched";
    const int64_t batch = a.list.size();
    const int64_t n = checked_order(kName, "A", a);
    require_size(kName, "info", info, batch);
    call_blas(*this, kNoScalars, pick<A>(OCBLAS_DETAIL_SDCZ(getrf_batched)), n,
              ListArgument(kName, "A", a.list, batch), a.ld,
              pivots.checked(kName, "pivots", n, batch), info.data(), batch);
  }

  /// Solves op(A) * X = B from those factors. X replaces B.
  template <class A, class B>
  void getrs_batched(ocblas_operation_t op, const MatrixList<A>& a, OptionalInts<const int> pivots,
                     const MatrixList<B>& b) const {
    constexpr const char* kName = "ocblas::Handle::getrs_batched";
    const int64_t batch = a.list.size();
    require_side(kName, OCBLAS_SIDE_LEFT, a, b);
    int info = 0;
    call_blas(*this, kNoScalars, pick<B, A>(OCBLAS_DETAIL_SDCZ(getrs_batched)), op, b.rows, b.cols,
              ListArgument(kName, "A", a.list, batch), a.ld,
              pivots.checked(kName, "pivots", b.rows, batch),
              ListArgument(kName, "B", b.list, batch), b.ld, &info, batch);
  }

  /// Inverts each A from those factors, into C.
  template <class A, class C>
  void getri_batched(const MatrixList<A>& a, OptionalInts<const int> pivots, const MatrixList<C>& c,
                     Span<int> info) const {
    constexpr const char* kName = "ocblas::Handle::getri_batched";
    const int64_t batch = a.list.size();
    const int64_t n = checked_order(kName, "A", a);
    require_matrix(kName, "C", c, n, n);
    require_size(kName, "info", info, batch);
    call_blas(*this, kNoScalars, pick<C, A>(OCBLAS_DETAIL_SDCZ(getri_batched)), n,
              ListArgument(kName, "A", a.list, batch), a.ld,
              pivots.checked(kName, "pivots", n, batch), ListArgument(kName, "C", c.list, batch),
              c.ld, info.data(), batch);
  }

  /// Factors each A as Q R, in place. Each entry of tau gets min(rows, cols) elements.
  template <class A, class List>
  void geqrf_batched(const MatrixList<A>& a, const List& tau) const {
    constexpr const char* kName = "ocblas::Handle::geqrf_batched";
    const int64_t batch = a.list.size();
    const VectorList<A> scales(tau, std::max<int64_t>(std::min(a.rows, a.cols), 0));
    require_inside(kName, "A", a);
    require_vectors(kName, "tau", scales, scales.n);
    int info = 0;
    call_blas(*this, kNoScalars, pick<A>(OCBLAS_DETAIL_SDCZ(geqrf_batched)), a.rows, a.cols,
              ListArgument(kName, "A", a.list, batch), a.ld,
              ListArgument(kName, "tau", scales.list, batch), &info, batch);
  }

  /// Finds the X that minimises the norm of A * X - C, which replaces the first rows of C. info
  /// gets the number of each R's first zero diagonal element, or 0.
  template <class T>
  void gels_batched(const MatrixList<T>& a, const MatrixList<T>& c, OptionalInts<int> info) const {
    constexpr const char* kName = "ocblas::Handle::gels_batched";
    const int64_t batch = a.list.size();
    require_inside(kName, "A", a);
    require_matrix(kName, "C", c, a.rows, c.cols);
    int host_info = 0;
    call_blas(*this, kNoScalars, pick<T>(OCBLAS_DETAIL_SDCZ(gels_batched)), OCBLAS_OP_N, a.rows,
              a.cols, c.cols, ListArgument(kName, "A", a.list, batch), a.ld,
              ListArgument(kName, "C", c.list, batch), c.ld, &host_info,
              info.checked(kName, "info", 1, batch), batch);
  }

 private:
  friend Handle;
  BatchMethods() = default;
};

}  // namespace ocblas::detail
