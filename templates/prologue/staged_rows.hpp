#pragma once

#include "templates/prologue/spec.hpp"
#include "templates/tile/bf16_parts.hpp"

namespace ocblas::templates::prologue {

/// A block keeps two chunks of its rows in shared memory, of which it fills one while it reads the
/// other. `side` is 0 or 1, and picks one.
class StagedRows {
 public:
  /// The block has `count` rows of the array, from `first` on.
  StagedRows(const Spec& spec, const Declared& parameters, const Array& rows, ptxgen::Value first,
             ptxgen::Value count, ptxgen::Value buffer);

  /// Loads this thread's share of the chunk that starts at a step.
  Values fetch(ptxgen::Value first) const;
  /// Stores what `fetch` gave. A barrier must come before it is read.
  void store(ptxgen::Value side, const Values& fetched) const;

  /// Returns each part's four registers of a lane's unit, in one group of rows. The step counts
  /// from the chunk's first.
  Bf16Parts load(ptxgen::Value side, ptxgen::Value step, int unit, size_t group) const;

 private:
  Values load_unit(ptxgen::Value unit) const;
  Bf16Parts paired(const Values& words) const;

  const Spec& spec_;
  const Declared& parameters_;
  Array rows_;
  /// These are the offset of the row that this thread copies, its units in a chunk, and where in
  /// shared memory they go.
  ptxgen::Value row_offset_;
  Values units_;
  Values places_;
  /// This has the lane's address in each group's row.
  Values starts_;
};

}  // namespace ocblas::templates::prologue
