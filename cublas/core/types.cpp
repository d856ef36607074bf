#include "cublas/core/types.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <optional>

#include "cublas/core/refusal.hpp"

namespace ocblas::cublas {
namespace {

std::optional<ocblas_dtype_t> find_dtype(DataType type) {
  switch (type) {
    case DataType::f32: return OCBLAS_F32;
    case DataType::f64: return OCBLAS_F64;
    case DataType::f16: return OCBLAS_F16;
    case DataType::bf16: return OCBLAS_BF16;
    case DataType::cf32: return OCBLAS_CF32;
    case DataType::cf64: return OCBLAS_CF64;
    case DataType::i8: return OCBLAS_I8;
    case DataType::i32: return OCBLAS_I32;
    case DataType::e4m3: return OCBLAS_E4M3;
    case DataType::e5m2: return OCBLAS_E5M2;
    default: return std::nullopt;
  }
}

struct Computation {
  ComputeType type;
  const char* name;
  ocblas_dtype_t precision;
  ocblas_math_t math_mode;
};

constexpr std::array<Computation, 13> kComputations{{
    {ComputeType::f32, "32F", OCBLAS_F32, OCBLAS_MATH_DEFAULT},
    {ComputeType::f32_pedantic, "32F_PEDANTIC", OCBLAS_F32, OCBLAS_MATH_FMA},
    {ComputeType::f32_by_f16, "32F_FAST_16F", OCBLAS_F32, OCBLAS_MATH_TF32},
    {ComputeType::f32_by_bf16, "32F_FAST_16BF", OCBLAS_F32, OCBLAS_MATH_TF32},
    {ComputeType::f32_by_tf32, "32F_FAST_TF32", OCBLAS_F32, OCBLAS_MATH_TF32},
    {ComputeType::f32_emulated, "32F_EMULATED_16BFX9", OCBLAS_F32, OCBLAS_MATH_DEFAULT},
    {ComputeType::f16, "16F", OCBLAS_F16, OCBLAS_MATH_DEFAULT},
    {ComputeType::f16_pedantic, "16F_PEDANTIC", OCBLAS_F16, OCBLAS_MATH_DEFAULT},
    {ComputeType::f64, "64F", OCBLAS_F64, OCBLAS_MATH_DEFAULT},
    {ComputeType::f64_pedantic, "64F_PEDANTIC", OCBLAS_F64, OCBLAS_MATH_DEFAULT},
    {ComputeType::f64_emulated, "64F_EMULATED_FIXEDPOINT", OCBLAS_F64, OCBLAS_MATH_DEFAULT},
    {ComputeType::i32, "32I", OCBLAS_I32, OCBLAS_MATH_DEFAULT},
    {ComputeType::i32_pedantic, "32I_PEDANTIC", OCBLAS_I32, OCBLAS_MATH_DEFAULT},
}};

const Computation* find_computation(ComputeType type) {
  // Before cuBLAS 11 a data type stood here, and bindings from then still pass one.
  switch (static_cast<DataType>(type)) {
    case DataType::f16: type = ComputeType::f16; break;
    case DataType::f32:
    case DataType::cf32: type = ComputeType::f32; break;
    case DataType::f64:
    case DataType::cf64: type = ComputeType::f64; break;
    case DataType::i32: type = ComputeType::i32; break;
    default: break;
  }
  for (const Computation& computation : kComputations) {
    if (computation.type == type) return &computation;
  }
  return nullptr;
}

/// Returns the type of alpha and beta, if there is such a product.
std::optional<ocblas_dtype_t> scalars_of(ocblas_dtype_t precision, ocblas_dtype_t a,
                                         ocblas_dtype_t b, ocblas_dtype_t result) {
  const auto only_if = [](bool holds, ocblas_dtype_t dtype) {
    return holds ? std::optional(dtype) : std::nullopt;
  };
  if (is_fp8(a) && is_fp8(b)) {
    const bool is_stored = is_fp8(result) || computed_dtype(result) == OCBLAS_F32;
    return only_if(precision == OCBLAS_F32 && is_stored, OCBLAS_F32);
  }
  if (a != b || a == OCBLAS_I32) return std::nullopt;
  if (precision == OCBLAS_I32) return only_if(a == OCBLAS_I8 && is_integer(result), OCBLAS_I32);
  if (a == OCBLAS_I8) return only_if(precision == OCBLAS_F32 && result == OCBLAS_F32, OCBLAS_F32);
  if (precision == OCBLAS_F16) return only_if(a == OCBLAS_F16 && result == a, OCBLAS_F16);
  return only_if(
      is_double(a) == is_double(precision) && (result == a || result == computed_dtype(a)),
      computed_dtype(a));
}

template <class T>
T load(const void* address) {
  T value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

double from_f16(uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  const double finite =
      exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
  const double size = exponent < 31 ? finite : fraction == 0 ? HUGE_VAL : std::nan("");
  return bits >> 15 == 0 ? size : -size;
}

}  // namespace

std::string name_of(DataType type) {
  const std::optional<ocblas_dtype_t> dtype = find_dtype(type);
  if (dtype) return ocblas_dtype_name(*dtype);
  return type == DataType::e2m1 ? "e2m1" : join("data type ", static_cast<int>(type));
}

std::string name_of(ComputeType type) {
  const Computation* computation = find_computation(type);
  return computation != nullptr ? computation->name : as_text(static_cast<int>(type));
}

ocblas_dtype_t stored_dtype_of(std::string_view name, DataType type) {
  if (const std::optional<ocblas_dtype_t> dtype = find_dtype(type)) return *dtype;
  refuse_feature(name, " is ", name_of(type), ", which is not supported");
}

ocblas_dtype_t dtype_of(std::string_view name, DataType type) {
  const ocblas_dtype_t dtype = stored_dtype_of(name, type);
  if (is_fp8(dtype)) refuse_feature(name, " is ", name_of(type), ", and FP8 is not supported here");
  return dtype;
}

ocblas_dtype_t float_dtype_of(std::string_view name, DataType type) {
  const ocblas_dtype_t dtype = dtype_of(name, type);
  if (is_integer(dtype))
    refuse_feature(name, " is ", name_of(type), ", and integers are not supported here");
  return dtype;
}

size_t bytes_of(ocblas_dtype_t dtype) {
  if (dtype == OCBLAS_I8 || dtype == OCBLAS_U8 || is_fp8(dtype)) return 1;
  if (is_16_bits(dtype)) return 2;
  const size_t part = is_double(dtype) || dtype == OCBLAS_I64 ? 8 : 4;
  return is_complex(dtype) ? 2 * part : part;
}

Complex<double> read_scalar(std::string_view name, const void* scalar, ocblas_dtype_t dtype) {
  if (scalar == nullptr) refuse_value(name, " is null");
  switch (dtype) {
    case OCBLAS_F16: return {from_f16(load<uint16_t>(scalar)), 0};
    case OCBLAS_BF16: return {std::bit_cast<float>(uint32_t{load<uint16_t>(scalar)} << 16), 0};
    case OCBLAS_F32: return {load<float>(scalar), 0};
    case OCBLAS_F64: return {load<double>(scalar), 0};
    case OCBLAS_I32: return {static_cast<double>(load<int32_t>(scalar)), 0};
    case OCBLAS_CF32: {
      const auto [re, im] = load<Complex<float>>(scalar);
      return {re, im};
    }
    case OCBLAS_CF64: return load<Complex<double>>(scalar);
    default: refuse_feature(name, " cannot be ", ocblas_dtype_name(dtype));
  }
}

ocblas_math_t fast_math_mode() {
  static const char* const setting = std::getenv("NVIDIA_TF32_OVERRIDE");
  static const bool is_forbidden = setting != nullptr && std::string_view(setting) == "0";
  return is_forbidden ? OCBLAS_MATH_DEFAULT : OCBLAS_MATH_TF32;
}

ProductTypes product_types(ComputeType compute, DataType a, DataType b, DataType output) {
  const ocblas_dtype_t factors = stored_dtype_of("A's type", a);
  const ocblas_dtype_t right = stored_dtype_of("B's type", b);
  const ocblas_dtype_t result = stored_dtype_of("the output's type", output);
  const Computation* computation = find_computation(compute);
  const std::optional<ocblas_dtype_t> scalars =
      computation == nullptr ? std::nullopt
                             : scalars_of(computation->precision, factors, right, result);
  if (!scalars) {
    refuse_feature("a product of ", name_of(a), " and ", name_of(b), " into ", name_of(output),
                   " with compute type ", name_of(compute), " is not supported");
  }
  const bool is_fast = computation->math_mode == OCBLAS_MATH_TF32;
  return {factors, result, *scalars, is_fast ? fast_math_mode() : computation->math_mode};
}

}  // namespace ocblas::cublas
