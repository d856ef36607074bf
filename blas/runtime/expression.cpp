#include "blas/runtime/expression.hpp"

#include <algorithm>
#include <cstring>

#include "driver/shared_instances.hpp"
#include "driver/user_functions.hpp"
#include "ptxgen/float_environment.hpp"
#include "templates/language/cuda_names.hpp"
#include "templates/passes.hpp"

namespace ocblas::blas {
namespace {

using templates::DType;

/// There is one formula for each distinct graph in the process, so its address stands for it in a
/// kernel's key, and expressions that differ only in names share kernels.
std::shared_ptr<const Formula> intern(Formula formula, const std::string& cuda_source) {
  static auto& formulas = *new driver::SharedInstances<std::string, const Formula>;
  if (!formula.graph.functions().empty()) formula.cuda_source = cuda_source;
  const std::string key =
      std::string{static_cast<char>(formula.products), static_cast<char>(formula.factor_dtype)} +
      fingerprint(formula.graph) + formula.cuda_source;
  return formulas.get(key, std::move(formula));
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

Expression::Expression(const char* source, const char* cuda_functions, Deciders deciders)
    : cuda_source_(cuda_functions == nullptr ? "" : cuda_functions),
      program_(parse(source, cuda_functions)),
      names_(program_.variables) {
  for (const char* name : deciders) deciders_.push_back(find(name).value());
}

Compiled Expression::compile(std::span<const language::Binding> bindings,
                             const language::Sizes& sizes, language::ScalarRange range) const {
  const ptxgen::DefaultFloatEnvironment environment;
  language::Schedule planned =
      schedule(type_program(program_, bindings, sizes, result_finder(cuda_source_), range),
               bindings, is_elementwise());
  return language::compile(
      std::move(planned), is_elementwise(),
      [&](Formula formula) { return intern(std::move(formula), cuda_source_); }, deciders_);
}

const Compiled& Expression::compiled(std::span<const language::Binding> bindings,
                                     const language::Sizes& sizes, language::ScalarRange range) {
  static_assert(std::has_unique_object_representations_v<language::Binding>);
  const std::string_view key(reinterpret_cast<const char*>(bindings.data()), bindings.size_bytes());
  Cache& cache = caches_[static_cast<size_t>(range)];
  const auto* latest = cache.latest.load(std::memory_order_acquire);
  if (latest != nullptr && latest->first == key) return latest->second;

  std::unique_lock lock(mutex_);
  auto found = cache.all.find(key);
  if (found == cache.all.end()) {
    // NVRTC may be needed, and other threads' warm calls must not wait for it.
    lock.unlock();
    Compiled fresh = compile(bindings, sizes, range);
    lock.lock();
    found = cache.all.emplace(key, std::move(fresh)).first;
  }
  cache.latest.store(&*found, std::memory_order_release);
  return found->second;
}

}  // namespace ocblas::blas
