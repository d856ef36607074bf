#include "templates/language/launches.hpp"

#include <algorithm>
#include <map>

#include "templates/language/products.hpp"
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
      const Shape own =
          storage.is_temporary ? temporaries[storage.id].shape : bindings[storage.id].shape;
      const Shape shape = own.with_axes(storage.inserted).value();
      if ((shape.long_axes() & launch.along.axes) == 0) launch.graph.set_per_row(array);
      ++array;
    }
  }
}

/// A reduction's layout takes one more of a space's operands, for positions.
constexpr size_t kMaxArrays = Space::kMaxOperands - 1;

bool fits(const Launch& launch) {
  const Graph& graph = launch.graph;
  return graph.arrays().size() + graph.outputs().size() + (launch.product ? 1 : 0) <= kMaxArrays;
}

/// The output of the group that holds just what the task leaves, so that it needs no temporary.
const Task* output_holding(const Task& task, const Shape& shape, const Group& group) {
  const auto found = std::ranges::find_if(group.tasks, [&](const Task& other) {
    return other.kind == Task::Kind::output && other.node == task.node &&
           other.along.shape.extents == shape.extents;
  });
  return found == group.tasks.end() ? nullptr : &*found;
}

Launch launch_of(const Graph& graph, const Group& group, std::span<const Port> outputs,
                 std::vector<Source>& sources) {
  const auto storage_of = [&](NodeId factor) {
    const bool is_stored = sources[factor].kind == Source::Kind::array;
    return Storage::from_tag(is_stored ? sources[factor].tag
                                       : graph.arrays()[graph.nodes()[factor].position].tag);
  };
  std::optional<Product> product;
  std::vector<NodeId> values;
  for (const Task& task : group.tasks) {
    if (task.kind != Task::Kind::product) continue;
    const Node& node = graph.nodes()[task.node];
    const auto [shape, inner, has_rows, has_columns] = Contraction::of(node);
    if (!product) {
      product = {storage_of(node.operands[0]),
                 {},
                 graph.operand_dtype(node),
                 inner,
                 has_rows,
                 has_columns};
    }
    product->rights.push_back(storage_of(node.operands[1]));
    values.push_back(task.node);
    sources[task.node] = {Source::Kind::array};
  }
  return {extract(graph, outputs, sources, values), group.along, std::move(product)};
}

/// Returns nothing if some launch would take too many arrays.
std::optional<Launches> launches_of(const Graph& graph, std::span<const Group> groups,
                                    std::span<const Binding> bindings,
                                    std::vector<Source> sources) {
  const std::vector<bool> is_handed_on = handed_on(groups, graph.nodes().size());
  const std::vector<Shape> shapes = shapes_of(graph, bindings);
  Launches result;
  for (const Group& group : groups) {
    std::vector<Port> outputs;
    std::vector<Port> kept;
    for (const Task& task : group.tasks) {
      if (task.kind == Task::Kind::output) outputs.push_back({"", task.node, task.tag});
      if (task.kind == Task::Kind::output || !is_handed_on[task.node]) continue;
      if (const Task* output = output_holding(task, shapes[task.node], group)) {
        kept.push_back({"", task.node, output->tag});
      } else {
        Storage storage{.id = static_cast<VariableId>(result.temporaries.size()),
                        .is_temporary = true};
        kept.push_back({"", task.node, storage.tag()});
        if (task.kind == Task::Kind::dropped)
          storage.inserted = static_cast<AxisSet>(graph.nodes()[task.node].position);
        outputs.push_back({"", task.node, storage.tag()});
        result.temporaries.push_back({shapes[task.node], graph.nodes()[task.node].dtype});
      }
    }
    Launch& launch = result.all.emplace_back(launch_of(graph, group, outputs, sources));
    if (!fits(launch)) return std::nullopt;
    if (group.along.axes != 0) mark_rows(launch, bindings, result.temporaries);
    for (const Port& port : kept) sources[port.node] = {Source::Kind::array, port.tag};
  }
  return result;
}

}  // namespace

Launches launches_in_order(const TypedProgram& program, std::span<const Binding> bindings,
                           const std::vector<Source>& sources, Reuse reuse) {
  for (const Strategy strategy : {Strategy::fewest_launches, Strategy::bounded}) {
    const auto groups = group_tasks(program, bindings, sources, reuse, strategy);
    if (!groups) continue;
    if (std::optional<Launches> launches = launches_of(program.graph, *groups, bindings, sources))
      return std::move(*launches);
  }
  throw LanguageError(
      LanguageError::Kind::too_large,
      format_text("a CUDA function takes more than {} different arrays, which is the limit",
                  kMaxArrays - 1));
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
