#pragma once

#include "subject.hpp"

namespace ocblas::dump {

/// Returns a family's sample kernels in these types, for --all. A family has a kernel for each
/// expression and class of shapes, so it picks a few that show its ways of working.
std::vector<Subject> samples_of(const templates::Family& family, graph::DTypeSet dtypes,
                                const ptxgen::Target& target);

}  // namespace ocblas::dump
