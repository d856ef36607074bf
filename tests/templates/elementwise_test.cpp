#include <gmock/gmock.h>

#include <bit>
#include <numeric>

#include "oracle/catalogue.hpp"
#include "oracle/inputs.hpp"
#include "ptxgen/ir/verifier.hpp"
#include "ptxgen/print/printer.hpp"
#include "ptxgen/sim/simulator.hpp"
#include "support/environment.hpp"
#include "support/kernel_runner.hpp"
#include "support/ptxas.hpp"
#include "templates/elementwise/named.hpp"

namespace ocblas::test::elementwise_test {
namespace {

using namespace templates;
using namespace templates::elementwise;
using ptxgen::kTargets;

using ElementwiseKernels = WithPtxas;

TEST_P(ElementwiseKernels, AssembleWithoutSpills) {
  std::vector<ptxgen::Kernel> kernels;
  // The targets between the oldest and sm_90 get nearly one text, and so do the later ones, so each
  // of those takes a different third of the kernels.
  const auto place =
      static_cast<size_t>(std::ranges::find(kTargets, GetParam()) - kTargets.begin());
  const bool takes_all = place == 0 || GetParam().sm == 90;
  for (size_t i = 0; const NamedSpec& spec : all_specs(GetParam())) {
    if (takes_all || i++ % 3 == place % 3) kernels.push_back(emit(spec));
  }
  expect_assembles(kernels);
}
INSTANTIATE_TEST_SUITE_P(Ptxas, ElementwiseKernels, testing::ValuesIn(kTargets), target_name);

TEST(Operations, AreAllInTheTestCatalogue) {
  for (const Operation& operation : all_operations()) {
    EXPECT_EQ(operation_named(operation.name).inputs, operation.arrays.size());
  }
}

TEST(Elementwise, EarnsDependentLaunchFromSm90On) {
  for (const ptxgen::Target& target : kTargets) {
    for (const Variant variant : kContiguousVariants) {
      const ptxgen::Kernel kernel =
          emit(plan(*find_operation("add"), DType::f16, DType::f16, variant, target));
      EXPECT_EQ(may_launch_early(kernel), target.sm >= 90);
    }
  }
}

TEST(Elementwise, MovesSixteenBytesAtATime) {
  for (const NamedSpec& spec : all_specs(kTargets.back())) {
    const bool output_is_widest = bytes_of(spec.result) >= bytes_of(spec.dtype);
    EXPECT_THAT(print_ptx(emit(spec)),
                testing::HasSubstr(output_is_widest ? "st.global.v4.b32" : "ld.global.v4.b32"));
  }
}

// sm_75 has its own ways to round to bf16 and to keep NaN. A later GPU runs its PTX as well.
TEST(Elementwise, GivesTheSameValuesForOlderTargets) {
  const Handle handle;
  const auto device = driver::open_device(std::nullopt);
  for (const ptxgen::Target& target : {kTargets[0], kTargets[1]}) {
    if (target.sm >= device->facts().target.sm) break;
    for (const Format& format : kFloatFormats) {
      for (const std::string name : {"relu", "gelu", "mul", "max", "erfc"}) {
        const OperationCase& operation = operation_named(name);
        std::vector<Bits> inputs;
        std::vector<Bytes> arrays;
        while (inputs.size() < operation.inputs) {
          Bits& values = inputs.emplace_back(random_values(format, 5001, inputs.size()));
          std::ranges::copy(special_values(format), values.begin());
          arrays.push_back(to_bytes(format.bytes, values));
        }
        arrays.push_back(arrays[0]);
        const auto dtype = static_cast<DType>(format.dtype);
        const NamedSpec spec = plan(*find_operation(name), dtype, dtype, Variant::shifted, target);
        const auto blocks = static_cast<uint32_t>(blocks_for(spec, 5001));
        const Bits old =
            from_bytes(format.bytes, run_kernel(*device, emit(spec), blocks, {5001}, arrays));
        const Bits current =
            evaluate(handle, operation.problem(format), operation.call, inputs, 5001);
        for (size_t i = 0; i < old.size(); ++i) {
          ASSERT_EQ(ulp_error(format, old[i], format.decode(current[i])), 0)
              << name << " " << format.name;
        }
      }
    }
  }
}

TEST(Elementwise, ANegativeCountCoversTheSameElements) {
  const auto device = driver::open_device(std::nullopt);
  for (const Variant variant : kContiguousVariants) {
    const NamedSpec spec =
        plan(*find_operation("neg"), DType::i32, DType::i32, variant, device->facts().target);
    const int64_t tile = spec_of(spec).elements_per_block();
    for (const int64_t n : {int64_t{1}, tile, tile + 1, 3 * tile - 1, 3 * tile + 5}) {
      Bits values(static_cast<size_t>(n));
      std::iota(values.begin(), values.end(), 1);
      const Bytes in = to_bytes(4, values);
      for (uint64_t& value : values) value = -value;
      const auto blocks = static_cast<uint32_t>(blocks_for(spec, n));
      EXPECT_EQ(run_kernel(*device, emit(spec), blocks, {static_cast<uint64_t>(-n)}, {in, in}),
                to_bytes(4, values))
          << n;
    }
  }
}

// The whole grid is too much to simulate, so this runs the blocks at its two ends.
TEST(Elementwise, IndexesPastThirtyTwoBits) {
  constexpr int64_t kN = (int64_t{1} << 34) + 45;
  constexpr uint16_t kOne = 0x3C00;
  constexpr size_t kWindow = 16384;
  for (const Variant variant : kContiguousVariants) {
    const NamedSpec spec =
        plan(*find_operation("add"), DType::f16, DType::f16, variant, kTargets[1]);
    ptxgen::sim::GlobalMemory memory;
    const uint64_t skew = variant == Variant::shifted ? 6 : 0;
    const uint64_t array = memory.allocate(2 * kN + skew).value() + skew;
    const uint64_t window = array + 2 * (kN - kWindow);
    std::vector<uint16_t> values(kWindow, kOne);
    const auto host = std::bit_cast<uint64_t>(values.data());
    for (const uint64_t place : {array, window}) memory.copy(place, host, 2 * kWindow);

    const std::array<uint64_t, 4> arguments{kN, array, array, array};
    const auto last = static_cast<uint32_t>(blocks_for(spec, kN) - 1);
    for (const uint32_t block : {0U, last - 1, last}) {
      simulate(emit(spec), {.first_block = block, .arguments = arguments}, memory);
    }
    memory.copy(host, window, 2 * kWindow);
    EXPECT_THAT(std::vector(values.end() - 100, values.end()), testing::Each(0x4000));
    EXPECT_EQ(values.front(), kOne);
  }
}

}  // namespace
}  // namespace ocblas::test::elementwise_test
