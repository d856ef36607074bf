#pragma once

#include <array>
#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "blas/runtime/name_table.hpp"
#include "compiler/pipeline.hpp"

namespace ocblas::blas {

using UniformScalars = std::initializer_list<const char*>;

/// An expression holds its parsed text and the schedules compiled so far. It is thread-safe.
class Expression {
 public:
  /// `cuda_functions` may be null. `uniform_scalars` name scalars that may be in device memory: a
  /// tensor is not read where a `where` on them leaves it out. A bare value is assigned to
  /// `result_name`.
  Expression(const char* source, const char* cuda_functions, UniformScalars uniform_scalars = {},
             std::string_view result_name = {});

  const std::vector<compiler::Variable>& variables() const { return ast_.variables; }
  const std::vector<compiler::Statement>& statements() const { return ast_.statements; }
  bool is_elementwise() const { return ast_.is_elementwise; }
  bool has_views() const { return ast_.has_views; }
  std::optional<compiler::VariableId> find(const char* name) const { return names_.find(name); }

  /// These results live as long as the expression. If it has views, they leave `geometry` resolved.
  const compiler::Schedule& schedule(std::span<const compiler::Binding> bindings,
                                     const compiler::CallTensors& tensors,
                                     compiler::ScalarRange range,
                                     compiler::ResolvedGeometry& geometry);

  /// Every tensor's binding must have its shape, and `name` must be assigned.
  const compiler::ResultType& result_type(std::span<const compiler::Binding> bindings,
                                          const compiler::CallTensors& tensors,
                                          compiler::VariableId name,
                                          compiler::ResolvedGeometry& geometry);

 private:
  /// The key is the bytes of the bindings. The entries of one key differ in their geometry.
  template <class Entry>
  using ByBindings = std::multimap<std::string, Entry, std::less<>>;

  struct Cache {
    ByBindings<compiler::Schedule> all;
    std::atomic<const decltype(all)::value_type*> latest = nullptr;
  };

  /// The caller holds the lock, which this lets go while it makes a new entry.
  template <class Entry, class Fits, class Make>
  static const std::pair<const std::string, Entry>& find_or_make(ByBindings<Entry>& entries,
                                                                 std::string_view key,
                                                                 std::unique_lock<std::mutex>& lock,
                                                                 const Fits& fits,
                                                                 const Make& make);

  std::string cuda_source_;
  compiler::Ast ast_;
  NameTable names_;
  std::vector<uint32_t> uniform_scalars_;
  std::mutex mutex_;
  /// There is one cache for each ScalarRange.
  std::array<Cache, 2> caches_;
  std::map<compiler::VariableId, ByBindings<compiler::ResultType>> results_;
};

}  // namespace ocblas::blas
