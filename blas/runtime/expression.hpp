#pragma once

#include <array>
#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "blas/runtime/name_table.hpp"
#include "templates/language/course.hpp"

namespace ocblas::blas {

namespace language = templates::language;
using language::Compiled;
using language::Formula;
using language::Stage;

using Deciders = std::initializer_list<const char*>;

/// Parsed text, and what it has been compiled to so far. Safe under threads.
class Expression {
 public:
  /// `cuda_functions` may be null. `deciders` name scalars that may be in device memory: a tensor
  /// is not read where a `where` on them leaves it out.
  Expression(const char* source, const char* cuda_functions, Deciders deciders = {});

  const std::vector<language::Variable>& variables() const { return program_.variables; }
  bool is_elementwise() const { return program_.is_elementwise; }
  std::optional<language::VariableId> find(const char* name) const { return names_.find(name); }

  /// The result lives as long as the expression.
  const Compiled& compiled(std::span<const language::Binding> bindings,
                           const language::Sizes& sizes, language::ScalarRange range);

 private:
  struct Cache {
    std::map<std::string, Compiled, std::less<>> all;  ///< by the bindings' bytes
    std::atomic<const decltype(all)::value_type*> latest = nullptr;
  };

  Compiled compile(std::span<const language::Binding> bindings, const language::Sizes& sizes,
                   language::ScalarRange range) const;

  std::string cuda_source_;
  language::Program program_;
  NameTable names_;
  std::vector<language::VariableId> deciders_;
  std::mutex mutex_;
  std::array<Cache, 2> caches_;  ///< by ScalarRange
};

}  // namespace ocblas::blas
