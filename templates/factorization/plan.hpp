#pragma once

#include "templates/direct_plan.hpp"
#include "templates/factorization/spec.hpp"

namespace ocblas::templates::factorization {

using Arguments = Parameters<ArgumentPacker>;

void plan_task(Task task, DType dtype, const Arguments& arguments, const Hardware& hardware,
               DirectPlan& plan);

}  // namespace ocblas::templates::factorization
