#pragma once

#include <iosfwd>

#include "cublas/core/record.hpp"

namespace ocblas::cublas {

/// Lists the calls by function and shape, and then those that were refused.
void print_report(const Record& record, std::ostream& out);

}  // namespace ocblas::cublas
