// This measures the bandwidth of fused expressions.

#include "benches.hpp"
#include "fusion_cases.hpp"
#include "speeds.hpp"

namespace ocblas::bench {
namespace {

/// Fills the inputs with random values. An output that is also read gets positive values, as
/// AdamW's v needs.
void fill(Workspace& space, const Fusion& fusion) {
  for (const Operand& operand : fusion.tensors) space.fill(operand.array, operand.format);
  auto* last = reinterpret_cast<float*>(space.arrays[3].data());
  check(ocblas_abs(space.handle.get(), kArrayBytes / 4, last, last));
  for (const Operand& operand : fusion.tensors) {
    if (operand.indices_below == 0) continue;
    Operand indices = operand;
    indices.name = "k";
    BoundFusion(space, {"indices",
                        "k = arange(k.shape[0]) * 40503 % n",
                        {indices},
                        {OCBLAS_INTEGER("n", operand.indices_below)}})
        .run();
  }
}

double compiled_seconds(test::Peer peer, const Fusion& fusion, Workspace& space) {
  const Operand& first = fusion.tensors[0];
  const std::string name = "compiled " + fusion.name;
  const test::PeerCall call{
      name.c_str(),
      first.format.name,
      first.shape[0],
      {space.arrays[0].data(), space.arrays[1].data(), space.arrays[2].data()},
      static_cast<double>(first.shape.back()),
      0,
      space.arrays[3].data(),
      kTimedRuns};
  const double seconds = peer(&call);
  if (seconds < 0) throw std::runtime_error("PyTorch failed on " + fusion.name);
  return seconds;
}

void measure(Run& run, const std::vector<Fusion>& cases, std::optional<double> target,
             bool beside_pytorch) {
  Workspace space(kArrayBytes);
  for (const Fusion& fusion : cases) {
    if (!std::regex_search(fusion.name, run.wanted)) continue;
    fill(space, fusion);
    const BoundFusion bound(space, fusion);
    const int64_t before = space.handle.counter(OCBLAS_COUNTER_LAUNCHES);
    bound.run();
    if (space.handle.counter(OCBLAS_COUNTER_LAUNCHES) != before + 1) {
      throw std::runtime_error(fusion.name + " is not one launch");
    }
    std::function<double()> peer;
    if (beside_pytorch && run.pytorch != nullptr) {
      peer = [&] { return compiled_seconds(run.pytorch, fusion, space); };
    }
    const Speeds speeds = measure_speeds(
        space, fusion.gigabytes(), [&] { bound.run(); }, peer);
    run.report.add(
        {fusion.name, "GB/s", speeds.ours, "copy", speeds.copy, Row::Goal::speedup, target});
    if (!beside_pytorch) continue;
    run.report.add({fusion.name, "GB/s", speeds.ours, "compiled", speeds.peer, Row::Goal::speedup,
                    level_with(speeds.peer, speeds.copy)});
  }
}

}  // namespace

void fused(Run& run) { measure(run, fused_cases(), 0.95, true); }

void pixels(Run& run) { measure(run, pixel_cases(), 0.97, false); }

void indexing(Run& run) { measure(run, indexing_cases(), 0.9, false); }

void transposed(Run& run) { measure(run, transposed_cases(), 0.85, false); }

void awkward(Run& run) { measure(run, awkward_cases(), std::nullopt, false); }

}  // namespace ocblas::bench
