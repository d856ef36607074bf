#include "fusion_cases.hpp"

#include "ptxgen/text.hpp"

namespace ocblas::bench {
namespace {

using test::Format;
using test::kBf16;
using test::kF16;
using test::kF32;
using test::kF64;

int64_t elements(const Format& format) { return kArrayBytes / format.bytes; }

Fusion bias_gelu(const Format& format, int64_t columns, const std::string& name = "bias + gelu") {
  const int64_t rows = elements(format) / columns;
  return {format_text("{} {}", name, format.name),
          "y = gelu(x + bias)",
          {{"x", 0, format, {rows, columns}},
           {"bias", 1, format, {columns}},
           {"y", 3, format, {rows, columns}}}};
}

Fusion swiglu(const Format& format) {
  constexpr int64_t kHalf = 14336;
  const int64_t rows = elements(format) / (2 * kHalf);
  return {format_text("swiglu {}", format.name),
          "y = silu(gate) * up",
          {{"gate", 0, format, {rows, kHalf}, {2 * kHalf, 1}},
           {"up", 0, format, {rows, kHalf}, {2 * kHalf, 1}, kHalf},
           {"y", 3, format, {rows, kHalf}}}};
}

Fusion adamw() {
  const int64_t n = elements(kF32);
  return {"adamw f32",
          "m = b1*m + (1-b1)*g; v = b2*v + (1-b2)*g**2\n"
          "p = p*(1 - lr*decay) - lr/(1 - b1**t) * m / (sqrt(v) * rsqrt(1 - b2**t) + eps)",
          {{"g", 0, kBf16, {n}},
           {"m", 1, kF32, {n}, {}, 0, 2},
           {"p", 2, kF32, {n}, {}, 0, 2},
           {"v", 3, kF32, {n}, {}, 0, 2}},
          {OCBLAS_REAL("b1", 0.9), OCBLAS_REAL("b2", 0.999), OCBLAS_REAL("lr", 1e-3),
           OCBLAS_REAL("decay", 0.01), OCBLAS_REAL("eps", 1e-8), OCBLAS_INTEGER("t", 10)}};
}

Fusion gathered_rows(const Format& format, int64_t columns) {
  const int64_t rows = elements(format) / columns;
  return {format_text("gather rows of {} {}", columns, format.name),
          "y = table[tokens]",
          {{"table", 0, format, {rows, columns}},
           {"tokens", 1, test::kI32, {rows}, {}, 0, 1, rows},
           {"y", 3, format, {rows, columns}}}};
}

/// Each sequence has two places in the cache, and so the call writes half of it.
Fusion rotary_into_cache(const Format& format) {
  const int64_t sequences = elements(format) / (2 * 32 * 128);
  return {format_text("rotary into the cache {}", format.name),
          "h = a.shape[-1] // 2; c = angles[position, None, :h]; s = angles[position, None, h:]\n"
          "cache[arange(a.shape[0]), position] = concat(a[..., :h]*c - a[..., h:]*s, a[..., h:]*c "
          "+ a[..., :h]*s, axis=-1)",
          {{"a", 0, format, {sequences, 32, 128}, {}, 0, 2},
           {"position", 1, test::kI32, {sequences}, {}, 0, 1, 2},
           {"angles", 2, format, {2, 128}},
           {"cache", 3, format, {sequences, 2, 32, 128}, {}, 0, 0}}};
}

Fusion dropout(const Format& format) {
  const int64_t n = elements(format);
  return {format_text("dropout {}", format.name),
          "y = where(uniform(seed, arange(x.shape[0])) < p, 0, x * (1 / (1 - p)))",
          {{"x", 0, format, {n}}, {"y", 3, format, {n}}},
          {OCBLAS_INTEGER("seed", 20'260'101), OCBLAS_REAL("p", 0.1)}};
}

Fusion mixed_add() {
  const int64_t n = elements(kF32);
  return {
      "f16 + f32", "y = a + b", {{"a", 0, kF16, {n}}, {"b", 1, kF32, {n}}, {"y", 3, kF32, {n}}}};
}

Fusion users_function() {
  const int64_t n = elements(kF32);
  return {
      "cuda function f32",
      "y = snake(x, 0.5)",
      {{"x", 0, kF32, {n}}, {"y", 3, kF32, {n}}},
      {},
      "__device__ float snake(float x, float a) { float s = sinf(a * x); return x + s * s / a; }"};
}

Fusion transpose(const Format& format, bool adds, int64_t columns = 16384) {
  const int64_t rows = elements(format) / 16384 - (16384 - columns);
  Fusion fusion{format_text("{}{} {}", adds ? "a + b.T" : "transpose",
                            columns % 2 == 0 ? "" : ", odd sides,", format.name),
                adds ? "y = a + b" : "y = b",
                {{"b", 1, format, {rows, columns}, {1, rows}}, {"y", 3, format, {rows, columns}}}};
  if (adds) fusion.tensors.push_back({"a", 0, format, {rows, columns}});
  return fusion;
}

Fusion channels_last(const Format& format, int64_t channels, int64_t side, bool back = false) {
  const int64_t area = side * side;
  const std::vector shape{elements(format) / (channels * area), side, side, channels};
  return {format_text("{}, {}x{}x{} {}", back ? "NHWC to NCHW" : "NCHW to NHWC", channels, side,
                      side, format.name),
          back ? "x = y" : "y = x",
          {{"x", back ? 3U : 0U, format, shape, {channels * area, side, 1, area}},
           {"y", back ? 0U : 3U, format, shape}}};
}

Fusion stencil(const Format& format) {
  constexpr int64_t kSide = 8192;
  const auto at = [&](const char* name, size_t array, int64_t row, int64_t column, int passes) {
    return Operand{name,  array, format, {kSide - 2, kSide - 2}, {kSide, 1}, row * kSide + column,
                   passes};
  };
  return {format_text("five-point stencil {}", format.name),
          "y = 4*c - n - s - w - e",
          {at("c", 0, 1, 1, 1), at("n", 0, 0, 1, 0), at("s", 0, 2, 1, 0), at("w", 0, 1, 0, 0),
           at("e", 0, 1, 2, 0), at("y", 3, 1, 1, 1)}};
}

}  // namespace

std::vector<Fusion> fused_cases() {
  return {bias_gelu(kBf16, 4096),
          bias_gelu(kF32, 4096),
          swiglu(kBf16),
          swiglu(kF32),
          adamw(),
          mixed_add(),
          users_function()};
}

std::vector<Fusion> pixel_cases() {
  std::vector<Fusion> cases;
  for (const Format& format : {kF32, kF16}) {
    const std::vector<Operand> tensors{{"x", 0, test::kU8, {elements(format)}},
                                       {"y", 3, format, {elements(format)}}};
    cases.push_back({format_text("u8 x / 255 into {}", format.name), "y = x / 255", tensors});
    cases.push_back({format_text("u8 (x / 255 - m) / s into {}", format.name),
                     "y = (x / 255 - m) / s",
                     tensors,
                     {OCBLAS_REAL("m", 0.485), OCBLAS_REAL("s", 0.229)}});
  }
  return cases;
}

std::vector<Fusion> indexing_cases() {
  std::vector<Fusion> all;
  for (const Format& format : {kBf16, kF32}) {
    all.insert(all.end(), {gathered_rows(format, 4096), gathered_rows(format, 128),
                           rotary_into_cache(format), dropout(format)});
  }
  return all;
}

std::vector<Fusion> transposed_cases() {
  std::vector<Fusion> cases;
  for (const Format& format : {kBf16, kF32, kF64}) {
    cases.insert(cases.end(), {transpose(format, false), transpose(format, true)});
  }
  for (const Format& format : {kBf16, kF32}) {
    cases.insert(cases.end(), {channels_last(format, 64, 56), channels_last(format, 256, 28),
                               channels_last(format, 512, 14), channels_last(format, 3, 224)});
  }
  return cases;
}

std::vector<Fusion> awkward_cases() {
  std::vector<Fusion> cases;
  for (const Format& format : {kBf16, kF32}) {
    cases.insert(cases.end(), {bias_gelu(format, 4095, "bias + gelu, odd rows,"), stencil(format),
                               transpose(format, false, 16383), channels_last(format, 2048, 7),
                               channels_last(format, 3, 224, true)});
  }
  return cases;
}

}  // namespace ocblas::bench
