// This measures matrix products beside cuBLAS and cuBLASLt.

#include <random>

#include "cublas_lt.hpp"
#include "fusion.hpp"
#include "products.hpp"
#include "ptxgen/text.hpp"
#include "run_probe.hpp"

namespace ocblas::bench {
namespace {

using test::kBf16;
using test::kF16;
using test::kF32;
using test::kF64;

const std::array<std::string, 4> kLayouts{"NN", "TN", "NT", "TT"};

// These are the sizes of a Llama MLP.
constexpr int64_t kTokens = 8192;
constexpr int64_t kModel = 4096;
constexpr int64_t kLlamaHidden = 14336;

void add_row(Run& run, Products& space, const Product& product, std::optional<double> target) {
  if (std::regex_search(product.name(), run.wanted))
    run.report.add(space.measure(product.name(), product.teraflops(), space.gemm(product), target));
}

/// Each call takes the next of many weights, so that none is found in the L2 cache, as in a model.
Routine over_many_weights(Products& space, const Product& product) {
  const int64_t count = kArrayBytes / (product.m * product.k * product.format.bytes);
  std::vector<Routine> all;
  all.reserve(static_cast<size_t>(count));
  for (int64_t i = 0; i < count; ++i) all.push_back(space.gemm(product, {i * product.bytes()[0]}));
  const auto in_turn = [&](Work Routine::*side) -> Work {
    if (!(all[0].*side)) return nullptr;
    return [all, side, turn = size_t{0}]() mutable { (all[turn++ % all.size()].*side)(); };
  };
  return {in_turn(&Routine::ours), in_turn(&Routine::cublas)};
}

void with_small_workspace(Run& run, Products& space) {
  const Product product{kF32, "NN", 4096, 4096, 4096};
  const std::string name = product.name() + ", 32 MiB workspace";
  if (!std::regex_search(name, run.wanted)) return;
  check(ocblas_set_workspace(space.handle.get(), space.array<void>(4), 32 << 20));
  run.report.add(space.measure(name, product.teraflops(), space.gemm(product), 1.6));
  check(ocblas_set_workspace(space.handle.get(), nullptr, 0));
}

void gated(Run& run, Products& space) {
  const Fusion fusion{"silu(x @ w1) * (x @ w3)",
                      "h = silu(x @ w1) * (x @ w3)",
                      {{"x", 1, kBf16, {kTokens, kModel}},
                       {"w1", 0, kBf16, {kModel, kLlamaHidden}},
                       {"w3", 0, kBf16, {kModel, kLlamaHidden}, {}, kModel * kLlamaHidden},
                       {"h", 3, kBf16, {kTokens, kLlamaHidden}}}};
  if (!std::regex_search(fusion.name, run.wanted)) return;
  const Product product{kBf16, "NN", kLlamaHidden, kTokens, kModel};
  const Work gate = space.gemm(product, {}, 3).cublas;
  const Work up = space.gemm(product, {product.bytes()[0]}, 4).cublas;
  const BoundFusion bound(space, fusion);
  const auto peer = [&](bool is_one_pass) -> Work {
    if (!gate) return nullptr;
    return [&, is_one_pass, h = space.handle.get(), a = space.array<void>(3),
            b = space.array<void>(4)] {
      gate();
      up();
      if (!is_one_pass) check(ocblas_silu_ex(h, OCBLAS_BF16, kTokens * kLlamaHidden, a, a));
      check((is_one_pass ? ocblas_swiglu_ex : ocblas_mul_ex)(h, OCBLAS_BF16, kTokens * kLlamaHidden,
                                                             a, b, a));
    };
  };
  const Work ours = [&] { bound.run(); };
  run.report.add(space.measure(fusion.name, 2 * product.teraflops(), {ours, peer(false)}, 1.1));
  run.report.add(
      space.measure(fusion.name + ", one pass", 2 * product.teraflops(), {ours, peer(true)}, {}));
}

void biased_gelu(Run& run, Products& space) {
  const Fusion fusion{"gelu(x @ w + bias)",
                      "y = gelu(x @ w + bias)",
                      {{"x", 1, kBf16, {kTokens, kModel}},
                       {"w", 0, kBf16, {kModel, kLlamaHidden}},
                       {"bias", 2, kBf16, {kLlamaHidden}},
                       {"y", 3, kBf16, {kTokens, kLlamaHidden}}}};
  if (!std::regex_search(fusion.name, run.wanted)) return;
  space.hold(kBf16);
  const BoundFusion bound(space, fusion);
  Routine routine{[&] { bound.run(); }, nullptr};
  std::optional<CublasLtGelu> peer;
  if (CublasLtGelu::library() != nullptr) {
    peer.emplace(OCBLAS_BF16, kLlamaHidden, kTokens, kModel, space.array<void>(2));
    routine.cublas = [&] {
      peer->run(space.array<void>(0), space.array<void>(1), space.array<void>(3),
                space.array<void>(4), space.stream.get());
    };
  }
  Row row =
      space.measure(fusion.name, Product{kBf16, "NN", kLlamaHidden, kTokens, kModel}.teraflops(),
                    routine, std::nullopt);
  row.peer = "cuBLASLt";
  run.report.add(row);
}

}  // namespace

void gemm(Run& run) {
  Products space;
  for (const test::Format& format : {kF16, kBf16}) {
    for (const std::string& layout : {kLayouts[0], kLayouts[1]}) {
      for (const int64_t side : {2048, 4096, 8192})
        add_row(run, space, {format, layout, side, side, side}, 0.95);
      add_row(run, space, {format, layout, kLlamaHidden, kModel, kModel}, 0.95);
      add_row(run, space, {format, layout, kModel, kModel, kLlamaHidden}, 0.95);
    }
  }
  for (const std::string& layout : kLayouts)
    add_row(run, space, {kBf16, layout, 4095, 4095, 4095}, 2.5);
  add_row(run, space, {kBf16, "NN", 2047, 2049, 2051}, 2.5);
  add_row(run, space, {kBf16, "TN", 8191, 1025, 4097}, 2.5);
  add_row(run, space, {kBf16, "NN", 50257, 2048, 768}, 2.5);
  for (const std::string& layout : kLayouts) {
    for (const int64_t side : {2048, 4096, 8192})
      add_row(run, space, {kF32, layout, side, side, side}, side == 2048 ? 1.4 : 1.8);
    add_row(run, space, {kF32, layout, 4096, 4096, 4096, OCBLAS_MATH_FMA}, 0.85);
  }
  with_small_workspace(run, space);
  for (const std::string& layout : kLayouts)
    add_row(run, space, {kF64, layout, 4096, 4096, 4096}, 1.0);
  for (const std::string& layout : kLayouts)
    add_row(run, space, {kF32, layout, 4096, 4096, 4096, OCBLAS_MATH_TF32},
            layout == "TN" ? std::optional(0.8) : std::nullopt);
}

void random_gemm(Run& run) {
  constexpr size_t kShapes = 50;
  Products space;
  std::mt19937 engine(1);
  const auto side = [&] { return static_cast<int64_t>(256 + 8 * (engine() % 993)); };
  std::vector<Row> rows;
  for (size_t i = 0; i < kShapes; ++i) {
    const Product product{kBf16, kLayouts[i % 4], side(), side(), side()};
    if (!std::regex_search(product.name(), run.wanted)) continue;
    run.report.add(rows.emplace_back(
        space.measure(product.name(), product.teraflops(), space.gemm(product), 0.7)));
  }
  if (rows.size() == kShapes) run.report.add(geometric_mean("geometric mean", rows, 0.9));
}

void skinny_gemm(Run& run) {
  Products space;
  for (const auto& [outputs, inputs] :
       {std::pair{kModel, kModel}, {kLlamaHidden, kModel}, {kModel, kLlamaHidden}, {4095, 4095}}) {
    const std::optional<double> target = inputs % 8 == 0 ? std::optional(1.0) : std::nullopt;
    for (const std::string& layout : {kLayouts[0], kLayouts[1]}) {
      for (const int64_t rows : {1, 2, 4, 8, 16}) {
        const Product product{kBf16, layout, outputs, rows, inputs};
        if (std::regex_search(product.name(), run.wanted))
          run.report.add(space.measure(product.name(), product.teraflops(),
                                       over_many_weights(space, product), target));
      }
    }
  }
}

void epilogues(Run& run) {
  Products space;
  gated(run, space);
  biased_gelu(run, space);
}

void first_gemm(Run& run) {
  for (const std::string target : {"", "80", "75"}) {
    const std::vector<double> times = run_probe(
        "products", "CUDA_CACHE_DISABLE=1" + (target.empty() ? "" : " OCBLAS_MAX_SM=" + target));
    const std::string name =
        format_text("first of {} kernels{}{}", times.size(), target.empty() ? "" : ", sm_", target);
    run.report.add({name + ", median", "ms", median(times), {}, {}, Row::Goal::excess, 300});
    run.report.add(
        {name + ", slowest", "ms", std::ranges::max(times), {}, {}, Row::Goal::excess, 400});
  }
}

}  // namespace ocblas::bench
