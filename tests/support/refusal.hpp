#pragma once

#include <gtest/gtest.h>

#include <string_view>

#include "ocblas/ocblas.h"

namespace ocblas::test {

/// Checks that a call gave `expected`, and left a message holding each of `parts`.
inline testing::AssertionResult refused(ocblas_status_t status, ocblas_status_t expected,
                                        std::initializer_list<std::string_view> parts) {
  const std::string_view message = ocblas_last_error();
  if (status != expected) {
    return testing::AssertionFailure() << ocblas_status_name(status) << " (" << message << ")";
  }
  for (const std::string_view part : parts) {
    if (message.find(part) == std::string_view::npos) {
      return testing::AssertionFailure() << "'" << part << "' is not in: " << message;
    }
  }
  return testing::AssertionSuccess();
}

inline testing::AssertionResult succeeded(ocblas_status_t status) {
  return refused(status, OCBLAS_STATUS_SUCCESS, {});
}

}  // namespace ocblas::test

#define EXPECT_REFUSED(call, status, ...) \
  EXPECT_TRUE(ocblas::test::refused(call, OCBLAS_STATUS_##status, {__VA_ARGS__}))
#define EXPECT_OK(call) EXPECT_TRUE(ocblas::test::succeeded(call))
#define ASSERT_OK(call) ASSERT_TRUE(ocblas::test::succeeded(call))
