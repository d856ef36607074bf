#pragma once

#include <functional>

#include "templates/factorization/spec.hpp"

namespace ocblas::templates::factorization {

/// This is a column-major matrix in shared or global memory. Indices are u32.
struct Matrix {
  ptxgen::Value address(ptxgen::Value row, ptxgen::Value column) const;
  /// Returns an address moved by so many columns.
  ptxgen::Value moved(ptxgen::Value from, int columns) const {
    return from + column_bytes * columns;
  }
  ptxgen::Value load(ptxgen::Value row, ptxgen::Value column, Predicate predicate = {}) const {
    return load_element(dtype, address(row, column), predicate);
  }
  void store(ptxgen::Value row, ptxgen::Value column, ptxgen::Value x) const {
    store_element(dtype, x, address(row, column));
  }

  DType dtype;
  ptxgen::Value start;
  ptxgen::Value column_bytes;
};

/// A team is the threads that share a matrix. All the teams of a warp must take each collective
/// step together, so one that is past the batch's end works on zeros.
class Team {
 public:
  Team(ptxgen::Builder& builder, const Spec& spec, const Declared& parameters);

  /// Returns this team's entry of a list, or 0 if it has no matrix.
  ptxgen::Value entry_of(ptxgen::Value list) const;
  Matrix matrix_in(ptxgen::Value list, ptxgen::Value leading) const;
  /// Returns the address of this team's `index`th int, in an array with `count` for each matrix.
  ptxgen::Value int_at(ptxgen::Value array, ptxgen::Value count, ptxgen::Value index) const;
  /// One member stores the int, unless the array is 0.
  void store_int(ptxgen::Value array, ptxgen::Value count, ptxgen::Value index,
                 ptxgen::Value value) const;
  void store_info(ptxgen::Value value) const;

  /// Shares out the indices from `first` to before `end`.
  void for_each(ptxgen::Value first, ptxgen::Value end,
                const std::function<void(ptxgen::Value)>& body) const;
  /// The same for a block of the matrix: lanes take its rows, and warps its columns. `row_body` is
  /// given a row, and returns what to do for each column.
  using ColumnBody = std::function<void(ptxgen::Value column)>;
  void for_each_element(ptxgen::Value first, ptxgen::Value rows, ptxgen::Value columns,
                        const std::function<ColumnBody(ptxgen::Value row)>& row_body) const;

  /// Makes the members' stores visible to each other.
  void synchronize() const;
  /// Merges the members' values, and gives all of them the result. `merge` must be commutative.
  using Merge = std::function<Values(const Values&, const Values&)>;
  Values reduce(Values own, const Merge& merge) const;
  /// Does the same within each group of so many neighbouring lanes.
  Values reduce_lanes(Values own, int lanes, const Merge& merge) const;

  ptxgen::Builder& builder;
  const int size;
  const ptxgen::Value member;
  const ptxgen::Value matrix;
  const ptxgen::Value has_matrix;

 private:
  DType dtype_;
  const Declared& parameters_;
};

}  // namespace ocblas::templates::factorization
