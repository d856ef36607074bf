#include "templates/elementwise/plan.hpp"

#include <algorithm>

#include "templates/elements.hpp"

namespace ocblas::templates::elementwise {

Variant variant_for(uint64_t addresses) {
  return addresses % kVectorBytes == 0 ? Variant::aligned : Variant::shifted;
}

// Tuned on an H100. One run a thread is as fast as more, and the driver compiles it sooner. Where
// a block would then move less than 8 KiB, starting blocks becomes the limit.
Spec plan(const Operation& operation, DType dtype, DType result, Variant variant,
          const ptxgen::Target& target) {
  const bool moves_little = operation.arrays.size() == 0 || bytes_of(dtype) != bytes_of(result);
  const bool reads_little = 2 * bytes_of(dtype) < bytes_of(result);
  return {.operation = static_cast<uint16_t>(&operation - all_operations().data()),
          .sm = static_cast<uint16_t>(target.sm),
          .block_threads = 256,
          .runs_per_thread = static_cast<uint8_t>(reads_little   ? 4
                                                  : moves_little ? 2
                                                                 : 1),
          .dtype = dtype,
          .result = result,
          .variant = variant};
}

std::vector<Spec> all_specs(const ptxgen::Target& target) {
  std::vector<Spec> specs;
  for (const Operation& operation : all_operations()) {
    for (const DTypeInfo& from : kDTypes) {
      for (const DTypeInfo& to : kDTypes) {
        if (!operation.dtypes.has(from.dtype) || (&from != &to && !operation.is_cast())) continue;
        for (const Variant variant : kVariants) {
          specs.push_back(plan(operation, from.dtype, to.dtype, variant, target));
        }
      }
    }
  }
  return specs;
}

int run_length(const Spec& spec) {
  return kVectorBytes / std::max(bytes_of(spec.dtype), bytes_of(spec.result));
}

int elements_per_block(const Spec& spec) {
  return spec.block_threads * spec.runs_per_thread * run_length(spec);
}

int64_t blocks_for(const Spec& spec, int64_t n) { return (n - 1) / elements_per_block(spec) + 1; }

}  // namespace ocblas::templates::elementwise
