// This measures gemv's bandwidth beside cuBLAS.

#include "benches.hpp"
#include "beside_cublas.hpp"
#include "ptxgen/text.hpp"

namespace ocblas::bench {
namespace {

/// Returns the gigabytes in an m by n matrix and a vector for each side.
double gemv_gigabytes(int64_t m, int64_t n, const test::Format& format) {
  return 1e-9 * static_cast<double>((m * n + m + n) * format.bytes);
}

struct GemvCase {
  ocblas_operation_t op;
  int64_t m;
  int64_t n;

  std::string name(std::string_view routine) const {
    return format_text("{} {}, {}x{}", routine, op == OCBLAS_OP_N ? "N" : "T", m, n);
  }
};

std::vector<GemvCase> gemv_cases() {
  std::vector<GemvCase> cases;
  for (const ocblas_operation_t op : {OCBLAS_OP_N, OCBLAS_OP_T}) {
    cases.insert(cases.end(),
                 {{op, 16384, 16384}, {op, 4096, 4096}, {op, 1 << 20, 64}, {op, 64, 1 << 20}});
  }
  return cases;
}

constexpr float kOne = 1;
constexpr float kZero = 0;

void sgemv(Run& run, BesideCublas& space) {
  space.fill_inputs(test::kF32);
  const std::vector<GemvCase> cases = gemv_cases();
  std::vector<Row> rows;
  for (const GemvCase& shape : cases) {
    const std::string name = shape.name("sgemv");
    if (!std::regex_search(name, run.wanted)) continue;
    const Speeds speeds = space.speeds(
        gemv_gigabytes(shape.m, shape.n, test::kF32),
        space.bind("sgemv", ocblas_sgemv, shape.op, shape.m, shape.n, &kOne, space.array<float>(0),
                   shape.m, space.array<float>(1), 1, &kZero, space.array<float>(3), 1));
    rows.push_back({name, "GB/s", speeds.ours, "cuBLAS", speeds.peer, Row::Goal::speedup, 1});
    run.report.add(rows.back());
  }
  if (rows.size() == cases.size())
    run.report.add(geometric_mean("sgemv, geometric mean", rows, 1.1));
}

/// cuBLAS has no such gemv.
void bf16_gemv(Run& run, Workspace& space) {
  space.fill_inputs(test::kBf16);
  for (const GemvCase& shape : gemv_cases()) {
    const std::string name = shape.name("gemv bf16");
    if (!std::regex_search(name, run.wanted)) continue;
    const Speeds speeds = measure_speeds(space, gemv_gigabytes(shape.m, shape.n, test::kBf16), [&] {
      check(ocblas_gemv_ex(space.handle.get(), shape.op, shape.m, shape.n, &kOne,
                           space.array<void>(0), OCBLAS_BF16, shape.m, space.array<void>(1),
                           OCBLAS_BF16, 1, &kZero, space.array<void>(3), OCBLAS_BF16, 1));
    });
    run.report.add({name, "GB/s", speeds.ours, "copy", speeds.copy});
  }
}

}  // namespace

void gemv(Run& run) {
  BesideCublas space(kArrayBytes);
  sgemv(run, space);
  bf16_gemv(run, space);
}

}  // namespace ocblas::bench
