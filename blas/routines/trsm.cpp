// This file solves triangular systems with many right-hand sides. A large triangle is cut in two,
// which leaves most of the work to the product between the parts.

#include "blas/routines/entry.hpp"
#include "blas/routines/scaled_product.hpp"
#include "blas/routines/structured_operands.hpp"
#include "blas/runtime/direct_launch.hpp"
#include "templates/substitution/plan.hpp"

namespace ocblas::blas {
namespace {

using driver::Access;
using graph::BandView;
using graph::DType;
using templates::substitution::Problem;

struct Trsm {
  DType dtype;
  ocblas_side_mode_t side;
  ocblas_fill_mode_t uplo;
  ocblas_operation_t op;
  ocblas_diag_type_t diag;
  int64_t m;
  int64_t n;
  const void* alpha;
  Matrices a;
  Matrices b;
};

/// Checks all but the memory, and returns the regions of A and B.
std::array<Region, 2> regions_of(const Trsm& given) {
  const int64_t order = is_left(given.side) ? given.m : given.n;
  is_lower(given.uplo);
  check_operation("op", given.op);
  is_unit(given.diag);
  check_order("m", given.m);
  check_order("n", given.n);
  const Region a = Triangle{Triangle::Storage::dense, given.uplo, order,     given.a.first,
                            given.a.leading,          0,          given.diag}
                       .region(given.dtype, Access::read);
  check_leading_dimension("ldb", given.b.leading, given.m);
  return {a,
          {"B", BandView::dense(given.b.first, given.dtype, given.m, given.n, given.b.leading),
           Access::write}};
}

/// With A on the right, the transposed system is solved.
Problem problem_of(const Trsm& given, const BandView& a, const BlasScalar& alpha) {
  const bool left = is_left(given.side);
  const int64_t bytes = bytes_of(given.dtype);
  const int64_t column_bytes = given.n == 1 ? 0 : given.b.leading * bytes;
  return {a,
          is_lower(given.uplo),
          is_unit(given.diag),
          (given.op == OCBLAS_OP_N) != left,
          given.op == OCBLAS_OP_C,
          {reinterpret_cast<intptr_t>(given.b.first), left ? bytes : column_bytes},
          left ? column_bytes : bytes,
          left ? given.n : given.m,
          alpha.argument};
}

class Recursion {
 public:
  Recursion(const Call& call, const Problem& whole, const BlasScalar& alpha,
            std::span<const Region> regions)
      : call_(call),
        hardware_(hardware_of(call)),
        whole_(whole),
        alpha_(alpha),
        regions_(regions) {}

  // A kernel that cannot be made must be found out before anything is written.
  void run() {
    const Rows all{0, whole_.a.rows};
    if (first_part_of(all) != 0) solve(all, !alpha_.is_one(), Goal::prepare);
    solve(all, !alpha_.is_one(), Goal::run);
  }

 private:
  struct Rows {
    int64_t first;
    int64_t count;
  };

  int64_t first_part_of(Rows rows) const {
    return templates::substitution::first_part_of(rows.count, whole_.right_sides, hardware_);
  }

  void solve(Rows rows, bool is_scaled, Goal goal) {
    const int64_t cut = first_part_of(rows);
    if (cut == 0) return substitute(rows, is_scaled, goal);
    // Triangles of one order take the same kernels, and most orders are powers of two.
    if (goal == Goal::prepare && !is_scaled && rows.count == 2 * cut) {
      if ((prepared_orders_ & cut) != 0) return;
      prepared_orders_ |= cut;
    }
    Rows earlier{rows.first, cut};
    Rows later{rows.first + cut, rows.count - cut};
    if (whole_.is_backward()) std::swap(earlier, later);
    solve(earlier, is_scaled, goal);
    subtract(earlier, later, is_scaled, goal);
    solve(later, false, goal);
  }

  uint64_t address_in_a(int64_t row, int64_t column) const {
    return whole_.a.address +
           static_cast<uint64_t>(whole_.a.offset(row, column) * bytes_of(whole_.a.dtype));
  }

  void substitute(Rows rows, bool is_scaled, Goal goal) const {
    Problem part = whole_;
    part.a.address = address_in_a(rows.first, rows.first);
    part.a.rows = part.a.columns = rows.count;
    part.a.lowest = std::max(part.a.lowest, 1 - rows.count);
    part.a.highest = std::min(part.a.highest, rows.count - 1);
    part.b.first += rows.first * part.b.step;
    part.is_scaled = is_scaled;
    templates::DirectPlan plan;
    plan_solve(part, hardware_, plan);
    run_plan(call_, plan, regions_, goal);
  }

