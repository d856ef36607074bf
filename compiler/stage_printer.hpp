#pragma once

#include <string>

#include "compiler/execution_plan.hpp"
#include "compiler/schedule.hpp"

namespace ocblas::compiler {

/// This prints the form that each stage leaves, with the user's names and the call's sizes.
class StagePrinter {
 public:
  StagePrinter(const Ast& ast, const Sizes& sizes, const Geometry& geometry)
      : ast_(ast), sizes_(sizes), geometry_(geometry) {}

  static std::string print(const Ast& ast);
  std::string print(const Graph& graph) const;
  /// The graph's scalars are bound to the host's terms.
  std::string print(const HostTerms& host, const Graph& graph) const;
  std::string print(const Schedule& schedule) const;
  std::string print(const ExecutionPlan& plan) const;

 private:
  std::string name_of(Storage storage) const;
  std::string scalar_name(Storage storage) const;
  std::string print(const Partition& partition, bool has_domains) const;
  std::string print_op(const templates::FusedOp& op) const;

  const Ast& ast_;
  const Sizes& sizes_;
  const Geometry& geometry_;
};

}  // namespace ocblas::compiler
