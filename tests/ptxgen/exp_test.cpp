#include <gtest/gtest.h>

#include "ptxgen/builder.hpp"
#include "ptxgen/math/math.hpp"
#include "support/formats.hpp"
#include "support/kernel_runner.hpp"

namespace ocblas::test {
namespace {

using namespace ptxgen;

TEST(Exp, IsWithinOneUlp) {
  constexpr int kThreads = 256;
  constexpr uint32_t kBlocks = 256;
  const auto device = driver::open_device(std::nullopt);
  for (const auto& [format, type] : {std::pair{kF32, Type::f32}, std::pair{kF64, Type::f64}}) {
    Builder b("exp", device->facts().target, kThreads);
    const Value index = convert(Type::u64, b.block_index() * kThreads + b.thread_index());
    const Value address = b.parameter("values", Type::u64) + index * format.bytes;
    const Value result = math::exp(b.load(type, 1, address)[0], math::Accuracy::full);
    b.store(address, {&result, 1});

    Bits inputs = random_values(format, size_t{kBlocks} * kThreads, 1);
    std::ranges::copy(special_values(format), inputs.begin());
    const Bits results = from_bytes(
        format.bytes,
        run_kernel(*device, std::move(b).finish(), kBlocks, {}, {to_bytes(format.bytes, inputs)}));
    for (size_t i = 0; i < inputs.size(); ++i) {
      const double x = format.decode(inputs[i]);
      ASSERT_LE(format.error(results[i], exp(Wide{x})), 1) << format.name << " at " << x;
    }
  }
}

}  // namespace
}  // namespace ocblas::test