  Operand matrix(const char* name, uint64_t address, std::array<int64_t, 2> shape,
                 std::array<int64_t, 2> strides, bool is_conjugated = false) const {
    return {name,
            {std::bit_cast<void*>(address),
             nullptr,
             0,
             static_cast<int32_t>(whole_.a.dtype),
             2,
             {shape[0], shape[1]},
             {strides[0], strides[1]}},
            {.is_conjugated = is_conjugated && is_complex(whole_.a.dtype)}};
  }

  /// Takes the solved rows' share from the rest.
  void subtract(Rows solved, Rows rest, bool is_scaled, Goal goal) const {
    static SharedExpression& plain = parsed("B = where(alpha == 0, 0, B - A @ X)", {"alpha"});
    static SharedExpression& scaling =
        parsed("B = where(alpha == 0, 0, alpha * B - A @ X)", {"alpha"});
    const int64_t bytes = bytes_of(whole_.a.dtype);
    const auto rows_of_b = [&](const char* name, Rows rows) {
      return matrix(name, static_cast<uint64_t>(whole_.b.first + rows.first * whole_.b.step),
                    {rows.count, whole_.right_sides},
                    {whole_.b.step / bytes, whole_.column_step / bytes});
    };
    const int64_t leading = whole_.a.leading;
    const bool is_transposed = whole_.is_transposed;
    const Operand a =
        matrix("A",
               is_transposed ? address_in_a(solved.first, rest.first)
                             : address_in_a(rest.first, solved.first),
               {rest.count, solved.count},
               {is_transposed ? leading : 1, is_transposed ? 1 : leading}, whole_.is_conjugated);
    pursue(goal, call_, is_scaled ? scaling : plain, alpha_.operand, a, rows_of_b("X", solved),
           rows_of_b("B", rest));
  }

  const Call& call_;
  templates::Hardware hardware_;
  Problem whole_;
  const BlasScalar& alpha_;
  std::span<const Region> regions_;
  /// This has a bit for half of each such order.
  int64_t prepared_orders_ = 0;
};

void trsm(const Call& call, const Trsm& given) {
  static SharedExpression& clearing = parsed("B = 0");
  call.forbid_tf32();
  const auto [a, b] = regions_of(given);
  if (b.view.is_empty()) return;
  const BlasScalar alpha(call, "alpha", given.dtype, given.alpha);
  if (alpha.is_zero())
    return run(call, clearing,
               batch_operand("B", given.dtype, OCBLAS_OP_N, given.m, given.n, given.b));
  const std::array regions{a, b, alpha.region};
  check_regions(call, regions);
  Recursion(call, problem_of(given, a.view, alpha), alpha, regions).run();
}

void trsm_batched(const Call& call, const Trsm& given, int64_t batch) {
  const auto [a, b] = regions_of(given);
  check_order("batch", batch);
  if (b.view.is_empty() || batch == 0) return;
  check_listed_size("A", a.view);
  check_listed_size("B", b.view);
  const BlasScalar alpha(call, "alpha", given.dtype, given.alpha);
  // With alpha 0 the entries of A are loaded but not followed, so any list will do.
  Problem problem = problem_of(given, a.view, alpha);
  if (alpha.is_zero()) problem.a.address = b.view.address;
  const std::array regions{alpha.is_zero() ? Region{} : Region::list("A", given.a.first, batch),
                           Region::list("B", given.b.first, batch), alpha.region};
  check_regions(call, regions);
  if (!alpha.is_zero()) check_other_list({"B", given.b.first}, {"A", given.a.first});
  problem.listed_matrices = batch;
  templates::DirectPlan plan;
  plan_solve(problem, hardware_of(call), plan);
  run_plan(call, plan, regions);
}

}  // namespace
}  // namespace ocblas::blas

using namespace ocblas::blas;

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
// clang-format off
#define OCBLAS_TRSM(p, T, dtype) \
  OCBLAS_ROUTINE(p##trsm, trsm, ({DType::dtype, side, uplo, op, diag, m, n, alpha, {A, lda}, {B, ldb}}), \
    ocblas_side_mode_t side, ocblas_fill_mode_t uplo, ocblas_operation_t op, ocblas_diag_type_t diag, int64_t m, int64_t n, const T* alpha, const T* A, int64_t lda, T* B, int64_t ldb) \
  OCBLAS_ROUTINE(p##trsm_batched, trsm_batched, ({DType::dtype, side, uplo, op, diag, m, n, alpha, {A, lda}, {B, ldb}}, batch), \
    ocblas_side_mode_t side, ocblas_fill_mode_t uplo, ocblas_operation_t op, ocblas_diag_type_t diag, int64_t m, int64_t n, const T* alpha, const T* const* A, int64_t lda, T* const* B, int64_t ldb, int64_t batch)
// clang-format on
// NOLINTEND(bugprone-macro-parentheses)

OCBLAS_TRSM(s, float, f32)
OCBLAS_TRSM(d, double, f64)
OCBLAS_TRSM(c, void, cf32)
OCBLAS_TRSM(z, void, cf64)
