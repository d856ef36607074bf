#include "templates/language/launches.hpp"

#include <algorithm>
#include <map>

#include "templates/space.hpp"

namespace ocblas::templates::language {
namespace {

/// By task, which the tasks' `needs` count in the order of their nodes.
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

/// By node: whether a launch needs it after the one that computes it.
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

void mark_rows(Launch& launch, std::span<const Binding> bindings,
               std::span<const Temporary> temporaries) {
  size_t array = 0;
  for (const auto* ports : {&launch.graph.arrays(), &launch.graph.outputs()}) {
    for (const Port& port : *ports) {
      const Storage storage = Storage::from_tag(port.tag);
      const Shape shape = storage.is_temporary
                              ? temporaries[storage.id].shape
                              : bindings[storage.id].shape.with_axes(storage.inserted).value();
      if ((shape.long_axes() & launch.along.axes) == 0) launch.graph.set_per_row(array);
      ++array;
    }
  }
}

void check_array_count(const Graph& graph) {
  const size_t count = graph.arrays().size() + graph.outputs().size();
  if (count < Space::kMaxOperands) return;
  throw LanguageError(LanguageError::Kind::too_large,
                      format_text("one launch would read and write {} tensors and results of "
                                  "reductions, and the limit is {}",
                                  count, Space::kMaxOperands - 1));
}

}  // namespace

Launches launches_in_order(const TypedProgram& program, std::span<const Binding> bindings,
                           std::vector<Source> sources, Reuse reuse) {
  const Graph& graph = program.graph;
  const std::vector<Group> groups = group_tasks(program, bindings, reuse);
  const std::vector<bool> is_handed_on = handed_on(groups, graph.nodes().size());
  const std::vector<Shape> shapes = shapes_of(graph, bindings);
  Launches result;
  for (const Group& group : groups) {
    std::vector<Port> outputs;
    for (const Task& task : group.tasks) {
      if (task.kind == Task::Kind::output) {
        outputs.push_back({"", task.node, task.tag});
      } else if (is_handed_on[task.node]) {
        const Storage storage{.id = static_cast<VariableId>(result.temporaries.size()),
                              .is_temporary = true};
        outputs.push_back({"", task.node, storage.tag()});
        result.temporaries.push_back({shapes[task.node], graph.nodes()[task.node].dtype});
      }
    }
    Launch& launch = result.all.emplace_back(Launch{extract(graph, outputs, sources), group.along});
    check_array_count(launch.graph);
    if (group.along.axes != 0) mark_rows(launch, bindings, result.temporaries);
    for (const Port& output : outputs) {
      if (Storage::from_tag(output.tag).is_temporary)
        sources[output.node] = {Source::Kind::array, output.tag};
    }
  }
  return result;
}

Launches launches_by_shape(const Graph& graph, std::span<const Binding> bindings,
                           std::span<const Source> sources) {
  std::map<VariableId, std::vector<Port>> by_shape;
  for (const Port& output : graph.outputs()) by_shape[bindings[output.tag].peer].push_back(output);
  Launches result;
  for (const auto& [peer, outputs] : by_shape)
    result.all.push_back({extract(graph, outputs, sources)});
  return result;
}

}  // namespace ocblas::templates::language
