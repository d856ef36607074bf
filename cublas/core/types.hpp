#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "cublas/core/abi.hpp"

/// This file reads cuBLAS's data types and compute types. What it lacks, it refuses.
namespace ocblas::cublas {

/// Returns ocblas's name for the type, or else its number.
std::string name_of(DataType type);
std::string name_of(ComputeType type);

/// `name` is the argument's, for a refusal.
ocblas_dtype_t dtype_of(std::string_view name, DataType type);
ocblas_dtype_t float_dtype_of(std::string_view name, DataType type);
/// Takes FP8 too, which only the matrices of an Lt product may have.
ocblas_dtype_t stored_dtype_of(std::string_view name, DataType type);

size_t bytes_of(ocblas_dtype_t dtype);

inline bool is_16_bits(ocblas_dtype_t dtype) { return dtype == OCBLAS_F16 || dtype == OCBLAS_BF16; }
inline bool is_fp8(ocblas_dtype_t dtype) { return dtype == OCBLAS_E4M3 || dtype == OCBLAS_E5M2; }
inline bool is_integer(ocblas_dtype_t dtype) { return dtype == OCBLAS_I8 || dtype == OCBLAS_I32; }
inline bool is_complex(ocblas_dtype_t dtype) {
  return dtype == OCBLAS_CF32 || dtype == OCBLAS_CF64;
}
inline bool is_double(ocblas_dtype_t dtype) { return dtype == OCBLAS_F64 || dtype == OCBLAS_CF64; }
inline ocblas_dtype_t computed_dtype(ocblas_dtype_t dtype) {
  return is_16_bits(dtype) ? OCBLAS_F32 : dtype;
}
inline ocblas_dtype_t real_dtype(ocblas_dtype_t dtype) {
  return dtype == OCBLAS_CF32 ? OCBLAS_F32 : dtype == OCBLAS_CF64 ? OCBLAS_F64 : dtype;
}

/// Reads a number in host memory.
Complex<double> read_scalar(std::string_view name, const void* scalar, ocblas_dtype_t dtype);

/// Returns TF32's mode, unless NVIDIA_TF32_OVERRIDE forbids it.
ocblas_math_t fast_math_mode();

struct ProductTypes {
  bool has_bytes() const { return bytes_of(factors) == 1; }

  /// This is A's. B may have the other FP8 type.
  ocblas_dtype_t factors;
  ocblas_dtype_t output;
  /// This is the type of alpha and beta, outside Lt.
  ocblas_dtype_t scalars;
  ocblas_math_t math_mode;
};

ProductTypes product_types(ComputeType compute, DataType a, DataType b, DataType output);

}  // namespace ocblas::cublas
