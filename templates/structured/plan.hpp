#pragma once

#include "templates/direct_plan.hpp"
#include "templates/structured/spec.hpp"

namespace ocblas::templates::structured {

/// The band may be empty, but it has rows and columns.
struct Problem {
  BandView a;
  Reading reading;
  ScalarArgument alpha;
  VectorArgument x{};
  VectorArgument y{};
  ScalarArgument beta{};
  bool is_unit = false;
};

/// x may be y.
void plan_product(const Problem& problem, const Hardware& hardware, DirectPlan& plan);

/// For a rank of 1, y must be x.
void plan_update(Task task, const Problem& problem, const Hardware& hardware, DirectPlan& plan);

/// The view's address is that of the list.
void plan_scaling_of_list(const BandView& matrix, int64_t matrices, const ScalarArgument& factor,
                          const Hardware& hardware, DirectPlan& plan);

}  // namespace ocblas::templates::structured
