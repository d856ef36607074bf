#include "compiler/views/views.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "compiler/inference/along_axis.hpp"
#include "compiler/views/retype.hpp"

namespace ocblas::compiler {
namespace {

/// Past so many parts, one store of the whole value is better.
constexpr size_t kMostStoredParts = 16;

/// Returns a value that may differ from element to element, in the type that it has or takes.
Typed as_tensor(const Typed& x) {
  if (x.whole) return with_type(x.is_truth ? rounded(x, DType::boolean) : *x.whole);
  return {.term = x.term, .dtype = x.dtype, .is_truth = x.is_truth, .imaginary = x.imaginary};
}

Term checked_index(const Typed& x, Place place) {
  if (x.is_bool()) {
    fail(place,
         "an index is a bool, and a mask would make a shape that only the device knows; "
         "write where(mask, a, b)",
         ExpressionError::Kind::not_supported);
  }
  if (x.is_integer()) return rounded(x, DType::i64);
  fail(place, format_text("an index is {}, and must be an integer; write '//' for '/', or i64(x)",
                          x.is_complex() ? "complex"
                          : x.dtype      ? name_of(*x.dtype)
                                         : "a real"));
}

/// Returns the first name that a node's value comes from, or else the statement's target.
VariableId variable_under(AstNodeId id, const Statement& statement) {
  const AstNode* node = &statement.nodes[id];
  while (!node->operands.empty()) node = &statement.nodes[node->operands[0]];
  return node->kind == AstNode::Kind::variable ? node->variable : statement.target;
}

}  // namespace

Typed Views::value_of(AstNodeId id, const Context& context) {
  const AstNode& node = context.statement.nodes[id];
  const ViewShape& view = context.shapes.views.at(id);
  switch (node.kind) {
    case AstNode::Kind::size: return integer_scalar(view.terms[0]);
    case AstNode::Kind::arange:
      return with_type(
          plus(view.terms[0], times(positions_along(view.shaped.shape, 0), view.terms[1])));
    case AstNode::Kind::concat: return concat(id, context);
    case AstNode::Kind::retype:
      return retyped(node, context.values[node.operands[0]], view.shaped.shape, tensors_, terms_);
    case AstNode::Kind::cumsum:
    case AstNode::Kind::topk:
    case AstNode::Kind::argtopk: return along_axis(id, context);
    default: return subscript(id, context);
  }
}

Typed Views::along_axis(AstNodeId id, const Context& context) {
  const AstNode& node = context.statement.nodes[id];
  const ViewShape& view = context.shapes.views.at(id);
  const Shape& operand = context.shapes.nodes[node.operands[0]].shape;
  Typed x = as_tensor(context.values[node.operands[0]]);
  if (view.map) x = Reindexing(*view.map, tensors_, terms_).of(x);
  const Shape result = Shape{view.shaped.shape.extents}.trimmed();
  const bool is_scan = node.kind == AstNode::Kind::cumsum;
  const Along along{result, (is_scan ? result : operand).extents[view.axis],
                    static_cast<uint8_t>(view.axis)};
  return is_scan ? running_sums(x, along) : top_elements(node, x, along);
}

Term Views::positions_along(const Shape& shape, size_t axis) {
  if (shape.extents[axis] == kOne || shape.is_empty()) return terms_.constant(0);
  Shape line;
  line.extents[axis] = shape.extents[axis];
  return tensors_.offsets(tensors_.row_major(line));
}

// An index that is out of range becomes 0, so that no load needs a condition.
Views::Gather Views::gather_of(AstNodeId id, const Context& context) {
  const ViewShape& view = context.shapes.views.at(id);
  const Shape& source = context.shapes.nodes[context.statement.nodes[id].operands[0]].shape;
  Gather gather{view.map.value(), std::nullopt};
  for (const auto& [node, axis] : view.indices) {
    const Term given = checked_index(context.values[node], context.statement.nodes[node].place);
    const size_t rank = context.shapes.nodes[node].shape.rank;
    const Term moved =
        Reindexing({view.shaped.shape, all_of_rank(rank, terms_, view.axis)}, tensors_, terms_)
            .of(given);
    const Term size = terms_.size(source.extents[axis]);
    const Term index = select(moved < 0, moved + size, moved);
    const Term is_inside = both(index >= 0, index < size);
    std::get<Selection>(gather.map.rule)[axis].index = select(is_inside, index, 0);
    gather.is_valid = gather.is_valid ? both(*gather.is_valid, is_inside) : is_inside;
  }
  return gather;
}

Term Views::checked(Term value, Term is_valid, AstNodeId id, const Statement& statement) {
  const Term name = terms_.input({HostInput::Kind::name, variable_under(id, statement)});
  return apply(Primitive::checked,
               {value, select(is_valid, 0, name), terms_.input({HostInput::Kind::report_address})});
}

Typed Views::subscript(AstNodeId id, const Context& context) {
  const AstNodeId operand = context.statement.nodes[id].operands[0];
  const Typed& x = context.values[operand];
  const Gather gather = gather_of(id, context);
  Reindexing view(gather.map, tensors_, terms_);
  if (!gather.is_valid) return view.of(gather.map.shape.is_empty() ? as_tensor(x) : x);

  const bool has_no_elements = context.shapes.nodes[operand].shape.is_empty();
  const auto gathered = [&](Term part) {
    const DType dtype = part.dtype();
    const Term filler =
        part.graph->constant(kFloatTypes.has(dtype) ? Number::from_real(NAN) : Number{0}, dtype);
    const Term value = has_no_elements ? filler : select(*gather.is_valid, view.of(part), filler);
    return checked(value, *gather.is_valid, id, context.statement);
  };
  Typed result = as_tensor(x);
  result.term = gathered(result.term);
  if (result.imaginary) result.imaginary = gathered(*result.imaginary);
  return result;
}

// Each part is read at the nearest of its own positions, and the right one is then chosen.
Term Views::joined_along(const Shape& shape, const Concatenation& whole) {
  if (whole.parts.size() == 1) return whole.parts[0];
  const Term position = positions_along(shape, whole.axis);
  Term start = terms_.constant(0);
  std::optional<Term> result;
  for (size_t i = 0; i < whole.parts.size(); ++i) {
    const Term size = terms_.size(whole.extents[i]);
    Selection picks = all_of_rank(shape.rank, terms_);
    picks[whole.axis].to.reset();
    picks[whole.axis].index = min(max(position - start, 0), size - 1);
    const Term part = Reindexing({shape, picks}, tensors_, terms_).of(whole.parts[i]);
    result = result ? select(position < start, *result, part) : part;
    start = plus(start, size);
  }
  concatenations_.emplace(result.value().node, whole);
  return *result;
}

Typed Views::concat(AstNodeId id, const Context& context) {
  const ViewShape& view = context.shapes.views.at(id);
  const std::vector<AstNodeId>& operands = context.statement.nodes[id].operands;
  std::vector<Typed> values;
  values.reserve(operands.size());
  for (const AstNodeId operand : operands) values.push_back(context.values[operand]);
  std::optional<DType> dtype = common_type(values);
  const auto is_like_first = [&](const Typed& x) { return x.dtype && x.dtype == values[0].dtype; };
  if (std::ranges::all_of(values, is_like_first)) dtype = values[0].dtype;
  if (std::ranges::all_of(values, &Typed::is_bool)) dtype = DType::boolean;
  if (kFloatTypes.has(*dtype) && std::ranges::none_of(values, &Typed::is_float)) dtype.reset();
  const DType carried = computed_dtype(dtype.value_or(DType::f64));
  if (dtype && has_complex(values)) dtype = carried;

  const auto join = [&](Typed (Typed::*part)() const) {
    if (view.shaped.shape.is_empty()) return values[0].term.graph->constant({0}, carried);
    Concatenation whole{view.axis, {}, {}};
    for (size_t i = 0; i < values.size(); ++i) {
      const Extent extent = context.shapes.nodes[operands[i]].shape.extents[view.axis];
      if (extent == kEmpty) continue;
      whole.extents.push_back(extent);
      whole.parts.push_back(rounded((values[i].*part)(), carried));
    }
    return joined_along(view.shaped.shape, whole);
  };
  Typed result{join(&Typed::real_part), dtype};
  if (has_complex(values)) result.imaginary = join(&Typed::imaginary_part);
  return result;
}

const Views::Concatenation* Views::concatenation_in(Term value) const {
  if (concatenations_.empty()) return nullptr;
  for (std::set<NodeId> waiting{value.node}; !waiting.empty();) {
    const NodeId id = waiting.extract(std::prev(waiting.end())).value();
    if (const auto found = concatenations_.find(id); found != concatenations_.end())
      return &found->second;
    const Node& node = value.graph->nodes()[id];
    if (is_pointwise(node.primitive)) waiting.insert(node.operands.begin(), node.operands.end());
  }
  return nullptr;
}

bool Views::has_parts(Term value) const { return concatenation_in(value) != nullptr; }

std::vector<Views::Piece> Views::split(const Piece& piece, const Concatenation& whole) {
  std::vector<Piece> pieces;
  Selection picks = all_of_rank(kMaxRank, terms_);
  for (size_t i = 0; i < whole.extents.size(); ++i) {
    IndexMap map{{piece.strides.extents, kMaxRank}, picks};
    map.shape.extents[whole.axis] = whole.extents[i];
    Reindexing part(map, tensors_, terms_);
    for (const auto& [node, other] : concatenations_) {
      if (other.axis == whole.axis && other.extents == whole.extents)
        part.assume(node, other.parts[i]);
    }
    Piece& own =
        pieces.emplace_back(Piece{place(map, piece.strides, tensors_, terms_).strides, {}});
    own.strides.extents = map.shape.extents;
    for (const Term term : piece.terms) own.terms.push_back(part.recomputed(term));
    picks[whole.axis].start = plus(picks[whole.axis].start, terms_.size(whole.extents[i]));
  }
  return pieces;
}

void Views::store(Storage target, Term value, const Context& context) {
  Piece whole{tensors_.strides_of(target), {value}};
  if (const std::optional<AstNodeId> id = context.statement.subscript) {
    const Gather gather = gather_of(*id, context);
    const Shape& shape = gather.map.shape;
    if (shape.is_empty()) return;
    if (const AxisSet extra = context.shapes.inserted; extra != 0) {
      Selection picks = all_of_rank(kMaxRank, terms_);
      for (size_t axis = 0, to = 0; axis < kMaxRank; ++axis)
        picks[axis].to = (extra >> axis & 1) != 0 ? std::nullopt : std::optional(to++);
      value = Reindexing({shape, picks}, tensors_, terms_).of(value);
    }
    const Placement placement = place(gather.map, whole.strides, tensors_, terms_);
    whole = {placement.strides, {value}};
    whole.strides.extents = shape.extents;
    if (gather.is_valid) {
      whole.terms = {checked(value, *gather.is_valid, *id, context.statement), placement.further,
                     *gather.is_valid};
    }
  }
  if (Shape{whole.strides.extents}.is_empty()) return;

  std::vector<std::pair<Storage, Term>> parts;
  for (std::vector<Piece> waiting{whole}; !waiting.empty();) {
    const Piece piece = std::move(waiting.back());
    waiting.pop_back();
    const std::vector<Term>& x = piece.terms;
    const Concatenation* inner = concatenation_in(x[0]);
    if (inner != nullptr &&
        parts.size() + waiting.size() + inner->parts.size() <= kMostStoredParts) {
      const std::vector<Piece> pieces = split(piece, *inner);
      waiting.insert(waiting.end(), pieces.rbegin(), pieces.rend());
    } else {
      parts.emplace_back(tensors_.derived(target, piece.strides),
                         x.size() == 1 ? x[0] : apply(Primitive::scatter, {x[0], x[1], x[2]}));
    }
  }
  tensors_.store(parts);
}

}  // namespace ocblas::compiler
