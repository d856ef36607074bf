// This measures trsv and trsm beside cuBLAS.

#include "ptxgen/text.hpp"
#include "routines.hpp"

namespace ocblas::bench {
namespace {

void trsv(Run& run, Routines& space, int64_t n) {
  Cases cases(run, format_text("trsv, {}", n), 1);
  for (const BlasType& type : blas_types()) {
    for (const ocblas_fill_mode_t uplo : kTriangles) {
      for (const ocblas_operation_t op : {OCBLAS_OP_N, type.adjoint()}) {
        const std::string name =
            format_text("{}trsv {}{}, {}", type.letter, letter_of(uplo), letter_of(op), n);
        if (!cases.wants(name)) continue;
        space.near_identity(type, n * n, n, 0, n + 1);
        space.randomize(space.b(), type, n);
        cases.add(space.time(name, space.both(type.spell("?trsv"), uplo, op, OCBLAS_DIAG_NON_UNIT,
                                              n, space.a(), n, space.b(), kContiguous)));
      }
    }
  }
  cases.summarize();
}

/// The right-hand sides are B's columns if A is on the left, and else its rows.
void trsm(Run& run, Routines& space, int64_t order, int64_t right_hand_sides, double target) {
  const std::string size = format_text("{} by {}", order, right_hand_sides);
  Cases cases(run, "trsm, " + size, target);
  for (const BlasType& type : blas_types()) {
    for (const ocblas_side_mode_t side : kSides) {
      const auto [m, n] = side == OCBLAS_SIDE_LEFT ? std::pair(order, right_hand_sides)
                                                   : std::pair(right_hand_sides, order);
      for (const ocblas_fill_mode_t uplo : kTriangles) {
        for (const ocblas_operation_t op : {OCBLAS_OP_N, type.adjoint()}) {
          const std::string name = format_text("{}trsm {}{}{}, {}", type.letter, letter_of(side),
                                               letter_of(uplo), letter_of(op), size);
          if (!cases.wants(name)) continue;
          space.near_identity(type, order * order, order, 0, order + 1);
          space.randomize(space.b(), type, m * n);
          cases.add(space.time(
              name, space.both(type.spell("?trsm"), side, uplo, op, OCBLAS_DIAG_NON_UNIT, m, n,
                               space.scalar(type, 1), space.a(), order, space.b(), m)));
        }
      }
    }
  }
  cases.summarize();
}

}  // namespace

void solves(Run& run) {
  constexpr int64_t kLargest = 16384;
  Routines space(kLargest * kLargest * blas_types("z")[0].bytes());
  trsv(run, space, 4096);
  trsv(run, space, kLargest);
  trsm(run, space, 4096, 4096, 1.3);
  trsm(run, space, 4096, 16, 1.5);
  trsm(run, space, 512, 512, 1);
}

}  // namespace ocblas::bench
