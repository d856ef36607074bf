#include "products.hpp"

#include "cublas_lt.hpp"
#include "ptxgen/text.hpp"

namespace ocblas::bench {

std::string Product::name() const {
  return format_text("{} {} {}x{}x{}", math == OCBLAS_MATH_TF32 ? "tf32" : format.name, layout, m,
                     n, k);
}

void Products::hold(const test::Format& format) {
  if (held_ != format.dtype) fill_inputs(format);
  held_ = format.dtype;
}

Routine Products::gemm(const Product& product, int64_t a_offset, size_t output) {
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
  const void* a = array<uint8_t>(0) + a_offset * product.format.bytes;
  const void* b = array<void>(1);
  void* c = array<void>(output);
  const int type = cuda_type_of(dtype);
  const int compute = dtype == OCBLAS_F64                ? kComputeF64
                      : product.math == OCBLAS_MATH_TF32 ? kComputeTf32
                                                         : kComputeF32;
  return {[=, h = handle.get()] {
            check(ocblas_gemm_ex(h, opa, opb, m, n, k, one, a, dtype, lda, b, dtype, ldb, zero, c,
                                 dtype, m));
          },
          bind_cublas("cublasGemmEx_64", opa, opb, m, n, k, one, a, type, lda, b, type, ldb, zero,
                      c, type, m, compute, kDefaultAlgorithm)};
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
