#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "graph/operations.hpp"
#include "ptxgen/ir/kernel.hpp"
#include "templates/common/vocabulary.hpp"
#include "templates/elementwise/spec.hpp"

/// These are the kernels of the named operations. Each applies a graph from the table of operations
/// to contiguous arrays.
namespace ocblas::templates::elementwise {

/// This is a short key for the cache, so that a warm call need not build the graph.
struct NamedSpec {
  /// This is the operation's position in all_operations().
  uint16_t operation;
  uint16_t sm;
  uint16_t block_threads;
  uint8_t vectors_per_thread;
  /// This is the type of the inputs.
  DType dtype;
  DType result;
  Variant variant;
};

/// `addresses` is the bitwise or of all the arrays' addresses.
Variant variant_for(uint64_t addresses);

NamedSpec plan(const Operation& operation, DType dtype, DType result, Variant variant,
               const ptxgen::Target& target);

/// Returns every spec that `plan` can return for a target.
std::vector<NamedSpec> all_specs(const ptxgen::Target& target);

Spec spec_of(const NamedSpec& named);

/// Returns the size of the grid for n > 0 elements.
int64_t blocks_for(const NamedSpec& named, int64_t n);

std::string entry_name(const NamedSpec& named);

/// The kernel takes n, the scalars, the input arrays and the output, as the C function does.
ptxgen::Kernel emit(const NamedSpec& named);

}  // namespace ocblas::templates::elementwise
