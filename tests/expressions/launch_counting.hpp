#pragma once

#include <gtest/gtest.h>

#include "expressions/arrays.hpp"

namespace ocblas::test {

class LaunchCounting : public testing::Test {
 protected:
  /// The results are checked too, so that leaving out work does not pass.
  int64_t launches_of(const char* text, const std::vector<NamedTensor>& tensors) const {
    const int64_t before = launches();
    EXPECT_EQ(first_difference(h_.get(), trial_of(text, tensors)), "");
    return launches() - before;
  }

  int64_t launches() const { return h_.counter(OCBLAS_COUNTER_LAUNCHES); }

  Handle h_;
};

}  // namespace ocblas::test
