#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "blas/name_table.hpp"
#include "templates/language/schedule.hpp"

namespace ocblas::blas {

namespace language = templates::language;

/// What one launch computes. There is one for each distinct graph in the process, so its address
/// stands for it in a kernel's key, and expressions that differ only in names share kernels.
struct Formula {
  templates::Graph graph;
  std::string cuda_source;
  int cost;
};

/// A launch's formula, and what its ports stand for in one expression.
struct Stage {
  std::shared_ptr<const Formula> formula;
  std::vector<language::VariableId> arrays;  ///< the inputs and then the outputs
  size_t inputs;
  std::vector<uint32_t> scalars;  ///< places among the host's terms
};

/// An expression for one set of types, aliases and classes of output shapes.
struct Compiled {
  language::HostTerms host;
  std::vector<language::ShapeRule> shape_rules;
  std::vector<Stage> stages;
};

/// Parsed text, and what it has been compiled to so far. Safe under threads.
class Expression {
 public:
  /// `cuda_functions` may be null.
  Expression(const char* source, const char* cuda_functions);

  const std::vector<language::Variable>& variables() const { return program_.variables; }
  std::optional<language::VariableId> find(const char* name) const { return names_.find(name); }

  /// The result lives as long as the expression.
  const Compiled& compiled(std::span<const language::Binding> bindings);

 private:
  using Cache = std::map<std::string, Compiled, std::less<>>;

  Compiled compile(std::span<const language::Binding> bindings) const;

  std::string cuda_source_;
  language::Program program_;
  NameTable names_;
  std::mutex mutex_;
  Cache compiled_;  ///< by the bindings' bytes
  std::atomic<const Cache::value_type*> latest_ = nullptr;
};

}  // namespace ocblas::blas
