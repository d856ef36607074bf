#pragma once

#include "templates/language/launches.hpp"

/// Who computes what: the host takes the terms of scalars alone, and launches the rest.
namespace ocblas::templates::language {

/// The terms of by-value scalars, worked out once a call instead of once a thread.
class HostTerms {
 public:
  /// `is_on_host` is by node of the program's graph.
  HostTerms(const TypedProgram& program, const std::vector<bool>& is_on_host);

  size_t size() const { return steps_.size(); }
  /// Where `evaluate` leaves a node's value.
  uint32_t place_of(NodeId node) const { return places_[node]; }
  /// Of a term that is a scalar as it was given.
  VariableId variable_at(uint32_t place) const {
    return static_cast<VariableId>(steps_[place].node.position);
  }

  /// `scalars` is by variable, and each term comes out as a kernel parameter's bits. Throws
  /// LanguageError if the scalars fail a requirement, and returns false if they fail an assumption.
  bool evaluate(std::span<const Number> scalars, std::span<uint64_t> terms) const;

 private:
  struct Step {
    Node node;  ///< its operands are places, and a scalar's position is its variable
    DType operand_dtype;
  };

  std::vector<Step> steps_;
  std::vector<uint32_t> places_;
  std::vector<Requirement> requirements_;  ///< in places
  std::vector<uint32_t> assumptions_;      ///< in places
  bool can_check_assumptions_;
};

struct Schedule {
  HostTerms host;
  Launches launches;
  /// For rows that are too few and too wide for one launch to go over them twice; else none.
  Launches apart;
  std::vector<ShapeRule> shape_rules;
};

Schedule schedule(TypedProgram program, std::span<const Binding> bindings, bool is_elementwise);

}  // namespace ocblas::templates::language
