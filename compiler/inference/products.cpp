#include "compiler/inference/products.hpp"

#include "compiler/views/prologues.hpp"
#include "graph/complex.hpp"

namespace ocblas::compiler {
namespace {

constexpr size_t kColumnAxis = 0;
constexpr size_t kRowAxis = 1;

Shape with_one_at(Shape shape, size_t axis) {
  shape.extents[axis] = kOne;
  shape.reduced &= static_cast<AxisSet>(~(1U << axis));
  return shape;
}

/// Rounding a widened value gives what was widened, which may be in memory already.
Term as_stored(const Typed& x, DType dtype) {
  if (const std::optional<Term> tensor = tensor_under(x)) return *tensor;
  Graph& graph = *x.term.graph;
  const Node& node = graph.nodes()[x.term.node];
  const bool is_widened = node.primitive == Primitive::cast && graph.operand_dtype(node) == dtype;
  return is_widened ? Term{&graph, node.operands[0]} : rounded(x, dtype);
}

Term as_factor(const Typed& x, DType dtype) {
  if (!x.dtype || !kNarrowFloatTypes.has(*x.dtype)) return rounded(x, dtype);
  const Term narrow = as_stored(x, *x.dtype);
  return x.dtype == dtype ? narrow : rounded(with_type(narrow), dtype);
}

bool are_both(std::span<const Typed> factors, DTypeSet dtypes) {
  return std::ranges::all_of(factors,
                             [&](const Typed& x) { return x.dtype && dtypes.has(*x.dtype); });
}

}  // namespace

Extent inner_of_right(const Shape& right) { return right.extents[right.rank > 1 ? kRowAxis : 0]; }

std::optional<Shape> product_shape(const Shape& left, const Shape& right) {
  const Shape columns = right.rank > 1 ? with_one_at(right, kRowAxis) : Shape{.rank = 2};
  std::optional<Shape> shape = broadcast(with_one_at(left, kColumnAxis), columns);
  if (shape && left.rank == 1) shape = shape->without_axes(1 << kRowAxis);
  if (shape && right.rank == 1) shape = shape->without_axes(1 << kColumnAxis);
  return shape;
}

std::optional<Term> tensor_under(const Typed& x) {
  const std::vector<Node>& nodes = x.term.graph->nodes();
  if (x.is_complex()) {
    const Term whole = joined({x.term, x.imaginary});
    return nodes[whole.node].primitive == Primitive::array ? std::optional(whole) : std::nullopt;
  }
  NodeId id = x.term.node;
  while (nodes[id].primitive == Primitive::cast &&
         (nodes[id].dtype == x.dtype || nodes[id].dtype == x.term.dtype()))
    id = nodes[id].operands[0];
  if (nodes[id].primitive != Primitive::array || nodes[id].dtype != x.dtype) return std::nullopt;
  return Term{x.term.graph, id};
}

Term stored_factor(const Typed& x, DType dtype) {
  const bool keeps_type = x.dtype && (kFloatTypes | kNarrowIntegerTypes).has(*x.dtype);
  return keeps_type ? as_stored(x, *x.dtype) : rounded(x, dtype);
}

Typed product(Place place, std::span<const Typed> factors, const Contraction& contraction,
              Tensors& tensors, SizeTerms& terms) {
  const bool are_integers = are_both(factors, kNarrowIntegerTypes);
  const DType dtype = are_integers ? DType::i32 : common_type(factors);
  if (!are_integers && !kFloatTypes.has(dtype)) {
    fail(place,
         format_text("the factors of '@' are {} and {}, and one must be a float unless both have 8 "
                     "bits or fewer; cast it, as in "
                     "f32(a) @ b",
                     name_of(factors[0].dtype.value()), name_of(factors[1].dtype.value())),
         ExpressionError::Kind::not_supported);
  }
  Graph& graph = *factors[0].term.graph;
  if (contraction.inner == kEmpty) {
    const Term zero = graph.constant(Number{0}, computed_dtype(dtype));
    return has_complex(factors) ? with_type(joined({zero})) : Typed{zero, dtype};
  }
  const DType stored = info_of(dtype).mma_type ? dtype : computed_dtype(dtype);
  Contraction trimmed = contraction;
  trimmed.result = contraction.result.trimmed();
  if (has_complex(factors)) {
    const DType both = complex_dtype(dtype);
    return with_type(graph.apply(Primitive::product, both,
                                 {as_factor(factors[0], both), as_factor(factors[1], both)},
                                 trimmed));
  }
  const bool are_bytes = are_integers || are_both(factors, kFp8Types);
  const auto factor = [&](const Typed& x) {
    return are_bytes ? as_stored(x, x.dtype.value()) : as_factor(x, stored);
  };
  std::array operands{factor(factors[0]), factor(factors[1])};
  trimmed.prologue = take_prologue(operands, tensors, terms);
  return {
      graph.apply(Primitive::product, computed_dtype(dtype), {operands[0], operands[1]}, trimmed),
      dtype};
}

}  // namespace ocblas::compiler
