#pragma once

#include "templates/prologue/spec.hpp"
#include "templates/tile/bf16_parts.hpp"

namespace ocblas::templates::prologue {

/// A block keeps a chunk of its rows in shared memory, in the order in which its lanes have k.
class StagedRows {
 public:
  /// The block has `count` rows of the array, from `first` on.
  StagedRows(const Spec& spec, const Declared& parameters, const Array& rows, ptxgen::Value first,
             ptxgen::Value count, ptxgen::Value buffer);

  /// All threads copy the steps from `first` to `end`. Barriers must come before and after.
  void fill(ptxgen::Value first, ptxgen::Value end) const;

  /// Returns each part's four registers of a lane's unit, in one group of rows. The step counts
  /// from the chunk's first.
  Bf16Parts load(ptxgen::Value step, int unit, size_t group) const;

 private:
  Values load_unit(ptxgen::Value row, ptxgen::Value unit) const;
  void store_unit(ptxgen::Value row, ptxgen::Value unit, const Values& words) const;

  const Spec& spec_;
  const Declared& parameters_;
  Array rows_;
  ptxgen::Value first_;
  ptxgen::Value count_;
  ptxgen::Value buffer_;
  /// This has the lane's address in each group's row.
  Values starts_;
};

}  // namespace ocblas::templates::prologue
