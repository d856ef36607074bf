// This file judges products, updates and triangular solves by plain loops over whole matrices.
#pragma once

#include "routines/trial.hpp"

namespace ocblas::test {

/// Checks the output of a trial that has run, and that nothing else has changed.
void expect_right(const Trial& trial);
void run_and_check(Trial& trial);
void run_and_check(const Case& given);

/// Returns a bound on the relative error of a sum of so many products, the reference's included.
double error_bound(Type type, int64_t terms);

}  // namespace ocblas::test
