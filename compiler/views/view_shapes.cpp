#include "compiler/views/view_shapes.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "compiler/frontend/functions.hpp"
#include "compiler/views/retype.hpp"
#include "compiler/views/subscripts.hpp"

namespace ocblas::compiler {
namespace {

constexpr double kMostSelected = 1024;

class ViewShaper {
 public:
  ViewShaper(const Statement& statement, const AstNode& node, std::span<const Shaped> earlier,
             const IntegerAt& integer_at, SizeTerms& terms)
      : node_(node), earlier_(earlier), terms_(terms), integers_{statement, integer_at} {}

  ViewShape size() const {
    const Shaped& x = operand(0);
    const size_t axis = axis_at(node_, x, literal(1, "the axis of a shape"), "the axis ");
    return {.shaped = {}, .terms = {terms_.size(x.shape.extents[axis])}};
  }

  ViewShape transpose() const {
    const Shaped& x = operand(0);
    const bool is_last_two = node_.operands.size() == 1;
    if (is_last_two && x.shape.rank < 2)
      fail(node_.place, format_text(".T swaps the last two axes, and its operand has shape {}; "
                                    "write x[:, None] for a column",
                                    describe(x)));
    const size_t a = axis_at(node_, x, is_last_two ? -1 : literal(1, "an axis"), "the axis ");
    const size_t b = axis_at(node_, x, is_last_two ? -2 : literal(2, "an axis"), "the axis ");
    Selection picks = all_of_rank(x.shape.rank, terms_);
    std::swap(picks[a].to, picks[b].to);
    Shape shape{x.shape.extents, x.shape.rank};
    std::swap(shape.extents[a], shape.extents[b]);
    return selected(x, shape, std::move(picks));
  }

  ViewShape reshape() const {
    const Shaped& x = operand(0);
    std::vector<Term> sizes;
    for (size_t i = 1; i < node_.operands.size(); ++i)
      sizes.push_back(integers_.required(node_.operands[i], "a size"));
    return reshaped(x, std::move(sizes));
  }

  ViewShape retype(std::optional<DType> from) const {
    Shaped x = operand(0);
    if (!from) refuse_retype(node_);
    if (info_of(*from).bits == info_of(node_.dtype).bits) return {x};
    if (x.shape.rank == 0)
      fail(node_.place, "view changes the size of the last axis, and its operand has none");
    check_axis(node_, x, -1);
    const Term bits = terms_.size(x.shape.extents[0]) * info_of(*from).bits;
    const Term size = bits / info_of(node_.dtype).bits;
    if (!terms_.holds(size * info_of(node_.dtype).bits == bits)) {
      fail(node_.place,
           format_text(
               "the last axis of shape {} has {} bits of {}, which are no whole number of {}",
               describe(x), terms_.peek(bits), name_of(*from), name_of(node_.dtype)));
    }
    return {with_last_size(x, size)};
  }

  ViewShape cumsum() const {
    const Shaped& x = operand(0);
    if (!node_.axes && x.shape.rank != 1) return reshaped(x, {terms_.constant(-1)});
    return {.shaped = x, .axis = axis_at(node_, x, node_.axes ? node_.axes->front() : 0)};
  }

  ViewShape top() const {
    const Shaped& x = operand(0);
    if (x.shape.rank == 0)
      fail(node_.place,
           format_text("{} works along the last axis, and its operand has none", title_of(node_)));
    check_axis(node_, x, -1);
    const Term k = integers_.required(node_.operands[1], "k");
    const Term length = terms_.size(x.shape.extents[0]);
    if (!terms_.holds(both(k >= 0, k <= length))) {
      fail(node_.place, format_text("k is {}, and must be from 0 to the last size of shape {}",
                                    terms_.peek(k), describe(x)));
    }
    if (!terms_.holds(both(k <= kMostSelected, length < 0x1p31))) {
      fail(node_.place,
           format_text("{} takes {} of {} elements, and can take at most {} of fewer than 2^31",
                       title_of(node_), terms_.peek(k), terms_.peek(length), kMostSelected),
           ExpressionError::Kind::too_large);
    }
    return {with_last_size(x, k)};
  }

  ViewShape reshaped(const Shaped& x, std::vector<Term> sizes) const {
    check_rank(node_, sizes.size());
    resolve_sizes(sizes, x);
    Shape shape{.rank = static_cast<uint8_t>(sizes.size())};
    for (size_t i = 0; i < sizes.size(); ++i)
      shape.extents[sizes.size() - 1 - i] = terms_.extent_of(sizes[i]);
    return {{shape, {.spanned = pairs_in(shape)}},
            IndexMap{shape, shape.is_empty() ? Regrouping{} : regrouping(x.shape, shape, terms_)}};
  }

  ViewShape concat() const {
    const Shaped& first = operand(0);
    const int64_t given = node_.axes ? node_.axes->front() : 0;
    ViewShape result{.shaped = first, .axis = axis_at(node_, first, given)};
    Term total = terms_.constant(0);
    for (size_t i = 0; i < node_.operands.size(); ++i) {
      Shaped own = operand(i);
      if (own.kept.axes != first.kept.axes)
        refuse_kept(node_, "would join other axes than in NumPy",
                    own.kept.axes != 0 ? own.kept : first.kept);
      total = plus(total, terms_.size(own.shape.extents[result.axis]));
      own.shape.extents[result.axis] = first.shape.extents[result.axis];
      if (own.shape.rank != first.shape.rank || own.shape.extents != first.shape.extents) {
        fail(node_.place,
             format_text("concat joins shapes {} and {}, which may differ only along axis {}",
                         describe(first), describe(operand(i)), given));
      }
      check_count(total);
    }
    Shape& shape = result.shaped.shape;
    shape.extents[result.axis] = terms_.extent_of(total);
    shape.reduced &= static_cast<AxisSet>(~shape.long_axes());
    result.shaped.kept.spanned = pairs_in(shape);
    return result;
  }

