// This file says which elements of an array the BLAS standard references, and where they lie.
#pragma once

#include <algorithm>

#include "routines/routine.hpp"

namespace ocblas::test {

struct Layout {
  enum class Storage { dense, band, packed, vector };
  enum class Structure { general, triangular, symmetric, hermitian };

  /// A vector is one column.
  int64_t rows;
  int64_t columns;
  Storage storage = Storage::dense;
  Structure structure = Structure::general;
  /// So many diagonals below and above the main one are stored.
  int64_t below = rows;
  int64_t above = columns;
  bool is_upper = false;
  bool has_unit_diagonal = false;
  /// This is the leading dimension, or a vector's increment.
  int64_t leading = 1;

  /// A column's referenced elements are those from its first row to just before its end row.
  int64_t first_row(int64_t column) const {
    return has_unit_diagonal && !is_upper ? column + 1 : std::max<int64_t>(column - above, 0);
  }
  int64_t end_row(int64_t column) const {
    return has_unit_diagonal && is_upper ? column : std::min(column + below + 1, rows);
  }

  /// Counts the elements before this one.
  int64_t place(int64_t row, int64_t column) const;
  /// Counts the elements up to the last that is referenced, and that one too.
  int64_t reach() const;
  bool has_leading_dimension() const {
    return storage == Storage::dense || storage == Storage::band;
  }
  int64_t least_leading_dimension() const;
};

/// Returns the layout of one entry of a batch, or of all its pivots or all its info.
Layout layout_of(const Routine& routine, const std::string& array, const Arguments& arguments);

/// Returns "lda" for "A", and "incx" for "x".
std::string leading_name(const std::string& array);
/// Returns "sa" for "A".
std::string stride_name(const std::string& array);

}  // namespace ocblas::test
