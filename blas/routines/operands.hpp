#pragma once

#include <bit>

#include "blas/checks/checks.hpp"
#include "graph/structure.hpp"

/// This file turns the vectors, matrices and scalars of the BLAS routines into an expression's
/// arguments. A failed check throws Refusal.
namespace ocblas::blas {

template <class Real>
requires std::is_same_v<Real, float> || std::is_same_v<Real, double>
inline constexpr graph::DType kDTypeOf =
    std::is_same_v<Real, float> ? graph::DType::f32 : graph::DType::f64;

/// An operand is an argument together with the tensor that it may point at. It lives for one call.
class Operand {
 public:
  Operand(const char* name, double value) : arg_(OCBLAS_REAL(name, value)) {}
  Operand(const char* name, const ocblas_tensor_t& tensor, graph::Structure structure = {})
      : arg_(OCBLAS_TENSOR(name, nullptr)), tensor_(tensor), structure_(structure) {}

  ocblas_arg_t arg() const { return {arg_.name, arg_.kind, &tensor_, arg_.real, 0}; }

  graph::Structure structure() const { return structure_; }

  /// Returns the vector laid across the columns of a matrix. By default it runs down each column.
  Operand across() const;

 private:
  ocblas_arg_t arg_;
  ocblas_tensor_t tensor_{};
  graph::Structure structure_{};
};

/// `data` is the lowest address, whatever the increment's sign. n is positive.
Operand vector_operand(const Call& call, const char* name, graph::DType dtype, int64_t n,
                       const void* data, int64_t increment);

/// These are the two vectors of a level 1 routine.
template <class Real>
struct Pair {
  Operand x(const Call& call) const {
    return vector_operand(call, "x", kDTypeOf<Real>, n, x_data, incx);
  }
  Operand y(const Call& call) const {
    return vector_operand(call, "y", kDTypeOf<Real>, n, y_data, incy);
  }

  int64_t n;
  const Real* x_data;
  int64_t incx;
  const Real* y_data;
  int64_t incy;
};

/// The matrix is column-major.
Operand matrix_operand(const char* name, graph::DType dtype, int64_t rows, int64_t columns,
                       const void* data, int64_t leading);

Operand device_scalar(const char* name, graph::DType dtype, const void* data);

/// Checks that the host may access the array. The usual mistake is to pass device memory.
void check_host_array(const Call& call, const Array& array);

/// Reads the number in the default floating-point environment, where a subnormal is not taken for
/// zero.
double host_number(const float* number);
double host_number(const double* number);

template <class Real>
double host_scalar(const Call& call, const char* name, const Real* scalar) {
  check_host_array(call, {name, scalar, kDTypeOf<Real>, 1, driver::Access::read});
  return host_number(scalar);
}

/// Takes the scalar from the host or the device, as the pointer mode says.
template <class Real>
Operand scalar_operand(const Call& call, const char* name, const Real* scalar) {
  return call.scalars_on_device ? device_scalar(name, kDTypeOf<Real>, scalar)
                                : Operand(name, host_scalar(call, name, scalar));
}

/// Compares bits, so that the host's floating-point mode has no effect.
inline bool is_host_value(const Operand& scalar, double value) {
  const ocblas_arg_t arg = scalar.arg();
  return arg.kind == OCBLAS_ARG_REAL &&
         std::bit_cast<uint64_t>(arg.real) == std::bit_cast<uint64_t>(value);
}

inline bool is_host_zero(const Operand& scalar) {
  return is_host_value(scalar, 0.0) || is_host_value(scalar, -0.0);
}

void check_increment(std::string_view name, int64_t increment);
void check_leading_dimension(std::string_view name, int64_t leading, int64_t rows);

}  // namespace ocblas::blas
