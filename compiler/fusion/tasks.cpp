#include "compiler/fusion/tasks.hpp"

#include <algorithm>
#include <map>

#include "compiler/fusion/checkpoints.hpp"
#include "compiler/views/tensors.hpp"

namespace ocblas::compiler {
namespace {

/// This has an entry for each node.
using NodeTasks = std::vector<std::optional<Task>>;

/// Fills in the task's needs and reads, by going down from its node as far as other tasks and
/// arrays.
void find_needs(Task& task, const Graph& graph, std::span<const std::optional<size_t>> task_at) {
  std::vector<bool> is_reached(task.node + 1);
  is_reached[task.node] = true;
  for (NodeId id = task.node + 1; id-- > 0;) {
    if (!is_reached[id]) continue;
    const Node& node = graph.nodes()[id];
    const bool is_load = node.primitive == Primitive::load;
    if (const std::optional<size_t> other = task_at[id]) {
      task.needs.push_back(*other);
    } else if (node.primitive == Primitive::array || is_load) {
      const Storage storage =
          graph.port_of(is_load ? graph.nodes()[node.operands[0]] : node).storage;
      task.reads.push_back({storage, id});
      task.takes_addresses = task.takes_addresses || storage.addressed;
      if (is_load) is_reached[node.operands[1]] = true;
    } else {
      task.takes_addresses = task.takes_addresses || node.primitive == Primitive::report;
      for (const NodeId operand : node.operands) is_reached[operand] = true;
    }
  }
}

void order_by_versions(std::span<Task> tasks, std::span<const Binding> bindings) {
  std::map<VariableId, std::vector<size_t>> outputs_by_view;
  for (size_t i = 0; i < tasks.size(); ++i) {
    if (tasks[i].kind == Task::Kind::output)
      outputs_by_view[bindings[tasks[i].storage.id].view].push_back(i);
  }
  for (Task& task : tasks) {
    const auto follow = [&](Storage storage, int version) {
      for (const size_t i : outputs_by_view[bindings[storage.id].view]) {
        if (tasks[i].storage.version == version) task.follows.push_back(i);
      }
    };
    for (const Task::Access& read : task.reads) follow(read.storage, read.storage.version);
    if (task.kind == Task::Kind::output) follow(task.storage, task.storage.version - 1);
  }
}

Task stored(const Graph& graph, NodeId id) {
  return {Task::Kind::stored, id, {graph.nodes()[id].shape}};
}

/// Returns the tasks that any schedule has.
NodeTasks needed_tasks(const Graph& graph, const std::vector<bool>& is_live,
                       std::span<const NodeId> saved) {
  NodeTasks tasks(is_live.size());
  for (NodeId id = 0; id < tasks.size(); ++id) {
    const Node& node = graph.nodes()[id];
    if (!is_live[id]) continue;
    if (const Family* family = templates::family_of(graph, node)) {
      tasks[id] = {Task::Kind::anchor, id, family->domain_of(node), family};
      if (!tasks[id]->leads_an_epilogue()) continue;
      for (size_t i = 0; i < node.operands.size(); ++i) {
        const NodeId operand = node.operands[i];
        if (!tasks[operand] && graph.nodes()[operand].primitive != Primitive::array &&
            !family->computes_operand(graph, node, i))
          tasks[operand] = stored(graph, operand);
      }
    } else if (node.primitive == Primitive::drop_axes) {
      tasks[id] = {Task::Kind::dropped, id, {graph.nodes()[node.operands[0]].shape}};
    } else if (std::ranges::find(saved, id) != saved.end()) {
      tasks[id] = {Task::Kind::anchor, id, {node.shape}};
    }
  }
  return tasks;
}

void add_checkpoints(NodeTasks& tasks, const Graph& graph, const std::vector<bool>& is_live) {
  std::vector<Role> roles;
  std::vector<bool> is_score(tasks.size());
  for (NodeId id = 0; id < tasks.size(); ++id) {
    const Primitive primitive = graph.nodes()[id].primitive;
    is_score[id] =
        primitive == Primitive::dot ||
        (!tasks[id] && std::ranges::any_of(graph.nodes()[id].operands,
                                           [&](NodeId x) -> bool { return is_score[x]; }));
    if (!is_live[id]) {
      roles.push_back(Role::unused);
    } else if (tasks[id] || primitive == Primitive::array) {
      roles.push_back(Role::leaf);
    } else {
      // A scatter is a store, and has no value to keep. A score has none outside its attention.
      const bool is_given = is_score[id] || class_of(primitive) == PrimitiveClass::leaf ||
                            primitive == Primitive::scatter;
      roles.push_back(is_given ? Role::given : Role::computed);
    }
  }
  const std::vector<bool> is_checkpoint = checkpoints_of(graph, roles);
  for (NodeId id = 0; id < tasks.size(); ++id) {
    // Nothing stores 4 bits, so the cast that widens such a value is kept in its place.
    const Node& node = graph.nodes()[id];
    const bool widens_one = is_live[id] && node.primitive == Primitive::cast &&
                            is_nibble(graph.operand_dtype(node)) && is_checkpoint[node.operands[0]];
    if (widens_one || (is_checkpoint[id] && !is_nibble(node.dtype))) tasks[id] = stored(graph, id);
  }
}

}  // namespace

std::vector<Task> tasks_of(const Graph& graph, std::span<const Binding> bindings,
                           const Keeping& keeping) {
  std::vector<Task> outputs;
  std::vector<NodeId> roots;
  for (const Port& port : graph.outputs()) {
    const Shape shape = shape_of(port.storage, bindings);
    if (shape.is_empty()) continue;
    outputs.push_back({.kind = Task::Kind::output,
                       .node = port.node,
                       .domain = {shape},
                       .storage = port.storage,
                       .scatters = graph.nodes()[port.node].primitive == Primitive::scatter});
    roots.push_back(port.node);
  }
  const std::vector<bool> is_live = reachable(graph, roots);
  NodeTasks by_node = needed_tasks(graph, is_live, keeping.saved);
  if (keeping.has_checkpoints) add_checkpoints(by_node, graph, is_live);

  std::vector<Task> tasks;
  std::vector<std::optional<size_t>> task_at(by_node.size());
  for (std::optional<Task>& task : by_node) {
    if (!task) continue;
    find_needs(tasks.emplace_back(std::move(*task)), graph, task_at);
    // The rule on addresses is for the epilogue, and not for a computed operand.
    if (tasks.back().leads_an_epilogue()) tasks.back().takes_addresses = false;
    task_at[tasks.back().node] = tasks.size() - 1;
  }
  for (Task& output : outputs) find_needs(tasks.emplace_back(std::move(output)), graph, task_at);
  order_by_versions(tasks, bindings);
  return tasks;
}

}  // namespace ocblas::compiler
