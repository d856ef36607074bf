#pragma once

#include "compiler/inference/binding.hpp"
#include "compiler/views/view_shapes.hpp"

/// This file infers the shapes of a program's values.
namespace ocblas::compiler {

/// These are the shapes of one statement's nodes.
struct StatementShapes {
  std::vector<Shaped> nodes;
  /// For each node, these are the axes that a reduction takes, or that a read of the target gains.
  std::vector<AxisSet> axes;
  /// The target leaves these axes out.
  AxisSet inserted = 0;
  std::map<AstNodeId, ViewShape> views{};
};

/// Follows the shapes through a program. In an elementwise one they are all those of scalars.
class Shaping {
 public:
  /// This does what IntegerAt does, from the shapes of the nodes up to that one.
  using IntegerOf =
      std::function<std::optional<Term>(const Statement&, const StatementShapes&, AstNodeId)>;

  using StoredTypeOf = std::function<std::optional<DType>(const Statement&, AstNodeId)>;

  Shaping(const Ast& ast, std::span<const Binding> bindings, SizeTerms& terms, IntegerOf integer_of,
          StoredTypeOf stored_type_of);

  /// Returns a statement's shapes. It must be given the statements in order. Throws
  /// ExpressionError.
  StatementShapes next(const Statement& statement);

 private:
  /// `target` stands in for the target's shape wherever `is_replaced`.
  StatementShapes shapes_of(const Statement& statement, const std::vector<bool>& is_replaced,
                            const Shape& target) const;
  Shaped broadcast_shape(const Statement& statement, const AstNode& node,
                         std::span<const Shaped> earlier) const;
  Shaped shape_of_product(const Statement& statement, const AstNode& node,
                          std::span<const Shaped> earlier) const;
  std::optional<StatementShapes> as_update(const Statement& statement) const;
  void fit_to_target(const Statement& statement, StatementShapes& shapes) const;
  Shaped shape_of(VariableId id) const;
  std::string describe(const AstNode& node, const Shape& shape) const;

  const Ast& ast_;
  std::span<const Binding> bindings_;
  SizeTerms& terms_;
  const Sizes& sizes_;
  IntegerOf integer_of_;
  StoredTypeOf stored_type_of_;
  /// Each variable that has been assigned has its latest shape here.
  std::vector<std::optional<Shaped>> assigned_;
};

}  // namespace ocblas::compiler
