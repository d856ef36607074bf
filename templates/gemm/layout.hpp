#pragma once

#include <optional>

#include "ptxgen/ir/tensor_map.hpp"
#include "templates/common/space.hpp"

namespace ocblas::templates::gemm {

/// What a launch multiplies. Each view's first two axes are a matrix's columns and rows, and the
/// rest are the batch.
struct Problem {
  const View& result;  ///< only its sizes count, and none of them is 0
  int64_t k;
  size_t products;
  size_t first_output;
  /// The left factor, the right ones, the epilogue's other inputs, and the outputs.
  std::span<const View* const> views;
};

/// The problem as a kernel takes it: a batch of A B with the result along n. The factors may have
/// changed places, and a batch that shares its right factor may have become more rows.
class Layout {
 public:
  explicit Layout(const Problem& problem);

  /// An array's matrices. For a factor the axes are k and its lines, and otherwise n and m.
  struct Matrix {
    size_t view;  ///< its place in the problem
    uint64_t address;
    int bytes;  ///< of an element
    std::array<int64_t, 2> sizes;
    std::array<int64_t, 2> strides;
    std::span<const int64_t> batch_strides;

    /// Whether it lies along its second axis.
    bool is_transposed() const;
    /// Whether each line along an axis is contiguous, and starts on a multiple of `alignment`
    /// bytes.
    bool has_lines(size_t axis, int alignment) const;
  };

  /// A, the Bs, and the rest as in the problem.
  Matrix matrix(size_t array) const;
  size_t arrays() const { return batch_.operand_count; }
  std::span<const int64_t> batch_sizes() const {
    return std::span(batch_.sizes).first(batch_.rank);
  }
  int64_t batch_count() const { return batch_.count(); }

  /// How TMA can reach a matrix with lines along `axis`, if it can.
  struct Mapping {
    ptxgen::TensorMap map;
    int64_t batch_unit;  ///< the elements in one step of its third axis
  };
  std::optional<Mapping> mapping(const Matrix& matrix, size_t axis) const;

  int64_t m;
  int64_t n;
  int64_t k;

 private:
  void fold_batch_into_rows(const Problem& problem);

  size_t factors_;
  Space batch_;
  std::array<std::array<int64_t, 2>, Space::kMaxOperands> strides_;  ///< as in the views
  bool is_exchanged_ = false;
};

}  // namespace ocblas::templates::gemm
