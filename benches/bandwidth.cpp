// This measures the bandwidth of the elementwise operations beside a copy and PyTorch.

#include "benches.hpp"
#include "timing.hpp"
#include "workspace.hpp"

namespace ocblas::bench {
namespace {

using test::Op;
using test::OperationCase;
using test::Problem;

constexpr int kRounds = 5;

/// The targets are fractions of the copy's bandwidth and of PyTorch's.
struct Targets {
  std::optional<double> copy;
  std::optional<double> pytorch{};
};

Targets aligned_targets(const OperationCase& operation, const Problem& problem) {
  const Op op = problem.op;
  const bool f64 = problem.from.dtype == OCBLAS_F64;
  if (is_core(operation) && problem.from.is_float())
    return {f64 && problem.bound > 0.5 ? 0.9 : 0.97};
  const bool is_power = op == Op::pow || op == Op::pow_scalar || op == Op::powi;
  if (is_power && problem.from.dtype == OCBLAS_F32) return {0.9};
  if (is_power && f64) return {{}, 1};
  if (!f64 && (op == Op::pow || op == Op::tan || op == Op::erfc || op == Op::div)) return {{}, 1};
  if (problem.from.dtype == OCBLAS_BF16 && (op == Op::softplus || op == Op::mish))
    return {0.95, 1.3};
  return {0.95};
}

class Meter {
 public:
  Meter(Run& run, Offsets offsets) : run_(run), offsets_(offsets) {}

  void measure(const OperationCase& operation, const Problem& problem, Targets targets) {
    const std::string name = operation.describe(problem);
    if (!std::regex_search(name, run_.wanted)) return;
    if (filled_ != problem.from.dtype) space_.fill_inputs(problem.from);
    filled_ = problem.from.dtype;
    const int64_t n = kArrayBytes / std::max(problem.from.bytes, problem.to.bytes);
    const test::CallArguments call = space_.arguments(problem, n, offsets_);
    const auto element_bytes =
        static_cast<int>(operation.inputs) * problem.from.bytes + problem.to.bytes;
    const double gigabytes = 1e-9 * static_cast<double>(n * element_bytes);

    const auto ours = [&] {
      return gigabytes /
             space_.device_seconds_each([&] { check(operation.call(space_.handle.get(), call)); });
    };
    std::vector<double> speeds =
        medians_in_turn(kRounds, {ours, [&] { return space_.copy_speed(); }});
    // f64 may instead keep up with PyTorch, where the FP64 units are the limit.
    if (problem.from.dtype == OCBLAS_F64 && targets.copy == 0.95 && speeds[0] < 0.95 * speeds[1] &&
        run_peer(run_.pytorch, operation, call, 1)) {
      targets = {{}, 1};
    }
    run_.report.add({name, "GB/s", speeds[0], "copy", speeds[1], Row::Goal::speedup, targets.copy});
    if (!targets.pytorch) return;

    const double copy_speed = speeds[1];
    std::optional<double> theirs;
    if (run_.pytorch != nullptr) {
      speeds = medians_in_turn(
          kRounds, {ours, [&] {
                      return gigabytes /
                             run_peer(run_.pytorch, operation, call, kTimedRuns).value();
                    }});
      theirs = speeds[1];
    }
    run_.report.add({name, "GB/s", speeds[0], "PyTorch", theirs, Row::Goal::speedup,
                     *targets.pytorch * level_with(theirs, copy_speed)});
  }

 private:
  Run& run_;
  Offsets offsets_;
  Workspace space_{kArrayBytes};
  std::optional<ocblas_dtype_t> filled_;
};

}  // namespace

void bandwidth(Run& run) {
  Meter meter(run, {});
  for (const test::Format& format : test::kAllFormats) {
    for (const OperationCase& operation : test::catalogue()) {
      for (const Problem& problem : operation.problems()) {
        if (problem.from.dtype == format.dtype)
          meter.measure(operation, problem, aligned_targets(operation, problem));
      }
    }
  }
}

// In f64 there is one way to be off 16 bytes; these make the output differ from the inputs.
void misaligned(Run& run) {
  Meter meter(run, {1, 3, 5, 6});
  for (const test::Format& format : test::kFloatFormats) {
    for (const OperationCase& operation : test::catalogue()) {
      if (is_core(operation)) meter.measure(operation, operation.problem(format), {0.9});
    }
  }
}

}  // namespace ocblas::bench
