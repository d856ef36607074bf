#pragma once

#include <algorithm>
#include <cstdint>

#include "graph/dtype.hpp"

namespace ocblas::graph {

/// This says where the elements of some neighbouring diagonals of a column-major matrix lie. So it
/// describes whatever BLAS stores: a dense matrix, a triangle, a band or a packed triangle.
struct BandView {
  __extension__ using Offset = __int128;

  static BandView dense(const void* data, DType dtype, int64_t rows, int64_t columns,
                        int64_t leading) {
    return {
        reinterpret_cast<uintptr_t>(data), dtype, rows, columns, 1 - columns, rows - 1, leading};
  }

  /// These bound the columns that have an element in a row from `first` to `last`.
  int64_t first_column(int64_t first = 0) const { return std::max<int64_t>(first - highest, 0); }
  int64_t end_column(int64_t last) const {
    return static_cast<int64_t>(std::min<Offset>(Offset{last} - lowest + 1, columns));
  }
  int64_t end_column() const { return end_column(rows - 1); }
  int64_t first_row(int64_t column) const { return std::max<int64_t>(column + lowest, 0); }
  int64_t last_row(int64_t column) const {
    return static_cast<int64_t>(std::min<Offset>(Offset{column} + highest, rows - 1));
  }
  int64_t diagonals() const { return highest - lowest + 1; }
  bool is_empty() const { return rows == 0 || lowest > highest || first_column() >= end_column(); }

  /// Returns the elements from `address` to this one. Later columns lie wholly after earlier ones.
  Offset offset(int64_t row, int64_t column) const {
    return Offset{origin} + row + Offset{column} * leading +
           Offset{column} * (column - 1) / 2 * growth;
  }

  uint64_t address;
  DType dtype;
  int64_t rows;
  int64_t columns;
  /// An element is in the view if its row less its column is from `lowest` to `highest`.
  int64_t lowest;
  int64_t highest;
  /// So many elements lie between a row's first two columns.
  int64_t leading;
  /// Each further step along a row is longer by this, which is 1 or -1 in a packed triangle.
  int64_t growth = 0;
  int64_t origin = 0;
};

}  // namespace ocblas::graph
