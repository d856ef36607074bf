#pragma once

#include <string_view>

#include "cublas/core/formula.hpp"
#include "cublas/lt/descriptors.hpp"

/// This file turns Lt's matrices and scalars into the arguments of a formula.
namespace ocblas::cublas {

/// This is a batch of matrices after their operation.
struct Matrix {
  /// Refuses a layout that is invalid or not supported.
  static Matrix of(std::string_view name, const Layout* layout, Operation op = OCBLAS_OP_N);

  /// Refuses other sizes than these. A batch of one serves any.
  void require_shape(std::string_view name, int64_t its_batch, int64_t its_rows,
                     int64_t its_cols) const;

  ocblas_dtype_t dtype;
  Axis batch;
  Axis rows;
  Axis cols;
  /// Each column is contiguous, whatever its length.
  bool is_column_major = true;
  bool is_conjugated = false;
  bool is_listed = false;
};

/// ocblas is fastest where an output's last axis is contiguous. So if the output is column-major,
/// every matrix of the call is bound as its transpose.
class Frame {
 public:
  explicit Frame(const Matrix& output) : output_(output) {}

  bool is_transposed() const { return output_.is_column_major; }
  ocblas_tensor_t tensor(const void* data, const Matrix& matrix) const;
  /// Returns a vector with an element for each row of the output.
  ocblas_tensor_t column(const void* data, ocblas_dtype_t dtype, int64_t batch_stride) const;
  /// Returns one with an element for each of its columns.
  ocblas_tensor_t row(const void* data, ocblas_dtype_t dtype, int64_t batch_stride) const;

  /// These are the `axis=` of sums that give a column and a row.
  std::string_view along_rows() const { return is_transposed() ? "-2" : "-1"; }
  std::string_view along_columns() const { return is_transposed() ? "-1" : "-2"; }

 private:
  const Matrix& output_;
};

/// This is alpha or beta.
class Coefficient {
 public:
  static Coefficient alpha(const Frame& frame, ScalarMode mode, ocblas_dtype_t dtype,
                           const void* pointer, int64_t batch_stride);
  static Coefficient beta(const Frame& frame, ScalarMode mode, ocblas_dtype_t dtype,
                          const void* pointer);

  bool is_on_device() const { return is_on_device_; }
  /// Only the host's values are known.
  bool is_zero() const { return equals(0); }

  /// Writes this times `operand`, which counts for nothing where this is 0, even if it is NaN.
  void write_term(Formula& formula, std::string_view operand) const;

 private:
  explicit Coefficient(const char* name) : name_(name) {}
  bool equals(double number) const {
    return !is_on_device_ && value_.re == number && value_.im == 0;
  }
  void read(const void* pointer, ocblas_dtype_t dtype);
  void place(const ocblas_tensor_t& tensor);

  const char* name_;
  bool is_on_device_ = false;
  ocblas_dtype_t dtype_ = OCBLAS_F32;
  Complex<double> value_{};
  ocblas_tensor_t tensor_{};
};

void check_scalars(ScalarMode mode, DataType scale_type, ocblas_dtype_t output);

}  // namespace ocblas::cublas
