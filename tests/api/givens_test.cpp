// These test that rotg and rotmg give known results, and that the rotations do what they are for.

#include <gmock/gmock.h>

#include <random>

#include "support/blas_routines.hpp"
#include "support/refusal.hpp"

namespace ocblas::test::givens_test {
namespace {

template <class Real>
class Givens : public WithPointerModes<Real> {
 protected:
  using Doubles = std::vector<Real>;
  static constexpr Real kUntouched = 77;

  /// Returns r, z, c and s.
  Doubles rotg(Real a, Real b) {
    Real* x = this->scalars({a, b, kUntouched, kUntouched});
    EXPECT_OK(Routines<Real>::rotg(this->h_.get(), x, x + 1, x + 2, x + 3));
    return this->last_scalars();
  }

  /// Returns d1, d2, x1, y1 and param.
  Doubles rotmg(Doubles inputs) {
    inputs.resize(9, kUntouched);
    Real* x = this->scalars(inputs);
    EXPECT_OK(Routines<Real>::rotmg(this->h_.get(), x, x + 1, x + 2, x + 3, x + 4));
    return this->last_scalars();
  }

  static void expect_near(const Doubles& got, const std::vector<long double>& exact) {
    ASSERT_EQ(got.size(), exact.size());
    for (size_t i = 0; i < got.size(); ++i) {
      EXPECT_LE(std::abs(got[i] - exact[i]),
                8 * std::numeric_limits<Real>::epsilon() * std::abs(exact[i]))
          << i << " is " << got[i];
    }
  }
};
TYPED_TEST_SUITE(Givens, RealTypes, RealNames);

TYPED_TEST(Givens, RotgTakesTheSignOfTheLargerAndNeverOverflows) {
  using Limits = std::numeric_limits<TypeParam>;
  this->in_both_modes([&] {
    this->expect_near(this->rotg(4, -3), {5, -0.6L, 0.8L, -0.6L});
    this->expect_near(this->rotg(3, -4), {-5, -5 / 3.0L, -0.6L, 0.8L});
    this->expect_near(this->rotg(-2, 0), {-2, 0, 1, 0});
    this->expect_near(this->rotg(0, -2), {-2, 1, 0, 1});
    this->expect_near(this->rotg(0, 0), {0, 0, 1, 0});
    for (const TypeParam unit : {Limits::max() / 8, Limits::denorm_min()}) {
      this->expect_near(this->rotg(4 * unit, 3 * unit), {5.0L * unit, 0.6L, 0.8L, 0.6L});
    }
  });
}

TYPED_TEST(Givens, RotmgWritesOnlyWhatItsFlagDoesNotImply) {
  constexpr long double kSame = 77;
  this->in_both_modes([&] {
    this->expect_near(this->rotmg({1, 1, 2, 1}), {0.8L, 0.8L, 2.5, 1, 0, kSame, -0.5, 0.5, kSame});
    this->expect_near(this->rotmg({1, 1, 1, 2}), {0.8L, 0.8L, 2.5, 2, 1, 0.5, kSame, kSame, 0.5});
    this->expect_near(this->rotmg({3, 2, 5, 0}), {3, 2, 5, 0, -2, kSame, kSame, kSame, kSame});
    this->expect_near(this->rotmg({-1, 2, 5, 0}), {0, 0, 0, 0, -1, 0, 0, 0, 0});
    this->expect_near(this->rotmg({1, -2, 1, 3}), {0, 0, 0, 3, -1, 0, 0, 0, 0});
    EXPECT_EQ(this->rotmg({INFINITY, 1, 1, 1})[0], HUGE_VAL);
  });
}

// H takes (x1, y1) to (x1', 0), and H^T D' H = D.
TYPED_TEST(Givens, RotmgKeepsWeightedLengthsThroughRescaling) {
  this->in_both_modes([&] {
    std::mt19937 random(1);
    const auto around = [&](double bits) {
      return static_cast<TypeParam>(std::exp2(std::uniform_real_distribution(-bits, bits)(random)));
    };
    for (int trial = 0; trial < 200; ++trial) {
      const std::vector<TypeParam> in{around(55), around(55), around(3), -around(3)};
      const std::vector<TypeParam> out = this->rotmg(in);
      const TypeParam flag = out[4];
      const long double h11 = flag == 0 ? 1 : out[5];
      const long double h21 = flag == 1 ? -1 : out[6];
      const long double h12 = flag == 1 ? 1 : out[7];
      const long double h22 = flag == 0 ? 1 : out[8];
      this->expect_near(
          {out[2], in[2], in[0], in[1]},
          {h11 * in[2] + h12 * in[3], -h22 * in[3] / h21, out[0] * h11 * h11 + out[1] * h21 * h21,
           out[0] * h12 * h12 + out[1] * h22 * h22});
      EXPECT_THAT((std::vector{out[0], out[1]}),
                  testing::Each(testing::AllOf(testing::Gt(0x1p-24), testing::Lt(0x1p24))));
    }
  });
}

TEST(GivensRefusals, NameTheCauseAndWriteNothing) {
  Handle handle;
  std::array<float, 9> x{1, 2, 3, 4};
  const std::array<float, 9> before = x;
  const auto rotg = [&](size_t s) {
    return ocblas_srotg(handle.get(), x.data(), &x[1], &x[2], &x[s]);
  };
  EXPECT_REFUSED(rotg(0), OVERLAP, "a and s");
  EXPECT_REFUSED(ocblas_srotmg(handle.get(), x.data(), &x[1], &x[2], &x[8], &x[4]), OVERLAP,
                 "param", "y1");
  EXPECT_REFUSED(ocblas_srotg(handle.get(), x.data(), &x[1], nullptr, &x[3]), INVALID_POINTER,
                 "c is null");
  const Stream stream(handle);
  handle.set_stream(stream);
  handle.capture([&] { EXPECT_REFUSED(rotg(3), INVALID_VALUE, "host", "captured"); });
  EXPECT_EQ(x, before);
}

}  // namespace
}  // namespace ocblas::test::givens_test
