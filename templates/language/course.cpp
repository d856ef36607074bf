#include "templates/language/course.hpp"

#include <algorithm>

#include "templates/gates.hpp"
#include "templates/language/vector_products.hpp"
#include "templates/lower.hpp"

namespace ocblas::templates::language {
namespace {

Formula formula_of(Launch launch) {
  std::optional<reduce::Profile> profile;
  if (launch.along.axes != 0) profile.emplace(launch.graph);
  const int cost = profile ? profile->cost : cost_of(launch.graph);
  Formula formula{std::move(launch.graph), "", cost, profile};
  if (launch.product) {
    formula.products = static_cast<int>(launch.product->rights.size());
    formula.factor_dtype = launch.product->dtype;
  }
  return formula;
}

void gate_inputs(Launch& launch, std::span<const VariableId> deciders) {
  const size_t products = launch.product ? launch.product->rights.size() : 0;
  std::vector<NodeId> nodes;
  for (const Port& port : std::span(launch.graph.arrays()).subspan(products)) {
    const Storage storage = Storage::from_tag(port.tag);
    if (!storage.is_temporary && std::ranges::count(deciders, storage.id) > 0)
      nodes.push_back(port.node);
  }
  add_gates(launch.graph, nodes);
}

std::shared_ptr<const Stage> gated_copy_of(const Launch& launch, const KeepFormula& keep) {
  if (!launch.product || !launch.graph.arrays()[0].gate) return nullptr;
  Graph graph = gated_copy(launch.graph, 0, launch.product->dtype);
  Stage stage{nullptr, {}, graph.arrays().size(), {}, {}, {}};
  for (const Port& port : std::span(graph.arrays()).first(stage.inputs - 1))
    stage.arrays.push_back({Storage::from_tag(port.tag).id});
  stage.formula = keep(formula_of({std::move(graph)}));
  return std::make_shared<const Stage>(std::move(stage));
}

Stage stage_of(Launch launch, const HostTerms& host, const KeepFormula& keep) {
  const Graph& graph = launch.graph;
  Stage stage{nullptr, {}, graph.arrays().size(), {}, launch.along, launch.product};
  for (const auto* ports : {&graph.arrays(), &graph.outputs()}) {
    for (const Port& port : *ports) stage.arrays.push_back(Storage::from_tag(port.tag));
  }
  if (stage.product) {
    std::ranges::copy(stage.product->rights, stage.arrays.begin());
    stage.arrays.insert(stage.arrays.begin(), stage.product->left);
    ++stage.inputs;
  }
  for (const Port& port : graph.scalars()) stage.scalars.push_back(host.place_of(port.tag));
  stage.gated_copy = gated_copy_of(launch, keep);
  stage.formula = keep(formula_of(std::move(launch)));
  return stage;
}

Course course_of(Launches launches, const HostTerms& host, const KeepFormula& keep,
                 std::span<const VariableId> deciders) {
  const auto gated_stage_of = [&](Launch launch) {
    gate_inputs(launch, deciders);
    return stage_of(std::move(launch), host, keep);
  };
  Course course{{}, std::move(launches.temporaries)};
  for (Launch& launch : launches.all) {
    std::optional<Launch> sums = as_sums(launch);
    Stage& stage = course.stages.emplace_back(gated_stage_of(std::move(launch)));
    if (sums) stage.as_sums = std::make_shared<const Stage>(gated_stage_of(std::move(*sums)));
  }
  return course;
}

}  // namespace

Compiled compile(Schedule planned, bool is_elementwise, const KeepFormula& keep,
                 std::span<const VariableId> deciders) {
  Course course = course_of(std::move(planned.launches), planned.host, keep, deciders);
  Course apart = course_of(std::move(planned.apart), planned.host, keep, deciders);
  return {std::move(planned.host), std::move(planned.shape_rules), std::move(course),
          std::move(apart), !is_elementwise};
}

}  // namespace ocblas::templates::language
