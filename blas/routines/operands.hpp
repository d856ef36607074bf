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
  Operand(const char* name, double real, double imaginary)
      : arg_(OCBLAS_COMPLEX(name, real, imaginary)) {}
  Operand(const char* name, const ocblas_tensor_t& tensor, graph::Structure structure = {})
      : arg_(OCBLAS_TENSOR(name, nullptr)), tensor_(tensor), structure_(structure) {}

  ocblas_arg_t arg() const { return {arg_.name, arg_.kind, &tensor_, arg_.real, arg_.integer}; }

  graph::Structure structure() const { return structure_; }

  /// Returns the vector laid across the columns of a matrix. By default it runs down each column.
  Operand across() const;
  /// Returns `batch` such vectors or matrices, which start `stride` elements apart.
  Operand batched(int64_t batch, int64_t stride) const;

  bool is_complex() const {
    return arg_.kind == OCBLAS_ARG_COMPLEX ||
           graph::is_complex(static_cast<graph::DType>(tensor_.dtype));
  }

 private:
  ocblas_arg_t arg_;
  ocblas_tensor_t tensor_{};
  graph::Structure structure_{};
};

/// `data` is the lowest address, whatever the increment's sign. n is positive.
Operand vector_operand(const Call& call, const char* name, graph::DType dtype, int64_t n,
                       const void* data, int64_t increment);

/// The element must lie in memory that has been checked.
inline const void* element_at(const void* data, graph::DType dtype, int64_t index) {
  return static_cast<const std::byte*>(data) + index * bytes_of(dtype);
}

/// These are the two vectors of a level 1 routine.
struct Pair {
  Operand x(const Call& call) const { return vector_operand(call, "x", dtype, n, x_data, incx); }
  Operand y(const Call& call) const { return vector_operand(call, "y", dtype, n, y_data, incy); }

  graph::DType dtype;
  int64_t n;
  const void* x_data;
  int64_t incx;
  const void* y_data;
  int64_t incy;
};

/// The matrix is column-major.
Operand matrix_operand(const char* name, graph::DType dtype, int64_t rows, int64_t columns,
                       const void* data, int64_t leading);

Operand device_scalar(const char* name, graph::DType dtype, const void* data);

/// Checks that the host may access the array. The usual mistake is to pass device memory.
void check_host_array(const Call& call, const Array& array);

/// Describes one number as an array of its parts. On the host a complex one needs only their
/// alignment, which is all that C and Fortran give it.
inline Array parts_at(const char* name, graph::DType dtype, const void* data,
                      driver::Access access) {
  return {name, data, real_dtype(dtype), is_complex(dtype) ? 2U : 1U, access};
}

/// Reads a scalar of f32, f64, cf32 or cf64 from host memory that has been checked.
Operand host_scalar(const char* name, graph::DType dtype, const void* scalar);

/// Takes such a scalar from the host or the device, as the pointer mode says.
Operand scalar_operand(const Call& call, const char* name, graph::DType dtype, const void* scalar);

/// Compares bits, so that the host's floating-point mode has no effect. An imaginary part must be a
/// zero of either sign.
inline bool is_host_value(const Operand& scalar, double value) {
  const ocblas_arg_t arg = scalar.arg();
  const bool is_real = arg.kind == OCBLAS_ARG_REAL ||
                       (arg.kind == OCBLAS_ARG_COMPLEX && (arg.integer & INT64_MAX) == 0);
  return is_real && std::bit_cast<uint64_t>(arg.real) == std::bit_cast<uint64_t>(value);
}

inline bool is_host_zero(const Operand& scalar) {
  return is_host_value(scalar, 0.0) || is_host_value(scalar, -0.0);
}

void check_increment(std::string_view name, int64_t increment);
void check_leading_dimension(std::string_view name, int64_t leading, int64_t rows);

}  // namespace ocblas::blas
