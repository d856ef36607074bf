#pragma once

#include <cstdint>
#include <vector>

#include "ptxgen/target.hpp"
#include "templates/elementwise/spec.hpp"
#include "templates/operations.hpp"

namespace ocblas::templates::elementwise {

/// `addresses` is the bitwise or of all the arrays' addresses.
Variant variant_for(uint64_t addresses);

Spec plan(const Operation& operation, DType dtype, DType result, Variant variant,
          const ptxgen::Target& target);

/// Every spec that `plan` can give for a target.
std::vector<Spec> all_specs(const ptxgen::Target& target);

/// The elements in one access to each array: 16 bytes of the widest.
int run_length(const Spec& spec);

int elements_per_block(const Spec& spec);

/// The grid for n > 0 elements.
int64_t blocks_for(const Spec& spec, int64_t n);

}  // namespace ocblas::templates::elementwise
