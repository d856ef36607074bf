#pragma once

#include "templates/structured/spec.hpp"

namespace ocblas::templates::structured {

/// These bound the columns in which a strip has elements. All are s64.
ptxgen::Value first_column_of(const Spec& spec, const DeclaredBand& band, ptxgen::Value strip);
ptxgen::Value end_column_of(const Spec& spec, const DeclaredBand& band, ptxgen::Value strip);

/// This is a block's chunk. Neighbouring threads take neighbouring rows, so that single accesses
/// use whole sectors.
struct Chunk {
  Chunk(ptxgen::Builder& builder, const Spec& spec, const Declared& parameters);

  /// Loads so many elements of an array in shared memory, from an aligned u32 index on.
  Values load_group(ptxgen::Value array, ptxgen::Value first, int count) const;

  DType dtype;
  const DeclaredBand& band;
  /// These four are s64.
  ptxgen::Value strip;
  ptxgen::Value number;
  ptxgen::Value first_row;
  ptxgen::Value first_column;
  /// This is a u32, and may be 0.
  ptxgen::Value columns;
};

}  // namespace ocblas::templates::structured
