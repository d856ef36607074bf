#pragma once

#include <gtest/gtest.h>

#include <span>

#include "ptxgen/ir/kernel.hpp"

namespace ocblas::test {

/// This fixture runs tests that need ptxas on each target. Without ptxas they are skipped, or fail
/// under CI=true.
class WithPtxas : public testing::TestWithParam<ptxgen::Target> {
 protected:
  void SetUp() override;

  /// Returns every error, warning, notice of lost speed, spill and stack, a line each.
  static std::string complaints_about(std::span<const ptxgen::Kernel> kernels);
  static void expect_assembles(std::span<const ptxgen::Kernel> kernels) {
    EXPECT_EQ(complaints_about(kernels), "");
  }
};

inline std::string target_name(const testing::TestParamInfo<ptxgen::Target>& info) {
  return "sm_" + std::to_string(info.param.sm);
}

}  // namespace ocblas::test
