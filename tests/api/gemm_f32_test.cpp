// These hold f32 products to the error bound of an f32 loop, on data that is hard for bf16 parts.

#include <gmock/gmock.h>

#include <bit>
#include <cmath>

#include "support/environment.hpp"
#include "support/guarded_array.hpp"

namespace ocblas::test::gemm_f32_test {
namespace {

using Floats = std::vector<float>;
using testing::HasSubstr;

/// The parameter says whether x, and whether w, lies by columns.
class F32Products : public testing::TestWithParam<std::tuple<bool, bool>> {
 protected:
  using Element = std::function<float(int64_t line, int64_t k)>;

  void SetUp() override { SKIP_WITHOUT_GPU_OR_SIMULATED_HOPPER(); }

  /// Computes y = x @ w. A line is a row of x or a column of w.
  void multiply(const Element& of_x, const Element& of_w) {
    const auto fill = [&](Floats& values, int64_t lines, const Element& element) {
      values.clear();
      for (int64_t i = 0; i < lines * k_; ++i) values.push_back(element(i / k_, i % k_));
    };
    fill(x_, m_, of_x);
    fill(w_, n_, of_w);
    const auto [x_by_columns, w_by_columns] = GetParam();
    const Buffer<float> x(h_, x_by_columns ? transposed(x_) : x_);
    const Buffer<float> w(h_, w_by_columns ? w_ : transposed(w_));
    Buffer<float> y(h_, m_ * n_);
    const std::vector<Argument> arguments{
        {"x", x_by_columns ? Tensor(x, {k_, m_}).transpose() : Tensor(x, {m_, k_})},
        {"w", w_by_columns ? Tensor(w, {n_, k_}).transpose() : Tensor(w, {k_, n_})},
        {"y", Tensor(y, {m_, n_})}};
    const Expr product("y = x @ w");
    product.run(h_, arguments);
    y_ = y.to_host();
    kernel_ = product.explain(h_, arguments).launches.back().kernel;
  }

  /// Returns the root mean square of the errors, over 2^-24 times the sum of the terms' sizes.
  double expect_within_bound() const {
    EXPECT_THAT(kernel_, HasSubstr("bf16x6"));
    const int64_t steps = (k_ + 31) / 32;
    double squares = 0;
    for (size_t i = 0; i < y_.size(); ++i) {
      Extended exact = 0;
      Extended sizes = 0;
      for_each_term(i, [&](float a, float b) {
        exact += Extended{a} * b;
        sizes += fabs(Extended{a} * b);
      });
      const Extended error = fabs(y_[i] - exact);
      const Extended unit = sizes * 0x1p-24;
      if (!(error <=
            static_cast<Extended>(24 + steps) * unit + static_cast<Extended>(k_) * 0x1p-149)) {
        ADD_FAILURE() << "element " << i << " is " << y_[i] << ", not " << exact;
        break;
      }
      if (unit > 0) squares += static_cast<double>(error / unit * (error / unit));
    }
    return std::sqrt(squares / static_cast<double>(y_.size()));
  }

  template <class Use>
  void for_each_term(size_t element, const Use& use) const {
    const auto k = static_cast<size_t>(k_);
    const auto n = static_cast<size_t>(n_);
    for (size_t i = 0; i < k; ++i) use(x_[element / n * k + i], w_[element % n * k + i]);
  }

  float by_loop(size_t element) const {
    float sum = 0;
    for_each_term(element, [&](float a, float b) { sum = std::fma(a, b, sum); });
    return sum;
  }

  Element between(float from, float to) {
    return [this, from, to](int64_t, int64_t) {
      return std::uniform_real_distribution(from, to)(random_);
    };
  }

  /// The numbers have either sign, and any exponent in the range.
  Element with_exponents(int from, int to) {
    return [this, from, to](int64_t, int64_t) {
      const float size = std::uniform_real_distribution(1.0F, 2.0F)(random_);
      const float value = std::ldexp(size, std::uniform_int_distribution(from, to)(random_));
      return random_() % 2 == 0 ? value : -value;
    };
  }

  Floats transposed(const Floats& lines) const {
    const auto k = static_cast<size_t>(k_);
    Floats result(lines.size());
    for (size_t i = 0; i < lines.size(); ++i) result[i % k * (lines.size() / k) + i / k] = lines[i];
    return result;
  }

