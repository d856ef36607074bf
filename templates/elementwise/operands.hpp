#pragma once

#include <span>
#include <vector>

#include "ptxgen/builder.hpp"
#include "templates/elementwise/spec.hpp"
#include "templates/graph.hpp"

namespace ocblas::templates::elementwise {

using Values = std::vector<ptxgen::Value>;

/// An input or an output, inside a kernel.
struct Array {
  DType dtype;
  Run run;
  ptxgen::Value start;
  Values strides;  ///< in elements

  /// `offset` counts elements; a 32-bit one has a sign.
  ptxgen::Value at_offset(ptxgen::Value offset) const;
  ptxgen::Value at(std::span<const ptxgen::Value> indices) const;

  /// `address` is that of the run's first element.
  Values load(ptxgen::Value address, int length) const;
  void store(ptxgen::Value address, Values values) const;
};

/// Declares a graph's scalars, inputs and outputs as parameters, each array with `rank` strides.
class Operands {
 public:
  Operands(ptxgen::Builder& builder, const Graph& graph, const Spec& spec, size_t rank);

  /// From `length` elements of each input to as many of each output.
  std::vector<Values> compute(std::span<const Values> loaded, int length) const;

  std::vector<Array> inputs;
  std::vector<Array> outputs;

 private:
  std::vector<Values> compute_each(std::span<const Values> loaded, size_t count) const;
  std::vector<Values> compute_in_loop(std::span<const Values> loaded, size_t length) const;

  ptxgen::Builder& builder_;
  const Graph& graph_;
  Values scalars_;
  size_t elements_per_pass_;
};

/// For a thread's runs of one array, end to end.
void append(Values& runs, const Values& run);
Values run_in(const Values& runs, size_t position, size_t length);

}  // namespace ocblas::templates::elementwise
