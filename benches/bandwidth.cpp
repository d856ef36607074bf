#include "benches.hpp"
#include "ptxgen/text.hpp"
#include "timing.hpp"
#include "workspace.hpp"

namespace ocblas::bench {
namespace {

using templates::DType;
using templates::Operation;

constexpr int64_t kArrayBytes = int64_t{1} << 30;
constexpr int kRounds = 7;
constexpr int kRepeats = 8;

double aligned_target(const Operation& operation, DType dtype) {
  const std::string_view name = operation.name;
  const bool transcendental =
      name == "gelu" || name == "sigmoid" || name == "silu" || name == "tanh";
  return dtype == DType::f64 && transcendental ? 0.9 : 0.97;
}

void measure_all(Report& report, std::array<int64_t, 3> offsets,
                 const std::function<double(const Operation&, DType)>& target) {
  Workspace space(kArrayBytes);
  const auto copy = [&] {
    check(ocblas_memcpy_async(space.handle.get(), space.arrays[2].data(), space.arrays[0].data(),
                              kArrayBytes));
  };
  for (const DType dtype : {DType::f32, DType::f16, DType::bf16, DType::f64}) {
    space.fill_inputs(dtype);
    for (const Operation& operation : templates::all_operations()) {
      const auto call = [&] {
        space.call(operation, dtype, kArrayBytes / bytes_of(dtype), offsets);
      };
      const std::vector<double> seconds =
          medians_in_turn(kRounds, {[&] { return space.seconds_each(kRepeats, call); },
                                    [&] { return space.seconds_each(kRepeats, copy); }});
      const double gigabytes = 1e-9 * kArrayBytes;
      report.add({.name = format_text("{} {}", operation.name, name_of(dtype)),
                  .unit = "GB/s",
                  .ours = static_cast<double>(operation.arrays.size() + 1) * gigabytes / seconds[0],
                  .peer = "copy",
                  .theirs = 2 * gigabytes / seconds[1],
                  .target = target(operation, dtype)});
    }
  }
}

}  // namespace

void bandwidth(Report& report) { measure_all(report, {}, aligned_target); }

// In f64 there is one way to be off 16 bytes; these make the output differ from the first input.
void misaligned(Report& report) {
  measure_all(report, {1, 3, 6}, [](const Operation&, DType) { return 0.9; });
}

}  // namespace ocblas::bench
