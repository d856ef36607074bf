#include "compiler/fusion/fuse.hpp"

#include <algorithm>
#include <map>

#include "graph/extract.hpp"

namespace ocblas::compiler {
namespace {

using templates::Subgraph;

/// A reduction's layout takes one more of a space's operands, for positions.
constexpr size_t kMaxArrays = templates::Space::kMaxOperands - 1;

/// With these, a kernel takes its scalars in the order in which it needs them, so that texts which
/// differ only in that order share it.
std::vector<Source> scalar_sources(const Graph& graph) {
  std::vector<Source> sources(graph.nodes().size());
  for (const Port& port : graph.scalars())
    sources[port.node] = {Source::Kind::scalar, port.storage};
  return sources;
}

/// Returns each task's node, in the order in which the tasks' `needs` count them.
std::vector<NodeId> nodes_of_tasks(std::span<const Group> groups) {
  std::vector<NodeId> nodes;
  for (const Group& group : groups) {
    for (const Task& task : group.tasks) {
      if (task.kind != Task::Kind::output) nodes.push_back(task.node);
    }
  }
  std::ranges::sort(nodes);
  return nodes;
}

/// Returns, for each node, whether a launch needs it after the one that computes it.
std::vector<bool> handed_on(std::span<const Group> groups, size_t node_count) {
  const std::vector<NodeId> nodes = nodes_of_tasks(groups);
  std::vector<bool> is_earlier(node_count);
  std::vector<bool> is_handed_on(node_count);
  for (const Group& group : groups) {
    for (const Task& task : group.tasks) {
      for (const size_t need : task.needs) is_handed_on[nodes[need]] = is_earlier[nodes[need]];
    }
    for (const Task& task : group.tasks)
      is_earlier[task.node] = is_earlier[task.node] || task.kind != Task::Kind::output;
  }
  return is_handed_on;
}

/// Returns the output of the group that holds just what the task leaves, so that the task needs no
/// temporary, or null.
const Task* output_holding(const Task& task, const Shape& shape, const Group& group) {
  const auto found = std::ranges::find_if(group.tasks, [&](const Task& other) {
    return other.kind == Task::Kind::output && other.node == task.node &&
           other.domain.shape.extents == shape.extents;
  });
  return found == group.tasks.end() ? nullptr : &*found;
}

/// This cuts each group's subgraph out of a graph, in the groups' order.
class Cutter {
 public:
  Cutter(const Graph& graph, std::span<const Group> groups, std::span<const Binding> bindings)
      : graph_(graph),
        bindings_(bindings),
        is_handed_on_(handed_on(groups, graph.nodes().size())),
        sources_(scalar_sources(graph)) {}

  Subgraph cut(const Group& group) {
    std::vector<Port> outputs;
    std::vector<Port> kept;
    for (const Task& task : group.tasks) {
      if (task.kind == Task::Kind::output) {
        outputs.push_back({"", task.node, task.storage});
      } else if (is_handed_on_[task.node]) {
        kept.push_back({"", task.node, keep(task, group, outputs)});
      }
    }
    Subgraph subgraph{group.family, {}, group.domain};
    const std::vector<NodeId> leading = take_anchors(group, subgraph);
    subgraph.graph = extract(graph_, outputs, sources_, leading);
    if (group.domain.axes != 0) mark_rows(subgraph);
    for (const Port& port : kept) sources_[port.node] = {Source::Kind::array, port.storage};
    return subgraph;
  }

  std::vector<Temporary> temporaries;

 private:
  bool is_last_store(Storage storage) const {
    return std::ranges::none_of(graph_.outputs(), [&](const Port& port) {
      return bindings_[port.storage.id].view == bindings_[storage.id].view &&
             port.storage.version > storage.version;
    });
  }

  /// Returns where later launches find the task's value, and adds a store if it needs one.
  Storage keep(const Task& task, const Group& group, std::vector<Port>& outputs) {
    const Node& node = graph_.nodes()[task.node];
    const Task* output = output_holding(task, node.shape, group);
    if (output != nullptr && is_last_store(output->storage)) return output->storage;
    const Storage storage{.id = static_cast<uint32_t>(temporaries.size()), .is_temporary = true};
    temporaries.push_back({node.shape, node.dtype});
    outputs.push_back({"", task.node, storage});
    if (const auto* dropped = std::get_if<DroppedAxes>(&node.payload))
      outputs.back().storage.inserted = dropped->axes;
    return storage;
  }

