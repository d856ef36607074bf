#include "compiler/inference/interpreter.hpp"

#include <algorithm>

#include "compiler/inference/comparisons.hpp"
#include "compiler/inference/complex_values.hpp"
#include "compiler/inference/products.hpp"
#include "compiler/inference/reductions.hpp"
#include "compiler/views/retype.hpp"
#include "graph/complex.hpp"

namespace ocblas::compiler {
namespace {

/// The 23 highest bits and a half give an f32 exactly, which is never 0 or 1.
Typed uniform_of(Place place, std::span<const Typed> x) {
  if (!x[0].is_integer() || !x[1].is_integer() || has_complex(x))
    fail(place, "uniform takes two integers, a seed and an index, as in uniform(seed, arange(n))");
  const Term bits = x[0].term.graph->apply(Primitive::philox, DType::i32,
                                           {rounded(x[0], DType::i64), rounded(x[1], DType::i64)});
  const auto with = [](Primitive primitive, Term a, int64_t b) {
    return apply(primitive, {a, a.graph->constant(Number::from_whole(b), DType::i32)});
  };
  const Term highest = with(Primitive::bit_and, with(Primitive::shift_right, bits, 8), 0xFF'FFFF);
  return with_type(cast(with(Primitive::bit_or, highest, 1), DType::f32) * 0x1p-24);
}

}  // namespace

Interpreter::Interpreter(TypedGraph& result, const Ast& ast, const CallFacts& call)
    : result_(result),
      ast_(ast),
      bindings_(call.bindings),
      result_of_(call.result_of),
      terms_(result.graph, bindings_.size(), call.sizes, call.tensors),
      tensors_(result.graph, terms_, ast, bindings_),
      views_(tensors_, terms_),
      attentions_(tensors_, terms_),
      shaping_(ast, bindings_, terms_, std::bind_front(&Interpreter::integer_at, this),
               std::bind_front(&Interpreter::stored_type_at, this)),
      stores_(bindings_.size()) {
  result_.value_dtypes.resize(bindings_.size());
  for (size_t id = 0; id < bindings_.size(); ++id) {
    values_.push_back(first_value(static_cast<VariableId>(id)));
    if (bindings_[id].kind == Binding::Kind::typed_scalar)
      terms_.forget(values_.back().value().term);
  }
}

Interpreter::Result Interpreter::run(const Statement& statement) {
  if (const Binding& target = bindings_[statement.target];
      target.is_tensor() && is_nibble(target.dtype)) {
    fail(statement.place,
         format_text(
             "{} is an output of {}, and 4-bit types are only read; store a u8 of low | high << 4",
             ast_.variables[statement.target].name, name_of(target.dtype)),
         ExpressionError::Kind::not_supported);
  }
  const StatementShapes shapes = shaping_.next(statement);
  std::vector<Typed> values;
  for (AstNodeId id = 0; id < statement.nodes.size(); ++id) {
    const bool is_only_written = id == statement.subscript && !statement.is_update;
    values.push_back(is_only_written ? values[0] : value_of(id, {statement, shapes, values}));
  }
  if (statement.subscript) {
    assign_subscript({statement, shapes, values});
    return {values.front(), shapes.nodes.front()};
  }
  assign({statement, shapes, values});
  return {values.back(), shapes.nodes.back()};
}

void Interpreter::assign(const Views::Context& context) {
  const auto& [statement, shapes, values] = context;
  result_.value_dtypes[statement.target] = values.back().dtype;
  const Binding& target = bindings_[statement.target];
  if (!target.is_tensor()) {
    values_[statement.target] = values.back();
    return;
  }
  const Term value =
      Promotion(statement.place, result_.conditions).stored(values.back(), target.dtype);
  Store& store = stores_[target.view] = {{statement.target, shapes.inserted}, value};
  if (!views_.has_parts(value)) return;
  store.waiting.reset();
  views_.store(store.storage, value, context);
}

// A name without a tensor gets a buffer, so that no other name sees the store.
void Interpreter::assign_subscript(const Views::Context& context) {
  const auto& [statement, shapes, values] = context;
  if (statement.is_update && !shapes.views.at(statement.subscript.value()).indices.empty()) {
    fail(statement.place,
         "an update through an index tensor would lose repeated indices; write x[i] = x[i] + a if "
         "there are none",
         ExpressionError::Kind::not_supported);
  }
  Promotion promotion(statement.place, result_.conditions);
  const Binding& target = bindings_[statement.target];
  if (target.is_tensor()) {
    flush(target.view);
    return views_.store({statement.target, stores_[target.view].storage.inserted},
                        promotion.stored(values.back(), target.dtype), context);
  }
  const Typed& old = values.front();
  const DType carried = old.is_bool() ? DType::boolean : old.whole ? DType::i64 : old.term.dtype();
  const DType dtype = old.is_complex() ? complex_dtype(carried) : carried;
  const Term buffer = tensors_.buffered(rounded(old, dtype), shapes.nodes.front().shape);
  const Storage storage = result_.graph.port_of(result_.graph.nodes()[buffer.node]).storage;
  views_.store(storage, promotion.stored(values.back(), dtype), context);
  Typed fresh = with_type(tensors_.read(static_cast<VariableId>(storage.id)));
  if (!old.is_integer()) fresh.dtype = old.dtype;
  values_[statement.target] = fresh;
}

void Interpreter::flush(VariableId view) {
  Store& store = stores_[view];
  if (store.waiting) tensors_.store(std::array{std::pair(store.storage, *store.waiting)});
  store.waiting.reset();
}

void Interpreter::finish() {
  for (size_t view = 0; view < stores_.size(); ++view) flush(static_cast<VariableId>(view));
  result_.geometry = tensors_.finish();
  result_.bindings.assign(tensors_.bindings().begin(), tensors_.bindings().end());
  result_.sizes = terms_.sizes();
}

void Interpreter::check_refusals() const {
  std::vector<NodeId> roots;
  for (const Port& port : result_.graph.outputs()) {
    if (!shape_of(port.storage, result_.bindings).is_empty()) roots.push_back(port.node);
  }
  const std::vector<bool> is_live = reachable(result_.graph, roots);
  for (const auto& [node, refusal] : refusals_) {
    if (is_live[node]) throw ExpressionError(refusal);
  }
}

std::optional<Typed> Interpreter::first_value(VariableId id) {
  Graph& graph = result_.graph;
  const Binding& binding = bindings_[id];
  switch (binding.kind) {
    case Binding::Kind::tensor: return with_type(tensors_.read(id));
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
    case Binding::Kind::none:
    case Binding::Kind::derived: break;
  }
  return std::nullopt;
}

Typed Interpreter::read(VariableId id, AxisSet inserted) {
  const Binding& binding = bindings_[id];
  if (!binding.is_tensor()) return values_[id].value();
  const auto& [storage, waiting] = stores_[binding.view];
  if (inserted != 0 || !waiting)
    return with_type(tensors_.read(id, inserted != 0 ? inserted : storage.inserted));
  if (waiting->dtype() == binding.dtype) return with_type(*waiting);
  return with_type(result_.graph.apply(Primitive::reinterpret, binding.dtype, {*waiting}));
}

// Shapes come before values, so this works out just the nodes that one size needs.
std::optional<Term> Interpreter::integer_at(const Statement& statement,
                                            const StatementShapes& shapes, AstNodeId id) {
  std::vector<bool> is_needed(id + 1);
  is_needed[id] = true;
  for (AstNodeId i = id + 1; i-- > 0;) {
    const AstNode& node = statement.nodes[i];
    if (!is_needed[i] || node.kind == AstNode::Kind::size) continue;
    const bool is_tensor =
        node.kind == AstNode::Kind::variable && bindings_[node.variable].is_tensor();
    if (is_tensor || node.is_view() || shapes.nodes[i].shape.rank > 0) return std::nullopt;
    for (const AstNodeId operand : node.operands) is_needed[operand] = true;
  }
  std::vector<Typed> values(id + 1);
  for (AstNodeId i = 0; i <= id; ++i) {
    if (is_needed[i]) values[i] = value_of(i, {statement, shapes, values});
  }
  const Typed& x = values[id];
  if (!x.is_integer() || x.is_bool() || x.is_complex()) return std::nullopt;
  const Term term = x.whole ? clamped(x, range_of(DType::i64)) : cast(x.term, DType::i64);
  return terms_.is_known(term) ? std::optional(term) : std::nullopt;
}

std::optional<DType> Interpreter::stored_type_at(const Statement& statement, AstNodeId id) const {
  const AstNode* node = &statement.nodes[id];
  while (node->kind == AstNode::Kind::subscript || node->kind == AstNode::Kind::transpose ||
         node->kind == AstNode::Kind::reshape)
    node = &statement.nodes[node->operands[0]];
  if (node->kind == AstNode::Kind::retype) return node->dtype;
  if (node->kind != AstNode::Kind::variable) return std::nullopt;
  if (bindings_[node->variable].is_tensor()) return bindings_[node->variable].dtype;
  const std::optional<Term> array = array_under(values_[node->variable].value());
  return array ? std::optional(array->dtype()) : std::nullopt;
}

Typed Interpreter::user_call(const AstNode& node, const std::vector<Term>& arguments) {
  std::vector<DType> dtypes;
  dtypes.reserve(arguments.size());
  for (const Term argument : arguments) dtypes.push_back(argument.dtype());
  return with_type(result_.graph.call(node.function, result_of_(node, dtypes), arguments));
}

void Interpreter::refuse_if_needed(NodeId id, Place place, ExpressionError::Kind kind,
                                   std::string_view why) {
  refusals_.emplace_back(id, ExpressionError(kind, at(place, why)));
}

Typed Interpreter::reduction(const AstNode& node, Promotion& promotion, std::span<const Typed> x,
                             const Domain& domain) {
  if (x[0].is_complex()) {
    const Typed real = reduction(node, promotion, std::array{x[0].real_part()}, domain);
    return with_parts(real, reduction(node, promotion, std::array{x[0].imaginary_part()}, domain));
  }
  const auto first = static_cast<NodeId>(result_.graph.nodes().size());
  std::vector<Typed> arguments(x.begin(), x.end());
  // A norm's FP8 row takes the type of its weights.
  if (x.size() == 1) arguments[0] = widened(x[0]);
  const Typed value = node.reduction->define(promotion, arguments, domain);
  for (NodeId id = first; domain.has_empty_rows() && id < result_.graph.nodes().size(); ++id) {
    if (!has_trait(result_.graph.nodes()[id].primitive, kNeedsElements)) continue;
    refuse_if_needed(id, node.place, ExpressionError::Kind::invalid,
                     format_text("{} of nothing has no value, and its operand has no elements "
                                 "along what is reduced",
                                 node.reduction->name));
  }
  if (node.reduction->name == "logsumexp")
    attentions_.note_logsumexp(value.term, x[0].term, domain);
  return node.keepdims == false ? without_axes(value, domain) : value;
}

void Interpreter::check_not_overwritten(const Typed& factor, Place place, NodeId product) {
  const std::optional<Term> tensor = tensor_under(factor);
  if (!tensor) return;
  const Graph& graph = result_.graph;
  const Storage storage = graph.port_of(graph.nodes()[tensor->node]).storage;
  const uint32_t id = storage.id;
  const auto replaces_it = [&](const Statement& statement) {
    const Binding& target = bindings_[statement.target];
    return !statement.subscript && target.is_tensor() && target.view == bindings_[id].view;
  };
  if (id >= bindings_.size() || storage.version > 0 ||
      std::ranges::none_of(ast_.statements, replaces_it))
    return;
  const Variable& output = ast_.variables[bindings_[id].view];
  const std::string alias =
      bindings_[id].view == id ? "an output" : "the very view of the output " + output.name;
  refuse_if_needed(product, place, ExpressionError::Kind::overlap,
                   format_text("{} is a factor of '@' and {}; a product cannot be made in place",
                               ast_.variables[id].name, alias));
}

Typed Interpreter::multiplied(const AstNode& node, std::span<const Typed> x,
                              std::span<const Shaped> shapes, size_t id) {
  const Shape& left = shapes[node.operands[0]].shape;
  const Shape& right = shapes[node.operands[1]].shape;
  const Contraction contraction{shapes[id].shape, left.extents[0], left.rank > 1, right.rank > 1};
  const std::optional<Typed> attention = attentions_.find(x, contraction);
  const Typed value =
      attention ? *attention : product(node.place, x, contraction, tensors_, terms_);
  attentions_.note_product(value.term, x, contraction);
  if (value.term.constant()) return value;
  const Term whole = value.is_complex() ? joined({value.term, value.imaginary}) : value.term;
  for (const Typed& factor : x) check_not_overwritten(factor, node.place, whole.node);
  return value;
}

Typed Interpreter::value_of(AstNodeId id, const Views::Context& context) {
  const auto& [statement, shapes, values] = context;
  const AstNode& node = statement.nodes[id];
  if (node.is_view()) return views_.value_of(id, context);
  std::vector<Typed> x;
  x.reserve(node.operands.size());
  for (const AstNodeId operand : node.operands) x.push_back(values[operand]);
  if (node.kind == AstNode::Kind::uniform) return uniform_of(node.place, x);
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
      return reduction(node, promotion, x, {shapes.nodes[node.operands[0]].shape, shapes.axes[id]});
    default: return user_call(node, promotion.carried(x));
  }
}

}  // namespace ocblas::compiler
