// This measures the MLP block of examples/, beside PyTorch.

#include "../examples/mlp/block.h"
#include "benches.hpp"
#include "ptxgen/text.hpp"
#include "timing.hpp"
#include "workspace.hpp"

namespace ocblas::bench {
namespace {

/// The function that this returns gives microseconds. tests/peers/pytorch_programs.py has the
/// names.
std::function<double()> in_python(test::Peer peer, const std::string& name, int64_t n,
                                  Workspace& space) {
  return [=, &space, op = "program " + name] {
    const test::PeerCall call{
        op.c_str(), "", n,       {space.array<void>(0), space.array<void>(1), space.array<void>(2)},
        0,          0,  nullptr, kTimedRuns};
    const double seconds = peer(&call);
    if (seconds < 0) throw std::runtime_error("PyTorch failed on " + name);
    return 1e6 * seconds;
  };
}

}  // namespace

void mlp(Run& run) {
  constexpr int64_t kWidth = 4096;
  constexpr int64_t kHidden = 14336;
  constexpr int64_t kWeights = kWidth * kHidden;
  Workspace space(3 * kWeights * 2);
  space.fill_inputs(test::kBf16);
  auto* weights = space.array<uint16_t>(0);
  const mlp_block block{kWidth,
                        kHidden,
                        1e-5,
                        space.array<void>(2),
                        weights,
                        weights + kWeights,
                        weights + 2 * kWeights};
  ocblas_expr_t made = nullptr;
  check(mlp_create(&made));
  const std::unique_ptr<ocblas_expr, decltype(&ocblas_expr_destroy)> expr(made,
                                                                          ocblas_expr_destroy);

  for (const int64_t tokens : {1, 16, 4096}) {
    const std::string name = format_text("MLP block, {} tokens", tokens);
    if (!std::regex_search(name, run.wanted)) continue;
    const Graph graph = space.handle.capture([&] {
      check(mlp_run(space.handle.get(), expr.get(), &block, tokens, space.array<void>(1),
                    space.array<void>(3)));
    });
    std::vector<std::function<double()>> sides{
        [&] { return 1e6 * space.device_seconds_each([&] { space.handle.launch(graph); }); }};
    if (run.pytorch != nullptr) {
      for (const char* side : {"mlp eager", "mlp compiled"})
        sides.push_back(in_python(run.pytorch, side, tokens, space));
    }
    const std::vector<double> times = medians_in_turn(21, sides);
    const auto peer = [&](size_t i) {
      return i < times.size() ? std::optional(times[i]) : std::nullopt;
    };
    run.report.add(
        {name, "us", times[0], "eager", peer(1), Row::Goal::speedup, tokens <= 16 ? 1.1 : 1.05});
    run.report.add({name, "us", times[0], "compiled", peer(2)});
  }
}

}  // namespace ocblas::bench
