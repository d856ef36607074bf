#pragma once

#include <vector>

#include "subject.hpp"

namespace ocblas::dump {

/// The reductions of --all. They have a kernel for each expression and class of shapes, so this is
/// each function in each type, and a few at shapes that show the ways to go over a row.
std::vector<Subject> sample_reductions(templates::DTypeSet dtypes, const ptxgen::Target& target);

/// The matrix products of --all: each type and layout, and shapes that show the ways to cut one up.
std::vector<Subject> sample_products(templates::DTypeSet dtypes, const ptxgen::Target& target);

}  // namespace ocblas::dump
