#include "graph/printer.hpp"

#include "ptxgen/text.hpp"

namespace ocblas::graph {
namespace {

std::string print_axes(AxisSet axes) {
  std::string text;
  for (int axis = kMaxRank; axis-- > 0;) {
    if ((axes >> axis & 1) != 0) text += format_text("{}{}", text.empty() ? "" : ", ", -1 - axis);
  }
  return format_text("{} {}", std::has_single_bit(axes) ? "axis" : "axes", text);
}

class Printer {
 public:
  Printer(const Graph& graph, const PrintContext& context)
      : graph_(graph), context_(context), numbers_(graph.nodes().size()) {
    std::vector<NodeId> roots = nodes_of(graph.outputs());
    for (const Port& port : graph.arrays()) {
      if (port.predicate) roots.push_back(*port.predicate);
    }
    is_live_ = reachable(graph, roots);
    for (size_t id = 0, next = 0; id < numbers_.size(); ++id) {
      if (has_line(id)) numbers_[id] = next++;
    }
  }

  std::string text() const {
    std::string text;
    for (NodeId id = 0; id < numbers_.size(); ++id) {
      const Node& node = graph_.nodes()[id];
      if (!has_line(id)) continue;
      text += format_text("{}{}: {} = {}{}{}\n", context_.indent, operand(id), type(node),
                          name_of(node.primitive), arguments(node),
                          node.approximate && has_cheap_form(node) ? " (approximate)" : "");
    }
    for (const Port& port : graph_.outputs())
      text += format_text("{}store {} to {}\n", context_.indent, operand(port.node), name(port));
    return text;
  }

 private:
  /// A constant is printed where it is used.
  bool has_line(size_t id) const {
    return is_live_[id] && graph_.nodes()[id].primitive != Primitive::constant;
  }

  static bool has_cheap_form(const Node& node) { return has_trait(node.primitive, kHasCheapForm); }

  std::string operand(NodeId id) const {
    const Node& node = graph_.nodes()[id];
    if (has_line(id)) return format_text("%{}", numbers_[id]);
    if (!kFloatTypes.has(real_dtype(node.dtype))) return format_text("{}", node.number().whole());
    const double real = node.number().real();
    return node.dtype == DType::f64 ? format_text("{}", real)
                                    : format_text("{}", static_cast<float>(real));
  }

  std::string type(const Node& node) const {
    const bool has_shape = context_.sizes != nullptr && node.shape.rank > 0;
    return std::string(name_of(node.dtype)) +
           (has_shape ? context_.sizes->describe(node.shape) : "");
  }

  std::string name(const Port& port, bool is_scalar = false) const {
    std::string text = context_.name_of ? context_.name_of(port, is_scalar) : port.name;
    if (port.storage.inserted != 0)
      text.append(" with new ").append(print_axes(port.storage.inserted));
    if (port.storage.addressed) text = "addresses of " + text;
    if (port.per_row) text += ", per row";
    if (port.predicate) text.append(", if ").append(operand(*port.predicate));
    return text;
  }

  std::string arguments(const Node& node) const {
    if (is_input(node.primitive))
      return format_text(" {}", name(graph_.port_of(node), node.primitive == Primitive::scalar));
    std::string text;
    for (const NodeId id : node.operands)
      text.append(text.empty() ? " " : ", ").append(operand(id));
    if (node.primitive == Primitive::call)
      return format_text(" {}{}", graph_.functions()[node.index()], text);
    if (const auto* domain = std::get_if<Domain>(&node.payload))
      return text + " over " + print_axes(domain->axes);
    if (const auto* along = std::get_if<Along>(&node.payload))
      return text + " along " + print_axes(static_cast<AxisSet>(1 << along->axis));
    if (const auto* dropped = std::get_if<DroppedAxes>(&node.payload))
      return text + " at " + print_axes(dropped->axes);
    return text;
  }

  const Graph& graph_;
  const PrintContext& context_;
  std::vector<bool> is_live_;
  std::vector<size_t> numbers_;
};

}  // namespace

std::string print(const Graph& graph, const PrintContext& context) {
  return Printer(graph, context).text();
}

std::string print(const Domain& domain, const Sizes& sizes) {
  return sizes.describe(domain.shape) +
         (domain.axes == 0 ? "" : format_text(", reduced over {}", print_axes(domain.axes)));
}

}  // namespace ocblas::graph
