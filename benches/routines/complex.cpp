// This measures complex level 1 and gemv beside the copy, and complex gemm beside cuBLAS.

#include "ptxgen/text.hpp"
#include "routines.hpp"

namespace ocblas::bench {
namespace {

constexpr double kComplexShareOfCopy = 0.95;

void level1(Run& run, Routines& space) {
  void* x = space.a();
  void* y = space.b();
  // `passes` is the number of whole arrays that are read or written.
  using Bind = std::function<Routine(const std::string&, const BlasType&, int64_t)>;
  const auto measure = [&](const std::string& pattern, int64_t passes, const Bind& bind) {
    Cases cases(run, blas_types("c")[0].spell(pattern) + ", " + blas_types("z")[0].spell(pattern),
                kComplexShareOfCopy);
    for (const BlasType& type : blas_types("cz")) {
      const std::string name = type.spell(pattern);
      if (!cases.wants(name)) continue;
      const int64_t n = kArrayBytes / type.bytes();
      space.randomize(x, type, n);
      space.randomize(y, type, n);
      cases.add(name, space.bandwidth(type, passes * n, bind(name, type, n)));
    }
    cases.summarize();
  };
  const Bind scal = [&](const std::string& name, const BlasType& type, int64_t n) {
    return space.both(name, n, space.scalar(type, 0.8, 0.6), x, kContiguous);
  };
  const Bind move = [&](const std::string& name, const BlasType&, int64_t n) {
    return space.both(name, n, x, kContiguous, y, kContiguous);
  };
  const Bind rot = [&](const std::string& name, const BlasType& type, int64_t n) {
    return space.both(name, n, x, kContiguous, y, kContiguous, space.scalar(type, 0.6),
                      space.scalar(type, 0.64, 0.48));
  };
  measure("?axpy", 3, [&](const std::string& name, const BlasType& type, int64_t n) {
    return space.both(name, n, space.scalar(type, 0.8, 0.6), x, kContiguous, y, kContiguous);
  });
  measure("?scal", 2, scal);
  measure("?#scal", 2, scal);
  measure("?copy", 2, move);
  measure("?swap", 4, move);
  measure("?rot", 4, rot);
  measure("?#rot", 4, rot);

  space.set_pointer_mode(OCBLAS_POINTER_MODE_DEVICE);
  for (const char* pattern : {"?dotu", "?dotc"}) {
    measure(pattern, 2, [&](const std::string& name, const BlasType&, int64_t n) {
      return space.both(name, n, x, kContiguous, y, kContiguous, space.c());
    });
  }
  for (const char* pattern : {"#?nrm2", "#?asum", "i?amax", "i?amin"}) {
    measure(pattern, 1, [&](const std::string& name, const BlasType&, int64_t n) {
      return space.both(name, n, x, kContiguous, space.c());
    });
  }
  space.set_pointer_mode(OCBLAS_POINTER_MODE_HOST);
}

void complex_gemv(Run& run, Routines& space) {
  constexpr int64_t kColumns = 8192;
  Cases cases(run, "cgemv, zgemv", kComplexShareOfCopy);
  for (const BlasType& type : blas_types("cz")) {
    const int64_t m = kArrayBytes / type.bytes() / kColumns;
    for (const ocblas_operation_t op : {OCBLAS_OP_N, OCBLAS_OP_T, OCBLAS_OP_C}) {
      const std::string name =
          format_text("{}gemv {}, {}x{}", type.letter, letter_of(op), m, kColumns);
      if (!cases.wants(name)) continue;
      space.randomize(space.a(), type, m * kColumns);
      space.randomize(space.b(), type, m);
      const Routine routine =
          space.both(type.spell("?gemv"), op, m, kColumns, space.scalar(type, 1), space.a(), m,
                     space.b(), kContiguous, space.scalar(type, 0), space.c(), kContiguous);
      cases.add(name, space.bandwidth(type, m * kColumns + m + kColumns, routine));
    }
  }
  cases.summarize();
}

void complex_gemm(Run& run, Routines& space, const BlasType& type, double target) {
  constexpr int64_t kN = 4096;
  Cases cases(run, type.spell("?gemm"), target);
  for (const ocblas_operation_t opa : {OCBLAS_OP_N, OCBLAS_OP_C}) {
    for (const ocblas_operation_t opb : {OCBLAS_OP_N, OCBLAS_OP_C}) {
      const std::string name =
          format_text("{}gemm {}{}, {}", type.letter, letter_of(opa), letter_of(opb), kN);
      if (!cases.wants(name)) continue;
      space.randomize(space.a(), type, kN * kN);
      space.randomize(space.b(), type, kN * kN);
      cases.add(space.time(
          name, space.both(type.spell("?gemm"), opa, opb, kN, kN, kN, space.scalar(type, 1),
                           space.a(), kN, space.b(), kN, space.scalar(type, 0), space.c(), kN)));
    }
  }
  cases.summarize();
}

}  // namespace

void complex_routines(Run& run) {
  Routines space;
  level1(run, space);
  complex_gemv(run, space);
  complex_gemm(run, space, blas_types("c")[0], 1.5);
  complex_gemm(run, space, blas_types("z")[0], 0.95);
}

}  // namespace ocblas::bench
