// This measures the bandwidth of softmax and the norms, and of users' variants of them.

#include "benches.hpp"
#include "fusion.hpp"
#include "ptxgen/text.hpp"
#include "speeds.hpp"

namespace ocblas::bench {
namespace {

using test::Format;

constexpr double kEps = 1e-5;

struct Width {
  int64_t columns;
  std::optional<double> target;
};

/// The widths without a target are a common hidden size, and GPT-2's vocabulary.
constexpr std::array<Width, 11> kWidths{{{128, 0.93},
                                         {256, 0.93},
                                         {512, 0.93},
                                         {1024, 0.93},
                                         {2048, 0.93},
                                         {4096, 0.93},
                                         {5120, {}},
                                         {8192, 0.93},
                                         {32768, 0.9},
                                         {50257, {}},
                                         {131072, 0.85}}};

int64_t rows_of(const Format& format, int64_t columns) {
  return kArrayBytes / format.bytes / columns;
}

std::string row_name(std::string_view operation, const Format& format, int64_t columns) {
  return format_text("{} {}, {}", operation, format.name, columns);
}

void named_calls(Run& run, Workspace& space, const Format& format) {
  const auto measure = [&](std::string_view operation, bool has_target, const auto& call) {
    for (const Width& width : kWidths) {
      const std::string name = row_name(operation, format, width.columns);
      if (!std::regex_search(name, run.wanted)) continue;
      const int64_t rows = rows_of(format, width.columns);
      const Speeds speeds =
          measure_speeds(space, 2e-9 * static_cast<double>(rows * width.columns * format.bytes),
                         [&] { check(call(rows, width.columns)); });
      run.report.add({name, "GB/s", speeds.ours, "copy", speeds.copy, Row::Goal::speedup,
                      has_target ? width.target : std::nullopt});
    }
  };
  ocblas_handle_t h = space.handle.get();
  const ocblas_dtype_t type = format.dtype;
  const void* x = space.array<void>(0);
  const void* w = space.array<void>(1);
  const void* b = space.array<void>(2);
  void* y = space.array<void>(3);
  measure("softmax", true,
          [&](int64_t rows, int64_t n) { return ocblas_softmax(h, type, rows, n, x, n, y, n); });
  measure("rms_norm", true, [&](int64_t rows, int64_t n) {
    return ocblas_rms_norm(h, type, rows, n, kEps, x, n, type, w, y, n);
  });
  measure("layer_norm", true, [&](int64_t rows, int64_t n) {
    return ocblas_layer_norm(h, type, rows, n, kEps, x, n, type, w, b, y, n);
  });
  measure("log_softmax", false, [&](int64_t rows, int64_t n) {
    return ocblas_log_softmax(h, type, rows, n, x, n, y, n);
  });
}

std::vector<Fusion> variants(const Format& format, int64_t columns) {
  const std::vector shape{rows_of(format, columns), columns};
  const Operand x{"x", 0, format, shape};
  const Operand y{"y", 3, format, shape};
  return {{row_name("masked, scaled softmax", format, columns),
           "y = softmax(where(mask, x * scale, -inf))",
           {x, {"mask", 1, test::kBool, {columns}}, y},
           {OCBLAS_REAL("scale", 0.125)}},
          {row_name("softmax spelled out", format, columns),
           "e = exp(x - max(x, axis=-1)); y = e / sum(e, axis=-1)",
           {x, y}},
          {row_name("residual + rms_norm", format, columns),
           "r += x; y = rms_norm(r, w, eps)",
           {x, {"w", 1, format, {columns}}, {"r", 2, format, shape, {}, 0, 2}, y},
           {OCBLAS_REAL("eps", kEps)}}};
}

}  // namespace

void rows(Run& run) {
  Workspace space(kArrayBytes);
  for (const Format& format : {test::kBf16, test::kF32}) {
    space.fill_inputs(format);
    named_calls(run, space, format);
    for (const int64_t columns : {1024, 4096, 32768}) {
      for (const Fusion& fusion : variants(format, columns)) {
        if (!std::regex_search(fusion.name, run.wanted)) continue;
        for (const Operand& operand : fusion.tensors) space.fill(operand.array, operand.format);
        const BoundFusion bound(space, fusion);
        const Speeds speeds = measure_speeds(space, fusion.gigabytes(), [&] { bound.run(); });
        run.report.add({fusion.name, "GB/s", speeds.ours, "copy", speeds.copy});
      }
    }
  }
}

}  // namespace ocblas::bench
