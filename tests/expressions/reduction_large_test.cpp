// These test reductions of more than 2^32 elements. The simulator runs the same checks on a small
// square.

#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>

#include "expressions/estimates.hpp"
#include "expressions/trial.hpp"
#include "ocblas/ocblas.hpp"
#include "support/environment.hpp"

namespace ocblas::test::reduction_large_test {
namespace {

/// Element (i, j) is line[i] + line[j], so the host needs only the line. Its one highest value is
/// next to the end, and its one lowest is the last.
class LargeReductions : public testing::TestWithParam<bool> {
 protected:
  static constexpr int kHighest = 5;
  static constexpr int kLowest = -4;

  static std::vector<int32_t> random_line(int64_t size) {
    std::mt19937_64 engine(1);
    std::vector<int32_t> line(static_cast<size_t>(size));
    for (int32_t& value : line) value = static_cast<int32_t>(engine() % 5) - 1;
    line.end()[-2] = kHighest;
    line.back() = kLowest;
    return line;
  }

  template <class T>
  Buffer<T> filled() const {
    Buffer<T> memory(h_, count_);
    Expr("x = r + c").run(h_, {{"r", column_}, {"c", device_line_}, {"x", square(memory)}});
    return memory;
  }

  template <class T>
  Tensor square(Buffer<T>& memory) const {
    return {memory, {side_, side_}};
  }

  /// Returns the first row, the last, and those at 2^31 and 2^32 elements.
  std::vector<int64_t> telling_rows() const {
    return {0, (int64_t{1} << 31) / side_ % side_, (int64_t{1} << 32) / side_ % side_, side_ - 1};
  }

  template <class Element, class T>
  std::vector<Element> row_of(const Buffer<T>& memory, int64_t row) const {
    std::vector<Element> host(line_.size());
    check(
        ocblas_memcpy(h_.get(), host.data(), memory.data() + row * side_, host.size() * sizeof(T)));
    return host;
  }

  int element(int64_t row, int64_t column) const {
    return line_.begin()[row] + line_.begin()[column];
  }

  /// Checks every reduction of `operand`, whose value is the square.
  void expect_every_reduction(const std::string& operand, std::vector<Argument> arguments) const {
    Buffer<int64_t> rows(h_, side_);
    Buffer<int64_t> columns(h_, side_);
    Buffer<int64_t> totals(h_, 3);
    const Tensor all = totals;
    arguments.insert(arguments.end(), {{"rows", rows},
                                       {"columns", columns},
                                       {"total", all.slice(0, 0, 1)},
                                       {"high", all.slice(0, 1, 2)},
                                       {"low", all.slice(0, 2, 3)}});
    Expr("t = " + operand +
         "; rows = sum(t, axis=1); columns = sum(t, axis=0); total = sum(t); high = argmax(t); low "
         "= argmin(t)")
        .run(h_, arguments);
    const int64_t line_sum = std::accumulate(line_.begin(), line_.end(), int64_t{0});
    std::vector<int64_t> sums(line_.begin(), line_.end());
    for (int64_t& sum : sums) sum = sum * side_ + line_sum;
    EXPECT_EQ(rows.to_host(), sums);
    EXPECT_EQ(columns.to_host(), sums);
    EXPECT_THAT(totals.to_host(),
                testing::ElementsAre(2 * side_ * line_sum, count_ - side_ - 2, count_ - 1));
  }

  Handle h_;
  int64_t side_ = (on_gpu() ? 65552 : 112) + (GetParam() ? 1 : 0);
  int64_t count_ = side_ * side_;
  std::vector<int32_t> line_ = random_line(side_);
  Buffer<int32_t> device_line_{h_, line_};
  Tensor column_{device_line_, {side_, 1}};
};

TEST_P(LargeReductions, InMemory) {
  Buffer<int8_t> x = filled<int8_t>();
  expect_every_reduction("x", {{"x", square(x)}});
}

TEST_P(LargeReductions, OfBroadcastOperands) {
  expect_every_reduction("r + c", {{"r", column_}, {"c", device_line_}});
}

TEST_P(LargeReductions, OfOneRowWhoseResultIsUsedAgain) {
  Buffer<int8_t> x = filled<int8_t>();
  Expr("x -= min(x)").run(h_, {{"x", x}});
  for (const int64_t row : telling_rows()) {
    std::vector<int8_t> expected(line_.size());
    for (int64_t i = 0; i < side_; ++i)
      expected.begin()[i] = static_cast<int8_t>(element(row, i) - 2 * kLowest);
    EXPECT_EQ(row_of<int8_t>(x, row), expected) << "row " << row;
  }
}

TEST_P(LargeReductions, OfBillionsOfShortRows) {
  Buffer<int8_t> x = filled<int8_t>();
  Buffer<int8_t> y(h_, count_);
  // Each row is an element and its successor.
  Expr("y = 99").run(h_, {{"y", y}});
  Expr("y = max(x, axis=1)")
      .run(h_, {{"x", Tensor(x, {count_ - 1, 2}, {1, 1})}, {"y", Tensor(y, {count_ - 1})}});
  for (const int64_t row : telling_rows()) {
    std::vector<int8_t> expected(line_.size(), 99);
    for (int64_t i = 0, next = row * side_ + 1; i < side_ && next < count_; ++i, ++next) {
      expected.begin()[i] =
          static_cast<int8_t>(std::max(element(row, i), element(next / side_, next % side_)));
    }
    EXPECT_EQ(row_of<int8_t>(y, row), expected) << "row " << row;
  }
}

TEST_P(LargeReductions, ANormInPlace) {
  Buffer<f16> x = filled<f16>();
  Expr("x = rms_norm(x, 1, 0.5)").run(h_, {{"x", square(x)}});
  const Arithmetic in(OCBLAS_F16);
  for (const int64_t row : telling_rows()) {
    Estimates inputs;
    for (int64_t i = 0; i < side_; ++i)
      inputs.push_back({static_cast<long double>(element(row, i))});
    const Estimates expected = in.rms_norm(inputs, 0.5);
    const std::vector<uint16_t> got = row_of<uint16_t>(x, row);
    for (size_t i = 0; i < got.size(); ++i) {
      ASSERT_TRUE(in.stored(expected[i], kF16).allows(kF16.decode(got[i])))
          << "element " << i << " of row " << row << " is " << kF16.decode(got[i]) << ", not "
          << expected[i];
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, LargeReductions, testing::Bool(),
                         [](const auto& row) { return row.param ? "OddSide" : "WholeRuns"; });

}  // namespace
}  // namespace ocblas::test::reduction_large_test
