#include "compiler/stage_printer.hpp"

#include <utility>

#include "compiler/frontend/functions.hpp"
#include "compiler/inference/kept_axes.hpp"
#include "compiler/inference/reductions.hpp"
#include "graph/printer.hpp"

namespace ocblas::compiler {
namespace {

using Kind = AstNode::Kind;

std::string term_name(Storage storage) { return format_text("term{}", storage.id); }

/// Each operand after the first stands for one of the underscores.
std::string label_of_subscript(const AstNode& node) {
  std::string text;
  for (const auto& [kind, place, parts] : node.items) {
    const auto blank = [](bool is_given) { return is_given ? "_" : ""; };
    const std::array<std::string, 4> forms{
        "_",
        format_text("{}:{}:{}", blank(parts[0].has_value()), blank(parts[1].has_value()),
                    blank(parts[2].has_value())),
        "None", "..."};
    text.append(text.empty() ? "" : ",").append(forms[static_cast<size_t>(kind)]);
  }
  return "[" + text + "]";
}

std::string label_of(const AstNode& node, const Ast& ast) {
  switch (node.kind) {
    case Kind::real: return format_text("real {}", node.real);
    case Kind::imaginary: return format_text("imaginary {}", node.real);
    case Kind::integer: return format_text("integer {:.0f}", node.real);
    case Kind::truth: return node.whole != 0 ? "True" : "False";
    case Kind::variable: return ast.variables[node.variable].name;
    case Kind::operation:
    case Kind::comparison: return std::string(node.operation->name);
    case Kind::power: return "**";
    case Kind::product: return "@";
    case Kind::logical_and: return "and";
    case Kind::logical_or: return "or";
    case Kind::logical_not: return "not";
    case Kind::cast: return std::string(name_of(node.dtype));
    case Kind::retype: return format_text("view as {}", name_of(node.dtype));
    case Kind::user_call: return node.function;
    case Kind::subscript: return label_of_subscript(node);
    default: break;
  }
  return std::string(title_of(node)) + (node.axes ? " axis=" + text_of_axes(*node.axes) : "") +
         (node.keepdims ? format_text(" keepdims={}", *node.keepdims ? "True" : "False") : "");
}

}  // namespace

// A node's operands come before it, so one pass gives every subtree as an S-expression.
std::string StagePrinter::print(const Ast& ast) {
  std::string text;
  for (const Statement& statement : ast.statements) {
    std::vector<std::string> trees;
    for (const AstNode& node : statement.nodes) {
      std::string tree = label_of(node, ast);
      // The middle of `a < b < c` is an operand twice, and nesting that would double the text.
      for (const AstNodeId operand : node.operands) {
        tree.append(" ").append(std::exchange(trees[operand], "(the same)"));
      }
      trees.push_back(tree.find(' ') == std::string::npos ? tree : format_text("({})", tree));
    }
    const bool shows_part = statement.subscript && !statement.is_update;
    text +=
        format_text("  {} {} {}\n",
                    shows_part ? trees[*statement.subscript] : ast.variables[statement.target].name,
                    statement.subscript && !shows_part ? "in part =" : "=", trees.back());
  }
  return text;
}

std::string StagePrinter::name_of(Storage storage) const {
  if (storage.is_temporary) return format_text("temporary{}", storage.id);
  if (storage.id == Storage::kNowhere) return "positions";
  if (storage.id < ast_.variables.size()) return ast_.variables[storage.id].name;
  const size_t number = storage.id - ast_.variables.size();
  return format_text("view{} of {}", number, name_of(geometry_.tensors[number].base));
}

std::string StagePrinter::scalar_name(Storage storage) const {
  const size_t variables = ast_.variables.size();
  if (storage.id < 2 * variables) return ast_.variables[storage.id % variables].name;
  const auto [kind, id, axis] = geometry_.inputs[storage.id - 2 * variables];
  switch (kind) {
    case HostInput::Kind::size: return format_text("size {}", sizes_[static_cast<Extent>(id)]);
    case HostInput::Kind::stride: return format_text("stride {} of {}", -1 - axis, name_of({id}));
    case HostInput::Kind::phase: return "low bits of the address of " + name_of({id});
    case HostInput::Kind::name: return "code of " + name_of({id});
    case HostInput::Kind::report_address: break;
  }
  return "address of the report";
}

std::string StagePrinter::print(const Graph& graph) const {
  const auto name = [&](const Port& port, bool is_scalar) {
    return is_scalar ? scalar_name(port.storage) : name_of(port.storage);
  };
  return graph::print(graph, {&sizes_, name});
}

std::string StagePrinter::print(const HostTerms& host, const Graph& graph) const {
  const auto on_host = [&](const Port& port, bool is_scalar) {
    return is_scalar ? scalar_name(port.storage) : term_name(port.storage);
  };
  const auto on_device = [&](const Port& port, bool is_scalar) {
    return is_scalar ? term_name(port.storage) : name_of(port.storage);
  };
  const std::string terms = graph::print(host.graph(), {nullptr, on_host, "    "});
  return (terms.empty() ? "" : "  host\n" + terms) + "  device\n" +
         graph::print(graph, {&sizes_, on_device, "    "});
}

std::string StagePrinter::print_op(const templates::FusedOp& op) const {
  const Graph& graph = op.kernel->graph;
  // The op's arrays end in the graph's, but for the first few, which stand for its anchors.
  const auto name = [&](const Port& port, bool is_scalar) {
    if (is_scalar) return term_name({op.scalars[graph.nodes()[port.node].index()]});
    for (size_t i = 0; i < graph.outputs().size(); ++i) {
      if (&port == &graph.outputs()[i]) return name_of(op.arrays[op.inputs + i]);
    }
    const size_t input = graph.nodes()[port.node].index();
    if (input < op.anchors.size())
      return format_text("result of {}", graph::name_of(op.anchors[input]));
    return name_of(op.arrays[op.inputs - graph.arrays().size() + input]);
  };
  return graph::print(graph, {nullptr, name, "    "});
}

std::string StagePrinter::print(const Partition& partition, bool has_domains) const {
  std::string text;
  for (size_t id = 0; const auto& [shape, dtype] : partition.temporaries)
    text +=
        format_text("  temporary{}: {}{}\n", id++, graph::name_of(dtype), sizes_.describe(shape));
  for (const templates::FusedOp& op : partition.ops) {
    text += format_text("  {}", op.family().name());
    const size_t operands = op.inputs + op.anchors.size() - op.kernel->graph.arrays().size();
    for (size_t i = 0; i < operands; ++i)
      text.append(i == 0 ? " of " : ", ").append(name_of(op.arrays[i]));
    if (has_domains) text.append(" over ").append(graph::print(op.domain, sizes_));
    text.append("\n").append(print_op(op));
  }
  return text;
}

std::string StagePrinter::print(const Schedule& schedule) const {
  std::string text = print(schedule.fused, schedule.is_ordered);
  if (const size_t ops = schedule.separate_passes.ops.size(); ops > 0)
    text += format_text("  or, for few and wide rows, {} ops with a pass each\n", ops);
  return text;
}

std::string StagePrinter::print(const ExecutionPlan& plan) const {
  std::string text;
  for (const templates::KernelLaunch& launch : plan.launches()) {
    const templates::KernelDescription kernel = launch.op->family().describe(launch.spec);
    text += format_text("  {} ({}), {} blocks\n", kernel.entry, kernel.traits, launch.blocks);
    if (!launch.summary.empty()) text += format_text("    {}\n", launch.summary);
    for (size_t i = 0; i < launch.arrays.size(); ++i) {
      const auto& [storage, offset] = launch.arrays[i];
      text += i == 0 ? "    " : i == launch.op->inputs ? " -> " : ", ";
      text += storage.is_temporary ? format_text("{} at scratch + {}", name_of(storage), offset)
                                   : name_of(storage);
    }
    text += "\n";
  }
  return text +
         format_text("  {} bytes of scratch, of which {} are for the partials of split launches\n",
                     plan.scratch_bytes(), plan.scratch_bytes() - plan.partials_offset());
}

}  // namespace ocblas::compiler
