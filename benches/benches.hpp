#pragma once

#include "report.hpp"

/// The groups of rows. Each holds its own targets, which are set for an H100.
namespace ocblas::bench {

void bandwidth(Report& report);
void misaligned(Report& report);
void chain(Report& report);
void host_cost(Report& report);
void memory(Report& report);
void first_use(Report& report);

/// Prints how long each kernel's first call takes in this process, for `first_use` to read.
void print_first_calls();

}  // namespace ocblas::bench
