#pragma once

#include <string>
#include <vector>

namespace ocblas::bench {

/// Returns the numbers that a new bench_probe process prints. `variables` are set for it, as in a
/// shell.
std::vector<double> run_probe(const std::string& what, const std::string& variables = "");

}  // namespace ocblas::bench
