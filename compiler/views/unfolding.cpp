#include "compiler/views/unfolding.hpp"

#include "compiler/views/reindexing.hpp"

namespace ocblas::compiler {
namespace {

/// This cuts an axis in two, of which the faster has `size` elements.
struct Cut {
  size_t axis;
  Term size;
};

/// This finds the integer nodes that are an offset plus a step for each axis.
class AffineForms {
 public:
  AffineForms(Graph& graph, const Shape& shape, Tensors& tensors, SizeTerms& terms)
      : graph_(graph), shape_(shape), tensors_(tensors), terms_(terms) {}

  std::optional<Strides> of(NodeId id) {
    if (const auto known = forms_.find(id); known != forms_.end()) return known->second;
    std::optional<Strides> form = find(id);
    if (form && !fits(*form, graph_.nodes()[id].dtype)) form.reset();
    return forms_[id] = form;
  }

  Strides sum(Strides a, const Strides& b, int sign = 1) {
    const auto add = [&](Term& x, Term y) { x = plus(x, times(y, terms_.constant(sign))); };
    add(a.offset, b.offset);
    for (size_t axis = 0; axis < shape_.rank; ++axis) {
      add(a.steps[axis], b.steps[axis]);
      const bool cancels = !a.steps[axis].constant() && terms_.holds(a.steps[axis] == 0);
      if (cancels) a.steps[axis] = terms_.constant(0);
      a.extents[axis] = is_constant(a.steps[axis], 0) ? kOne : shape_.extents[axis];
    }
    return a;
  }

  /// A division that was met would have a form after this cut.
  std::optional<Cut> wanted;

 private:
  Strides uniform(Term value) const {
    Strides form{{}, value, {}};
    form.steps.fill(terms_.constant(0));
    return form;
  }

  static bool is_uniform(const Strides& form) { return form.extents == Shape::Extents{}; }
  Term size(size_t axis) { return terms_.size(shape_.extents[axis]); }
  bool divides(Term divisor, Term x) { return terms_.holds(x / divisor * divisor == x); }

  bool fits(const Strides& form, DType dtype) {
    const auto magnitude = [](Term x) { return apply(Primitive::abs, {cast(x, DType::f64)}); };
    Term reach = magnitude(form.offset);
    for (size_t axis = 0; axis < shape_.rank; ++axis) {
      if (form.extents[axis] != kOne)
        reach = reach + magnitude(form.steps[axis]) * magnitude(size(axis) - 1);
    }
    return terms_.holds(reach < (dtype == DType::i32 ? 0x1p31 : 0x1p62));
  }

  std::optional<Strides> find(NodeId id) {
    const Node node = graph_.nodes()[id];
    if (node.dtype != DType::i32 && node.dtype != DType::i64) return std::nullopt;
    if (terms_.is_known({&graph_, id})) return uniform(cast(Term{&graph_, id}, DType::i64));
    if (node.primitive == Primitive::array) {
      const Storage storage = graph_.port_of(node).storage;
      return storage.addressed ? std::optional(tensors_.strides_of(storage)) : std::nullopt;
    }
    if (node.primitive == Primitive::cast) return of(node.operands[0]);
    constexpr std::array kArithmetic{Primitive::add, Primitive::sub, Primitive::mul,
                                     Primitive::div};
    if (std::ranges::count(kArithmetic, node.primitive) == 0) return std::nullopt;
    const std::optional<Strides> a = of(node.operands[0]);
    const std::optional<Strides> b = of(node.operands[1]);
    if (!a || !b) return std::nullopt;
    if (node.primitive == Primitive::mul) return is_uniform(*a) ? product(*b, *a) : product(*a, *b);
    if (node.primitive == Primitive::div) return quotient(*a, *b);
    return sum(*a, *b, node.primitive == Primitive::add ? 1 : -1);
  }

  std::optional<Strides> product(Strides form, const Strides& factor) {
    if (!is_uniform(factor)) return std::nullopt;
    form.offset = times(form.offset, factor.offset);
    for (Term& step : form.steps) step = times(step, factor.offset);
    return sum(form, uniform(terms_.constant(0)));
  }

  /// Each step must be a multiple of the divisor, or belong to axes that together stay below it.
  std::optional<Strides> quotient(Strides form, const Strides& by) {
    const Term divisor = by.offset;
    if (!is_uniform(by) || !terms_.holds(both(divisor > 0, form.offset >= 0)) ||
        !divides(divisor, form.offset))
      return std::nullopt;
    if (!is_constant(form.offset, 0)) form.offset = form.offset / divisor;
    Term remainder = terms_.constant(0);
    for (size_t axis = 0; axis < shape_.rank; ++axis) {
      Term& step = form.steps[axis];
      if (form.extents[axis] == kOne) continue;
      if (!terms_.holds(step > 0)) return std::nullopt;
      if (divides(divisor, step)) {
        step = step / divisor;
      } else if (terms_.holds(step * size(axis) <= divisor)) {
        remainder = remainder + step * (size(axis) - 1);
        step = terms_.constant(0);
        form.extents[axis] = kOne;
      } else {
        if (!wanted && divides(step, divisor) && divides(divisor / step, size(axis)))
          wanted = {axis, divisor / step};
        return std::nullopt;
      }
    }
    return terms_.holds(remainder < divisor) ? std::optional(form) : std::nullopt;
  }

