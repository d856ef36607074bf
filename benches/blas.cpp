// This measures the BLAS routines' bandwidth beside cuBLAS.

#include "benches.hpp"
#include "beside_cublas.hpp"

namespace ocblas::bench {

void blas(Run& run) {
  constexpr int64_t kN = kArrayBytes / 4;
  constexpr int64_t kSide = 16384;
  BesideCublas space(kArrayBytes);
  space.fill_inputs(test::kF32);

  // `passes` is the number of whole arrays that are read or written.
  const auto measure = [&](const std::string& name, int passes, std::optional<double> target,
                           auto ours, auto... arguments) {
    if (!std::regex_search(name, run.wanted)) return;
    const Speeds speeds =
        space.speeds(1e-9 * kArrayBytes * passes, space.bind(name, ours, arguments...));
    run.report.add({name, "GB/s", speeds.ours, "copy", speeds.copy, Row::Goal::speedup, target});
    if (speeds.peer) run.report.add({name, "GB/s", speeds.ours, "cuBLAS", speeds.peer});
  };
  auto* x = space.array<float>(0);
  auto* y = space.array<float>(1);
  const float c = 0.6F;
  const float s = 0.8F;
  const float minus_one = -1;
  measure("saxpy", 3, 0.98, ocblas_saxpy, kN, &c, x, 1, y, 1);
  measure("sscal", 2, {}, ocblas_sscal, kN, &minus_one, y, 1);
  measure("sswap", 4, {}, ocblas_sswap, kN, x, 1, y, 1);
  measure("srot", 4, {}, ocblas_srot, kN, x, 1, y, 1, &c, &s);
  measure("sger", 2, {}, ocblas_sger, kSide, kSide, &c, x, 1, x, 1, y, kSide);
  measure("scopy", 2, {}, ocblas_scopy, kN, x, 1, y, 1);

  space.set_pointer_mode(OCBLAS_POINTER_MODE_DEVICE);
  space.fill_inputs(test::kF32);
  measure("sdot", 2, 0.98, ocblas_sdot, kN, x, 1, y, 1, space.array<float>(3));
  measure("snrm2", 1, 0.98, ocblas_snrm2, kN, x, 1, space.array<float>(3));
  measure("sasum", 1, 0.98, ocblas_sasum, kN, x, 1, space.array<float>(3));
  measure("isamax", 1, 0.98, ocblas_isamax, kN, x, 1, space.array<int64_t>(3));

  space.fill_inputs(test::kF64);
  const auto* u = space.array<double>(0);
  const auto* v = space.array<double>(1);
  measure("ddot", 2, {}, ocblas_ddot, kN / 2, u, 1, v, 1, space.array<double>(3));
  measure("dnrm2", 1, {}, ocblas_dnrm2, kN / 2, u, 1, space.array<double>(3));
  measure("dasum", 1, {}, ocblas_dasum, kN / 2, u, 1, space.array<double>(3));
  measure("idamax", 1, {}, ocblas_idamax, kN / 2, u, 1, space.array<int64_t>(3));
}

}  // namespace ocblas::bench
