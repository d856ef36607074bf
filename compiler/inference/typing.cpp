#include "compiler/inference/typing.hpp"

#include <algorithm>
#include <set>

#include "compiler/frontend/advice.hpp"
#include "compiler/inference/comparisons.hpp"
#include "compiler/inference/complex_values.hpp"
#include "compiler/inference/products.hpp"
#include "compiler/inference/reductions.hpp"
#include "compiler/inference/shaping.hpp"
#include "graph/complex.hpp"
#include "ptxgen/float_environment.hpp"

namespace ocblas::compiler {
namespace {

using Bindings = std::span<const Binding>;

void check_names(const Ast& ast, Bindings bindings) {
  for (size_t id = 0; id < bindings.size(); ++id) {
    const Variable& variable = ast.variables[id];
    const bool is_bound = bindings[id].kind != Binding::Kind::none;
    if (variable.first_read && !is_bound) {
      fail(*variable.first_read, format_text("{} is missing from the arguments{}",
                                             quoted(variable.name), advice_on_name(variable.name)));
    }
    if (!variable.first_read && is_bound && !bindings[id].is_tensor()) {
      throw ExpressionError(
          ExpressionError::Kind::invalid,
          quoted(variable.name) +
              " is bound to a scalar that is never read; an output needs a tensor");
    }
  }
}

void check_all_used(const Ast& ast, Bindings bindings) {
  for (const Statement& statement : ast.statements) {
    if (statement.is_read || bindings[statement.target].is_tensor()) continue;
    fail(statement.place,
         quoted(ast.variables[statement.target].name) +
             " is computed and never used; bind a tensor to it to make it an output");
  }
}

/// If all that an output is computed from broadcasts to it, every value on the way does too.
std::vector<ShapeRule> shape_rules(const Ast& ast, Bindings bindings) {
  std::vector<ShapeRule> rules;
  std::vector<std::set<VariableId>> sources_of_temporary(bindings.size());
  for (const Statement& statement : ast.statements) {
    std::set<VariableId> sources;
    for (const AstNode& node : statement.nodes) {
      if (node.kind != AstNode::Kind::variable) continue;
      if (bindings[node.variable].is_tensor()) sources.insert(node.variable);
      sources.insert(sources_of_temporary[node.variable].begin(),
                     sources_of_temporary[node.variable].end());
    }
    if (bindings[statement.target].is_tensor()) {
      rules.push_back({statement.target, {sources.begin(), sources.end()}, statement.place});
    } else {
      sources_of_temporary[statement.target] = std::move(sources);
    }
  }
  return rules;
}

/// Runs the statements on terms instead of numbers.
class Interpreter {
 public:
  Interpreter(TypedGraph& result, const Ast& ast, Bindings bindings, const ResultOf& result_of)
      : result_(result),
        ast_(ast),
        bindings_(bindings),
        result_of_(result_of),
        stores_(bindings.size()) {
    result_.value_dtypes.resize(bindings.size());
    for (size_t id = 0; id < bindings.size(); ++id)
      values_.push_back(first_value(static_cast<VariableId>(id)));
  }

  /// Returns the statement's value, before any store.
  Typed run(const Statement& statement, const StatementShapes& shapes) {
    std::vector<Typed> values;
    std::vector<Typed> operands;
    for (const AstNode& node : statement.nodes) {
      operands.clear();
      for (const AstNodeId operand : node.operands) operands.push_back(values[operand]);
      values.push_back(value_of(node, operands, shapes, values.size()));
    }
    result_.value_dtypes[statement.target] = values.back().dtype;
    const Binding& target = bindings_[statement.target];
    if (target.is_tensor()) {
      Promotion promotion(statement.place, result_.conditions);
      stores_[target.view] = {{statement.target, shapes.inserted},
                              promotion.stored(values.back(), target.dtype)};
    } else {
      values_[statement.target] = values.back();
    }
    return values.back();
  }

  void store_outputs() {
    for (const std::optional<Store>& store : stores_) {
      if (!store) continue;
      result_.graph.store("", store->value, store->storage);
    }
  }

  /// Throws the first refusal that an output with elements runs into.
  void check_refusals() const {
    std::vector<NodeId> roots;
    for (const Port& port : result_.graph.outputs()) {
      if (!shape_of(port.storage, bindings_).is_empty()) roots.push_back(port.node);
    }
    const std::vector<bool> is_live = reachable(result_.graph, roots);
    for (const auto& [node, refusal] : refusals_) {
      if (is_live[node]) throw ExpressionError(refusal);
    }
  }

 private:
  struct Store {
    Storage storage;
    Term value;
  };

