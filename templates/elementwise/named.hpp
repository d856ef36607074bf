#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "graph/operations.hpp"
#include "ptxgen/ir/kernel.hpp"
#include "templates/common/vocabulary.hpp"
#include "templates/elementwise/spec.hpp"

/// The kernels of the named operations: a graph from the table, over contiguous arrays.
namespace ocblas::templates::elementwise {

/// A short key for the cache, which spares a warm call the graph.
struct NamedSpec {
  uint16_t operation;  ///< its position in all_operations()
  uint16_t sm;
  uint16_t block_threads;
  uint8_t vectors_per_thread;
  DType dtype;  ///< of the inputs
  DType result;
  Variant variant;
};

/// `addresses` is the bitwise or of all the arrays' addresses.
Variant variant_for(uint64_t addresses);

NamedSpec plan(const Operation& operation, DType dtype, DType result, Variant variant,
               const ptxgen::Target& target);

/// Every spec that `plan` can give for a target.
std::vector<NamedSpec> all_specs(const ptxgen::Target& target);

Spec spec_of(const NamedSpec& named);

/// The grid for n > 0 elements.
int64_t blocks_for(const NamedSpec& named, int64_t n);

std::string entry_name(const NamedSpec& named);

/// The kernel takes n, the scalars, the input arrays and the output, as the C function does.
ptxgen::Kernel emit(const NamedSpec& named);

}  // namespace ocblas::templates::elementwise
