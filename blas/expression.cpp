#include "blas/expression.hpp"

#include <algorithm>
#include <cstring>

#include "driver/shared_instances.hpp"
#include "driver/user_functions.hpp"
#include "ptxgen/float_environment.hpp"
#include "templates/language/cuda_names.hpp"
#include "templates/lower.hpp"
#include "templates/passes.hpp"

namespace ocblas::blas {
namespace {

using templates::DType;

std::shared_ptr<const Formula> intern(language::Launch launch, const std::string& cuda_source) {
  static auto& formulas = *new driver::SharedInstances<std::string, const Formula>;
  const std::string needed = launch.graph.functions().empty() ? "" : cuda_source;
  const std::string key = fingerprint(launch.graph) + needed;
  std::optional<templates::reduce::Profile> profile;
  if (launch.along.axes != 0) profile.emplace(launch.graph);
  const int cost = profile ? profile->cost : cost_of(launch.graph);
  return formulas.get(key, Formula{std::move(launch.graph), needed, cost, profile});
}

Stage stage_of(language::Launch launch, const language::HostTerms& host,
               const std::string& cuda_source) {
  const templates::Graph& graph = launch.graph;
  Stage stage{nullptr, {}, graph.arrays().size(), {}, launch.along};
  for (const auto* ports : {&graph.arrays(), &graph.outputs()}) {
    for (const templates::Port& port : *ports)
      stage.arrays.push_back(language::Storage::from_tag(port.tag));
  }
  for (const templates::Port& port : graph.scalars())
    stage.scalars.push_back(host.place_of(port.tag));
  stage.formula = intern(std::move(launch), cuda_source);
  return stage;
}

Course course_of(language::Launches launches, const language::HostTerms& host,
                 const std::string& cuda_source) {
  Course course{{}, std::move(launches.temporaries)};
  for (language::Launch& launch : launches.all)
    course.stages.push_back(stage_of(std::move(launch), host, cuda_source));
  return course;
}

/// Asks NVRTC once for each function and list of types.
language::ResultOf result_finder(const std::string& cuda_source) {
  using Key = std::pair<std::string, std::vector<ptxgen::Type>>;
  return [&cuda_source, known = std::map<Key, DType>()](const language::Syntax& call,
                                                        std::span<const DType> dtypes) mutable {
    Key key{call.function, {}};
    for (const DType dtype : dtypes) key.second.push_back(carried_type(dtype));
    if (!known.contains(key)) {
      const ptxgen::Type type =
          driver::result_type(cuda_source, call.function, key.second, call.place.line);
      known[key] =
          std::ranges::find(templates::kDTypes, type, &templates::DTypeInfo::carried)->dtype;
    }
    return known[key];
  };
}

language::Program parse(const char* source, const char* cuda_functions) {
  const std::string_view text(source, strnlen(source, language::kMaxSourceBytes + 1));
  if (cuda_functions == nullptr || text.size() > language::kMaxSourceBytes)
    return language::parse(text);
  // First, because a fault there can hide a function that the source calls.
  const ptxgen::DefaultFloatEnvironment environment;
  driver::check_compiles(cuda_functions);
  return language::parse(text, language::functions_in(cuda_functions));
}

}  // namespace

Expression::Expression(const char* source, const char* cuda_functions)
    : cuda_source_(cuda_functions == nullptr ? "" : cuda_functions),
      program_(parse(source, cuda_functions)),
      names_(program_.variables) {}

Compiled Expression::compile(std::span<const language::Binding> bindings,
                             const language::Sizes& sizes) const {
  const ptxgen::DefaultFloatEnvironment environment;
  language::Schedule planned = schedule(
      type_program(program_, bindings, sizes, result_finder(cuda_source_)), bindings, reduces());
  Course course = course_of(std::move(planned.launches), planned.host, cuda_source_);
  Course apart = course_of(std::move(planned.apart), planned.host, cuda_source_);
  return {std::move(planned.host), std::move(planned.shape_rules), std::move(course),
          std::move(apart), reduces()};
}

const Compiled& Expression::compiled(std::span<const language::Binding> bindings,
                                     const language::Sizes& sizes) {
  static_assert(std::has_unique_object_representations_v<language::Binding>);
  const std::string_view key(reinterpret_cast<const char*>(bindings.data()), bindings.size_bytes());
  const Cache::value_type* latest = latest_.load(std::memory_order_acquire);
  if (latest != nullptr && latest->first == key) return latest->second;

  std::unique_lock lock(mutex_);
  auto found = compiled_.find(key);
  if (found == compiled_.end()) {
    // NVRTC may be needed, and other threads' warm calls must not wait for it.
    lock.unlock();
    Compiled fresh = compile(bindings, sizes);
    lock.lock();
    found = compiled_.emplace(key, std::move(fresh)).first;
  }
  latest_.store(&*found, std::memory_order_release);
  return found->second;
}

}  // namespace ocblas::blas
