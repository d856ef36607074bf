#pragma once

#include "compiler/inference/shaping.hpp"
#include "compiler/views/reindexing.hpp"

namespace ocblas::compiler {

/// This makes the values of views, gathers and concatenations, and the stores to subscripts. It
/// throws ExpressionError.
class Views {
 public:
  /// This is what a view needs of its statement.
  struct Context {
    const Statement& statement;
    const StatementShapes& shapes;
    /// These are the values of the nodes before the view.
    std::span<const Typed> values;
  };

  Views(Tensors& tensors, SizeTerms& terms) : tensors_(tensors), terms_(terms) {}

  Typed value_of(AstNodeId id, const Context& context);

  /// Returns true if a store of the value would go in parts, one for each operand of a concat.
  bool has_parts(Term value) const;
  /// Stores to the whole of `target`, or to the statement's subscript of it.
  void store(Storage target, Term value, const Context& context);

 private:
  /// A condition holds where all of a subscript's indices are in range.
  struct Gather {
    IndexMap map;
    std::optional<Term> is_valid;
  };

  struct Concatenation {
    size_t axis;
    std::vector<Extent> extents;
    std::vector<Term> parts;
  };

  /// This is one store. A scatter has the offset and the condition of each element too.
  struct Piece {
    Strides strides;
    std::vector<Term> terms;
  };

  Gather gather_of(AstNodeId id, const Context& context);
  Term checked(Term value, Term is_valid, AstNodeId id, const Statement& statement);
  Typed subscript(AstNodeId id, const Context& context);
  Typed along_axis(AstNodeId id, const Context& context);
  Typed concat(AstNodeId id, const Context& context);
  Term joined_along(const Shape& shape, const Concatenation& whole);
  Term positions_along(const Shape& shape, size_t axis);
  const Concatenation* concatenation_in(Term value) const;
  std::vector<Piece> split(const Piece& piece, const Concatenation& whole);

  Tensors& tensors_;
  SizeTerms& terms_;
  std::map<NodeId, Concatenation> concatenations_;
};

}  // namespace ocblas::compiler
