// This measures chains of dependent calls that are replayed from a graph.

#include "benches.hpp"
#include "cub_peer.hpp"
#include "ptxgen/text.hpp"
#include "timing.hpp"
#include "workspace.hpp"

namespace ocblas::bench {
namespace {

using Relu = std::function<void(const float* in, float* out)>;

/// Each call reads what the one before it wrote.
Graph capture_chain(Workspace& space, int links, const Relu& relu) {
  auto* in = reinterpret_cast<float*>(space.arrays[0].data());
  auto* out = reinterpret_cast<float*>(space.arrays[1].data());
  relu(in, out);
  return space.handle.capture([&] {
    for (int i = 0; i < links; ++i, std::swap(in, out)) relu(in, out);
  });
}

}  // namespace

void chain(Run& run) {
  Workspace space(4 << 24);
  space.fill_inputs(test::kF32);
  for (const int exponent : {10, 12, 14, 16, 18, 20, 23, 24}) {
    const int links = exponent <= 20 ? 500 : 20;
    const int64_t n = int64_t{1} << exponent;
    std::vector<Graph> graphs;
    graphs.push_back(capture_chain(space, links, [&](const float* in, float* out) {
      check(ocblas_relu(space.handle.get(), n, in, out));
    }));
#ifdef OCBLAS_BENCH_WITH_CUDA
    graphs.push_back(capture_chain(
        space, links, [&](const float* in, float* out) { cub_relu(n, in, out, space.stream); }));
#endif
    std::vector<std::function<double()>> trials;
    trials.reserve(graphs.size());
    for (const Graph& graph : graphs) {
      trials.emplace_back([&] {
        return 1e6 / links * space.seconds_each(10, [&] { space.handle.launch(graph); });
      });
    }
    const std::vector<double> times = medians_in_turn(15, trials);
    run.report.add({.name = format_text("relu f32, 2^{} elements", exponent),
                    .unit = "us",
                    .ours = times[0],
                    .peer = "CUB",
                    .theirs = times.size() > 1 ? std::optional(times[1]) : std::nullopt,
                    .target = exponent <= 18   ? 1.4
                              : exponent <= 20 ? 1.15
                                               : 1.08});
  }
}

}  // namespace ocblas::bench
