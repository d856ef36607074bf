#include "products.hpp"

#include <cmath>

#include "cublas_lt.hpp"
#include "ptxgen/text.hpp"

namespace ocblas::bench {

std::string Product::name() const {
  const std::string_view type = math == OCBLAS_MATH_TF32  ? "tf32"
                                : math == OCBLAS_MATH_FMA ? "f32 by FMA"
                                                          : format.name;
  return format_text("{} {} {}{}x{}x{}", type, layout,
                     batch == 1 ? "" : format_text("{} of ", batch), m, n, k);
}

std::array<int64_t, 3> Product::bytes() const {
  const int64_t each = batch * format.bytes;
  return {m * k * each, k * n * each, m * n * each};
}

// Without a workspace, cuBLAS would allocate inside a graph. This size is what it asks for on
// Hopper.
Products::Products()
    : BesideCublas(kArrayBytes), cublas_workspace_(handle, 32 << 20), sum_(handle, 1) {
  const Work set_workspace = bind_cublas("cublasSetWorkspace_v2", cublas_workspace_.data(),
                                         static_cast<size_t>(cublas_workspace_.size()));
  if (set_workspace) set_workspace();
}

void Products::hold(const test::Format& format) {
  if (held_ != format.dtype) fill_inputs(format);
  held_ = format.dtype;
}

Routine Products::gemm(const Product& product, std::array<int64_t, 3> offsets, size_t output) {
  constexpr int kComputeF32 = 68;
  constexpr int kComputeF64 = 70;
  constexpr int kComputeTf32 = 77;
  constexpr int kDefaultAlgorithm = -1;
  static constexpr std::array<float, 2> kFloats{0, 1};
  static constexpr std::array<double, 2> kDoubles{0, 1};
  hold(product.format);
  handle.set_math_mode(product.math);
  const ocblas_dtype_t dtype = product.format.dtype;
  const auto scalar = [&](size_t value) {
    return dtype == OCBLAS_F64 ? static_cast<const void*>(&kDoubles[value]) : &kFloats[value];
  };
  const void* one = scalar(1);
  const void* zero = scalar(0);
  const ocblas_operation_t opa = product.layout[0] == 'N' ? OCBLAS_OP_N : OCBLAS_OP_T;
  const ocblas_operation_t opb = product.layout[1] == 'N' ? OCBLAS_OP_N : OCBLAS_OP_T;
  const int64_t m = product.m;
  const int64_t n = product.n;
  const int64_t k = product.k;
  const int64_t lda = opa == OCBLAS_OP_N ? m : k;
  const int64_t ldb = opb == OCBLAS_OP_N ? k : n;
  const void* a = array<uint8_t>(0) + offsets[0];
  const void* b = array<uint8_t>(1) + offsets[1];
  void* c = array<uint8_t>(output) + offsets[2];
  const int type = cuda_type_of(dtype);
  const int compute = dtype == OCBLAS_F64                ? kComputeF64
                      : product.math == OCBLAS_MATH_TF32 ? kComputeTf32
                                                         : kComputeF32;
  if (const int64_t batch = product.batch; batch > 1) {
    return {
        [=, h = handle.get()] {
          check(ocblas_gemm_strided_batched_ex(h, opa, opb, m, n, k, one, a, dtype, lda, m * k, b,
                                               dtype, ldb, k * n, zero, c, dtype, m, m * n, batch));
        },
        bind_cublas("cublasGemmStridedBatchedEx_64", opa, opb, m, n, k, one, a, type, lda, m * k, b,
                    type, ldb, k * n, zero, c, type, m, m * n, batch, compute, kDefaultAlgorithm)};
  }
  return {[=, h = handle.get()] {
            check(ocblas_gemm_ex(h, opa, opb, m, n, k, one, a, dtype, lda, b, dtype, ldb, zero, c,
                                 dtype, m));
          },
          bind_cublas("cublasGemmEx_64", opa, opb, m, n, k, one, a, type, lda, b, type, ldb, zero,
                      c, type, m, compute, kDefaultAlgorithm)};
}

void Products::flush_cache() {
  check(ocblas_push_thread_pointer_mode(OCBLAS_POINTER_MODE_DEVICE));
  check(ocblas_sasum(handle.get(), 64 << 20, array<float>(2), 1, sum_.data()));
  check(ocblas_pop_thread_pointer_mode());
}

Row Products::measure_from_memory(const Product& product, std::optional<double> target) {
  constexpr int64_t kAlignment = 256;
  const std::array<int64_t, 3> bytes = product.bytes();
  const double about = 3e-6 + product.teraflops() / 400 +
                       4e-13 * static_cast<double>(bytes[0] + bytes[1] + bytes[2]);
  const int64_t calls = std::clamp<int64_t>(std::llround(4e-4 / about), 3, 40);
  std::vector<Routine> routines;
  for (int64_t call = 0; call < calls; ++call) {
    std::array<int64_t, 3> offsets{};
    std::ranges::transform(bytes, offsets.begin(), [&](int64_t size) {
      const int64_t step = (size + kAlignment - 1) / kAlignment * kAlignment;
      return call % (kArrayBytes / step) * step;
    });
    routines.push_back(gemm(product, offsets));
  }
  std::vector<Graph> graphs;
  std::vector<std::function<double()>> sides;
  for (Work Routine::*side : {&Routine::ours, &Routine::cublas}) {
    if (!(routines[0].*side)) continue;
    (routines[0].*side)();
    graphs.push_back(handle.capture([&] {
      for (const Routine& routine : routines) (routine.*side)();
    }));
    sides.emplace_back([&, own = sides.size()] {
      flush_cache();
      return 1e6 * device_seconds([&] { handle.launch(graphs[own]); }) / static_cast<double>(calls);
    });
  }
  const std::vector<double> times = medians_in_turn(7, sides);
  return {product.name(),
          "us",
          times[0],
          "cuBLAS",
          times.size() > 1 ? std::optional(times[1]) : std::nullopt,
          Row::Goal::speedup,
          target};
}

Row Products::measure(const std::string& name, double teraflops, const Routine& routine,
                      std::optional<double> target) {
  std::vector<std::function<double()>> sides{
      [&] { return teraflops / device_seconds_each(routine.ours); }};
  if (routine.cublas)
    sides.emplace_back([&] { return teraflops / device_seconds_each(routine.cublas); });
  // This takes many rounds, since a GPU at its power limit changes its clock every few.
  const std::vector<double> speeds = medians_in_turn(21, sides);
  return {name,
          "TFLOP/s",
          speeds[0],
          "cuBLAS",
          routine.cublas ? std::optional(speeds[1]) : std::nullopt,
          Row::Goal::speedup,
          target};
}

}  // namespace ocblas::bench
