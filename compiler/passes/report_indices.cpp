#include "compiler/passes/report_indices.hpp"

#include <algorithm>

#include "graph/rewrite.hpp"

namespace ocblas::compiler {
namespace {

/// This is an i32 that is 0 unless a bad index has gone into a value. Without a term, none can.
using FaultCode = std::optional<Term>;

FaultCode either_code(FaultCode a, FaultCode b) {
  if (!a || !b) return a ? a : b;
  return a->node == b->node ? a : max(*a, *b);
}

class Reporter {
 public:
  Reporter(const Graph& graph, Graph& result)
      : graph_(graph), result_(result), codes_(graph.nodes().size()) {}

  std::optional<Term> rewritten(NodeId id, std::span<const Term> x) {
    const Node& node = graph_.nodes()[id];
    const auto code = [&](size_t i) { return codes_[node.operands[i]]; };
    if (node.primitive == Primitive::checked) {
      address_ = x[2];
      codes_[id] = either_code(x[1], either_code(code(0), code(1)));
      return x[0];
    }
    if (node.primitive == Primitive::select) {
      codes_[id] = either_code(code(2), chosen(x[2], code(0), code(1)));
      return std::nullopt;
    }
    // The operands of any other node need not broadcast, and so neither need their codes.
    if (node.primitive == Primitive::scatter || is_pointwise(node.primitive)) {
      FaultCode any;
      for (size_t i = 0; i < x.size(); ++i) any = either_code(any, code(i));
      if (node.primitive == Primitive::scatter)
        return apply(Primitive::scatter, {reported(x[0], any), x[1], x[2]});
      codes_[id] = any;
      return std::nullopt;
    }
    std::vector<Term> operands;
    operands.reserve(x.size());
    for (size_t i = 0; i < x.size(); ++i) {
      // The scores report a gathered key or value, and only where they do not hide it.
      const bool is_gathered = std::holds_alternative<Attention>(node.payload) && i > 0 &&
                               graph_.nodes()[node.operands[i]].primitive == Primitive::load;
      operands.push_back(is_gathered ? x[i] : reported(x[i], code(i)));
    }
    return copy_node(graph_, id, result_, operands);
  }

  void report_outputs() {
    for (size_t i = 0; i < graph_.outputs().size(); ++i) {
      Port port = result_.outputs()[i];
      port.node = reported({&result_, port.node}, codes_[graph_.outputs()[i].node]).node;
      result_.set_output(i, port);
    }
  }

 private:
  FaultCode chosen(Term condition, FaultCode if_true, FaultCode if_false) const {
    if (!if_true && !if_false) return std::nullopt;
    const Term none = result_.constant({0}, DType::i32);
    return select(condition, if_true.value_or(none), if_false.value_or(none));
  }

  Term reported(Term value, FaultCode code) const {
    if (!code) return value;
    return apply(Primitive::after, {value, apply(Primitive::report, {*code, address_.value()})});
  }

  const Graph& graph_;
  Graph& result_;
  std::vector<FaultCode> codes_;
  std::optional<Term> address_;
};

}  // namespace

void report_bad_indices(TypedGraph& typed) {
  if (std::ranges::count(typed.graph.nodes(), Primitive::checked, &Node::primitive) == 0) return;
  Graph result;
  Reporter reporter(typed.graph, result);
  typed.conditions.renumber(
      rewrite(typed.graph, result, std::bind_front(&Reporter::rewritten, &reporter)));
  reporter.report_outputs();
  typed.graph = std::move(result);
}

}  // namespace ocblas::compiler
