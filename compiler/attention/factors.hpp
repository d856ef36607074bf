#pragma once

#include "compiler/views/tensors.hpp"

/// This file brings an attention's factors into the form that its kernels read.
namespace ocblas::compiler {

/// Returns the value without the casts around it that change nothing.
Term narrowest(Term x);

/// These are keys or values.
struct KeyedFactor {
  /// Returns the product with NaN and a report wherever an index of the factor's was bad.
  Term guarded(Term dot) const;

  /// This has a row for each key, unless it is a load.
  Term term;
  /// These are the checks and fillers that were around a load, from the outside in.
  std::vector<NodeId> guards{};
};

/// `x` has a column for each key if it `is_transposed`, and else a row. A gather of whole keys
/// stays one. All else will be stored, if it is not already.
KeyedFactor keyed_factor(Term x, bool is_transposed, Tensors& tensors, SizeTerms& terms);

}  // namespace ocblas::compiler
