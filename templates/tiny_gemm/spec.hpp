#pragma once

#include "templates/common/array.hpp"
#include "templates/common/vocabulary.hpp"

/// This kernel multiplies a batch of tiny matrices, which memory limits and not arithmetic. A block
/// copies many to shared memory, multiplies them there, and runs the epilogue over their results in
/// the order of memory. Its sizes are part of its text, so that no index needs a division.
namespace ocblas::templates::tiny_gemm {

inline constexpr int kMostSide = 32;

/// This says how a factor lies in global memory. Its rows are its contiguous runs.
struct FactorSpec {
  /// Its rows lie along m or n, and not along k.
  bool is_transposed : 1;
  /// The whole batch is dense and aligned, and is copied as one run of vectors.
  bool is_flat : 1;
  /// Otherwise one copy moves so many elements of a row.
  uint8_t length : 6;
};

/// With the epilogue's graph, this decides a kernel's text. It has no padding.
struct Spec {
  uint16_t sm;
  /// A block has room for so many of the batch.
  uint16_t capacity;
  uint16_t block_threads;
  DType dtype;
  uint8_t products;
  uint8_t m;
  uint8_t n;
  uint8_t k;
  uint8_t batch_rank;
  /// The second is for all the Bs.
  std::array<FactorSpec, 2> factors;
  /// The epilogue takes vectors of so many elements.
  uint8_t length;
  /// All of the epilogue's arrays are dense and aligned, so a vector may span rows and matrices.
  bool is_flat;
  /// Each of the first arrays has a bit, which is set if it is a list of matrices.
  uint64_t listed_arrays;
  VectorLayouts layouts;

  DType accumulator_dtype() const { return computed_dtype(dtype); }
};

/// This is the layout of a block's matrices of one array in shared memory.
struct SharedMatrices {
  /// Factor 0 is A, and the rest are the Bs.
  static SharedMatrices of_factor(const Spec& spec, size_t factor) {
    const FactorSpec own = spec.factors[std::min<size_t>(factor, 1)];
    const int lines = factor == 0 ? spec.m : spec.n;
    const int length = own.is_transposed ? lines : spec.k;
    const int bytes = bytes_of(spec.dtype);
    // Rows that are an odd number of vectors apart lie in different banks.
    return {spec.dtype, own.is_transposed ? spec.k : lines, length,
            length * bytes + (length * bytes % (2 * kVectorBytes) == 0 ? kVectorBytes : 0)};
  }
  static SharedMatrices of_results(const Spec& spec) {
    const DType dtype = spec.accumulator_dtype();
    return {dtype, spec.m, spec.n,
            spec.n * bytes_of(dtype) + (spec.n % 16 == 0 ? 2 * kVectorBytes : 0)};
  }

  int matrix_bytes() const { return rows * pitch; }

  DType dtype;
  int rows;
  /// A row has so many elements.
  int length;
  /// So many bytes lie between two rows.
  int pitch;
};

}  // namespace ocblas::templates::tiny_gemm
