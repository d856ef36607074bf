#pragma once

#include <map>
#include <optional>

#include "compiler/geometry.hpp"

namespace ocblas::compiler {

/// This makes the i64 terms of sizes and strides, and knows their values in the call that is being
/// compiled. Whatever the compiler learns from those values becomes a guard of the geometry.
class SizeTerms {
 public:
  /// Without a call, the tensors count as row-major and the scalars as 0.
  SizeTerms(Graph& graph, size_t variables, const Sizes& sizes, const CallTensors* call);

  Term constant(int64_t value) const;
  Term size(Extent extent);
  /// `shape` is the variable's, and the axis is long.
  Term stride(VariableId variable, const Shape& shape, size_t axis);
  Term input(const HostInput& input);

  /// Returns true if the term depends on nothing but literals, by-value scalars and sizes.
  bool is_known(Term term);
  /// This makes no guard, and so serves only messages.
  int64_t peek(Term term);
  bool holds(Term condition);
  /// The size must not be negative.
  Extent extent_of(Term size);

  /// These are the call's, and all that extent_of has added.
  const Sizes& sizes() const { return sizes_; }
  /// Says that this scalar has no value on the host.
  void forget(Term scalar) { unknown_.push_back(scalar.node); }
  /// The tensors' terms are in the graph that this was given.
  Geometry finish(std::vector<DerivedTensor> tensors, std::vector<Temporary> buffers) const;

 private:
  void evaluate_up_to(NodeId last);

  Graph& graph_;
  const CallTensors* call_;
  Sizes sizes_;
  /// This holds the inputs, guards and sizes so far, with nodes of `graph_`.
  Geometry geometry_;
  std::vector<Number> scalars_;
  std::vector<Term> inputs_;
  std::map<Extent, Term> derived_sizes_;
  std::vector<NodeId> unknown_;
  /// These two have an entry for each node that has been looked at.
  std::vector<Number> values_;
  std::vector<bool> is_known_;
};

bool is_constant(Term term, int64_t value);

/// These leave out zeros and ones, so that equal views have equal terms and kernels do less.
Term plus(Term a, Term b);
Term times(Term a, Term b);

}  // namespace ocblas::compiler
