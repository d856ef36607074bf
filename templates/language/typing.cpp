#include "templates/language/typing.hpp"

#include <algorithm>
#include <set>

#include "ptxgen/float_environment.hpp"
#include "templates/approximations.hpp"
#include "templates/language/advice.hpp"
#include "templates/language/comparisons.hpp"
#include "templates/language/dropped_axes.hpp"
#include "templates/language/products.hpp"
#include "templates/language/reductions.hpp"
#include "templates/language/shaping.hpp"

namespace ocblas::templates::language {
namespace {

using Bindings = std::span<const Binding>;

void check_names(const Program& program, Bindings bindings) {
  for (size_t id = 0; id < bindings.size(); ++id) {
    const Variable& variable = program.variables[id];
    const bool is_bound = bindings[id].kind != Binding::Kind::none;
    if (variable.first_read && !is_bound) {
      fail(*variable.first_read, format_text("{} is missing from the arguments{}",
                                             quoted(variable.name), advice_on_name(variable.name)));
    }
    if (!variable.first_read && is_bound && !bindings[id].is_tensor()) {
      throw LanguageError(LanguageError::Kind::invalid,
                          quoted(variable.name) +
                              " is bound to a scalar that is never read; an output needs a tensor");
    }
  }
  for (const Statement& statement : program.statements) {
    if (statement.is_read || bindings[statement.target].is_tensor()) continue;
    fail(statement.place,
         quoted(program.variables[statement.target].name) +
             " is computed and never used; bind a tensor to it to make it an output");
  }
}

/// If all that an output is computed from broadcasts to it, every step on the way does too.
std::vector<ShapeRule> shape_rules(const Program& program, Bindings bindings) {
  std::vector<ShapeRule> rules;
  std::vector<std::set<VariableId>> sources_of_temporary(bindings.size());
  for (const Statement& statement : program.statements) {
    std::set<VariableId> sources;
    for (const Syntax& node : statement.nodes) {
      if (node.kind != Syntax::Kind::variable) continue;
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
  Interpreter(TypedProgram& result, const Program& program, Bindings bindings,
              const ResultOf& result_of)
      : result_(result),
        program_(program),
        bindings_(bindings),
        result_of_(result_of),
        stores_(bindings.size()) {
    for (size_t id = 0; id < bindings.size(); ++id)
      values_.push_back(first_value(static_cast<VariableId>(id)));
  }

  void run(const Statement& statement, const StatementShapes& shapes) {
    std::vector<Typed> values;
    std::vector<Typed> operands;
    for (const Syntax& node : statement.nodes) {
      operands.clear();
      for (const SyntaxId operand : node.operands) operands.push_back(values[operand]);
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
  }

  void store_outputs() {
    for (const std::optional<Store>& store : stores_) {
      if (!store) continue;
      const Store fused = program_.is_elementwise ? *store : with_axes_restored(*store, bindings_);
      result_.graph.store("", fused.value, fused.storage.tag());
    }
  }

 private:
  std::optional<Typed> first_value(VariableId id) {
    Graph& graph = result_.graph;
    const Binding& binding = bindings_[id];
    switch (binding.kind) {
      case Binding::Kind::tensor: return with_type(graph.array("", binding.dtype, id));
      case Binding::Kind::real: return real_scalar(graph.scalar("", DType::f64, id));
      case Binding::Kind::integer: return integer_scalar(graph.scalar("", DType::i64, id));
      case Binding::Kind::typed_scalar:
        return Typed{.term = graph.scalar("", computed_dtype(binding.dtype), id),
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

  Typed user_call(const Syntax& node, const std::vector<Term>& arguments) {
    std::vector<DType> dtypes;
    dtypes.reserve(arguments.size());
    for (const Term argument : arguments) dtypes.push_back(argument.dtype());
    return with_type(result_.graph.call(node.function, result_of_(node, dtypes), arguments));
  }

  void refuse_if_needed(NodeId id, Place place, LanguageError::Kind kind, std::string_view why) {
    result_.refused.emplace_back(id, LanguageError(kind, at(place, why)));
  }

  Typed reduction(const Syntax& node, Promotion& promotion, std::span<const Typed> x,
                  const Along& along) {
    const auto first = static_cast<NodeId>(result_.graph.nodes().size());
    const Typed value = node.reduction->define(promotion, x, along);
    for (NodeId id = first; along.has_nothing() && id < result_.graph.nodes().size(); ++id) {
      if (!is_reduction(result_.graph.nodes()[id].primitive)) continue;
      refuse_if_needed(id, node.place, LanguageError::Kind::invalid,
                       format_text("{} of nothing has no value, and its operand has no elements "
                                   "along what is reduced",
                                   node.reduction->name));
    }
    return node.keepdims == false ? without_axes(value, along) : value;
  }

  void check_not_overwritten(const Typed& factor, Place place, NodeId product) {
    const std::optional<Term> tensor = tensor_under(factor);
    if (!tensor) return;
    const Graph& graph = result_.graph;
    const uint32_t tag = graph.arrays()[graph.nodes()[tensor->node].position].tag;
    const VariableId id = Storage::from_tag(tag).id;
    const Variable& output = program_.variables[bindings_[id].view];
    if (!output.is_assigned) return;
    const std::string alias =
        bindings_[id].view == id ? "an output" : "the very view of the output " + output.name;
    refuse_if_needed(product, place, LanguageError::Kind::overlap,
                     format_text("{} is a factor of '@' and {}; a product cannot be made in place",
                                 program_.variables[id].name, alias));
  }

  Typed multiplied(const Syntax& node, std::span<const Typed> x, std::span<const Shaped> shapes,
                   size_t id) {
    const Shape& left = shapes[node.operands[0]].shape;
    const Shape& right = shapes[node.operands[1]].shape;
    const Typed value =
        product(node.place, x, {shapes[id].shape, left.extents[0], left.rank > 1, right.rank > 1});
    if (value.term.constant()) return value;
    for (const Typed& factor : x) check_not_overwritten(factor, node.place, value.term.node);
    return value;
  }

  /// `id` is the node's place in its statement.
  Typed value_of(const Syntax& node, std::span<const Typed> x, const StatementShapes& shapes,
                 size_t id) {
    Graph& graph = result_.graph;
    Promotion promotion(node.place, result_.conditions);
    switch (node.kind) {
      case Syntax::Kind::real:
        return real_scalar(graph.constant(Number::from_real(node.real), DType::f64));
      case Syntax::Kind::integer:
        return {graph.constant(Number::from_real(node.real), DType::f64), std::nullopt,
                graph.constant(Number::from_whole(node.whole), DType::i64), true};
      case Syntax::Kind::truth:
        return truth_scalar(graph.constant(Number::from_whole(node.whole), DType::boolean));
      case Syntax::Kind::variable: return read(node.variable, shapes.axes[id]);
      case Syntax::Kind::operation: return promotion.apply(*node.operation, x);
      case Syntax::Kind::comparison: return compare(*node.operation, x);
      case Syntax::Kind::power: return promotion.power(x[0], x[1]);
      case Syntax::Kind::product: return multiplied(node, x, shapes.nodes, id);
      case Syntax::Kind::logical_and: return logical(Primitive::logical_and, x);
      case Syntax::Kind::logical_or: return logical(Primitive::logical_or, x);
      case Syntax::Kind::logical_not: return logical(Primitive::logical_not, x);
      case Syntax::Kind::cast: return with_type(rounded(x[0], node.dtype));
      case Syntax::Kind::reduction:
        return reduction(node, promotion, x,
                         {shapes.nodes[node.operands[0]].shape, shapes.axes[id]});
      case Syntax::Kind::user_call: break;
    }
    return user_call(node, promotion.carried(x));
  }

  TypedProgram& result_;
  const Program& program_;
  Bindings bindings_;
  const ResultOf& result_of_;
  std::vector<std::optional<Typed>> values_;  ///< by variable; a tensor's stays its first
  std::vector<std::optional<Store>> stores_;  ///< the latest, by view
};

}  // namespace

void check_tensor_count(size_t count) {
  if (count <= kMaxTensors) return;
  throw LanguageError(LanguageError::Kind::too_large,
                      format_text("{} tensors are bound, and the limit is {}", count, kMaxTensors));
}

TypedProgram type_program(const Program& program, Bindings bindings, const Sizes& sizes,
                          const ResultOf& result_of, ScalarRange range) {
  check_tensor_count(static_cast<size_t>(std::ranges::count_if(bindings, &Binding::is_tensor)));
  check_names(program, bindings);
  const ptxgen::DefaultFloatEnvironment environment;
  TypedProgram result;
  result.conditions.range = range;
  result.value_dtypes.resize(bindings.size());
  if (program.is_elementwise) result.shape_rules = shape_rules(program, bindings);
  Shaping shaping(program, bindings, sizes);
  Interpreter interpreter(result, program, bindings, result_of);
  for (const Statement& statement : program.statements)
    interpreter.run(statement, shaping.next(statement));
  interpreter.store_outputs();
  allow_approximations(result.graph);
  return result;
}

}  // namespace ocblas::templates::language
