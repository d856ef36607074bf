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

template <class Entry, class Fits, class Make>
const std::pair<const std::string, Entry>& Expression::find_or_make(
    ByBindings<Entry>& entries, std::string_view key, std::unique_lock<std::mutex>& lock,
    const Fits& fits, const Make& make) {
  const auto find = [&]() -> const std::pair<const std::string, Entry>* {
    for (auto [entry, end] = entries.equal_range(key); entry != end; ++entry) {
      if (fits(entry->second.geometry)) return &*entry;
    }
    return nullptr;
  };
  if (const auto* known = find()) return *known;
  // NVRTC may be needed, and other threads' warm calls must not wait for it.
  lock.unlock();
  Entry fresh = make();
  lock.lock();
  if (const auto* known = find()) return *known;
  const auto& added = *entries.emplace(key, std::move(fresh));
  if (!fits(added.second.geometry)) throw std::logic_error("a call fails its own guards");
  return added;
}

const Schedule& Expression::schedule(std::span<const compiler::Binding> bindings,
                                     const compiler::CallTensors& tensors,
                                     compiler::ScalarRange range,
                                     compiler::ResolvedGeometry& geometry) {
  const auto fits = [&](const compiler::Geometry& own) {
    return !has_views() || geometry.resolve(own, tensors);
  };
  const std::string_view key = bytes_of(bindings);
  Cache& cache = caches_[static_cast<size_t>(range)];
  const auto* latest = cache.latest.load(std::memory_order_acquire);
  if (latest != nullptr && latest->first == key && fits(latest->second.geometry))
    return latest->second;

  std::unique_lock lock(mutex_);
  const auto& found = find_or_make(cache.all, key, lock, fits, [&] {
    const templates::OpFactory factory{uniform_scalars_, [&](KernelGraph kernel) {
                                         return intern(std::move(kernel), cuda_source_);
                                       }};
    return compiler::compile(
        ast_, {{bindings, tensors.sizes(), &tensors, result_finder(cuda_source_)}, range, factory});
  });
  cache.latest.store(&found, std::memory_order_release);
  return found.second;
}

const compiler::ResultType& Expression::result_type(std::span<const compiler::Binding> bindings,
                                                    const compiler::CallTensors& tensors,
                                                    compiler::VariableId name,
                                                    compiler::ResolvedGeometry& geometry) {
  const auto fits = [&](const compiler::Geometry& own) { return geometry.resolve(own, tensors); };
  std::unique_lock lock(mutex_);
  return find_or_make(
             results_[name], bytes_of(bindings), lock, fits,
             [&] {
               return infer_result(
                   ast_, {bindings, tensors.sizes(), &tensors, result_finder(cuda_source_)}, name);
             })
      .second;
}

}  // namespace ocblas::blas
