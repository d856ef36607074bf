#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "blas/name_table.hpp"
#include "templates/language/schedule.hpp"
#include "templates/reduce/profile.hpp"

namespace ocblas::blas {

namespace language = templates::language;

/// What one launch computes. There is one for each distinct graph in the process, so its address
/// stands for it in a kernel's key, and expressions that differ only in names share kernels.
struct Formula {
  templates::Graph graph;
  std::string cuda_source;
  int cost;
  std::optional<templates::reduce::Profile> profile;  ///< if it has reductions
};

/// A launch's formula, and what its ports stand for in one expression.
struct Stage {
  std::shared_ptr<const Formula> formula;
  std::vector<language::Storage> arrays;  ///< the inputs and then the outputs
  size_t inputs;
  std::vector<uint32_t> scalars;  ///< places among the host's terms
  language::Along along;
};

struct Course {
  std::vector<Stage> stages;
  std::vector<language::Temporary> temporaries;
};

/// An expression for one set of types, aliases and classes of shapes. See language::Schedule.
struct Compiled {
  language::HostTerms host;
  std::vector<language::ShapeRule> shape_rules;
  Course course;
  Course apart;
  bool is_in_order;
};

/// Parsed text, and what it has been compiled to so far. Safe under threads.
class Expression {
 public:
  /// `cuda_functions` may be null.
  Expression(const char* source, const char* cuda_functions);

  const std::vector<language::Variable>& variables() const { return program_.variables; }
  bool reduces() const { return program_.reduces; }
  std::optional<language::VariableId> find(const char* name) const { return names_.find(name); }

  /// The result lives as long as the expression.
  const Compiled& compiled(std::span<const language::Binding> bindings,
                           const language::Sizes& sizes);

 private:
  using Cache = std::map<std::string, Compiled, std::less<>>;

  Compiled compile(std::span<const language::Binding> bindings, const language::Sizes& sizes) const;

  std::string cuda_source_;
  language::Program program_;
  NameTable names_;
  std::mutex mutex_;
  Cache compiled_;  ///< by the bindings' bytes
  std::atomic<const Cache::value_type*> latest_ = nullptr;
};

}  // namespace ocblas::blas
