#pragma once

#include <gtest/gtest.h>

#include <deque>
#include <functional>

#include "ocblas/ocblas.hpp"

namespace ocblas::test {

template <class Real>
struct Routines;

// clang-format off
#define OCBLAS_ROUTINES(p, Real) \
  template <> \
  struct Routines<Real> { \
    static constexpr auto axpy = ocblas_##p##axpy; \
    static constexpr auto scal = ocblas_##p##scal; \
    static constexpr auto copy = ocblas_##p##copy; \
    static constexpr auto swap = ocblas_##p##swap; \
    static constexpr auto rot = ocblas_##p##rot; \
    static constexpr auto rotg = ocblas_##p##rotg; \
    static constexpr auto rotm = ocblas_##p##rotm; \
    static constexpr auto rotmg = ocblas_##p##rotmg; \
    static constexpr auto dot = ocblas_##p##dot; \
    static constexpr auto nrm2 = ocblas_##p##nrm2; \
    static constexpr auto asum = ocblas_##p##asum; \
    static constexpr auto iamax = ocblas_i##p##amax; \
    static constexpr auto iamin = ocblas_i##p##amin; \
    static constexpr auto gemv = ocblas_##p##gemv; \
    static constexpr auto gemm = ocblas_##p##gemm; \
    static constexpr auto gemm_strided_batched = ocblas_##p##gemm_strided_batched; \
    static constexpr auto ger = ocblas_##p##ger; \
  }
// clang-format on
OCBLAS_ROUTINES(s, float);
OCBLAS_ROUTINES(d, double);

using RealTypes = testing::Types<float, double>;

struct RealNames {
  template <class Real>
  static std::string GetName(int position) {
    return std::to_string(position);
  }
};

template <class Real>
class WithPointerModes : public testing::Test {
 protected:
  void in_both_modes(const std::function<void()>& checks) {
    for (const ocblas_pointer_mode_t mode :
         {OCBLAS_POINTER_MODE_HOST, OCBLAS_POINTER_MODE_DEVICE}) {
      SCOPED_TRACE(mode == OCBLAS_POINTER_MODE_HOST ? "on the host" : "on the device");
      check(ocblas_set_pointer_mode(h_.get(), mode_ = mode));
      checks();
    }
  }

  /// Puts the scalars where the pointer mode wants them. They last as long as the test.
  Real* scalars(const std::vector<Real>& values) {
    if (mode_ == OCBLAS_POINTER_MODE_HOST) return on_host_.emplace_back(values).data();
    return on_device_.emplace_back(h_, values).data();
  }

  /// Returns the latest of those scalars, as they are now.
  std::vector<Real> last_scalars() const {
    return mode_ == OCBLAS_POINTER_MODE_HOST ? on_host_.back() : on_device_.back().to_host();
  }

  /// Returns what `call` stores at the pointer that it is given, which is where the pointer mode
  /// wants it.
  template <class Result = Real, class Call>
  Result result_of(const Call& call) {
    constexpr Result kGuard = -77;
    std::vector<Result> three(3, kGuard);
    Buffer<Result> on_device(h_, three);
    const bool is_on_host = mode_ == OCBLAS_POINTER_MODE_HOST;
    check(call((is_on_host ? three.data() : on_device.data()) + 1));
    if (!is_on_host) three = on_device.to_host();
    EXPECT_TRUE(three[0] == kGuard && three[2] == kGuard);
    return three[1];
  }

  Handle h_;

 private:
  ocblas_pointer_mode_t mode_ = OCBLAS_POINTER_MODE_HOST;
  std::deque<std::vector<Real>> on_host_;
  std::deque<Buffer<Real>> on_device_;
};

}  // namespace ocblas::test
