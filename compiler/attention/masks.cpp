#include "compiler/attention/masks.hpp"

#include <cmath>
#include <set>

namespace ocblas::compiler {
namespace {

/// This is -inf where it is not visible, and else `value`.
struct Masked {
  Term value;
  std::optional<Term> visible{};
};

bool is_number(Term x, double number) {
  const std::optional<Number> constant = x.constant();
  return constant && constant->real() == number;
}

std::optional<Term> both_if_any(std::optional<Term> a, std::optional<Term> b) {
  return a && b ? both(*a, *b) : a ? a : b;
}

class MaskFinder {
 public:
  MaskFinder(Graph& graph, NodeId dot, SizeTerms& terms)
      : graph_(graph), terms_(terms), scores_{dot} {}

  Masked at(NodeId id) const {
    const auto found = masked_.find(id);
    return found != masked_.end() ? found->second : Masked{{&graph_, id}};
  }

  void visit(NodeId id) {
    const Node node = graph_.nodes()[id];
    if (std::ranges::any_of(node.operands, [&](NodeId x) { return scores_.contains(x); }))
      scores_.insert(id);
    if (node.dtype != DType::f32 && node.dtype != DType::f64) return;
    const std::optional<Masked> own =
        node.primitive == Primitive::select ? of_choice(node) : of_arithmetic(node);
    if (own && own->visible) masked_.emplace(id, *own);
  }

 private:
  std::optional<Masked> of_choice(const Node& node) const {
    if (scores_.contains(node.operands[2])) return std::nullopt;
    const Term condition{&graph_, node.operands[2]};
    std::array sides{at(node.operands[0]), at(node.operands[1])};
    if (is_number(sides[1].value, -HUGE_VAL))
      return Masked{sides[0].value, both_if_any(condition, sides[0].visible)};
    if (is_number(sides[0].value, -HUGE_VAL)) {
      return Masked{sides[1].value,
                    both_if_any(apply(Primitive::logical_not, {condition}), sides[1].visible)};
    }
    for (Masked& side : sides) {
      if (!side.value.constant() && terms_.is_known(side.value))
        side.visible = both_if_any(side.visible, side.value != -HUGE_VAL);
    }
    if (!sides[0].visible && !sides[1].visible) return std::nullopt;
    const Term yes = graph_.constant(Number::from_whole(1), DType::boolean);
    return Masked{
        select(condition, sides[0].value, sides[1].value),
        select(condition, sides[0].visible.value_or(yes), sides[1].visible.value_or(yes))};
  }

  std::optional<Masked> of_arithmetic(Node node) const {
    if (node.operands.empty()) return std::nullopt;
    Masked a = at(node.operands.front());
    Masked b = at(node.operands.back());
    if (!a.visible && !b.visible) return std::nullopt;
    const auto with = [&](Term first, Term second) {
      return apply(node.primitive, {first, second});
    };
    switch (node.primitive) {
      case Primitive::cast: return Masked{cast(a.value, node.dtype), a.visible};
      case Primitive::add: {
        if (is_number(a.value, 0)) std::swap(a, b);
        return Masked{is_number(b.value, 0) ? a.value : with(a.value, b.value),
                      both_if_any(a.visible, b.visible)};
      }
      case Primitive::sub: return Masked{with(a.value, {&graph_, node.operands[1]}), a.visible};
      case Primitive::mul:
        if (!a.visible) {
          std::swap(a, b);
          std::swap(node.operands[0], node.operands[1]);
        }
        [[fallthrough]];
      case Primitive::div: {
        const Term factor{&graph_, node.operands[1]};
        if (!a.visible || !terms_.is_known(factor) ||
            !terms_.holds(both(factor > 0, factor < HUGE_VAL)))
          return std::nullopt;
        return Masked{with(a.value, factor), a.visible};
      }
      default: return std::nullopt;
    }
  }

  Graph& graph_;
  SizeTerms& terms_;
  /// These nodes depend on the product.
  std::set<NodeId> scores_;
  std::map<NodeId, Masked> masked_;
};

}  // namespace

Term with_masks_outside(Term scores, std::span<const NodeId> cone, NodeId dot, SizeTerms& terms) {
  MaskFinder finder(*scores.graph, dot, terms);
  for (const NodeId id : cone) finder.visit(id);
  const auto [value, visible] = finder.at(scores.node);
  return visible ? select(*visible, value, -HUGE_VAL) : scores;
}

}  // namespace ocblas::compiler
