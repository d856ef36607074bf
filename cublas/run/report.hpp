#pragma once

#include <iosfwd>

#include "cublas/core/record.hpp"

namespace ocblas::cublas {

/// Lists the calls by function and shape, and then those that were refused.
void print_report(const Record& record, std::ostream& out);

/// Adds the calls to the record of the launcher that this one runs under, if there is one.
void pass_outward(const Record& record);

}  // namespace ocblas::cublas
