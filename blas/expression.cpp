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

using language::VariableId;
using templates::DType;

std::shared_ptr<const Formula> intern(templates::Graph graph, const std::string& cuda_source) {
  static auto& formulas = *new driver::SharedInstances<std::string, const Formula>;
  const std::string needed = graph.functions().empty() ? "" : cuda_source;
  const std::string key = fingerprint(graph) + needed;
  const int cost = cost_of(graph);
  return formulas.get(key, Formula{std::move(graph), needed, cost});
}

Stage stage_of(templates::Graph graph, const language::HostTerms& host,
               const std::string& cuda_source) {
  Stage stage{nullptr, {}, graph.arrays().size(), {}};
  for (const auto* ports : {&graph.arrays(), &graph.outputs()}) {
    for (const templates::Port& port : *ports)
      stage.arrays.push_back(static_cast<VariableId>(port.tag));
  }
  for (const templates::Port& port : graph.scalars())
    stage.scalars.push_back(host.place_of(port.tag));
  stage.formula = intern(std::move(graph), cuda_source);
  return stage;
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

Compiled Expression::compile(std::span<const language::Binding> bindings) const {
  const ptxgen::DefaultFloatEnvironment environment;
  language::Schedule planned =
      schedule(type_program(program_, bindings, result_finder(cuda_source_)), bindings);
  Compiled result{std::move(planned.host), std::move(planned.shape_rules), {}};
  for (templates::Graph& graph : planned.launches) {
    result.stages.push_back(stage_of(std::move(graph), result.host, cuda_source_));
  }
  return result;
}

const Compiled& Expression::compiled(std::span<const language::Binding> bindings) {
  static_assert(std::has_unique_object_representations_v<language::Binding>);
  const std::string_view key(reinterpret_cast<const char*>(bindings.data()), bindings.size_bytes());
  const Cache::value_type* latest = latest_.load(std::memory_order_acquire);
  if (latest != nullptr && latest->first == key) return latest->second;

  std::unique_lock lock(mutex_);
  auto found = compiled_.find(key);
  if (found == compiled_.end()) {
    // NVRTC may be needed, and other threads' warm calls must not wait for it.
    lock.unlock();
    Compiled fresh = compile(bindings);
    lock.lock();
    found = compiled_.emplace(key, std::move(fresh)).first;
  }
  latest_.store(&*found, std::memory_order_release);
  return found->second;
}

}  // namespace ocblas::blas
