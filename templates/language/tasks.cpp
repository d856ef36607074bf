#include "templates/language/tasks.hpp"

#include <algorithm>

#include "templates/language/products.hpp"

namespace ocblas::templates::language {
namespace {

Shape shape_of(const Port& port, std::span<const Binding> bindings) {
  const Storage storage = Storage::from_tag(port.tag);
  return bindings[storage.id].shape.with_axes(storage.inserted).value();
}

/// Goes down from the task's node as far as other tasks and arrays.
void find_needs(Task& task, const Graph& graph, std::span<const Binding> bindings,
                std::span<const std::optional<size_t>> task_at) {
  std::vector<bool> is_reached(task.node + 1);
  is_reached[task.node] = true;
  for (NodeId id = task.node + 1; id-- > 0;) {
    if (!is_reached[id]) continue;
    const Node& node = graph.nodes()[id];
    if (const std::optional<size_t> other = task_at[id]) {
      task.needs.push_back(*other);
    } else if (node.primitive == Primitive::array) {
      const Storage storage = Storage::from_tag(graph.arrays()[node.position].tag);
      task.reads.push_back({bindings[storage.id].view, storage.inserted, id});
    } else {
      for (const NodeId operand : node.operands) is_reached[operand] = true;
    }
  }
}

std::vector<bool> live_nodes(const Graph& graph, std::span<const Task> outputs) {
  std::vector<bool> is_live(graph.nodes().size());
  for (const Task& output : outputs) is_live[output.node] = true;
  for (size_t id = is_live.size(); id-- > 0;) {
    for (const NodeId operand : graph.nodes()[id].operands)
      is_live[operand] = is_live[operand] || is_live[id];
  }
  return is_live;
}

/// By node: those that a product cannot read from a tensor.
std::vector<bool> computed_factors(const Graph& graph, const std::vector<bool>& is_live) {
  std::vector<bool> is_factor(is_live.size());
  for (size_t id = 0; id < is_live.size(); ++id) {
    if (!is_live[id] || graph.nodes()[id].primitive != Primitive::product) continue;
    for (const NodeId operand : graph.nodes()[id].operands)
      is_factor[operand] = graph.nodes()[operand].primitive != Primitive::array;
  }
  return is_factor;
}

}  // namespace

std::vector<Shape> shapes_of(const Graph& graph, std::span<const Binding> bindings) {
  std::vector<Shape> shapes;
  for (const Node& node : graph.nodes()) {
    Shape shape;
    if (node.primitive == Primitive::array) {
      shape = shape_of(graph.arrays()[node.position], bindings);
    } else if (is_reduction(node.primitive)) {
      shape = Along::of(node).shape.reduced_along(Along::of(node).axes);
    } else if (node.primitive == Primitive::product) {
      shape = Contraction::of(node).shape;
    } else {
      for (const NodeId operand : node.operands) shape = broadcast(shape, shapes[operand]).value();
    }
    shapes.push_back(shape);
  }
  return shapes;
}

std::vector<Task> tasks_of(const TypedProgram& program, std::span<const Binding> bindings,
                           std::span<const NodeId> saved) {
  const Graph& graph = program.graph;
  std::vector<Task> outputs;
  for (const Port& port : graph.outputs()) {
    const Shape shape = shape_of(port, bindings);
    if (!shape.is_empty()) outputs.push_back({Task::Kind::output, port.node, {shape, 0}, port.tag});
  }
  const std::vector<bool> is_live = live_nodes(graph, outputs);
  for (const auto& [node, refusal] : program.refused) {
    if (is_live[node]) throw LanguageError(refusal);
  }

  const std::vector<Shape> shapes = shapes_of(graph, bindings);
  const std::vector<bool> is_factor = computed_factors(graph, is_live);
  std::vector<Task> tasks;
  std::vector<std::optional<size_t>> task_at(shapes.size());
  for (NodeId id = 0; id < shapes.size(); ++id) {
    const Node& node = graph.nodes()[id];
    if (!is_live[id]) continue;
    if (is_reduction(node.primitive)) {
      tasks.push_back({Task::Kind::reduction, id, Along::of(node)});
    } else if (node.primitive == Primitive::product) {
      tasks.push_back({Task::Kind::product, id, {shapes[id], 0}});
      tasks.back().family = {node.operands[0], shapes[node.operands[1]].extents, node.position};
    } else if (node.primitive == Primitive::call || std::ranges::find(saved, id) != saved.end()) {
      tasks.push_back({Task::Kind::value, id, {shapes[id], 0}});
    } else if (is_factor[id]) {
      tasks.push_back({Task::Kind::factor, id, {shapes[id], 0}});
    } else {
      continue;
    }
    find_needs(tasks.back(), graph, bindings, task_at);
    task_at[id] = tasks.size() - 1;
  }
  for (Task& output : outputs)
    find_needs(tasks.emplace_back(std::move(output)), graph, bindings, task_at);
  return tasks;
}

}  // namespace ocblas::templates::language
