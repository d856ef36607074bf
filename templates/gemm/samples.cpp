// These sample products show each type and layout, and the ways to tile a product.

#include "ptxgen/text.hpp"
#include "templates/gemm/family.hpp"

namespace ocblas::templates::gemm {
namespace {

struct Row {
  std::string_view name;
  DType dtype;
  /// The first letter says whether x lies by rows or by columns, and the second is for w and v.
  std::string_view layout;
  int m;
  int n;
  int k;
  std::string_view text = "y = x @ w";
  int batch = 1;
};

// None is repacked, so each is one launch.
constexpr auto kRows = std::to_array<Row>({
    {"plain", DType::f16, "rr", 4096, 4096, 4096},
    {"plain", DType::f16, "rc", 3072, 3072, 3072},
    {"plain", DType::f16, "cr", 1536, 1536, 1536},
    {"plain", DType::f16, "cc", 1024, 1024, 1024},
    {"plain", DType::bf16, "rc", 8192, 8192, 8192},
    {"plain", DType::f32, "cr", 4096, 4096, 4096},
    {"fma", DType::f32, "cr", 4096, 4096, 4096},
    {"plain", DType::f32, "rc", 1024, 1024, 1024},
    {"plain", DType::f64, "rr", 4096, 4096, 4096},
    {"plain", DType::f64, "cc", 512, 512, 512},
    {"plain", DType::e4m3, "rc", 4096, 4096, 4096},
    {"plain", DType::i8, "rc", 4096, 4096, 4096},
    {"tf32", DType::f32, "rc", 1920, 1920, 1920},
    {"deep", DType::f16, "rr", 256, 256, 16384},
    {"thin", DType::bf16, "rc", 8, 1024, 16384},
    {"thin", DType::f32, "rc", 8, 1024, 4096},
    {"tiny", DType::f32, "rr", 3, 3, 3, "y = x @ w", 4096},
    {"tiny", DType::bf16, "rc", 31, 31, 31, "y = x @ w", 4096},
    {"odd", DType::f16, "rr", 255, 255, 255},
    {"odd", DType::f32, "rr", 255, 255, 255},
    {"odd", DType::bf16, "rc", 4095, 4095, 4096},
    {"bias_gelu", DType::bf16, "rr", 8192, 14336, 4096, "y = gelu(x @ w + b)"},
    {"residual", DType::f16, "rc", 4096, 4096, 4096, "y += x @ w"},
    {"gated", DType::bf16, "rr", 8192, 14336, 4096, "y = silu(x @ w) * (x @ v)"},
    {"gated_thin", DType::f16, "rc", 16, 14336, 4096, "y = silu(x @ w) * (x @ v)"},
});

Sample sample_of(const Row& row) {
  Sample sample{format_text("gemm_{}_{}_{}", row.name, name_of(row.dtype), row.layout),
                row.dtype,
                std::string(row.text),
                {}};
  if (bytes_of(row.dtype) == 1) sample.arrays = {kIntegerTypes.has(row.dtype) ? "y=i32" : "y=bf16"};
  if (row.name == "tf32") sample.math = Math::tf32;
  if (row.name == "fma") sample.math = Math::fma;
  const auto describe = [&](char name, int rows, int columns, char layout) {
    if (row.text.find(name) == std::string_view::npos) return;
    const std::string batch = row.batch == 1 ? "" : format_text("{}x", row.batch);
    sample.shapes.push_back(format_text("{}={}{}x{}", name, batch, rows, columns));
    if (layout == 'c') sample.column_major.emplace_back(1, name);
  };
  describe('x', row.m, row.k, row.layout[0]);
  describe('w', row.k, row.n, row.layout[1]);
  describe('v', row.k, row.n, row.layout[1]);
  describe('b', 1, row.n, 'r');
  describe('y', row.m, row.n, 'r');
  return sample;
}

}  // namespace

std::vector<Sample> product_samples() {
  std::vector<Sample> samples(kRows.size());
  std::ranges::transform(kRows, samples.begin(), sample_of);
  return samples;
}

}  // namespace ocblas::templates::gemm
