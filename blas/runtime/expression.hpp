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
  std::optional<compiler::VariableId> find(const char* name) const { return names_.find(name); }

  /// The result lives as long as the expression.
  const compiler::Schedule& schedule(std::span<const compiler::Binding> bindings,
                                     const graph::Sizes& sizes, compiler::ScalarRange range);

  /// Every tensor's binding must have its shape, and `name` must be assigned.
  compiler::ResultType result_type(std::span<const compiler::Binding> bindings,
                                   const graph::Sizes& sizes, compiler::VariableId name);

 private:
  struct Cache {
    /// The key is the bytes of the bindings.
    std::map<std::string, compiler::Schedule, std::less<>> all;
    std::atomic<const decltype(all)::value_type*> latest = nullptr;
  };

  compiler::Schedule compile(std::span<const compiler::Binding> bindings, const graph::Sizes& sizes,
                             compiler::ScalarRange range) const;

  std::string cuda_source_;
  compiler::Ast ast_;
  NameTable names_;
  std::vector<uint32_t> uniform_scalars_;
  std::mutex mutex_;
  /// There is one cache for each ScalarRange.
  std::array<Cache, 2> caches_;
  /// For each assigned name that was asked about, the key is the bytes of the bindings.
  std::map<compiler::VariableId, std::map<std::string, compiler::ResultType, std::less<>>> results_;
};

}  // namespace ocblas::blas
