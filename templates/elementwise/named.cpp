#include "templates/elementwise/named.hpp"

#include <algorithm>

#include "ptxgen/text.hpp"
#include "templates/elements.hpp"
#include "templates/elementwise/emit.hpp"

namespace ocblas::templates::elementwise {

namespace {

/// Runs for each thread, by the type of the arrays.
struct Unrolling {
  std::string_view operation;
  uint8_t f32;
  uint8_t f64;
  uint8_t half;
  uint16_t block_threads = 128;  ///< where there are several runs
};

// Tuned on an H100. One run a thread reaches the memory's speed and compiles soonest. These do so
// much arithmetic that they need more loads in flight, and more elements to share their set-up.
constexpr auto kUnrolled = std::to_array<Unrolling>({
    {"sin", 1, 2, 1},
    {"cos", 1, 2, 1},
    {"tan", 1, 2, 2, 512},
    {"erfc", 1, 8, 1},
    {"gelu_erf", 1, 8, 1},
    {"softplus", 1, 2, 1},
    {"mish", 2, 2, 1},
    {"pow", 2, 2, 1},
    {"pow_scalar", 4, 2, 2},
    {"powi", 4, 2, 2},
    {"gelu_backward", 2, 2, 1},
    {"silu_backward", 1, 2, 1},
});

const Unrolling& unrolling_of(size_t operation) {
  static const auto by_operation = [] {
    std::array<Unrolling, 256> table{};
    table.fill({"", 1, 1, 1});
    for (const Unrolling& row : kUnrolled) {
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
  const uint8_t wanted = dtype == DType::f32 ? row.f32 : dtype == DType::f64 ? row.f64 : row.half;
  // A shifted run takes twice the registers, and more than four of them spill.
  const uint8_t runs = std::min<uint8_t>(wanted, variant == Variant::shifted ? 4 : 8);
  return {.operation = position,
          .sm = static_cast<uint16_t>(target.sm),
          .block_threads = static_cast<uint16_t>(runs == 1 ? 256 : row.block_threads),
          .runs_per_thread = runs,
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
          .runs_per_thread = named.runs_per_thread,
          .run_length = static_cast<uint8_t>(kVectorBytes / widest),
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
