#include "templates/elementwise/named.hpp"

#include <algorithm>

#include "ptxgen/text.hpp"
#include "templates/common/elements.hpp"
#include "templates/elementwise/emit.hpp"
#include "templates/tuning/h100.hpp"

namespace ocblas::templates::elementwise {

namespace {

namespace tuned = h100::elementwise;
using tuned::Unrolling;

const Unrolling& unrolling_of(size_t operation) {
  static const auto by_operation = [] {
    std::array<Unrolling, 256> table{};
    table.fill({"", 1, 1, 1});
    for (const Unrolling& row : tuned::kUnrolled) {
      table.at(static_cast<size_t>(find_operation(row.operation) - all_operations().data())) = row;
    }
    return table;
  }();
  return by_operation.at(operation);
}

}  // namespace

Variant variant_for(uint64_t addresses) {
  return addresses % kVectorBytes == 0 ? Variant::aligned : Variant::shifted;
}

NamedSpec plan(const Operation& operation, DType dtype, DType result, Variant variant,
               const ptxgen::Target& target) {
  const auto position = static_cast<uint16_t>(&operation - all_operations().data());
  const Unrolling& row = unrolling_of(position);
  const uint8_t wanted = dtype == DType::f32 ? row.f32 : dtype == DType::f64 ? row.f64 : row.narrow;
  // A shifted vector takes twice the registers, and more than four of them spill.
  const uint8_t vectors = std::min<uint8_t>(wanted, variant == Variant::shifted ? 4 : 8);
  return {.operation = position,
          .sm = static_cast<uint16_t>(target.sm),
          .block_threads =
              static_cast<uint16_t>(vectors == 1 ? tuned::kBlockThreads : row.block_threads),
          .vectors_per_thread = vectors,
          .dtype = dtype,
          .result = result,
          .variant = variant};
}

std::vector<NamedSpec> all_specs(const ptxgen::Target& target) {
  std::vector<NamedSpec> specs;
  for (const Operation& operation : all_operations()) {
    for (const DTypeInfo& from : kDTypes) {
      for (const DTypeInfo& to : kDTypes) {
        if (!operation.dtypes.has(from.dtype) || (&from != &to && !operation.is_cast)) continue;
        if (!can_cast(from.dtype, to.dtype) || is_nibble(to.dtype)) continue;
        for (const Variant variant : kContiguousVariants) {
          specs.push_back(plan(operation, from.dtype, to.dtype, variant, target));
        }
      }
    }
  }
  return specs;
}

Spec spec_of(const NamedSpec& named) {
  const int widest = std::max(bytes_of(named.dtype), bytes_of(named.result));
  return {.sm = named.sm,
          .block_threads = named.block_threads,
          .vectors_per_thread = named.vectors_per_thread,
          .vector_length = static_cast<uint8_t>(kVectorBytes / widest),
          .variant = named.variant,
          .may_loop = false};
}

int64_t blocks_for(const NamedSpec& named, int64_t n) {
  return (n - 1) / spec_of(named).elements_per_block() + 1;
}

std::string entry_name(const NamedSpec& named) {
  const Operation& operation = all_operations()[named.operation];
  const std::string result = operation.is_cast ? format_text("_to_{}", name_of(named.result)) : "";
  return format_text("elementwise_{}_{}{}_{}", operation.name, name_of(named.dtype), result,
                     name_of(named.variant));
}

ptxgen::Kernel emit(const NamedSpec& named) {
  const Graph graph = graph_of(all_operations()[named.operation], named.dtype, named.result);
  return emit(entry_name(named), graph, spec_of(named));
}

}  // namespace ocblas::templates::elementwise
