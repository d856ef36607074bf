#pragma once

#include <ostream>

#include "support/guarded_array.hpp"
#include "support/refusal.hpp"

/// These are the calls that gemm's tests go through.
namespace ocblas::test {

struct GemmKind {
  Format factors;
  Format result;
  ocblas_math_t math;
  ocblas_operation_t opa;
  ocblas_operation_t opb;

  /// Returns a name such as "bf16_f32_NT".
  std::string name() const {
    return std::string(math == OCBLAS_MATH_TF32 ? "tf32" : factors.name) + '_' + result.name + '_' +
           "NT"[opa] + "NT"[opb];
  }
};

/// Returns every pair of types, and TF32, in all four layouts.
inline std::vector<GemmKind> gemm_kinds() {
  constexpr ocblas_math_t kPlain = OCBLAS_MATH_DEFAULT;
  std::vector<GemmKind> all;
  for (const auto& [factors, result, math] : {std::tuple(kF32, kF32, kPlain),
                                              {kF32, kF32, OCBLAS_MATH_TF32},
                                              {kF64, kF64, kPlain},
                                              {kF16, kF16, kPlain},
                                              {kF16, kF32, kPlain},
                                              {kBf16, kBf16, kPlain},
                                              {kBf16, kF32, kPlain}}) {
    for (const ocblas_operation_t opa : {OCBLAS_OP_N, OCBLAS_OP_T}) {
      for (const ocblas_operation_t opb : {OCBLAS_OP_N, OCBLAS_OP_T})
        all.push_back({factors, result, math, opa, opb});
    }
  }
  return all;
}

inline std::string name_of_kind(const testing::TestParamInfo<GemmKind>& info) {
  return info.param.name();
}

struct GemmShape {
  /// This says which factor the whole batch shares, with a stride of 0.
  enum class Shared : uint8_t { neither, a, b };

  int64_t m;
  int64_t n;
  int64_t k;
  /// The padding comes after each column, and again after each matrix.
  int64_t padding = 0;
  /// This moves the matrices off alignment.
  int64_t shift = 0;
  int64_t batch = 1;
  Shared shared = Shared::neither;

  Lines a(ocblas_operation_t op) const { return stored(op, m, k, shared == Shared::a); }
  Lines b(ocblas_operation_t op) const { return stored(op, k, n, shared == Shared::b); }
  Lines c() const { return stored(OCBLAS_OP_N, m, n, false); }

  Lines stored(ocblas_operation_t op, int64_t rows, int64_t columns, bool is_shared) const {
    if (op != OCBLAS_OP_N) std::swap(rows, columns);
    const int64_t leading = rows + padding;
    if (is_shared) return {columns, leading, rows};
    return {columns, leading, rows, batch, columns * leading + padding};
  }
};

struct GemmScalars {
  double alpha = 1;
  double beta = 0;
  ocblas_pointer_mode_t mode = OCBLAS_POINTER_MODE_HOST;
};

inline std::ostream& operator<<(std::ostream& out, const GemmShape& s) {
  return out << "m " << s.m << ", n " << s.n << ", k " << s.k << ", padding " << s.padding
             << ", shift " << s.shift << ", batch " << s.batch;
}

inline std::ostream& operator<<(std::ostream& out, const GemmScalars& s) {
  return out << "alpha " << s.alpha << ", beta " << s.beta << ", pointer mode " << s.mode;
}

/// Calls gemm, and goes through the batched form only if there is a batch. It waits for the result.
inline testing::AssertionResult call_gemm(Handle& h, const GemmKind& kind, const GemmShape& s,
                                          const GemmScalars& scalars, const void* a, const void* b,
                                          void* c) {
  const Format& real = kind.factors.bytes == 8 ? kF64 : kF32;
  const std::vector<uint8_t> on_host =
      to_bytes(real.bytes, {real.encode(scalars.alpha), real.encode(scalars.beta)});
  const Buffer<uint8_t> on_device(h, on_host);
  const uint8_t* alpha =
      scalars.mode == OCBLAS_POINTER_MODE_HOST ? on_host.data() : on_device.data();
  const uint8_t* beta = alpha + real.bytes;
  h.set_pointer_mode(scalars.mode);
  h.set_math_mode(kind.math);
  const ocblas_dtype_t in = kind.factors.dtype;
  const ocblas_dtype_t out = kind.result.dtype;
  const Lines as = s.a(kind.opa);
  const Lines bs = s.b(kind.opb);
  const Lines cs = s.c();
  const ocblas_status_t status =
      s.batch == 1
          ? ocblas_gemm_ex(h.get(), kind.opa, kind.opb, s.m, s.n, s.k, alpha, a, in, as.step, b, in,
                           bs.step, beta, c, out, cs.step)
          : ocblas_gemm_strided_batched_ex(h.get(), kind.opa, kind.opb, s.m, s.n, s.k, alpha, a, in,
                                           as.step, as.stride, b, in, bs.step, bs.stride, beta, c,
                                           out, cs.step, cs.stride, s.batch);
  return succeeded(status == OCBLAS_STATUS_SUCCESS ? ocblas_synchronize(h.get()) : status);
}

}  // namespace ocblas::test
