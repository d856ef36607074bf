#pragma once

#include <optional>

#include "ptxgen/ir/tensor_map.hpp"
#include "templates/common/parameters.hpp"
#include "templates/common/space.hpp"

namespace ocblas::templates::gemm {

/// A problem is what one launch multiplies. Each view's first two axes are a matrix's columns and
/// rows, and the rest are the batch.
struct Problem {
  template <class Predicate>
  bool has_structure(const Predicate& holds) const {
    return std::ranges::any_of(views, holds, &View::structure);
  }
  bool has_triangle() const {
    return has_structure([](Structure own) { return own.form != Form::general; });
  }

  /// Only the sizes of this view count, and none of them is 0.
  const View& result;
  int64_t k;
  size_t products;
  size_t first_output;
  /// These are the left factor, the right ones, the epilogue's other inputs, and the outputs.
  std::span<const View* const> views;
};

/// This is the problem as a kernel takes it: a batch of A B whose result lies along n. The factors
/// may have changed places, and a batch that shares its right factor may have become more rows.
class Layout {
 public:
  enum class Batch : uint8_t { folded, kept };
  explicit Layout(const Problem& problem, Batch batch = Batch::folded);

  /// This describes an array's matrices. A factor's axes are k and its lines, and any other array's
  /// are n and m.
  struct Matrix {
    /// This is the array's index among the problem's views.
    size_t view;
    uint64_t address;
    /// This is the size of one element.
    int bytes;
    std::array<int64_t, 2> sizes;
    std::array<int64_t, 2> strides;
    std::span<const int64_t> batch_strides;
    /// In a lower triangle, the index on the second axis is at least that on the first.
    Structure structure;

    /// Returns true if the matrix lies along its second axis.
    bool is_transposed() const;
    /// Returns true if each line along `axis` is contiguous, and starts on a multiple of
    /// `alignment` bytes. The entries of a list are taken to be aligned.
    bool has_lines(size_t axis, int alignment) const;
  };

  /// The arrays are A, the Bs, and then the rest in the problem's order.
  Matrix matrix(size_t array) const;
  size_t arrays() const { return batch_.operand_count; }
  std::span<const int64_t> batch_sizes() const {
    return std::span(batch_.sizes).first(batch_.rank);
  }
  /// Returns a bit for each array that is a list.
  uint8_t listed_arrays() const;
  int64_t batch_count() const { return batch_.count(); }
  /// Returns the sizes of all the batch's axes but the last that a kernel may have.
  std::array<int64_t, kMaxRank - 1> batch_divisors() const;
  /// Sets the arrays' addresses and strides, after the walk of the parameters.
  void write_arrays(KernelArguments& arguments) const;

  /// This says how TMA reaches a matrix.
  struct Mapping {
    ptxgen::TensorMap map;
    /// One step along the map's third axis covers so many elements.
    int64_t batch_unit;
  };
  /// Returns the mapping of a matrix with lines along `axis`, or nothing if TMA cannot reach it.
  std::optional<Mapping> mapping(const Matrix& matrix, size_t axis) const;

  int64_t m;
  int64_t n;
  int64_t k;

 private:
  void fold_batch_into_rows(const Problem& problem);

  size_t factors_;
  Space batch_;
  /// These are in the order of the problem's views and of their axes.
  std::array<std::array<int64_t, 2>, Space::kMaxOperands> strides_;
  std::array<Structure, Space::kMaxOperands> structures_;
  bool is_exchanged_ = false;
};

}  // namespace ocblas::templates::gemm
