// This file has the batched LU and QR, and the solves that follow from them.

#include "blas/routines/entry.hpp"
#include "blas/routines/scaled_product.hpp"
#include "blas/routines/structured_operands.hpp"
#include "blas/runtime/direct_launch.hpp"
#include "ptxgen/text.hpp"
#include "templates/factorization/plan.hpp"
#include "templates/substitution/plan.hpp"

namespace ocblas::blas {
namespace {

using driver::Access;
using graph::BandView;
using graph::DType;
using Step = templates::factorization::Task;

int64_t word_of(const void* pointer) { return reinterpret_cast<intptr_t>(pointer); }

/// This gathers a call's operands as it checks their sizes, and then plans its launches.
class FactorizationBatch {
 public:
  /// Each A is m by n.
  FactorizationBatch(const Call& call, DType dtype, Named<int64_t> m, int64_t n, const Matrices& a,
                     int64_t batch)
      : call_(call),
        dtype_(dtype),
        a_(a),
        arguments_{batch, m.value, n, word_of(a.first), a.leading} {
    check_order(m.name, m.value);
    check_order("n", n);
    check_order("batch", batch);
    add_matrices("A", "lda", a, n);
  }

  void add_right_sides(const char* name, const char* leading_name, const Matrices& b,
                       int64_t count) {
    check_order("nrhs", count);
    add_matrices(name, leading_name, b, count);
    if (has_work() && count > 0) check_other_list({name, b.first}, {"A", a_.first});
    arguments_.b = word_of(b.first);
    arguments_.ldb = b.leading;
    arguments_.right_sides = count;
  }

  void add_tau(const void* tau) {
    if (has_work()) regions_.at(count_++) = Region::list("tau", tau, arguments_.matrices);
    if (has_work()) check_other_list({"tau", tau}, {"A", a_.first});
    arguments_.tau = word_of(tau);
  }

  void add_pivots(const int* pivots, Access access) {
    if (pivots != nullptr) add_ints("pivots", pivots, arguments_.n, access);
    arguments_.pivots = word_of(pivots);
  }

  void add_info(const char* name, const int* info) {
    add_ints(name, info, 1, Access::write);
    arguments_.info = word_of(info);
  }

  /// This gets 0 unless the call is refused.
  void add_host_info(int* info) {
    check_host_array(call_, {"info", info, DType::i32, 1, Access::write});
    host_info_ = info;
  }

  bool has_work() const { return arguments_.matrices > 0 && arguments_.m > 0 && arguments_.n > 0; }

  void plan(Step task) {
    if (has_work()) plan_task(task, dtype_, arguments_, hardware_of(call_), plan_);
  }

  /// Plans to solve, in place of the right sides, with LU's L or else with the upper triangle.
  void plan_solve(ocblas_fill_mode_t uplo, ocblas_operation_t op) {
    if (!has_work() || arguments_.right_sides == 0) return;
    const bool lower = is_lower(uplo);
    const Triangle triangle{Triangle::Storage::dense,
                            uplo,
                            arguments_.n,
                            a_.first,
                            a_.leading,
                            0,
                            lower ? OCBLAS_DIAG_UNIT : OCBLAS_DIAG_NON_UNIT};
    const int64_t bytes = bytes_of(dtype_);
    templates::substitution::plan_solve({triangle.region(dtype_, Access::read).view,
                                         lower,
                                         lower,
                                         op != OCBLAS_OP_N,
                                         op == OCBLAS_OP_C,
                                         {arguments_.b, bytes},
                                         arguments_.right_sides == 1 ? 0 : arguments_.ldb * bytes,
                                         arguments_.right_sides,
                                         templates::constant_scalar(dtype_, 1),
                                         false,
                                         arguments_.matrices},
                                        hardware_of(call_), plan_);
  }

  void run() {
    static SharedExpression& clearing = parsed("info = 0");
    const std::span regions = std::span(regions_).first(count_);
    check_regions(call_, regions);
    run_plan(call_, plan_, regions);
    if (!has_work() && arguments_.matrices > 0 && arguments_.info != 0)
      blas::run(call_, clearing,
                vector_operand(call_, "info", DType::i32, arguments_.matrices,
                               std::bit_cast<void*>(arguments_.info), 1));
    if (host_info_ != nullptr) *host_info_ = 0;
  }

 private:
  void add_matrices(const char* name, const char* leading_name, const Matrices& list,
                    int64_t columns) {
    check_leading_dimension(leading_name, list.leading, arguments_.m);
    check_listed_size(name, BandView::dense(nullptr, dtype_, arguments_.m, columns, list.leading));
    if (has_work() && columns > 0)
      regions_.at(count_++) = Region::list(name, list.first, arguments_.matrices);
  }

  void add_ints(const char* name, const int* data, int64_t each, Access access) {
    regions_.at(count_++) =
        Region::vector(name, DType::i32, each * arguments_.matrices, data, 1, access);
  }

