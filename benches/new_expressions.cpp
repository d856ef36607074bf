// This measures the cost of a new expression, and of a new shape for an old one.

#include <numeric>
#include <random>

#include "benches.hpp"
#include "fusion.hpp"
#include "ptxgen/text.hpp"
#include "timing.hpp"

namespace ocblas::bench {
namespace {

constexpr int64_t kElements = 1 << 20;

/// Each text has ten operations. K is a number that differs each time, so that no cache knows the
/// kernel. tests/peers/pytorch_fusions.py has the same for CuPy.
const std::vector<std::pair<std::string, std::string>> kTexts{
    {"arithmetic", "y = max(K*a + b, 0) * (a - b) + abs(a*b - 1) * a"},
    {"activations", "y = tanh(K*a + b) * sigmoid(b) + exp(-a*a) - b"},
    {"root and quotient", "y = a - K * (0.9*a + b) / (sqrt(a*a + b*b) + 1e-8)"}};

double cupy_seconds(test::Peer peer, const std::string& kind, double k, Workspace& space) {
  const std::string name = "cupy " + kind;
  const test::PeerCall call{name.c_str(),
                            "f32",
                            kElements,
                            {space.arrays[0].data(), space.arrays[1].data()},
                            k,
                            0,
                            space.arrays[3].data(),
                            1};
  const double seconds = peer(&call);
  if (seconds == -2) throw std::runtime_error("CuPy failed on " + kind);
  return seconds;
}

void first_results(Run& run, Workspace& space, const std::string& kind, const std::string& text) {
  std::mt19937 engine{std::random_device()()};
  const auto new_k = [&] { return std::uniform_real_distribution(1.0, 2.0)(engine); };
  std::vector<std::function<double()>> sides{[&] {
    const Fusion fusion{kind,
                        std::regex_replace(text, std::regex("K"), format_text("{}", new_k())),
                        {{"a", 0, test::kF32, {kElements}},
                         {"b", 1, test::kF32, {kElements}},
                         {"y", 3, test::kF32, {kElements}}}};
    return 1e3 * space.seconds_each(1, [&] { BoundFusion(space, fusion).run(); });
  }};
  if (run.pytorch != nullptr && cupy_seconds(run.pytorch, kind, new_k(), space) > 0) {
    sides.emplace_back([&] { return 1e3 * cupy_seconds(run.pytorch, kind, new_k(), space); });
  }
  const std::vector<double> times = medians_in_turn(5, sides);
  const std::string name = "first result, " + kind;
  run.report.add(
      {.name = name, .unit = "ms", .ours = times[0], .goal = Row::Goal::excess, .target = 25});
  run.report.add({name, "ms", times[0], "CuPy",
                  times.size() > 1 ? std::optional(times[1]) : std::nullopt, Row::Goal::speedup,
                  5});
}

/// The rank is 1 to 8. The bias has some axes of size 1, and x is transposed one time in four.
Fusion random_shape(std::mt19937& engine) {
  const auto below = [&](int64_t limit) {
    return std::uniform_int_distribution<int64_t>(0, limit - 1)(engine);
  };
  std::vector<int64_t> shape(static_cast<size_t>(1 + below(8)));
  int64_t room = kElements;
  for (int64_t& size : shape) {
    size = 1 + below(std::min<int64_t>(room, 200));
    if (below(2) == 0 && size >= 8) size -= size % 8;
    room /= size;
  }
  std::ranges::shuffle(shape, engine);
  std::vector<int64_t> bias = shape;
  for (int64_t& size : bias) size = below(2) == 0 ? 1 : size;
  std::vector<int64_t> strides(below(4) == 0 ? shape.size() : 0);
  if (!strides.empty())
    std::exclusive_scan(shape.begin(), shape.end(), strides.begin(), int64_t{1}, std::multiplies());
  return {"",
          "y = gelu(x + bias) * scale",
          {{"x", 0, test::kF32, shape, strides},
           {"bias", 1, test::kF32, bias},
           {"y", 3, test::kF32, shape}},
          {OCBLAS_REAL("scale", below(100))}};
}

}  // namespace

void new_expressions(Run& run) {
  Workspace space(4 * kElements);
  space.fill_inputs(test::kF32);
  for (const auto& [kind, text] : kTexts) first_results(run, space, kind, text);

  std::mt19937 engine(1);
  const int64_t before = space.handle.counter(OCBLAS_COUNTER_KERNELS_GENERATED);
  for (int i = 0; i < 1000; ++i) BoundFusion(space, random_shape(engine)).run();
  run.report.add(
      {.name = "kernels for 1,000 shapes",
       .unit = "",
       .ours = static_cast<double>(space.handle.counter(OCBLAS_COUNTER_KERNELS_GENERATED) - before),
       .goal = Row::Goal::excess,
       .target = 36});
}

}  // namespace ocblas::bench
