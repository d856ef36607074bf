// Checks how OCBLAS_DEVICE chooses a simulated GPU, and that each one keeps to its limits.

#include <gmock/gmock.h>

#include "driver/device.hpp"
#include "driver/error.hpp"
#include "ptxgen/ir/async.hpp"
#include "support/environment.hpp"

namespace ocblas::test::sim_targets_test {
namespace {

using namespace ptxgen;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::shared_ptr<driver::Device> open(const std::string& name, const char* max_sm = "") {
  const ScopedVariable device("OCBLAS_DEVICE", name.c_str());
  const ScopedVariable limit("OCBLAS_MAX_SM", max_sm);
  EXPECT_FALSE(on_gpu());
  return driver::open_device(std::nullopt);
}

/// Returns why the device refuses a kernel for sm_`sm`, or nothing if it loads it.
std::string refusal(const std::string& device, int sm,
                    const std::function<void(Builder&)>& build) try {
  Builder b("probe", find_target(sm).value(), 128);
  build(b);
  open(device)->load(std::move(b).finish());
  return "";
} catch (const driver::DeviceError& error) {
  EXPECT_EQ(error.failure(), driver::Failure::not_supported);
  return error.what();
}

TEST(SimulatedTargets, AreChosenByName) {
  for (const Target& target : kTargets)
    EXPECT_EQ(open("sim:" + std::to_string(target.sm))->facts().target, target);
  EXPECT_EQ(open("sim")->facts().target.sm, 80);
  EXPECT_EQ(open("sim:90"), open("sim:90"));
  EXPECT_NE(open("sim:90"), open("sim:80"));
}

TEST(SimulatedTargets, ABadNameGetsTheChoices) {
  for (const char* name : {"sim:", "sim:70", "sim:90a", "sim:090", "sim90"}) {
    EXPECT_THAT([&] { open(name); },
                ThrowsMessage<driver::DeviceError>(testing::AllOf(
                    HasSubstr(name), HasSubstr("cuda, sim, sim:75, sim:80, sim:86, sim:89, "
                                               "sim:90, sim:100, sim:120 or unset"))));
  }
}

TEST(SimulatedTargets, ObeyMaxSmAsAGpuDoes) {
  EXPECT_EQ(open("sim:90", "80")->facts().target.sm, 80);
  EXPECT_EQ(open("sim:86", "120")->facts().target.sm, 86);
  EXPECT_FALSE(open("sim:100", "90")->facts().target.has(kWgmma));
  EXPECT_EQ(open("sim", "75")->facts().target.sm, 80);
  EXPECT_THAT([] { open("sim:90", "91"); },
              ThrowsMessage<driver::DeviceError>(HasSubstr("OCBLAS_MAX_SM")));
}

TEST(SimulatedTargets, HaveAsManyMultiprocessorsAsAskedFor) {
  const auto count = [](const char* device, const char* asked) {
    const ScopedVariable variable("OCBLAS_SIM_MULTIPROCESSORS", asked);
    return open(device)->facts().multiprocessors;
  };
  EXPECT_EQ(count("sim:90", ""), 4);
  EXPECT_EQ(count("sim:90", "132"), 132);
  EXPECT_EQ(count("sim", "132"), 4);
  for (const char* bad : {"0", "257", "8x", "many"}) {
    EXPECT_THAT([&] { count("sim:90", bad); },
                ThrowsMessage<driver::DeviceError>(HasSubstr("from 1 to 256")));
  }
}

TEST(SimulatedTargets, RefuseAKernelPastTheirLimits) {
  const auto large = [](Builder& b) { b.shared_memory(100 * 1024); };
  EXPECT_EQ(refusal("sim:90", 80, large), "");
  EXPECT_THAT(refusal("sim:86", 80, large), HasSubstr("limit of 99 KiB"));
  EXPECT_EQ(refusal("sim:90", 90, wgmma_fence), "");
  EXPECT_THAT(refusal("sim:100", 90, wgmma_fence), HasSubstr("sm_100 lacks wgmma_fence"));
  const auto clustered = [](Builder& b) { b.set_cluster_blocks(2); };
  EXPECT_EQ(refusal("sim:120", 90, clustered), "");
  EXPECT_THAT(refusal("sim:89", 90, clustered), HasSubstr("generated for sm_90"));
}

}  // namespace
}  // namespace ocblas::test::sim_targets_test
