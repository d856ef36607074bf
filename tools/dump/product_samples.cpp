#include "launches.hpp"
#include "samples.hpp"

namespace ocblas::dump {
namespace {

using templates::DType;

struct Sample {
  std::string_view name;
  DType dtype;
  std::string_view layout;  ///< of x, and of w and v: by rows or by columns
  int m;
  int n;
  int k;
  std::string_view text = "y = x @ w";
};

// None is repacked, so each is one launch.
constexpr auto kSamples = std::to_array<Sample>({
    {"plain", DType::f16, "rr", 4096, 4096, 4096},
    {"plain", DType::f16, "rc", 3072, 3072, 3072},
    {"plain", DType::f16, "cr", 1536, 1536, 1536},
    {"plain", DType::f16, "cc", 1024, 1024, 1024},
    {"plain", DType::bf16, "rc", 8192, 8192, 8192},
    {"plain", DType::f32, "cr", 4096, 4096, 4096},
    {"plain", DType::f32, "rc", 1024, 1024, 1024},
    {"plain", DType::f64, "rr", 4096, 4096, 4096},
    {"plain", DType::f64, "cc", 512, 512, 512},
    {"tf32", DType::f32, "rc", 1920, 1920, 1920},
    {"deep", DType::f16, "rr", 256, 256, 16384},
    {"thin", DType::bf16, "rc", 8, 1024, 16384},
    {"thin", DType::f32, "rc", 8, 1024, 4096},
    {"odd", DType::f16, "rr", 255, 255, 255},
    {"odd", DType::f32, "rr", 255, 255, 255},
    {"odd", DType::bf16, "rc", 4095, 4095, 4096},
    {"bias_gelu", DType::bf16, "rr", 8192, 14336, 4096, "y = gelu(x @ w + b)"},
    {"residual", DType::f16, "rc", 4096, 4096, 4096, "y += x @ w"},
    {"gated", DType::bf16, "rr", 8192, 14336, 4096, "y = silu(x @ w) * (x @ v)"},
    {"gated_thin", DType::f16, "rc", 16, 14336, 4096, "y = silu(x @ w) * (x @ v)"},
});

ExpressionFlags flags_of(const Sample& sample) {
  ExpressionFlags flags;
  flags.text = sample.text;
  const auto describe = [&](char name, int rows, int columns, char layout) {
    if (sample.text.find(name) == std::string_view::npos) return;
    flags.shapes.push_back(format_text("{}={}x{}", name, rows, columns));
    if (layout == 'c') flags.column_major.emplace_back(1, name);
  };
  describe('x', sample.m, sample.k, sample.layout[0]);
  describe('w', sample.k, sample.n, sample.layout[1]);
  describe('v', sample.k, sample.n, sample.layout[1]);
  describe('b', 1, sample.n, 'r');
  describe('y', sample.m, sample.n, 'r');
  return flags;
}

std::string entry_of(const Sample& sample, const templates::gemm::Spec& spec) {
  return format_text("gemm_{}_{}_{}_{}_{}x{}{}{}{}", sample.name, name_of(sample.dtype),
                     sample.layout, name_of(spec.core), spec.tile_m, spec.tile_n,
                     spec.is_split ? "_split" : "", spec.is_ragged ? "_ragged" : "",
                     spec.cluster_blocks > 1 ? "_cluster" : "");
}

}  // namespace

std::vector<Subject> sample_products(templates::DTypeSet dtypes, const ptxgen::Target& target) {
  std::vector<Subject> subjects;
  for (const Sample& sample : kSamples) {
    if (!dtypes.has(sample.dtype)) continue;
    const Expression expression = read_expression(flags_of(sample), sample.dtype);
    Subject& subject = subjects.emplace_back(
        plan_launches(expression, sample.dtype, target, sample.name == "tf32").back());
    subject.entry = entry_of(sample, std::get<templates::gemm::Spec>(subject.spec));
  }
  return subjects;
}

}  // namespace ocblas::dump
