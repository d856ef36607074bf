#pragma once

#include "templates/attention/formula.hpp"
#include "templates/common/lower.hpp"

namespace ocblas::templates::attention {

/// This is what all the parts of one kernel share.
struct Context {
  Context(ptxgen::Builder& its_builder, const Graph& graph, const Spec& its_spec);

  ptxgen::Value word(int64_t number) const { return builder.integer(ptxgen::Type::u32, number); }

  ptxgen::Builder& builder;
  const Spec& spec;
  Formula formula;
  ParameterDeclarer declarer;
  Parameters<ParameterDeclarer> parameters;
  Lowering lowering;
  ptxgen::Value warp;
};

/// This is a work tile. The last rows of a matrix come first, since a causal mask gives them the
/// most to do.
struct Work {
  Work(const Context& its_context, ptxgen::Value its_number);

  /// Returns the address of an array's first element in a row. One past the end gives the last row.
  ptxgen::Value row_of(size_t array, ptxgen::Value row) const;
  /// Returns the address so many keys or columns after that. The index is a u32.
  ptxgen::Value along(size_t array, ptxgen::Value address, ptxgen::Value index) const;

  const Context& context;
  ptxgen::Value number;
  ptxgen::Value first_row;
  /// These start at the work tile's matrix.
  std::vector<Array> arrays;
};

}  // namespace ocblas::templates::attention
