#include "templates/elementwise/plan.hpp"

#include "templates/elements.hpp"

namespace ocblas::templates::elementwise {

Variant variant_for(uint64_t addresses) {
  return addresses % kVectorBytes == 0 ? Variant::aligned : Variant::shifted;
}

Spec plan(const Operation& operation, DType dtype, Variant variant, const ptxgen::Target& target) {
  return {.operation = static_cast<uint16_t>(&operation - all_operations().data()),
          .sm = static_cast<uint16_t>(target.sm),
          .block_threads = 256,
          .runs_per_thread = 1,
          .dtype = dtype,
          .variant = variant};
}

std::vector<Spec> all_specs(const ptxgen::Target& target) {
  std::vector<Spec> specs;
  for (const Operation& operation : all_operations()) {
    for (const DTypeInfo& info : kDTypes) {
      if (!operation.dtypes.has(info.dtype)) continue;
      for (const Variant variant : kVariants) {
        specs.push_back(plan(operation, info.dtype, variant, target));
      }
    }
  }
  return specs;
}

int run_length(const Spec& spec) { return kVectorBytes / bytes_of(spec.dtype); }

int elements_per_block(const Spec& spec) {
  return spec.block_threads * spec.runs_per_thread * run_length(spec);
}

int64_t blocks_for(const Spec& spec, int64_t n) { return (n - 1) / elements_per_block(spec) + 1; }

}  // namespace ocblas::templates::elementwise
