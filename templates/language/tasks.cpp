#include "templates/language/tasks.hpp"

#include <algorithm>

#include "templates/language/checkpoints.hpp"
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

using Kinds = std::vector<std::optional<Task::Kind>>;

/// By node: the tasks that any schedule has.
Kinds kinds_of(const Graph& graph, const std::vector<bool>& is_live,
               std::span<const NodeId> saved) {
  Kinds kinds(is_live.size());
  for (NodeId id = 0; id < kinds.size(); ++id) {
    const Node& node = graph.nodes()[id];
    if (!is_live[id]) continue;
    if (is_reduction(node.primitive)) {
      kinds[id] = Task::Kind::reduction;
    } else if (node.primitive == Primitive::product) {
      kinds[id] = Task::Kind::product;
      for (const NodeId factor : node.operands) {
        if (!kinds[factor] && graph.nodes()[factor].primitive != Primitive::array)
          kinds[factor] = Task::Kind::stored;
      }
    } else if (node.primitive == Primitive::drop_axes) {
      kinds[id] = Task::Kind::dropped;
    } else if (node.primitive == Primitive::call || std::ranges::find(saved, id) != saved.end()) {
      kinds[id] = Task::Kind::value;
    }
  }
  return kinds;
}

void add_checkpoints(Kinds& kinds, const Graph& graph, const std::vector<bool>& is_live,
                     std::span<const Shape> shapes, std::span<const Source> sources) {
  std::vector<Role> roles;
  for (NodeId id = 0; id < kinds.size(); ++id) {
    const Primitive primitive = graph.nodes()[id].primitive;
    if (!is_live[id]) {
      roles.push_back(Role::unused);
    } else if (kinds[id] || primitive == Primitive::array) {
      roles.push_back(Role::leaf);
    } else if (primitive == Primitive::constant || sources[id].kind == Source::Kind::scalar) {
      roles.push_back(Role::given);
    } else {
      roles.push_back(Role::computed);
    }
  }
  const std::vector<bool> is_checkpoint = checkpoints_of(graph, shapes, roles);
  for (NodeId id = 0; id < kinds.size(); ++id) {
    if (is_checkpoint[id]) kinds[id] = Task::Kind::stored;
  }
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
    } else if (node.primitive == Primitive::drop_axes) {
      shape = shapes[node.operands[0]].without_axes(static_cast<AxisSet>(node.position));
    } else {
      for (const NodeId operand : node.operands) shape = broadcast(shape, shapes[operand]).value();
    }
    shapes.push_back(shape);
  }
  return shapes;
}

std::vector<Task> tasks_of(const TypedProgram& program, std::span<const Binding> bindings,
                           std::span<const Source> sources, const Keeping& keeping) {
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
  Kinds kinds = kinds_of(graph, is_live, keeping.saved);
  if (keeping.has_checkpoints) add_checkpoints(kinds, graph, is_live, shapes, sources);
  std::vector<Task> tasks;
  std::vector<std::optional<size_t>> task_at(shapes.size());
  for (NodeId id = 0; id < shapes.size(); ++id) {
    const Node& node = graph.nodes()[id];
    const std::optional<Task::Kind> kind = kinds[id];
    if (!kind) continue;
    Task& task = tasks.emplace_back(Task{*kind, id, {shapes[id], 0}});
    if (kind == Task::Kind::reduction) {
      task.along = Along::of(node);
      task.family = {node.operands[0], task.along.shape.extents, task.along.axes};
    } else if (kind == Task::Kind::product) {
      task.family = {node.operands[0], shapes[node.operands[1]].extents, node.position};
    } else if (kind == Task::Kind::dropped) {
      task.along.shape = shapes[node.operands[0]];
    }
    find_needs(task, graph, bindings, task_at);
    task_at[id] = tasks.size() - 1;
  }
  for (Task& output : outputs)
    find_needs(tasks.emplace_back(std::move(output)), graph, bindings, task_at);
  return tasks;
}

}  // namespace ocblas::templates::language
