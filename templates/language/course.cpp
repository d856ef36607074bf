#include "templates/language/course.hpp"

#include <algorithm>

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
  stage.formula = keep(formula_of(std::move(launch)));
  return stage;
}

Course course_of(Launches launches, const HostTerms& host, const KeepFormula& keep) {
  Course course{{}, std::move(launches.temporaries)};
  for (Launch& launch : launches.all)
    course.stages.push_back(stage_of(std::move(launch), host, keep));
  return course;
}

}  // namespace

Compiled compile(Schedule planned, bool is_elementwise, const KeepFormula& keep) {
  Course course = course_of(std::move(planned.launches), planned.host, keep);
  Course apart = course_of(std::move(planned.apart), planned.host, keep);
  return {std::move(planned.host), std::move(planned.shape_rules), std::move(course),
          std::move(apart), !is_elementwise};
}

}  // namespace ocblas::templates::language
