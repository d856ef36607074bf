#include "cublas/lt/operands.hpp"

#include <utility>

#include "cublas/core/types.hpp"

namespace ocblas::cublas {
namespace {

void check_layout(std::string_view name, const Layout& layout) {
  if (layout.order != Order::column_major && layout.order != Order::row_major) {
    refuse_feature(name, " has order ", static_cast<int>(layout.order),
                   ", and only COL and ROW are supported");
  }
  if (layout.batch_mode != BatchMode::strided && layout.batch_mode != BatchMode::listed)
    refuse_feature(name, " has batch mode ", static_cast<int>(layout.batch_mode),
                   ", which is not supported");
  if (layout.plane_offset != 0) refuse_feature(name, " is planar, which is not supported");
  if (layout.rows > INT64_MAX || layout.cols > INT64_MAX || layout.batch < 0)
    refuse_value(name, " has a negative size");

  const bool is_column_major = layout.order == Order::column_major;
  const auto length = static_cast<int64_t>(is_column_major ? layout.rows : layout.cols);
  const uint64_t lines = is_column_major ? layout.cols : layout.rows;
  if (layout.leading < length && lines > 1) {
    refuse_value(name, "'s leading dimension is ", layout.leading, "; it must be at least ",
                 length);
  }
}

}  // namespace

Matrix Matrix::of(std::string_view name, const Layout* layout, Operation op) {
  if (layout == nullptr) refuse_value(name, "'s layout is null");
  if (op < OCBLAS_OP_N || op > OCBLAS_OP_C)
    refuse_value(name, "'s operation is ", int{op}, "; it must be 0 to 2");
  check_layout(name, *layout);
  const bool is_column_major = layout->order == Order::column_major;
  Matrix matrix{.dtype = stored_dtype_of(name, layout->type),
                .batch = {layout->batch, layout->batch_stride},
                .rows = {static_cast<int64_t>(layout->rows), is_column_major ? 1 : layout->leading},
                .cols = {static_cast<int64_t>(layout->cols), is_column_major ? layout->leading : 1},
                .is_column_major = is_column_major == (op == OCBLAS_OP_N),
                .is_listed = layout->batch_mode == BatchMode::listed};
  matrix.is_conjugated = op == OCBLAS_OP_C && is_complex(matrix.dtype);
  if (op != OCBLAS_OP_N) std::swap(matrix.rows, matrix.cols);
  return matrix;
}

void Matrix::require_shape(std::string_view name, int64_t its_batch, int64_t its_rows,
                           int64_t its_cols) const {
  if (rows.size != its_rows || cols.size != its_cols) {
    refuse_value(name, " is ", rows.size, " by ", cols.size, ", and must be ", its_rows, " by ",
                 its_cols);
  }
  if (batch.size != its_batch && (batch.size != 1 || is_listed))
    refuse_value(name, " has a batch of ", batch.size, ", and the output one of ", its_batch);
}

ocblas_tensor_t Frame::tensor(const void* data, const Matrix& matrix) const {
  const Axis& outer = is_transposed() ? matrix.cols : matrix.rows;
  const Axis& inner = is_transposed() ? matrix.rows : matrix.cols;
  if (output_.batch.size == 1) return tensor_of(data, matrix.dtype, {outer, inner});
  const Axis batch{output_.batch.size, matrix.batch.size == 1 ? 0 : matrix.batch.stride};
  return tensor_of(data, matrix.dtype, {batch, outer, inner});
}

ocblas_tensor_t Frame::column(const void* data, ocblas_dtype_t dtype, int64_t batch_stride) const {
  return tensor(data, {dtype, {output_.batch.size, batch_stride}, {output_.rows.size, 1}, {1, 0}});
}

ocblas_tensor_t Frame::row(const void* data, ocblas_dtype_t dtype, int64_t batch_stride) const {
  return tensor(data, {dtype, {output_.batch.size, batch_stride}, {1, 0}, {output_.cols.size, 1}});
}

Coefficient Coefficient::alpha(const Frame& frame, ScalarMode mode, ocblas_dtype_t dtype,
                               const void* pointer, int64_t batch_stride) {
  Coefficient alpha("alpha");
  if (mode == ScalarMode::host) {
    alpha.read(pointer, dtype);
  } else {
    alpha.place(mode == ScalarMode::device ? tensor_of(pointer, dtype)
                                           : frame.column(pointer, dtype, batch_stride));
  }
  return alpha;
}

Coefficient Coefficient::beta(const Frame& frame, ScalarMode mode, ocblas_dtype_t dtype,
                              const void* pointer) {
  Coefficient beta("beta");
  switch (mode) {
    case ScalarMode::device: beta.place(tensor_of(pointer, dtype)); break;
    case ScalarMode::vectors: beta.place(frame.column(pointer, dtype, 0)); break;
    case ScalarMode::alpha_vector_beta_zero: break;
    default: beta.read(pointer, dtype);
  }
  return beta;
}

void Coefficient::read(const void* pointer, ocblas_dtype_t dtype) {
  value_ = read_scalar(name_, pointer, dtype);
  dtype_ = dtype;
}

void Coefficient::place(const ocblas_tensor_t& tensor) {
  is_on_device_ = true;
  tensor_ = tensor;
}

void Coefficient::write_term(Formula& formula, std::string_view operand) const {
  if (equals(1)) {
    formula.write("(").write(operand).write(")");
  } else if (is_on_device_) {
    formula.write("where(").write(name_).write(" == 0, 0, ").write(name_).write(" * (");
    formula.write(operand).write("))").bind(name_, tensor_);
  } else {
    formula.write(name_).write(" * (").write(operand).write(")").bind(name_, value_, dtype_);
  }
}

void check_scalars(ScalarMode mode, DataType scale_type, ocblas_dtype_t output) {
  if (mode < ScalarMode::host || mode > ScalarMode::alpha_vector_beta_on_host)
    refuse_value("the pointer mode is ", static_cast<int>(mode), "; it must be 0 to 4");
  const ocblas_dtype_t scalars = dtype_of("the scale type", scale_type);
  if (scalars == OCBLAS_I8 || (is_complex(scalars) && !is_complex(output))) {
    refuse_feature("a scale type of ", name_of(scale_type), " is not supported for an output of ",
                   ocblas_dtype_name(output));
  }
}

}  // namespace ocblas::cublas
