// The BLAS routines beside cuBLAS.

#include "benches.hpp"
#include "ptxgen/text.hpp"
#include "support/cublas.hpp"
#include "timing.hpp"
#include "workspace.hpp"

namespace ocblas::bench {

void blas(Run& run) {
  constexpr int64_t kN = kArrayBytes / 4;
  constexpr int64_t kSide = 16384;
  constexpr int64_t kOne = 1;
  Workspace space(kArrayBytes);
  space.fill_inputs(test::kF32);
  std::optional<test::Cublas> cublas;
  if (test::Cublas::library() != nullptr)
    cublas.emplace()("cublasSetStream_v2", space.stream.get());

  // `passes` is the number of whole arrays that are read or written.
  const auto measure = [&](const std::string& name, int passes, std::optional<double> target,
                           auto ours, auto... arguments) {
    if (!std::regex_search(name, run.wanted)) return;
    const auto speed_of = [&](const std::function<void()>& work) {
      return 1e-9 * kArrayBytes * passes / space.device_seconds_each(work);
    };
    const std::string symbol = format_text("cublasS{}_v2_64", name.substr(1));
    std::vector<std::function<double()>> sides{
        [&] { return speed_of([&] { check(ours(space.handle.get(), arguments...)); }); },
        [&] { return space.copy_speed(); }};
    if (cublas)
      sides.emplace_back([&] { return speed_of([&] { (*cublas)(symbol, arguments...); }); });
    const std::vector<double> speeds = medians_in_turn(7, sides);
    run.report.add({name, "GB/s", speeds[0], "copy", speeds[1], Row::Goal::speedup, target});
    if (cublas) run.report.add({name, "GB/s", speeds[0], "cuBLAS", speeds[2]});
  };
  auto* x = reinterpret_cast<float*>(space.arrays[0].data());
  auto* y = reinterpret_cast<float*>(space.arrays[1].data());
  const float c = 0.6F;
  const float s = 0.8F;
  const float minus_one = -1;
  measure("saxpy", 3, 0.98, ocblas_saxpy, kN, &c, x, kOne, y, kOne);
  measure("sscal", 2, {}, ocblas_sscal, kN, &minus_one, y, kOne);
  measure("sswap", 4, {}, ocblas_sswap, kN, x, kOne, y, kOne);
  measure("srot", 4, {}, ocblas_srot, kN, x, kOne, y, kOne, &c, &s);
  measure("sger", 2, {}, ocblas_sger, kSide, kSide, &c, x, kOne, x, kOne, y, kSide);
  measure("scopy", 2, {}, ocblas_scopy, kN, x, kOne, y, kOne);
}

}  // namespace ocblas::bench
