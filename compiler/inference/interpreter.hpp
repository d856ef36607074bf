#pragma once

#include "compiler/attention/finder.hpp"
#include "compiler/inference/promotion.hpp"
#include "compiler/inference/typing.hpp"
#include "compiler/views/views.hpp"

namespace ocblas::compiler {

/// This runs a program's statements on terms instead of numbers. It throws ExpressionError.
class Interpreter {
 public:
  struct Result {
    Typed value;
    Shaped shaped;
  };

  Interpreter(TypedGraph& result, const Ast& ast, const CallFacts& call);
  Interpreter(const Interpreter&) = delete;
  Interpreter& operator=(const Interpreter&) = delete;

  /// Returns the statement's value, before any store. Where it assigns to a subscript, that is the
  /// whole of its target.
  Result run(const Statement& statement);
  /// Gives the graph its outputs.
  void finish();
  /// Throws the first refusal that an output with elements runs into.
  void check_refusals() const;
  /// This comes last, since it makes the graph anew.
  void share_logsumexps() const { attentions_.share_logsumexps(result_); }

  const SizeTerms& terms() const { return terms_; }

 private:
  /// A store of a whole tensor waits, since later statements may replace it or take its value.
  struct Store {
    Storage storage;
    std::optional<Term> waiting;
  };

  std::optional<Typed> first_value(VariableId id);
  Typed read(VariableId id, AxisSet inserted);
  void flush(VariableId view);
  void assign(const Views::Context& context);
  void assign_subscript(const Views::Context& context);
  std::optional<Term> integer_at(const Statement& statement, const StatementShapes& shapes,
                                 AstNodeId id);

  std::optional<DType> stored_type_at(const Statement& statement, AstNodeId id) const;
  Typed value_of(AstNodeId id, const Views::Context& context);
  Typed user_call(const AstNode& node, const std::vector<Term>& arguments);
  Typed reduction(const AstNode& node, Promotion& promotion, std::span<const Typed> x,
                  const Domain& domain);
  Typed multiplied(const AstNode& node, std::span<const Typed> x, std::span<const Shaped> shapes,
                   size_t id);
  void check_not_overwritten(const Typed& factor, Place place, NodeId product);
  void refuse_if_needed(NodeId id, Place place, ExpressionError::Kind kind, std::string_view why);

  TypedGraph& result_;
  const Ast& ast_;
  std::span<const Binding> bindings_;
  ResultOf result_of_;
  SizeTerms terms_;
  Tensors tensors_;
  Views views_;
  AttentionFinder attentions_;
  Shaping shaping_;
  /// Each variable that is no tensor has its value here.
  std::vector<std::optional<Typed>> values_;
  /// Each view has its latest store of the whole here.
  std::vector<Store> stores_;
  /// These nodes have no value, such as the largest of no elements, but a call may not need them.
  std::vector<std::pair<NodeId, ExpressionError>> refusals_;
};

}  // namespace ocblas::compiler
