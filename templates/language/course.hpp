#pragma once

#include <memory>

#include "templates/language/schedule.hpp"
#include "templates/reduce/profile.hpp"

/// A schedule in the form that is kept from call to call.
namespace ocblas::templates::language {

/// What one launch computes.
struct Formula {
  Graph graph;
  std::string cuda_source;
  int cost;
  std::optional<reduce::Profile> profile;  ///< if it has reductions
  int products = 0;                        ///< the graph's first arrays are their values
  DType factor_dtype = DType::f32;
};

/// A launch's formula, and what its ports stand for in one expression.
struct Stage {
  std::shared_ptr<const Formula> formula;
  /// A product's left factor and its right ones, then the graph's other inputs, then its outputs.
  std::vector<Storage> arrays;
  size_t inputs;
  std::vector<uint32_t> scalars;  ///< places among the host's terms
  Along along;
  std::optional<Product> product;
  /// Repacks a factor that has a gate. Its arrays are only the deciders.
  std::shared_ptr<const Stage> gated_copy{};
  /// Of a product with one row or column; see vector_products.hpp.
  std::shared_ptr<const Stage> as_sums{};
};

struct Course {
  std::vector<Stage> stages;
  std::vector<Temporary> temporaries;
};

/// An expression for one set of types, aliases and classes of shapes. See Schedule.
struct Compiled {
  HostTerms host;
  std::vector<ShapeRule> shape_rules;
  Course course;
  Course apart;
  bool is_in_order;
};

/// Gives a formula its home, which it may share with equal ones.
using KeepFormula = std::function<std::shared_ptr<const Formula>(Formula)>;

/// `deciders` have one element if they are tensors; see gates.hpp.
Compiled compile(Schedule planned, bool is_elementwise, const KeepFormula& keep,
                 std::span<const VariableId> deciders = {});

}  // namespace ocblas::templates::language
