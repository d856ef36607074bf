#pragma once

#include "blas/checks/regions.hpp"
#include "blas/routines/scaled_product.hpp"
#include "templates/common/blas_parameters.hpp"

/// This file describes the operands of the routines that reference only part of a matrix, or take
/// lists. Those routines check their own memory, as regions. A failed check throws Refusal.
namespace ocblas::blas {

/// These check an enum, and return true for the lower triangle, the left side and a unit diagonal.
bool is_lower(ocblas_fill_mode_t uplo);
bool is_left(ocblas_side_mode_t side);
bool is_unit(ocblas_diag_type_t diag);

/// `count` says how the arguments give the number of diagonals.
void check_band_storage(int64_t leading, std::string_view count, int64_t diagonals);

/// Refuses a list of outputs that is also a list of other operands.
void check_other_list(Named<const void*> output, Named<const void*> other);

/// This is a stored triangle, as the C arguments give it.
struct Triangle {
  enum class Storage : uint8_t { dense, banded, packed };

  /// Checks all but the memory.
  Region region(graph::DType dtype, driver::Access access, std::string_view order_name = "n") const;

  Storage storage;
  ocblas_fill_mode_t uplo;
  int64_t order;
  const void* data;
  int64_t leading = 0;
  /// A band has so many diagonals beside the main one.
  int64_t k = 0;
  ocblas_diag_type_t diag = OCBLAS_DIAG_NON_UNIT;
  const char* name = "A";
  const char* leading_name = "lda";
};

/// This is a scalar, wherever the pointer mode says that it is.
struct BlasScalar {
  BlasScalar(const Call& call, const char* name, graph::DType dtype, const void* data);

  bool is_zero() const { return is_host_zero(operand); }
  bool is_one() const { return is_host_value(operand, 1); }

  Operand operand;
  templates::ScalarArgument argument{};
  /// This is empty for a scalar on the host.
  Region region;
};

/// The region is that of a vector with this increment, and has been checked.
templates::VectorArgument vector_argument(const Region& region, int64_t increment);

/// These are a batch's matrices, or one alone.
struct Matrices {
  const void* first;
  int64_t leading;
  int64_t stride = 0;
  /// Here the triangle is that of the matrix as it is stored.
  graph::Structure structure{};
};

/// `rows` and `columns` are those of each matrix after `op` is applied. A column-major matrix is
/// its transpose as a tensor.
Operand batch_operand(const char* name, graph::DType dtype, ocblas_operation_t op, int64_t rows,
                      int64_t columns, const Matrices& matrices, int64_t batch = 1);

/// This is gemm's, of the operands A, B and C.
const ScaledProduct& matrix_product();

}  // namespace ocblas::blas
