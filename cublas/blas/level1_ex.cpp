// This file has the functions of level 1 whose types are arguments. The four types of the BLAS go
// to its routines, and the 16-bit ones to formulas.

#include "cublas/blas/entry.hpp"
#include "cublas/blas/vector_results.hpp"
#include "cublas/core/addresses.hpp"
#include "cublas/core/types.hpp"

namespace ocblas::cublas {
namespace {

/// This converts to a pointer of whichever type a routine takes.
struct AnyPointer {
  template <class T>
  operator T*() const {
    return static_cast<T*>(const_cast<void*>(address));
  }
  const void* address;
};

template <class T>
auto loosened(const T& argument) {
  if constexpr (std::is_pointer_v<T>) {
    return AnyPointer{argument};
  } else {
    return argument;
  }
}

/// Calls the one of a routine's precisions that has this type.
template <auto kS, auto kD, auto kC = nullptr, auto kZ = nullptr>
void dispatch(Call& call, ocblas_dtype_t dtype, const auto&... arguments) {
  if (dtype == OCBLAS_F32) return check(kS(call, loosened(arguments)...));
  if (dtype == OCBLAS_F64) return check(kD(call, loosened(arguments)...));
  if constexpr (!std::is_null_pointer_v<decltype(kC)>) {
    if (dtype == OCBLAS_CF32) return check(kC(call, loosened(arguments)...));
    if (dtype == OCBLAS_CF64) return check(kZ(call, loosened(arguments)...));
  }
  refuse_feature("this function does not take ", ocblas_dtype_name(dtype));
}

#define PRECISIONS(stem) ocblas_s##stem, ocblas_d##stem, ocblas_c##stem, ocblas_z##stem

void require_type(std::string_view name, DataType given, ocblas_dtype_t wanted) {
  if (dtype_of(name, given) == wanted) return;
  refuse_feature(name, " is ", name_of(given), ", and only ", ocblas_dtype_name(wanted),
                 " is supported beside the other types");
}

ocblas_dtype_t shared_dtype(DataType xtype, DataType ytype) {
  const ocblas_dtype_t dtype = float_dtype_of("xtype", xtype);
  require_type("ytype", ytype, dtype);
  return dtype;
}

/// The work is done in f32 or f64, as the data is. That may only be asked for, or bettered.
void check_execution(DataType execution, ocblas_dtype_t dtype) {
  if (!is_double(float_dtype_of("execution", execution)) || is_double(dtype)) return;
  refuse_feature("execution in ", name_of(execution), " is not supported for ",
                 ocblas_dtype_name(dtype));
}

ocblas_tensor_t vector_of(const void* data, ocblas_dtype_t dtype, int64_t n, int64_t increment) {
  // The pointer is the lowest address.
  const void* first = increment < 0 ? advanced(data, 1 - n, increment, bytes_of(dtype)) : data;
  return tensor_of(first, dtype, {{n, increment}});
}

/// Runs a formula that assigns `result`, which lies where the pointer mode says.
void reduce(Call& call, Formula& formula, void* result, ocblas_dtype_t dtype) {
  if (result == nullptr) refuse_value("result is null");
  if (call.has_device_scalars()) return formula.bind("result", tensor_of(result, dtype)).run(call);
  int is_capturing = 0;
  check(ocblas_is_capturing(call, &is_capturing));
  if (is_capturing != 0) refuse_value("cannot give a result on the host during a capture");
  void* on_device = call.temporary(bytes_of(dtype));
  formula.bind("result", tensor_of(on_device, dtype)).run(call);
  check(ocblas_memcpy(call, result, on_device, bytes_of(dtype)));
}

/// The result is 0 unless n and the increment are positive.
void reduce_one(Call& call, std::string_view text, const ocblas_tensor_t& x, void* result,
                ocblas_dtype_t dtype) {
  const bool has_elements = x.shape[0] > 0 && x.strides[0] > 0;
  Formula formula(has_elements ? text : "result = 0");
  if (has_elements) formula.bind("x", x);
  reduce(call, formula, result, dtype);
}

void nrm2(Call& call, int64_t n, const void* x, DataType xtype, int64_t incx, void* result,
          DataType result_type, DataType execution) {
  const ocblas_dtype_t dtype = float_dtype_of("xtype", xtype);
  check_execution(execution, dtype);
  require_type("result_type", result_type, real_dtype(dtype));
  if (!is_16_bits(dtype)) {
    return dispatch<ocblas_snrm2, ocblas_dnrm2, ocblas_scnrm2, ocblas_dznrm2>(
        call, dtype, incx > 0 ? n : 0, x, incx, result);
  }
  // The square of a bf16 may be out of f32's range.
  reduce_one(call, "result = sqrt(sum(f64(x)**2))", tensor_of(x, dtype, {{n, incx}}), result,
             dtype);
}

void asum(Call& call, int64_t n, const void* x, DataType xtype, int64_t incx, void* result,
          DataType result_type, DataType execution) {
  const ocblas_dtype_t dtype = float_dtype_of("xtype", xtype);
  check_execution(execution, dtype);
  require_type("result_type", result_type, real_dtype(dtype));
  if (!is_16_bits(dtype)) {
    return dispatch<ocblas_sasum, ocblas_dasum, ocblas_scasum, ocblas_dzasum>(call, dtype, n, x,
                                                                              incx, result);
  }
  reduce_one(call, "result = sum(abs(x))", tensor_of(x, dtype, {{n, incx}}), result, dtype);
}

template <bool kIsLargest>
constexpr auto search = [](Call& call, int64_t n, const void* x, DataType xtype, int64_t incx,
                           auto* result) {
  const ocblas_dtype_t dtype = float_dtype_of("xtype", xtype);
  if (is_16_bits(dtype)) {
    return reduce_one(
        call, kIsLargest ? "result = argmax(abs(x)) + 1" : "result = argmin(abs(x)) + 1",
        tensor_of(x, dtype, {{n, incx}}), result, sizeof *result == 4 ? OCBLAS_I32 : OCBLAS_I64);
  }
  store_index(call, result, [&](int64_t* wide) {
    if constexpr (kIsLargest) {
      dispatch<ocblas_isamax, ocblas_idamax, ocblas_icamax, ocblas_izamax>(call, dtype, n, x, incx,
                                                                           wide);
    } else {
      dispatch<ocblas_isamin, ocblas_idamin, ocblas_icamin, ocblas_izamin>(call, dtype, n, x, incx,
                                                                           wide);
    }
  });
};

template <auto kC, auto kZ>
void dot(Call& call, int64_t n, const void* x, DataType xtype, int64_t incx, const void* y,
         DataType ytype, int64_t incy, void* result, DataType result_type, DataType execution) {
  const ocblas_dtype_t dtype = shared_dtype(xtype, ytype);
  check_execution(execution, dtype);
  if (!is_16_bits(dtype) || result_type != DataType::f32)
    require_type("result_type", result_type, dtype);
  if (!is_16_bits(dtype))
    return dispatch<ocblas_sdot, ocblas_ddot, kC, kZ>(call, dtype, n, x, incx, y, incy, result);
  Formula formula(n > 0 ? "result = sum(x * y)" : "result = 0");
  if (n > 0)
    formula.bind("x", vector_of(x, dtype, n, incx)).bind("y", vector_of(y, dtype, n, incy));
  reduce(call, formula, result, dtype_of("result_type", result_type));
}

void scal(Call& call, int64_t n, const void* alpha, DataType alpha_type, void* x, DataType xtype,
          int64_t incx, DataType execution) {
  const ocblas_dtype_t dtype = float_dtype_of("xtype", xtype);
  check_execution(execution, dtype);
  if (is_complex(dtype) && dtype_of("alpha_type", alpha_type) == real_dtype(dtype)) {
    return dispatch<ocblas_sscal, ocblas_dscal, ocblas_csscal, ocblas_zdscal>(call, dtype, n, alpha,
                                                                              x, incx);
  }
  require_type("alpha_type", alpha_type, computed_dtype(dtype));
  if (!is_16_bits(dtype)) return dispatch<PRECISIONS(scal)>(call, dtype, n, alpha, x, incx);
  if (n <= 0 || incx <= 0) return;
  Formula("x *= alpha")
      .bind_scalar(call, "alpha", alpha, OCBLAS_F32)
      .bind("x", vector_of(x, dtype, n, incx))
      .run(call);
}

void axpy(Call& call, int64_t n, const void* alpha, DataType alpha_type, const void* x,
          DataType xtype, int64_t incx, void* y, DataType ytype, int64_t incy, DataType execution) {
  const ocblas_dtype_t dtype = shared_dtype(xtype, ytype);
  check_execution(execution, dtype);
  require_type("alpha_type", alpha_type, computed_dtype(dtype));
  if (!is_16_bits(dtype))
    return dispatch<PRECISIONS(axpy)>(call, dtype, n, alpha, x, incx, y, incy);
  if (n <= 0) return;
  Formula("y = where(alpha == 0, y, fma(alpha, x, y))")
      .bind_scalar(call, "alpha", alpha, OCBLAS_F32)
      .bind("x", vector_of(x, dtype, n, incx))
      .bind("y", vector_of(y, dtype, n, incy))
      .run(call);
}

void copy(Call& call, int64_t n, const void* x, DataType xtype, int64_t incx, void* y,
          DataType ytype, int64_t incy) {
  const ocblas_dtype_t from = dtype_of("xtype", xtype);
  const ocblas_dtype_t to = dtype_of("ytype", ytype);
  if (n <= 0) return;
  Formula("y = x")
      .bind("x", vector_of(x, from, n, incx))
      .bind("y", vector_of(y, to, n, incy))
      .run(call);
}

void exchange(Call& call, int64_t n, void* x, DataType xtype, int64_t incx, void* y, DataType ytype,
              int64_t incy) {
  const ocblas_dtype_t dtype = shared_dtype(xtype, ytype);
  if (!is_16_bits(dtype)) return dispatch<PRECISIONS(swap)>(call, dtype, n, x, incx, y, incy);
  if (n <= 0) return;
  Formula("t = x; x = y; y = t")
      .bind("x", vector_of(x, dtype, n, incx))
      .bind("y", vector_of(y, dtype, n, incy))
      .run(call);
}

void rot(Call& call, int64_t n, void* x, DataType xtype, int64_t incx, void* y, DataType ytype,
         int64_t incy, const void* c, const void* s, DataType cs_type, DataType execution) {
  const ocblas_dtype_t dtype = shared_dtype(xtype, ytype);
  const ocblas_dtype_t scalars = float_dtype_of("cs_type", cs_type);
  check_execution(execution, dtype);
  if (is_complex(dtype) && scalars == real_dtype(dtype)) {
    return dispatch<ocblas_srot, ocblas_drot, ocblas_csrot, ocblas_zdrot>(call, dtype, n, x, incx,
                                                                          y, incy, c, s);
  }
  if (scalars != computed_dtype(dtype)) require_type("cs_type", cs_type, dtype);
  if (!is_16_bits(dtype)) return dispatch<PRECISIONS(rot)>(call, dtype, n, x, incx, y, incy, c, s);
  if (n <= 0) return;
  Formula("t = c * x + s * y; y = c * y - s * x; x = t")
      .bind_scalar(call, "c", c, scalars)
      .bind_scalar(call, "s", s, scalars)
      .bind("x", vector_of(x, dtype, n, incx))
      .bind("y", vector_of(y, dtype, n, incy))
      .run(call);
}

void rotm(Call& call, int64_t n, void* x, DataType xtype, int64_t incx, void* y, DataType ytype,
          int64_t incy, const void* param, DataType param_type, DataType execution) {
  const ocblas_dtype_t dtype = shared_dtype(xtype, ytype);
  check_execution(execution, dtype);
  require_type("param_type", param_type, dtype);
  dispatch<ocblas_srotm, ocblas_drotm>(call, dtype, n, x, incx, y, incy, param);
}

void rotg(Call& call, void* a, void* b, DataType ab_type, void* c, void* s, DataType cs_type,
          DataType execution) {
  const ocblas_dtype_t dtype = float_dtype_of("ab_type", ab_type);
  check_execution(execution, dtype);
  require_type("cs_type", cs_type, dtype);
  // cuBLAS does not say whether c would be complex too.
  dispatch<ocblas_srotg, ocblas_drotg>(call, dtype, a, b, c, s);
}

void rotmg(Call& call, void* d1, DataType d1_type, void* d2, DataType d2_type, void* x1,
           DataType x1_type, const void* y1, DataType y1_type, void* param, DataType param_type,
           DataType execution) {
  const ocblas_dtype_t dtype = float_dtype_of("d1_type", d1_type);
  check_execution(execution, dtype);
  for (const DataType other : {d2_type, x1_type, y1_type, param_type})
    require_type("a later type", other, dtype);
  dispatch<ocblas_srotmg, ocblas_drotmg>(call, dtype, d1, d2, x1, y1, param);
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): these are types and lists
// clang-format off
#define VECTOR(P, F, Pointer, name) P(Pointer, name) P(DataType, name##type) P(F::Int, inc##name)
#define WITH_TYPE(P, Pointer, name) P(Pointer, name) P(DataType, name##_type)
#define EXECUTION(P) P(DataType, execution)

#define MEASURE_EX(P, F, T) P(F::Int, n) VECTOR(P, F, const void*, x) WITH_TYPE(P, void*, result) EXECUTION(P)
#define SEARCH_EX(P, F, T) P(F::Int, n) VECTOR(P, F, const void*, x) P(F::Int*, result)
#define DOT_EX(P, F, T) P(F::Int, n) VECTOR(P, F, const void*, x) VECTOR(P, F, const void*, y) WITH_TYPE(P, void*, result) EXECUTION(P)
#define SCAL_EX(P, F, T) P(F::Int, n) WITH_TYPE(P, const void*, alpha) VECTOR(P, F, void*, x) EXECUTION(P)
#define AXPY_EX(P, F, T) P(F::Int, n) WITH_TYPE(P, const void*, alpha) VECTOR(P, F, const void*, x) VECTOR(P, F, void*, y) EXECUTION(P)
#define COPY_EX(P, F, T) P(F::Int, n) VECTOR(P, F, const void*, x) VECTOR(P, F, void*, y)
#define SWAP_EX(P, F, T) P(F::Int, n) VECTOR(P, F, void*, x) VECTOR(P, F, void*, y)
#define ROT_EX(P, F, T) SWAP_EX(P, F, T) P(const void*, c) P(const void*, s) P(DataType, cs_type) EXECUTION(P)
#define ROTM_EX(P, F, T) SWAP_EX(P, F, T) WITH_TYPE(P, const void*, param) EXECUTION(P)
#define ROTG_EX(P, F, T) P(void*, a) P(void*, b) P(DataType, ab_type) P(void*, c) P(void*, s) P(DataType, cs_type) EXECUTION(P)
#define ROTMG_EX(P, F, T) WITH_TYPE(P, void*, d1) WITH_TYPE(P, void*, d2) WITH_TYPE(P, void*, x1) WITH_TYPE(P, const void*, y1) WITH_TYPE(P, void*, param) EXECUTION(P)
// NOLINTEND(bugprone-macro-parentheses)

OCBLAS_BOTH_WIDTHS(Nrm2Ex, nrm2, MEASURE_EX, void)
OCBLAS_BOTH_WIDTHS(AsumEx, asum, MEASURE_EX, void)
OCBLAS_BOTH_WIDTHS(IamaxEx, search<true>, SEARCH_EX, void)
OCBLAS_BOTH_WIDTHS(IaminEx, search<false>, SEARCH_EX, void)
OCBLAS_BOTH_WIDTHS(DotEx, (dot<ocblas_cdotu, ocblas_zdotu>), DOT_EX, void)
OCBLAS_BOTH_WIDTHS(DotcEx, (dot<ocblas_cdotc, ocblas_zdotc>), DOT_EX, void)
OCBLAS_BOTH_WIDTHS(ScalEx, scal, SCAL_EX, void)
OCBLAS_BOTH_WIDTHS(AxpyEx, axpy, AXPY_EX, void)
OCBLAS_BOTH_WIDTHS(CopyEx, copy, COPY_EX, void)
OCBLAS_BOTH_WIDTHS(SwapEx, exchange, SWAP_EX, void)
OCBLAS_BOTH_WIDTHS(RotEx, rot, ROT_EX, void)
OCBLAS_BOTH_WIDTHS(RotmEx, rotm, ROTM_EX, void)
OCBLAS_NARROW(RotgEx, rotg, ROTG_EX, void)
OCBLAS_NARROW(RotmgEx, rotmg, ROTMG_EX, void)
// clang-format on

}  // namespace ocblas::cublas