  std::optional<Typed> first_value(VariableId id) {
    Graph& graph = result_.graph;
    const Binding& binding = bindings_[id];
    switch (binding.kind) {
      case Binding::Kind::tensor: return with_type(array_at(graph, {id}, bindings_));
      case Binding::Kind::real: return real_scalar(graph.scalar("", DType::f64, {id}));
      case Binding::Kind::integer: return integer_scalar(graph.scalar("", DType::i64, {id}));
      case Binding::Kind::complex: {
        const Typed real = real_scalar(graph.scalar("", DType::f64, {id}));
        const auto second = static_cast<uint32_t>(bindings_.size() + id);
        return with_parts(real, real_scalar(graph.scalar("", DType::f64, {second})));
      }
      case Binding::Kind::typed_scalar:
        return Typed{.term = graph.scalar("", computed_dtype(binding.dtype), {id}),
                     .dtype = binding.dtype,
                     .is_scalar = true};
      case Binding::Kind::none: break;
    }
    return std::nullopt;
  }

  Typed read(VariableId id, AxisSet inserted) {
    const Binding& binding = bindings_[id];
    if (inserted != 0) return with_type(array_at(result_.graph, {id, inserted}, bindings_));
    if (!binding.is_tensor() || !stores_[binding.view]) return values_[id].value();
    const Term stored = stores_[binding.view]->value;
    if (stored.dtype() == binding.dtype) return with_type(stored);
    return with_type(result_.graph.apply(Primitive::reinterpret, binding.dtype, {stored}));
  }

  Typed user_call(const AstNode& node, const std::vector<Term>& arguments) {
    std::vector<DType> dtypes;
    dtypes.reserve(arguments.size());
    for (const Term argument : arguments) dtypes.push_back(argument.dtype());
    return with_type(result_.graph.call(node.function, result_of_(node, dtypes), arguments));
  }

  void refuse_if_needed(NodeId id, Place place, ExpressionError::Kind kind, std::string_view why) {
    refusals_.emplace_back(id, ExpressionError(kind, at(place, why)));
  }

  Typed reduction(const AstNode& node, Promotion& promotion, std::span<const Typed> x,
                  const Domain& domain) {
    if (x[0].is_complex()) {
      const Typed real = reduction(node, promotion, std::array{x[0].real_part()}, domain);
      return with_parts(real,
                        reduction(node, promotion, std::array{x[0].imaginary_part()}, domain));
    }
    const auto first = static_cast<NodeId>(result_.graph.nodes().size());
    const Typed value = node.reduction->define(promotion, x, domain);
    for (NodeId id = first; domain.has_empty_rows() && id < result_.graph.nodes().size(); ++id) {
      if (!has_trait(result_.graph.nodes()[id].primitive, kNeedsElements)) continue;
      refuse_if_needed(id, node.place, ExpressionError::Kind::invalid,
                       format_text("{} of nothing has no value, and its operand has no elements "
                                   "along what is reduced",
                                   node.reduction->name));
    }
    return node.keepdims == false ? without_axes(value, domain) : value;
  }

  void check_not_overwritten(const Typed& factor, Place place, NodeId product) {
    const std::optional<Term> tensor = tensor_under(factor);
    if (!tensor) return;
    const Graph& graph = result_.graph;
    const uint32_t id = graph.port_of(graph.nodes()[tensor->node]).storage.id;
    const Variable& output = ast_.variables[bindings_[id].view];
    if (!output.is_assigned) return;
    const std::string alias =
        bindings_[id].view == id ? "an output" : "the very view of the output " + output.name;
    refuse_if_needed(product, place, ExpressionError::Kind::overlap,
                     format_text("{} is a factor of '@' and {}; a product cannot be made in place",
                                 ast_.variables[id].name, alias));
  }

  Typed multiplied(const AstNode& node, std::span<const Typed> x, std::span<const Shaped> shapes,
                   size_t id) {
    const Shape& left = shapes[node.operands[0]].shape;
    const Shape& right = shapes[node.operands[1]].shape;
    const Typed value =
        product(node.place, x, {shapes[id].shape, left.extents[0], left.rank > 1, right.rank > 1});
    if (value.term.constant()) return value;
    const Term whole = value.is_complex() ? joined({value.term, value.imaginary}) : value.term;
    for (const Typed& factor : x) check_not_overwritten(factor, node.place, whole.node);
    return value;
  }