  /// Returns the anchors that are computed outside the kernel's graph.
  std::vector<NodeId> take_anchors(const Group& group, Subgraph& subgraph) {
    std::vector<NodeId> leading;
    std::vector<Port> computed;
    for (const Task& task : group.tasks) {
      if (!task.leads_an_epilogue()) continue;
      const Node& node = graph_.nodes()[task.node];
      for (size_t i = 0; i < node.operands.size(); ++i) {
        const NodeId id = node.operands[i];
        if (!leading.empty() && subgraph.anchors[0].operands[i] == id) continue;
        if (task.family->computes_operand(graph_, node, i)) {
          computed.push_back({"", id});
          subgraph.computed_operands |= 1U << i;
          continue;
        }
        const Node& operand = graph_.nodes()[id];
        const bool is_stored = sources_[id].kind == Source::Kind::array;
        subgraph.anchor_operands.push_back(
            {is_stored ? sources_[id].storage : graph_.port_of(operand).storage, operand.dtype});
      }
      subgraph.anchors.push_back(node);
      leading.push_back(task.node);
      sources_[task.node] = {Source::Kind::array};
    }
    subgraph.prologue = extract(graph_, computed, sources_);
    for (const Port& port : subgraph.prologue.arrays())
      subgraph.anchor_operands.push_back({port.storage, subgraph.prologue.dtype_of(port)});
    return leading;
  }

  void mark_rows(Subgraph& subgraph) const {
    size_t array = 0;
    for (const auto* ports : {&subgraph.graph.arrays(), &subgraph.graph.outputs()}) {
      for (const Port& port : *ports) {
        const Storage storage = port.storage;
        const Shape own =
            storage.is_temporary ? temporaries[storage.id].shape : bindings_[storage.id].shape;
        const Shape shape = own.with_axes(storage.inserted).value();
        if ((shape.long_axes() & subgraph.domain.axes) == 0) subgraph.graph.set_per_row(array);
        ++array;
      }
    }
  }

  const Graph& graph_;
  std::span<const Binding> bindings_;
  std::vector<bool> is_handed_on_;
  std::vector<Source> sources_;
};

size_t arrays_of(const Subgraph& subgraph) {
  return subgraph.anchor_operands.size() + subgraph.graph.arrays().size() -
         subgraph.anchors.size() + subgraph.graph.outputs().size();
}

}  // namespace

Partition fuse(const Graph& graph, std::span<const Binding> bindings,
               std::span<const Temporary> buffers, Reuse reuse,
               const templates::OpFactory& factory) {
  for (const Strategy strategy : {Strategy::fewest_launches, Strategy::bounded}) {
    const std::optional<std::vector<Group>> groups = group_tasks(graph, bindings, reuse, strategy);
    if (!groups) continue;
    Cutter cutter(graph, *groups, bindings);
    cutter.temporaries.assign(buffers.begin(), buffers.end());
    std::vector<Subgraph> subgraphs;
    for (const Group& group : *groups) subgraphs.push_back(cutter.cut(group));
    if (std::ranges::any_of(subgraphs, [](const Subgraph& x) { return arrays_of(x) > kMaxArrays; }))
      continue;
    Partition partition{{}, std::move(cutter.temporaries)};
    for (const Subgraph& subgraph : subgraphs) partition.ops.push_back(factory.make(subgraph));
    return partition;
  }
  throw ExpressionError(
      ExpressionError::Kind::too_large,
      format_text("a CUDA function takes more than {} different arrays, which is the limit",
                  kMaxArrays - 1));
}

Partition fuse_by_output_shape(const Graph& graph, std::span<const Binding> bindings,
                               const templates::OpFactory& factory) {
  std::map<VariableId, std::vector<Port>> by_shape;
  for (const Port& output : graph.outputs())
    by_shape[bindings[output.storage.id].peer].push_back(output);
  const std::vector<Source> sources = scalar_sources(graph);
  Partition partition;
  for (const auto& [peer, outputs] : by_shape) {
    partition.ops.push_back(
        factory.make({&templates::default_family(), extract(graph, outputs, sources)}));
  }
  return partition;
}

}  // namespace ocblas::compiler
