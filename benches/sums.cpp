// This measures the bandwidth of sums along an axis beside PyTorch, and the scratch that they take.

#include <fmt/ranges.h>

#include <deque>

#include "benches.hpp"
#include "driver_call.hpp"
#include "fusion.hpp"
#include "ptxgen/text.hpp"
#include "speeds.hpp"

namespace ocblas::bench {
namespace {

using test::Format;

struct Sum {
  std::vector<int64_t> shape;
  size_t axis;

  Fusion fusion(const Format& format) const {
    std::vector<int64_t> reduced = shape;
    reduced[axis] = 1;
    return {format_text("sum {}, axis {} of {}", format.name, axis, fmt::join(shape, "x")),
            format_text("y = sum(x, axis={})", axis),
            {{"x", 0, format, shape}, {"y", 3, format, reduced}}};
  }
};

/// Returns a tall, a square and a wide case for each kind of axis.
std::vector<Sum> sum_cases(const Format& format) {
  const int64_t n = kArrayBytes / format.bytes;
  return {{{n / 64, 64}, 0},       {{n / 16384, 16384}, 0},    {{64, n / 64}, 0},
          {{16, n / 1024, 64}, 1}, {{n >> 20, 1024, 1024}, 1}, {{16, 64, n / 1024}, 1},
          {{n / 64, 64}, 1},       {{n / 16384, 16384}, 1},    {{64, n / 64}, 1}};
}

double pytorch_seconds(test::Peer peer, Workspace& space, const Sum& sum, const Format& format) {
  int64_t before = 1;
  for (size_t axis = 0; axis < sum.axis; ++axis) before *= sum.shape[axis];
  const test::PeerCall call{"sum",
                            format.name,
                            kArrayBytes / format.bytes,
                            {space.array<void>(0)},
                            static_cast<double>(before),
                            static_cast<double>(sum.shape[sum.axis]),
                            nullptr,
                            kTimedRuns};
  const double seconds = peer(&call);
  if (seconds < 0) throw std::runtime_error("PyTorch failed on " + sum.fusion(format).name);
  return seconds;
}

}  // namespace

void sums(Run& run) {
  Workspace space(kArrayBytes);
  for (const Format& format : {test::kF32, test::kBf16}) {
    space.fill(0, format);
    for (const Sum& sum : sum_cases(format)) {
      const Fusion fusion = sum.fusion(format);
      if (!std::regex_search(fusion.name, run.wanted)) continue;
      const BoundFusion bound(space, fusion);
      std::function<double()> peer;
      if (run.pytorch != nullptr) {
        peer = [&] { return pytorch_seconds(run.pytorch, space, sum, format); };
      }
      const Speeds speeds = measure_speeds(
          space, fusion.gigabytes(), [&] { bound.run(); }, peer);
      run.report.add(
          {fusion.name, "GB/s", speeds.ours, "copy", speeds.copy, Row::Goal::speedup, 0.85});
      run.report.add({fusion.name, "GB/s", speeds.ours, "PyTorch", speeds.peer, Row::Goal::speedup,
                      level_with(speeds.peer, speeds.copy)});
    }
  }
}

// The driver hands out memory 2 MiB at a time, so this takes the mean of many.
void scratch(Run& run) {
  constexpr size_t kCount = 64;
  Workspace space(kArrayBytes);
  space.fill(0, test::kF32);
  std::deque<BoundFusion> all;
  all.emplace_back(space, Sum{{kArrayBytes / 4}, 0}.fusion(test::kF32));
  for (const Sum& sum : sum_cases(test::kF32)) all.emplace_back(space, sum.fusion(test::kF32));
  const auto run_all = [&] {
    for (const BoundFusion& bound : all) bound.run();
  };
  run_all();
  space.handle.synchronize();

  const auto measure = [&](const std::string& name, const std::function<void(size_t)>& use) {
    if (!std::regex_search(name, run.wanted)) return;
    const double before = free_device_bytes();
    for (size_t i = 0; i < kCount; ++i) use(i);
    run.report.add({.name = name,
                    .unit = "MiB",
                    .ours = (before - free_device_bytes()) / kCount / (1 << 20),
                    .goal = Row::Goal::excess,
                    .target = 4});
  };
  std::vector<Graph> graphs;
  measure("scratch for each graph",
          [&](size_t) { graphs.push_back(space.handle.capture(run_all)); });
  std::vector<Stream> streams;
  while (streams.size() < kCount) streams.emplace_back(space.handle);
  measure("scratch for each stream", [&](size_t i) {
    space.handle.set_stream(streams[i]);
    run_all();
    space.handle.synchronize();
  });
}

}  // namespace ocblas::bench