  const Call& call_;
  DType dtype_;
  Matrices a_;
  templates::factorization::Arguments arguments_;
  std::array<Region, 4> regions_;
  size_t count_ = 0;
  int* host_info_ = nullptr;
  templates::DirectPlan plan_;
};

void getrf(const Call& call, DType dtype, int64_t n, const Matrices& a, int* pivots, int* info,
           int64_t count) {
  FactorizationBatch batch(call, dtype, {"n", n}, n, a, count);
  batch.add_pivots(pivots, Access::write);
  // Without pivoting, cuBLAS's callers may leave out info too.
  if (pivots != nullptr || info != nullptr) batch.add_info("info", info);
  batch.plan(Step::lu);
  batch.run();
}

void getrs(const Call& call, DType dtype, ocblas_operation_t op, int64_t n, int64_t nrhs,
           const Matrices& a, const int* pivots, const Matrices& b, int* info, int64_t count) {
  check_operation("op", op);
  FactorizationBatch batch(call, dtype, {"n", n}, n, a, count);
  batch.add_right_sides("B", "ldb", b, nrhs);
  batch.add_pivots(pivots, Access::read);
  batch.add_host_info(info);
  const bool is_plain = op == OCBLAS_OP_N;
  const bool has_swaps = pivots != nullptr && nrhs > 0;
  if (has_swaps && is_plain) batch.plan(Step::swap_rows);
  batch.plan_solve(is_plain ? OCBLAS_FILL_MODE_LOWER : OCBLAS_FILL_MODE_UPPER, op);
  batch.plan_solve(is_plain ? OCBLAS_FILL_MODE_UPPER : OCBLAS_FILL_MODE_LOWER, op);
  if (has_swaps && !is_plain) batch.plan(Step::unswap_rows);
  batch.run();
}

void getri(const Call& call, DType dtype, int64_t n, const Matrices& a, const int* pivots,
           const Matrices& c, int* info, int64_t count) {
  FactorizationBatch batch(call, dtype, {"n", n}, n, a, count);
  batch.add_right_sides("C", "ldc", c, n);
  batch.add_pivots(pivots, Access::read);
  batch.add_info("info", info);
  batch.plan(Step::swapped_identity);
  batch.plan_solve(OCBLAS_FILL_MODE_LOWER, OCBLAS_OP_N);
  batch.plan_solve(OCBLAS_FILL_MODE_UPPER, OCBLAS_OP_N);
  batch.run();
}

void geqrf(const Call& call, DType dtype, int64_t m, int64_t n, const Matrices& a, const void* tau,
           int* info, int64_t count) {
  FactorizationBatch batch(call, dtype, {"m", m}, n, a, count);
  batch.add_tau(tau);
  batch.add_host_info(info);
  batch.plan(Step::qr);
  batch.run();
}

void gels(const Call& call, DType dtype, ocblas_operation_t op, int64_t m, int64_t n, int64_t nrhs,
          const Matrices& a, const Matrices& c, int* info, int* device_info, int64_t count) {
  check_operation("op", op);
  FactorizationBatch batch(call, dtype, {"m", m}, n, a, count);
  batch.add_right_sides("C", "ldc", c, nrhs);
  if (op != OCBLAS_OP_N || m < n) {
    throw Refusal(
        OCBLAS_STATUS_NOT_SUPPORTED,
        format_text(
            "op is {}, m is {} and n is {}; least squares takes OCBLAS_OP_N, and m at least n",
            int{op}, m, n));
  }
  batch.add_host_info(info);
  if (device_info != nullptr) batch.add_info("device_info", device_info);
  batch.plan(Step::qr_with_right_sides);
  batch.plan_solve(OCBLAS_FILL_MODE_UPPER, OCBLAS_OP_N);
  batch.run();
}

}  // namespace
}  // namespace ocblas::blas

using namespace ocblas::blas;

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
// clang-format off
#define OCBLAS_FACTORIZATIONS(p, T, dtype) \
  OCBLAS_ROUTINE(p##getrf_batched, getrf, (DType::dtype, n, {A, lda}, pivots, info, batch), \
    int64_t n, T* const* A, int64_t lda, int* pivots, int* info, int64_t batch) \
  OCBLAS_ROUTINE(p##getrs_batched, getrs, (DType::dtype, op, n, nrhs, {A, lda}, pivots, {B, ldb}, info, batch), \
    ocblas_operation_t op, int64_t n, int64_t nrhs, const T* const* A, int64_t lda, const int* pivots, T* const* B, int64_t ldb, int* info, int64_t batch) \
  OCBLAS_ROUTINE(p##getri_batched, getri, (DType::dtype, n, {A, lda}, pivots, {C, ldc}, info, batch), \
    int64_t n, const T* const* A, int64_t lda, const int* pivots, T* const* C, int64_t ldc, int* info, int64_t batch) \
  OCBLAS_ROUTINE(p##geqrf_batched, geqrf, (DType::dtype, m, n, {A, lda}, tau, info, batch), \
    int64_t m, int64_t n, T* const* A, int64_t lda, T* const* tau, int* info, int64_t batch) \
  OCBLAS_ROUTINE(p##gels_batched, gels, (DType::dtype, op, m, n, nrhs, {A, lda}, {C, ldc}, info, device_info, batch), \
    ocblas_operation_t op, int64_t m, int64_t n, int64_t nrhs, T* const* A, int64_t lda, T* const* C, int64_t ldc, int* info, int* device_info, int64_t batch)
// clang-format on
// NOLINTEND(bugprone-macro-parentheses)

OCBLAS_FACTORIZATIONS(s, float, f32)
OCBLAS_FACTORIZATIONS(d, double, f64)
OCBLAS_FACTORIZATIONS(c, void, cf32)
OCBLAS_FACTORIZATIONS(z, void, cf64)