  Handle h_;
  std::mt19937 random_{1};
  int64_t m_ = on_gpu() ? 508 : 124;
  int64_t n_ = on_gpu() ? 516 : 132;
  int64_t k_ = on_gpu() ? 236 : 108;
  Floats x_;
  Floats w_;
  Floats y_;
  std::string kernel_;
};

TEST_P(F32Products, AreAsAccurateAsALoopOnPositiveData) {
  multiply(between(0, 1), between(0, 1));
  // An f32 loop has 0.23 times the root of k here.
  EXPECT_LT(expect_within_bound(), 0.23 * std::sqrt(k_));
}

TEST_P(F32Products, HoldTheBoundOverWideRanges) {
  multiply(with_exponents(-149, 30), with_exponents(-60, 30));
  expect_within_bound();
  multiply(with_exponents(-149, -120), with_exponents(-20, 80));
  expect_within_bound();
  multiply(with_exponents(-85, -60), with_exponents(-85, -60));
  expect_within_bound();
  multiply(with_exponents(60, 127), with_exponents(-149, -10));
  expect_within_bound();
}

TEST_P(F32Products, HoldTheBoundWhereTermsCancel) {
  const Element near_one = between(1, 1.001F);
  multiply([&](int64_t line, int64_t k) { return near_one(line, k) * (2 * k < k_ ? 1.0F : -1.0F); },
           near_one);
  expect_within_bound();
}

// Each part of these numbers is as large as it can be, and so is what the products leave out.
TEST_P(F32Products, HoldTheBoundWhereThePartsAreLargest) {
  const auto awkward = [&](int64_t, int64_t) {
    return std::bit_cast<float>(static_cast<uint32_t>(0x3F807F3F + (random_() % 4 << 16)));
  };
  multiply(awkward, awkward);
  expect_within_bound();
}

TEST_P(F32Products, AreExactWithTheIdentity) {
  const Element any = with_exponents(-149, 127);
  const auto values = [&](int64_t line, int64_t k) {
    return line == 3 ? 3.40282347e38F : line == 4 ? 1 + 0x1p-23F : any(line, k);
  };
  const auto identity = [&](int64_t line, int64_t k) { return line % k_ == k ? 1.0F : 0.0F; };
  for (const bool is_on_left : {false, true}) {
    is_on_left ? multiply(identity, values) : multiply(values, identity);
    EXPECT_THAT(kernel_, HasSubstr("bf16x6"));
    for (size_t i = 0; i < y_.size(); ++i) ASSERT_EQ(y_[i], by_loop(i)) << i;
  }
}

TEST_P(F32Products, KeepInfinitiesAndNanInTheirLines) {
  const auto plain = [](int64_t line, int64_t k) {
    return std::sin(static_cast<float>(line * 131 + k));
  };
  multiply(plain, plain);
  const Floats usual = y_;
  multiply(
      [&](int64_t line, int64_t k) {
        return line == 5 && k == 70            ? INFINITY
               : line == m_ - 1 && k == k_ - 1 ? NAN
                                               : plain(line, k);
      },
      [&](int64_t line, int64_t k) {
        return line == n_ - 1 && k == 3 ? -INFINITY : plain(line, k);
      });
  int64_t changed = 0;
  for (size_t i = 0; i < y_.size(); ++i) {
    const float expected = std::isfinite(by_loop(i)) ? usual[i] : by_loop(i);
    ASSERT_THAT(y_[i], testing::NanSensitiveFloatNear(expected, 0)) << i;
    changed += std::isfinite(expected) ? 0 : 1;
  }
  EXPECT_EQ(changed, 2 * n_ + m_ - 2);
}

TEST_P(F32Products, LeaveTheTensorCoresWhenAskedToOrShallow) {
  h_.set_math_mode(OCBLAS_MATH_FMA);
  k_ = 32;
  multiply(between(-1, 1), between(-1, 1));
  EXPECT_THAT(kernel_, HasSubstr("fma"));
  h_.set_math_mode(OCBLAS_MATH_DEFAULT);
  k_ = 28;
  multiply(between(-1, 1), between(-1, 1));
  EXPECT_THAT(kernel_, HasSubstr("fma"));
}

INSTANTIATE_TEST_SUITE_P(Layouts, F32Products, testing::Combine(testing::Bool(), testing::Bool()));

}  // namespace

}  // namespace ocblas::test::gemm_f32_test
