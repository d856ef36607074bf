// These test batches of tiny matrices with random sizes, layouts and epilogues. The elements are
// small whole numbers, so every bit of a result is known.

#include <gmock/gmock.h>

#include <list>

#include "support/environment.hpp"
#include "support/guarded_array.hpp"

namespace ocblas::test::gemm_tiny_test {
namespace {

constexpr int64_t kGroups = 3;

/// This is a batch along two axes, with NaN round it and in its gaps.
class Batch {
 public:
  /// Unless it `is_dense`, it may have padding, be misaligned, and lie by columns.
  Batch(const Handle& handle, std::mt19937& random, const Format& format, int64_t count,
        int64_t rows, int64_t columns, bool is_dense, bool by_columns)
      : lines_(draw_lines(random, count, by_columns ? columns : rows, by_columns ? rows : columns,
                          is_dense)),
        by_columns_(by_columns),
        array_(handle, format, lines_, whole_numbers(random, lines_.size()),
               is_dense ? 0 : static_cast<int64_t>(random() % 3)),
        tensor_{array_.data(),
                nullptr,
                0,
                format.dtype,
                4,
                {count == 1 ? 1 : kGroups, count == 1 ? 1 : count / kGroups, rows, columns},
                {count / kGroups * lines_.stride, lines_.stride, by_columns ? 1 : lines_.step,
                 by_columns ? lines_.step : 1}} {}

  const ocblas_tensor_t& tensor() const { return tensor_; }
  const GuardedArray& array() const { return array_; }

  /// An axis of one element is broadcast.
  size_t place(int64_t matrix, int64_t row, int64_t column) const {
    if (by_columns_) std::swap(row, column);
    return static_cast<size_t>((matrix % lines_.batch * lines_.count + row % lines_.count) *
                                   lines_.length +
                               column % lines_.length);
  }
  double at(int64_t matrix, int64_t row, int64_t column) const {
    return array_.given()[place(matrix, row, column)];
  }

 private:
  static Lines draw_lines(std::mt19937& random, int64_t count, int64_t lines, int64_t length,
                          bool is_dense) {
    const auto padding = [&] { return is_dense ? 0 : static_cast<int64_t>(random() % 3); };
    const int64_t step = length + padding();
    return {lines, step, length, count, lines * step + padding()};
  }

  static Doubles whole_numbers(std::mt19937& random, int64_t count) {
    Doubles values(static_cast<size_t>(count));
    for (double& value : values) value = static_cast<double>(random() % 3) - 1;
    return values;
  }

  Lines lines_;
  bool by_columns_;
  GuardedArray array_;
  ocblas_tensor_t tensor_;
};

void expect_exact(const Handle& handle, const Format& format, unsigned seed) {
  std::mt19937 random(seed);
  const auto side = [&] {
    constexpr std::array<int64_t, 12> kSides{2, 3, 4, 5, 7, 8, 12, 16, 17, 24, 31, 32};
    return kSides[random() % kSides.size()];
  };
  const int64_t m = side();
  const int64_t n = side();
  const int64_t k = seed % 7 == 6 ? 1 : side();
  const int64_t count = kGroups * (on_gpu() ? 1001 : 43);
  const bool has_epilogue = seed % 3 == 2;
  const bool has_two = seed % 6 == 5;
  const bool is_dense = seed % 4 < 2;
  SCOPED_TRACE(testing::Message() << "seed " << seed << ": " << m << " x " << n << " x " << k);
  std::list<Batch> all;
  std::vector<Argument> arguments;
  const auto add = [&](const char* name, int64_t its_count, int64_t rows,
                       int64_t columns) -> const Batch& {
    const Batch& own = all.emplace_back(handle, random, format, its_count, rows, columns, is_dense,
                                        random() % 3 == 0);
    arguments.emplace_back(name, own.tensor());
    return own;
  };
  const Batch& x = add("x", count, m, k);
  const Batch& w = add("w", seed % 5 == 4 ? 1 : count, k, n);
  const Batch& y = add("y", count, m, n);
  const Batch* v = has_two ? &add("v", count, k, n) : nullptr;
  const Batch* bias = has_epilogue && !has_two ? &add("bias", 1, 1, n) : nullptr;
  const Expr expr(has_two        ? "y += x @ w - x @ v"
                  : has_epilogue ? "y += x @ w + bias"
                                 : "y = x @ w");
  expr.run(handle, arguments);
  EXPECT_THAT(expr.explain(handle, arguments).launches.at(0).kernel, testing::HasSubstr("tiny"));

  const Doubles got = y.array().read();
  for (int64_t place = 0; place < count * m * n; ++place) {
    const int64_t matrix = place / (m * n);
    const int64_t i = place / n % m;
    const int64_t j = place % n;
    double sum =
        (has_epilogue ? y.at(matrix, i, j) : 0) + (bias != nullptr ? bias->at(0, 0, j) : 0);
    for (int64_t l = 0; l < k; ++l)
      sum += x.at(matrix, i, l) * (w.at(matrix, l, j) - (v != nullptr ? v->at(matrix, l, j) : 0));
    ASSERT_EQ(got[y.place(matrix, i, j)], sum)
        << "row " << i << ", column " << j << " of " << matrix;
  }
}

TEST(TinyBatches, AreExact) {
  const Handle handle;
  for (unsigned seed = 0; seed < 60 && !HasFailure(); ++seed)
    expect_exact(handle, kFloatFormats[seed / 3 % kFloatFormats.size()], seed);
}

}  // namespace

}  // namespace ocblas::test::gemm_tiny_test
