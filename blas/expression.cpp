#include "blas/expression.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "driver/shared_instances.hpp"
#include "driver/user_functions.hpp"
#include "ptxgen/float_environment.hpp"
#include "templates/language/cuda_names.hpp"
#include "templates/passes.hpp"

namespace ocblas::blas {
namespace {

using language::VariableId;
using templates::DType;

std::shared_ptr<const Formula> intern(templates::Graph graph, const std::string& cuda_source) {
  static auto& formulas = *new driver::SharedInstances<std::string, const Formula>;
  const std::string needed = graph.functions().empty() ? "" : cuda_source;
  const std::string key = fingerprint(graph) + needed;
  const int weight = weight_of(graph);
  return formulas.get(key, Formula{std::move(graph), needed, weight});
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

}  // namespace

Expression::Expression(const char* source, const char* cuda_functions)
    : cuda_source_(cuda_functions == nullptr ? "" : cuda_functions) {
  const std::string_view text(source, strnlen(source, language::kMaxSourceBytes + 1));
  // First, because a fault there can hide a function that the source calls.
  if (cuda_functions != nullptr && text.size() <= language::kMaxSourceBytes) {
    const ptxgen::DefaultFloatEnvironment environment;
    driver::check_compiles(cuda_source_);
  }
  program_ = language::parse(text, language::functions_in(cuda_source_));
  by_name_.resize(variables().size());
  std::iota(by_name_.begin(), by_name_.end(), VariableId{0});
  std::ranges::sort(by_name_, {},
                    [&](VariableId id) -> const std::string& { return variables()[id].name; });
}

std::optional<VariableId> Expression::find(const char* name) const {
  for (size_t low = 0, high = by_name_.size(); low < high;) {
    const size_t middle = (low + high) / 2;
    const int order = std::strcmp(name, variables()[by_name_[middle]].name.c_str());
    if (order == 0) return by_name_[middle];
    if (order < 0) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return std::nullopt;
}

Compiled Expression::compile(std::span<const language::Binding> bindings,
                             std::span<const VariableId> shape_classes) const {
  const ptxgen::DefaultFloatEnvironment environment;
  language::Schedule planned =
      schedule(type_program(program_, bindings, result_finder(cuda_source_)), shape_classes);
  Compiled result{std::move(planned.host), std::move(planned.shape_rules), {}};
  for (templates::Graph& graph : planned.launches) {
    result.stages.push_back(stage_of(std::move(graph), result.host, cuda_source_));
  }
  return result;
}

const Compiled& Expression::compiled(std::span<const language::Binding> bindings,
                                     std::span<const VariableId> shape_classes,
                                     std::pmr::memory_resource& scratch) {
  static_assert(std::has_unique_object_representations_v<language::Binding>);
  const size_t size = bindings.size_bytes() + shape_classes.size_bytes();
  auto* bytes = static_cast<char*>(scratch.allocate(size, 1));
  std::memcpy(bytes, bindings.data(), bindings.size_bytes());
  std::memcpy(bytes + bindings.size_bytes(), shape_classes.data(), shape_classes.size_bytes());
  const std::string_view key(bytes, size);

  std::unique_lock lock(mutex_);
  if (const auto found = compiled_.find(key); found != compiled_.end()) return found->second;
  // NVRTC may be needed, and other threads' warm calls must not wait for it.
  lock.unlock();
  Compiled fresh = compile(bindings, shape_classes);
  lock.lock();
  return compiled_.emplace(key, std::move(fresh)).first->second;
}

}  // namespace ocblas::blas
