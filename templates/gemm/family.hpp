#pragma once

#include "templates/family.hpp"

namespace ocblas::templates::gemm {

/// This family computes one or two matrix products with the same left factor, and their epilogue.
const Family& family();

std::vector<Sample> product_samples();

}  // namespace ocblas::templates::gemm
