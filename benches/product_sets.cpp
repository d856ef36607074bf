// This measures products of the shapes that real programs have, beside cuBLAS.

#include "products.hpp"
#include "ptxgen/text.hpp"

namespace ocblas::bench {
namespace {

using test::kBf16;
using test::kF16;
using test::kF32;
using test::kF64;

struct Shape {
  const char* layout;
  int64_t m;
  int64_t n;
  int64_t k;
  int64_t batch = 1;
};

using Shapes = std::vector<Shape>;

Product product_of(const test::Format& format, const Shape& shape) {
  return {format, shape.layout, shape.m, shape.n, shape.k, OCBLAS_MATH_DEFAULT, shape.batch};
}

/// In each type, the set must be level with cuBLAS, and no shape far behind it.
void measure_set(Run& run, Products& space, const std::string& name,
                 std::initializer_list<test::Format> formats, const Shapes& shapes) {
  for (const test::Format& format : formats) {
    std::vector<Row> rows;
    for (const Shape& shape : shapes) {
      const Product product = product_of(format, shape);
      if (std::regex_search(product.name(), run.wanted))
        run.report.add(rows.emplace_back(space.measure_from_memory(product, 0.8)));
    }
    if (rows.size() == shapes.size())
      run.report.add(
          geometric_mean(format_text("{}, {}: geometric mean", name, format.name), rows, 1));
  }
}

}  // namespace

void tiny_batches(Run& run) {
  // clang-format off
  const Shapes shapes{
      {"NN", 2, 2, 2}, {"NN", 3, 3, 3}, {"TN", 4, 4, 4}, {"NT", 5, 5, 5}, {"NN", 8, 8, 8},
      {"TT", 11, 11, 11}, {"NN", 16, 16, 16}, {"TN", 16, 16, 16}, {"NT", 20, 20, 20},
      {"NN", 24, 24, 24}, {"NN", 31, 31, 31}, {"NN", 32, 32, 32}, {"TN", 32, 32, 32},
      {"NT", 32, 32, 32}, {"NN", 3, 32, 7}, {"TN", 6, 4, 30}, {"NT", 28, 17, 2}};
  // clang-format on
  Products space;
  for (const test::Format& format : test::kFloatFormats) {
    for (Shape shape : shapes) {
      const int64_t each =
          (shape.m * shape.k + shape.k * shape.n + shape.m * shape.n) * format.bytes;
      shape.batch = (256 << 20) / each;
      const Product product = product_of(format, shape);
      if (!std::regex_search(product.name(), run.wanted)) continue;
      const double speed = 1e-3 * static_cast<double>(each * shape.batch) /
                           space.measure_from_memory(product, {}).ours;
      run.report.add(
          {product.name(), "GB/s", speed, "copy", space.copy_speed(), Row::Goal::speedup, 0.7});
    }
  }
}

// These are sizes of each kind from Baidu's DeepBench.
void deepbench(Run& run) {
  // clang-format off
  const Shapes training{
      {"NN", 1760, 16, 1760}, {"NN", 1760, 32, 1760}, {"NN", 1760, 128, 1760}, {"TN", 1760, 64, 1760},
      {"NN", 1760, 7000, 1760}, {"NT", 1760, 7133, 1760}, {"NN", 2048, 64, 2048}, {"TN", 2048, 16, 2048},
      {"NN", 2560, 32, 2560}, {"TN", 2560, 128, 2560}, {"TN", 2560, 7000, 2560}, {"NN", 4096, 16, 4096},
      {"NN", 4096, 128, 4096}, {"TN", 4096, 32, 4096}, {"NN", 5124, 9124, 1760}, {"TN", 5124, 9124, 2048},
      {"NN", 35, 8457, 1760}, {"TN", 35, 8457, 4096}, {"NN", 7680, 16, 2560}, {"TN", 7680, 64, 2560},
      {"NN", 3072, 32, 1024}, {"TN", 3072, 128, 1024}, {"NT", 3072, 7435, 1024}, {"NN", 512, 8, 500000},
      {"TN", 512, 16, 500000}, {"NN", 1024, 700, 512}, {"NN", 512, 24000, 2816}, {"NN", 6144, 32, 2048}};
  const Shapes inference{
      {"NN", 5124, 700, 2048}, {"NN", 35, 700, 2048}, {"NN", 35, 1500, 2560}, {"NN", 7680, 1, 2560},
      {"NN", 7680, 2, 2560}, {"NN", 7680, 4, 2560}, {"NN", 3072, 1, 1024}, {"NN", 3072, 4, 1024},
      {"NN", 512, 1, 500000}, {"NN", 512, 4, 500000}, {"NN", 512, 1, 512}, {"NN", 512, 2, 512},
      {"NN", 1024, 4, 512}, {"NN", 6144, 2, 2048}, {"NN", 4608, 1500, 1536}, {"NN", 512, 1500, 2816},
      {"NN", 1024, 3000, 2048}, {"NN", 64, 1, 1216}, {"NN", 128, 1500, 1280}, {"NN", 176, 1500, 1408},
      {"NN", 4224, 1500, 176}, {"NN", 128, 1, 1024}, {"NN", 3072, 1, 128}, {"NN", 3072, 1500, 128}};
  // clang-format on
  Products space;
  measure_set(run, space, "training", {kF32, kF16}, training);
  measure_set(run, space, "inference", {kF32, kF16}, inference);
}

// These are the layers of Llama 3 8B, Qwen2.5 0.5B and GPT-2.
void language_models(Run& run) {
  Shapes shapes;
  for (const auto& [outputs, inputs] : {std::pair{6144, 4096},
                                        {28672, 4096},
                                        {4096, 14336},
                                        {1152, 896},
                                        {9728, 896},
                                        {896, 4864},
                                        {2304, 768},
                                        {768, 3072},
                                        {50257, 768}}) {
    for (const int64_t tokens : {1, 8, 48, 128, 300, 777, 2048})
      shapes.push_back({"TN", outputs, tokens, inputs});
  }
  Products space;
  measure_set(run, space, "layers", {kBf16, kF16}, shapes);
}

// Each of these gives the scores' product and the values'.
void attention_batches(Run& run) {
  struct Attention {
    int64_t heads;
    int64_t queries;
    int64_t keys;
    int64_t width;
  };
  Shapes shapes;
  for (const auto& [heads, queries, keys, width] : {Attention{384, 128, 128, 64},
                                                    {192, 512, 512, 64},
                                                    {32, 2048, 2048, 128},
                                                    {768, 197, 197, 64},
                                                    {256, 1, 1024, 128},
                                                    {64, 4, 4096, 128},
                                                    {6144, 49, 49, 32},
                                                    {16, 4096, 77, 40}}) {
    shapes.push_back({"TN", keys, queries, width, heads});
    shapes.push_back({"NN", width, queries, keys, heads});
  }
  Products space;
  measure_set(run, space, "attention", {kBf16, kF16, kF32}, shapes);
}

// These are squares, updates of low rank, tall and thin products, and Gram matrices.
void solvers(Run& run) {
  // clang-format off
  Shapes shapes{
      {"NT", 2000, 2000, 32}, {"NT", 2000, 2000, 128}, {"NT", 8000, 8000, 16}, {"NT", 8000, 8000, 64},
      {"NN", 6000, 6000, 256}, {"NN", 1000000, 8, 8}, {"NN", 1000000, 32, 32}, {"NN", 200000, 64, 64},
      {"NN", 100000, 16, 128}, {"TN", 8, 8, 4000000}, {"TN", 32, 32, 1000000}, {"TN", 64, 64, 500000},
      {"NT", 128, 128, 200000}, {"TN", 256, 256, 100000}};
  // clang-format on
  for (const int64_t side : {48, 64, 100, 128, 200, 256, 333, 500, 768, 1000, 1500, 2001})
    shapes.push_back({"NN", side, side, side});
  Products space;
  measure_set(run, space, "solvers", {kF32, kF64}, shapes);
}

}  // namespace ocblas::bench
