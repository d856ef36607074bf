#pragma once

#include "templates/language/typing.hpp"

/// Who computes what: the host takes the terms of scalars alone, and each shape of output takes a
/// launch.
namespace ocblas::templates::language {

/// The terms of by-value scalars, worked out once a call instead of once a thread.
class HostTerms {
 public:
  /// `is_on_host` is by node of the program's graph.
  HostTerms(const TypedProgram& program, const std::vector<bool>& is_on_host);

  size_t size() const { return steps_.size(); }
  /// Where `evaluate` leaves a node's value.
  uint32_t place_of(NodeId node) const { return places_[node]; }

  /// `scalars` is by variable, and each term comes out as a kernel parameter's bits. Throws
  /// LanguageError if the scalars fail a requirement.
  void evaluate(std::span<const Number> scalars, std::span<uint64_t> terms) const;

 private:
  struct Step {
    Node node;  ///< its operands are places, and a scalar's position is its variable
    DType operand_dtype;
  };

  std::vector<Step> steps_;
  std::vector<uint32_t> places_;
  std::vector<Requirement> requirements_;  ///< in places
};

/// Each launch computes its outputs from the values that the call started with, and repeats what it
/// needs of the others' work. A launch reads another's output only by broadcasting it, so if larger
/// shapes go first, none sees a changed value and no temporary is needed.
struct Schedule {
  HostTerms host;
  /// Arrays and outputs are tagged with their variable, and scalars with their node for `host`.
  std::vector<Graph> launches;
  std::vector<ShapeRule> shape_rules;
};

Schedule schedule(TypedProgram program, std::span<const Binding> bindings);

}  // namespace ocblas::templates::language
