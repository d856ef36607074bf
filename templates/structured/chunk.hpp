#pragma once

#include <functional>

#include "templates/structured/spec.hpp"

namespace ocblas::templates::structured {

/// These bound the columns in which a strip has elements.
ptxgen::Value first_column_of(const DeclaredBand& band, ptxgen::Value strip);
ptxgen::Value end_column_of(const DeclaredBand& band, ptxgen::Value strip);

/// This is a block's chunk, and in it the row of one thread. Neighbouring lanes have neighbouring
/// elements, so single accesses use whole sectors, however the columns are aligned.
class Chunk {
 public:
  Chunk(ptxgen::Builder& builder, const Spec& spec, const Declared& parameters);

  /// This is the place of one of a thread's elements.
  struct Element {
    ptxgen::Value address;
    ptxgen::Value is_stored;
    ptxgen::Value is_diagonal;
  };
  /// `body` takes the first of a group of columns, counted in the chunk, and this row's elements in
  /// them. A whole warp takes each group in which it has any element.
  void for_each_group(
      const std::function<void(ptxgen::Value, const std::vector<Element>&)>& body) const;
  /// Returns a group's part of an array in shared memory that has an element for each column.
  Values load_group(ptxgen::Value array, ptxgen::Value first) const;

  /// These four are s64.
  ptxgen::Value strip;
  ptxgen::Value number;
  ptxgen::Value row;
  ptxgen::Value first_column;
  /// This is a u32, and may be 0.
  ptxgen::Value columns;

 private:
  int group_columns() const;

  DType dtype_;
  const DeclaredBand& band_;
};

}  // namespace ocblas::templates::structured