  /// `id` is the node's place in its statement.
  Typed value_of(const AstNode& node, std::span<const Typed> x, const StatementShapes& shapes,
                 size_t id) {
    Graph& graph = result_.graph;
    Promotion promotion(node.place, result_.conditions);
    check_complex_operands(node, x);
    if (const std::optional<Typed> value = complex_result(node, x)) return *value;
    switch (node.kind) {
      case AstNode::Kind::real:
        return real_scalar(graph.constant(Number::from_real(node.real), DType::f64));
      case AstNode::Kind::imaginary:
        return {.term = graph.constant(Number::from_real(0), DType::f64),
                .is_scalar = true,
                .imaginary = graph.constant(Number::from_real(node.real), DType::f64)};
      case AstNode::Kind::integer:
        return {graph.constant(Number::from_real(node.real), DType::f64), std::nullopt,
                graph.constant(Number::from_whole(node.whole), DType::i64), true};
      case AstNode::Kind::truth:
        return truth_scalar(graph.constant(Number::from_whole(node.whole), DType::boolean));
      case AstNode::Kind::variable: return read(node.variable, shapes.axes[id]);
      case AstNode::Kind::operation: return promotion.apply(*node.operation, x);
      case AstNode::Kind::comparison: return compare(*node.operation, x);
      case AstNode::Kind::power: return promotion.power(x[0], x[1]);
      case AstNode::Kind::product: return multiplied(node, x, shapes.nodes, id);
      case AstNode::Kind::logical_and: return logical(Primitive::logical_and, x);
      case AstNode::Kind::logical_or: return logical(Primitive::logical_or, x);
      case AstNode::Kind::logical_not: return logical(Primitive::logical_not, x);
      case AstNode::Kind::cast: return with_type(rounded(x[0], node.dtype));
      case AstNode::Kind::reduction:
        return reduction(node, promotion, x,
                         {shapes.nodes[node.operands[0]].shape, shapes.axes[id]});
      case AstNode::Kind::user_call: break;
    }
    return user_call(node, promotion.carried(x));
  }

  TypedGraph& result_;
  const Ast& ast_;
  Bindings bindings_;
  const ResultOf& result_of_;
  /// Each variable has its value here. A tensor keeps the one that it started with.
  std::vector<std::optional<Typed>> values_;
  /// Each view has its latest store here.
  std::vector<std::optional<Store>> stores_;
  /// These nodes have no value, such as the largest of no elements, but a call may not need them.
  std::vector<std::pair<NodeId, ExpressionError>> refusals_;
};

}  // namespace

void check_tensor_count(size_t count) {
  if (count <= kMaxTensors) return;
  throw ExpressionError(
      ExpressionError::Kind::too_large,
      format_text("{} tensors are bound, and the limit is {}", count, kMaxTensors));
}

TypedGraph infer(const Ast& ast, Bindings bindings, const Sizes& sizes, const ResultOf& result_of,
                 ScalarRange range) {
  check_tensor_count(static_cast<size_t>(std::ranges::count_if(bindings, &Binding::is_tensor)));
  check_names(ast, bindings);
  check_all_used(ast, bindings);
  const ptxgen::DefaultFloatEnvironment environment;
  TypedGraph result;
  result.conditions.range = range;
  if (ast.is_elementwise) result.shape_rules = shape_rules(ast, bindings);
  Shaping shaping(ast, bindings, sizes);
  Interpreter interpreter(result, ast, bindings, result_of);
  for (const Statement& statement : ast.statements)
    interpreter.run(statement, shaping.next(statement));
  interpreter.store_outputs();
  interpreter.check_refusals();
  return result;
}

ResultType infer_result(const Ast& ast, Bindings bindings, const Sizes& sizes,
                        const ResultOf& result_of, VariableId name) {
  check_names(ast, bindings);
  const ptxgen::DefaultFloatEnvironment environment;
  TypedGraph typed;
  Shaping shaping(ast, bindings, sizes);
  Interpreter interpreter(typed, ast, bindings, result_of);
  const Statement& last =
      *std::ranges::find(ast.statements.rbegin(), ast.statements.rend(), name, &Statement::target);
  for (const Statement* statement = ast.statements.data();; ++statement) {
    const StatementShapes shapes = shaping.next(*statement);
    const Typed value = interpreter.run(*statement, shapes);
    if (statement != &last) continue;
    const auto& [shape, kept] = shapes.nodes.back();
    check_result_not_crossed(last, kept, bindings[name].shape);
    const DType dtype = value.is_bool() ? DType::boolean : common_type({&value, 1});
    return {value.is_complex() ? complex_dtype(dtype) : dtype, shape.without_axes(kept.axes)};
  }
}

Shape shape_of(Storage storage, std::span<const Binding> bindings) {
  return bindings[storage.id].shape.with_axes(storage.inserted).value();
}

Term array_at(Graph& graph, Storage storage, std::span<const Binding> bindings) {
  const auto known = std::ranges::find(graph.arrays(), storage, &Port::storage);
  if (known != graph.arrays().end()) return {&graph, known->node};
  return graph.array("", bindings[storage.id].dtype, storage, shape_of(storage, bindings));
}

}  // namespace ocblas::compiler
