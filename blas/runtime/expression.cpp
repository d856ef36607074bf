#include "blas/runtime/expression.hpp"

#include <algorithm>
#include <cstring>

#include "compiler/frontend/cuda_names.hpp"
#include "driver/shared_instances.hpp"
#include "driver/user_functions.hpp"
#include "graph/extract.hpp"
#include "ptxgen/float_environment.hpp"

namespace ocblas::blas {
namespace {

using compiler::Schedule;
using graph::DType;
using templates::KernelGraph;

/// The process has one of each distinct kernel graph, so its address stands for it in a kernel's
/// key, and expressions that differ only in names share kernels.
std::shared_ptr<const KernelGraph> intern(KernelGraph kernel, const std::string& cuda_source) {
  static auto& kernels = *new driver::SharedInstances<std::string, const KernelGraph>;
  if (!kernel.graph.functions().empty()) kernel.cuda_source = cuda_source;
  const std::string key =
      std::string(kernel.family->name()) + '\0' + fingerprint(kernel.graph) + kernel.cuda_source;
  return kernels.get(key, std::move(kernel));
}

/// Returns a callback that asks NVRTC for a result type once for each function and list of types.
compiler::ResultOf result_finder(const std::string& cuda_source) {
  using Key = std::pair<std::string, std::vector<ptxgen::Type>>;
  return [&cuda_source, known = std::map<Key, DType>()](const compiler::AstNode& call,
                                                        std::span<const DType> dtypes) mutable {
    Key key{call.function, {}};
    for (const DType dtype : dtypes) key.second.push_back(carried_type(dtype));
    if (!known.contains(key)) {
      const ptxgen::Type type =
          driver::result_type(cuda_source, call.function, key.second, call.place.line);
      known[key] = std::ranges::find(graph::kDTypes, type, &graph::DTypeInfo::carried)->dtype;
    }
    return known[key];
  };
}

compiler::Ast parse(const char* source, const char* cuda_functions, std::string_view result_name) {
  const std::string_view text(source, strnlen(source, compiler::kMaxSourceBytes + 1));
  if (cuda_functions == nullptr || text.size() > compiler::kMaxSourceBytes)
    return compiler::parse(text, {}, result_name);
  // The CUDA text is checked first, because an error there can hide a function that the source
  // calls.
  const ptxgen::DefaultFloatEnvironment environment;
  driver::check_compiles(cuda_functions);
  return compiler::parse(text, compiler::functions_in(cuda_functions), result_name);
}

std::string_view bytes_of(std::span<const compiler::Binding> bindings) {
  static_assert(std::has_unique_object_representations_v<compiler::Binding>);
  return {reinterpret_cast<const char*>(bindings.data()), bindings.size_bytes()};
}

}  // namespace

Expression::Expression(const char* source, const char* cuda_functions,
                       UniformScalars uniform_scalars, std::string_view result_name)
    : cuda_source_(cuda_functions == nullptr ? "" : cuda_functions),
      ast_(parse(source, cuda_functions, result_name)),
      names_(ast_.variables) {
  for (const char* name : uniform_scalars) uniform_scalars_.push_back(find(name).value());
}

Schedule Expression::compile(std::span<const compiler::Binding> bindings, const graph::Sizes& sizes,
                             compiler::ScalarRange range) const {
  const templates::OpFactory factory{uniform_scalars_, [&](KernelGraph kernel) {
                                       return intern(std::move(kernel), cuda_source_);
                                     }};
  return compiler::compile(ast_, {bindings, sizes, range, result_finder(cuda_source_), factory});
}

const Schedule& Expression::schedule(std::span<const compiler::Binding> bindings,
                                     const graph::Sizes& sizes, compiler::ScalarRange range) {
  const std::string_view key = bytes_of(bindings);
  Cache& cache = caches_[static_cast<size_t>(range)];
  const auto* latest = cache.latest.load(std::memory_order_acquire);
  if (latest != nullptr && latest->first == key) return latest->second;

  std::unique_lock lock(mutex_);
  auto found = cache.all.find(key);
  if (found == cache.all.end()) {
    // NVRTC may be needed, and other threads' warm calls must not wait for it.
    lock.unlock();
    Schedule fresh = compile(bindings, sizes, range);
    lock.lock();
    found = cache.all.emplace(key, std::move(fresh)).first;
  }
  cache.latest.store(&*found, std::memory_order_release);
  return found->second;
}

compiler::ResultType Expression::result_type(std::span<const compiler::Binding> bindings,
                                             const graph::Sizes& sizes, compiler::VariableId name) {
  std::unique_lock lock(mutex_);
  auto& known = results_[name];
  if (const auto found = known.find(bytes_of(bindings)); found != known.end()) return found->second;
  lock.unlock();
  const compiler::ResultType result =
      infer_result(ast_, bindings, sizes, result_finder(cuda_source_), name);
  lock.lock();
  known.emplace(bytes_of(bindings), result);
  return result;
}

}  // namespace ocblas::blas