  Graph& graph_;
  Shape shape_;
  Tensors& tensors_;
  SizeTerms& terms_;
  std::map<NodeId, std::optional<Strides>> forms_;
};

/// This computes a value again, with all that is affine in its gathers' offsets put into strides.
class GatherFolding {
 public:
  GatherFolding(Graph& graph, const Shape& shape, Tensors& tensors, SizeTerms& terms)
      : forms(graph, shape, tensors, terms),
        uncut_(forms),
        graph_(graph),
        tensors_(tensors),
        terms_(terms) {}

  Term of(NodeId id) {
    if (const auto known = folded_.find(id); known != folded_.end()) return known->second;
    Node node = graph_.nodes()[id];
    if (node.operands.empty() || node.shape.long_axes() == 0) return {&graph_, id};
    if (node.primitive == Primitive::load) return folded_[id] = folded_load(node);
    if (const std::optional<Term> counter = as_counter(id)) return folded_[id] = *counter;
    for (NodeId& operand : node.operands) operand = of(operand).node;
    return folded_[id] = graph_.add(std::move(node));
  }

  AffineForms forms;

 private:
  /// Outside a gather, positions are folded only to save divisions, and no axis is cut for that.
  std::optional<Term> as_counter(NodeId id) {
    const std::optional<Strides> form = uncut_.of(id);
    if (!form) return std::nullopt;
    const std::vector<bool> is_used = reachable(graph_, {&id, 1});
    for (NodeId used = 0; used <= id; ++used) {
      const Node& node = graph_.nodes()[used];
      if (is_used[used] && node.primitive == Primitive::div && node.shape.long_axes() != 0) {
        const DType dtype = graph_.nodes()[id].dtype;
        return cast(tensors_.offsets(*form), dtype);
      }
    }
    return std::nullopt;
  }

  Term folded_load(const Node& load) {
    const Storage storage = graph_.port_of(graph_.nodes()[load.operands[0]]).storage;
    Strides strides = tensors_.strides_of(storage);
    Term further = terms_.constant(0);
    for (std::vector<NodeId> waiting{load.operands[1]}; !waiting.empty();) {
      const NodeId id = waiting.back();
      waiting.pop_back();
      const Node node = graph_.nodes()[id];
      if (node.primitive == Primitive::add) {
        waiting.insert(waiting.end(), node.operands.begin(), node.operands.end());
      } else if (const std::optional<Strides> form = forms.of(id)) {
        strides = forms.sum(strides, *form);
      } else {
        further = plus(further, of(id));
      }
    }
    return tensors_.loaded(storage, load.dtype, strides, further);
  }

  AffineForms uncut_;
  Graph& graph_;
  Tensors& tensors_;
  SizeTerms& terms_;
  std::map<NodeId, Term> folded_;
};

Unfolded with_cut(Unfolded whole, const Cut& cut, Tensors& tensors, SizeTerms& terms) {
  Regrouping rule{whole.shape, {}};
  for (size_t axis = 0; axis < whole.shape.rank; ++axis)
    rule.groups.emplace_back(1U << axis, (axis < cut.axis    ? 1U
                                          : axis == cut.axis ? 3U
                                                             : 2U)
                                             << axis);
  Shape::Extents& extents = whole.shape.extents;
  const Term rest = terms.size(extents[cut.axis]) / cut.size;
  std::shift_right(extents.begin() + cut.axis, extents.end(), 1);
  extents[cut.axis] = terms.extent_of(cut.size);
  extents[cut.axis + 1] = terms.extent_of(rest);
  ++whole.shape.rank;
  if (cut.axis < whole.last_axes) ++whole.last_axes;
  whole.value = Reindexing({whole.shape, rule}, tensors, terms).recomputed(whole.value);
  return whole;
}

}  // namespace

Unfolded unfold(Term matrix, Tensors& tensors, SizeTerms& terms) {
  Graph& graph = *matrix.graph;
  for (Unfolded result{matrix, {graph.nodes()[matrix.node].shape.extents, 2}, 1};;) {
    GatherFolding folding(graph, result.shape, tensors, terms);
    result.value = folding.of(result.value.node);
    if (!folding.forms.wanted || result.shape.rank == kMaxRank) return result;
    result = with_cut(result, *folding.forms.wanted, tensors, terms);
  }
}

}  // namespace ocblas::compiler