  ViewShape arange() const {
    const auto term = [&](size_t i) { return integers_.required(node_.operands[i], "a bound"); };
    const size_t count = node_.operands.size();
    const Term start = count > 1 ? term(0) : terms_.constant(0);
    const Term stop = term(count > 1 ? 1 : 0);
    const Term step = count > 2 ? term(2) : terms_.constant(1);
    for (const Term given : {start, stop, step}) {
      if (!terms_.holds(apply(Primitive::abs, {given}) < IntegerTerms::kFar))
        fail(node_.place, "arange takes integers below 2^60, which is the limit",
             ExpressionError::Kind::too_large);
    }
    const Term length = length_of_range(start, stop, step, is_forward(node_.place, step, terms_));
    check_count(length);
    const Shape shape{{terms_.extent_of(length)}, 1};
    return {.shaped = {shape, {.spanned = pairs_in(shape)}}, .terms = {start, step}};
  }

 private:
  const Shaped& operand(size_t i) const { return earlier_[node_.operands[i]]; }
  std::string describe(const Shaped& x) const { return terms_.sizes().describe(x.shape); }

  Shaped with_last_size(Shaped x, Term size) const {
    x.shape.extents[0] = terms_.extent_of(size);
    x.shape.reduced &= static_cast<AxisSet>(~1U);
    x.kept.spanned = pairs_in(x.shape);
    return x;
  }

  int64_t literal(size_t i, std::string_view what) const {
    const Term term = integers_.required(node_.operands[i], what);
    const int64_t value = terms_.peek(term);
    terms_.holds(term == terms_.constant(value));
    return value;
  }

  void check_count(Term count) const {
    if (terms_.holds(cast(count, DType::f64) <= 0x1p52)) return;
    fail(node_.place, "the value has more than 2^52 elements, which is the limit",
         ExpressionError::Kind::too_large);
  }

  /// The product is of f64, so that it cannot wrap.
  Term count_of(std::span<const Term> sizes) const {
    Term count = cast(terms_.constant(1), DType::f64);
    for (const Term size : sizes) count = count * cast(size, DType::f64);
    return count;
  }

  /// Works out a size of -1, and checks that the sizes hold the value.
  void resolve_sizes(std::vector<Term>& sizes, const Shaped& x) const {
    std::vector<Term> old;
    for (const Extent extent : x.shape.extents) old.push_back(terms_.size(extent));
    const Term count = count_of(old);
    check_count(count);
    std::vector<int64_t> given(sizes.size());
    std::ranges::transform(sizes, given.begin(), [&](Term size) { return terms_.peek(size); });
    const auto refuse = [&](std::string_view why) {
      fail(node_.place, format_text("reshape cannot make shape {} into ({}): {}", describe(x),
                                    fmt::join(given, ", "), why));
    };
    Term* free = nullptr;
    for (Term& size : sizes) {
      if (terms_.holds(size >= 0)) continue;
      if (free != nullptr || !terms_.holds(size == -1))
        refuse("only one size may be negative, and it must be -1");
      free = &(size = terms_.constant(1));
    }
    if (free != nullptr) {
      const Term rest = count_of(sizes);
      if (terms_.holds(rest == 0)) refuse("beside a size of 0, -1 could be anything");
      *free = cast(count / rest, DType::i64);
    }
    if (!terms_.holds(count_of(sizes) == count))
      refuse(format_text("it has {} elements", terms_.peek(cast(count, DType::i64))));
    for (const Term size : sizes) check_count(size);
  }

  const AstNode& node_;
  std::span<const Shaped> earlier_;
  SizeTerms& terms_;
  IntegerTerms integers_;
};

}  // namespace

ViewShape shape_of_view(const Statement& statement, const AstNode& node,
                        std::span<const Shaped> earlier, const IntegerAt& integer_at,
                        const StoredTypeAt& stored_type_at, SizeTerms& terms) {
  for (const AstNodeId operand : node.operands) check_not_crossed(node, earlier[operand].kept, {});
  const ViewShaper shaper(statement, node, earlier, integer_at, terms);
  switch (node.kind) {
    case AstNode::Kind::size: return shaper.size();
    case AstNode::Kind::transpose: return shaper.transpose();
    case AstNode::Kind::reshape: return shaper.reshape();
    case AstNode::Kind::concat: return shaper.concat();
    case AstNode::Kind::arange: return shaper.arange();
    case AstNode::Kind::retype: return shaper.retype(stored_type_at(node.operands[0]));
    case AstNode::Kind::cumsum: return shaper.cumsum();
    case AstNode::Kind::topk:
    case AstNode::Kind::argtopk: return shaper.top();
    default: return shape_of_subscript(node, earlier, {statement, integer_at}, terms);
  }
}

}  // namespace ocblas::compiler
