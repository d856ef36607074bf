// These test softmax, log_softmax, rms_norm and layer_norm, as named calls.

#include <gmock/gmock.h>

#include "support/environment.hpp"
#include "support/guarded_array.hpp"
#include "support/refusal.hpp"

namespace ocblas::test::row_operations_test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::IsNan;
using Row = std::vector<Extended>;

enum class Operation : uint8_t { softmax, log_softmax, rms_norm, layer_norm };

constexpr double kEps = 0x1p-7;

struct Shape {
  int64_t rows;
  int64_t cols;
  int64_t ldx;
  /// With 0, the operation works in place.
  int64_t ldy;
  int64_t shift = 0;
};

struct Problem {
  Operation operation;
  Format format;
  Format wformat;
  bool has_w = true;
  bool has_b = true;
};

/// This holds an exact result, and the size of the terms whose rounding errors reach it.
struct Exact {
  Extended value;
  Extended scale;
};

std::vector<Exact> exact_softmax(const Row& x, bool is_log) {
  const Extended largest = std::ranges::max(x);
  Extended total = 0;
  for (const Extended value : x) total += exp(value - largest);
  const Extended log_total = log(total);
  std::vector<Exact> y;
  y.reserve(x.size());
  for (const Extended value : x) {
    const Extended logarithm = value - largest - log_total;
    const Extended result = is_log ? logarithm : exp(logarithm);
    y.push_back({result, is_log ? 1 - logarithm : result * (1 + (largest - value) / 2)});
  }
  return y;
}

std::vector<Exact> exact_norm(const Row& x, const Row& w, const Row& b, bool is_centred) {
  const auto n = static_cast<Extended>(x.size());
  Extended mean = 0;
  Extended mean_size = 0;
  for (const Extended value : is_centred ? x : Row()) {
    mean += value / n;
    mean_size += fabs(value) / n;
  }
  Extended square = kEps;
  for (const Extended value : x) square += (value - mean) * (value - mean) / n;
  const Extended root = sqrt(square);
  std::vector<Exact> y;
  y.reserve(x.size());
  for (size_t i = 0; i < x.size(); ++i) {
    y.push_back(
        {(x[i] - mean) / root * w[i] + b[i], (fabs(x[i] - mean) + mean_size) / root * fabs(w[i])});
  }
  return y;
}

Row row_of(const GuardedArray& array, int64_t row, int64_t cols) {
  const auto first = array.given().begin() + row * cols;
  return {first, first + cols};
}

class RowOperations : public testing::Test {
 protected:
  ocblas_status_t call(const Problem& p, const Shape& s, const void* x, const void* w,
                       const void* b, void* y) const {
    ocblas_handle_t h = handle_.get();
    const ocblas_dtype_t dtype = p.format.dtype;
    if (p.operation == Operation::softmax)
      return ocblas_softmax(h, dtype, s.rows, s.cols, x, s.ldx, y, s.ldy);
    if (p.operation == Operation::log_softmax)
      return ocblas_log_softmax(h, dtype, s.rows, s.cols, x, s.ldx, y, s.ldy);
    if (p.operation == Operation::rms_norm)
      return ocblas_rms_norm(h, dtype, s.rows, s.cols, kEps, x, s.ldx, p.wformat.dtype, w, y,
                             s.ldy);
    return ocblas_layer_norm(h, dtype, s.rows, s.cols, kEps, x, s.ldx, p.wformat.dtype, w, b, y,
                             s.ldy);
  }

  void expect_reference(const Problem& p, Shape s, double mean = 0.5) {
    SCOPED_TRACE(testing::Message() << "operation " << static_cast<int>(p.operation) << " of "
                                    << p.format.name << ", " << s.rows << " by " << s.cols);
    std::mt19937 random(1);
    const Doubles values = uniform(random, s.rows * s.cols, mean - 4, mean + 4);
    const auto cols = static_cast<size_t>(s.cols);
    const bool has_b = p.has_b && p.operation == Operation::layer_norm;
    const bool is_in_place = s.ldy == 0;
    if (is_in_place) s.ldy = s.ldx;
    GuardedArray x(handle_, p.format, {s.rows, s.ldx, s.cols}, values, s.shift);
    GuardedArray y(handle_, p.format, {s.rows, s.ldy, s.cols}, values, 3 * s.shift);
    GuardedArray w(handle_, p.wformat, {s.cols, 1},
                   p.has_w ? uniform(random, s.cols) : Doubles(cols, 1), s.shift);
    GuardedArray b(handle_, p.wformat, {s.cols, 1},
                   has_b ? uniform(random, s.cols) : Doubles(cols, 0));
    ASSERT_OK(call(p, s, is_in_place ? y.data() : x.data(), p.has_w ? w.data() : nullptr,
                   has_b ? b.data() : nullptr, y.data()));
    const Doubles got = y.read();
    for (int64_t row = 0; row < s.rows; ++row) {
      const Row in = row_of(x, row, s.cols);
      const std::vector<Exact> exact =
          p.operation <= Operation::log_softmax
              ? exact_softmax(in, p.operation == Operation::log_softmax)
              : exact_norm(in, row_of(w, 0, s.cols), row_of(b, 0, s.cols),
                           p.operation == Operation::layer_norm);
      for (size_t i = 0; i < cols; ++i) {
        // The 16-bit types may take a cheaper exponential.
        const Extended slack =
            4 * computed_epsilon(p.format) * exact[i].scale + p.format.ulp(exact[i].value) / 10;
        ASSERT_TRUE(
            is_near(p.format, got[static_cast<size_t>(row) * cols + i], exact[i].value, slack))
            << "row " << row << ", column " << i;
      }
    }
  }

  void expect_reference_everywhere(Operation operation) {
    std::vector<Shape> shapes{{1, 1, 1, 1},       {3, 1, 2, 1},       {9, 128, 128, 128},
                              {5, 33, 40, 35, 1}, {3, 1000, 1008, 0}, {1, 5001, 5001, 5001}};
    if (on_gpu())
      shapes.insert(shapes.end(), {{40, 4096, 4096, 4096},
                                   {3, 32'768, 32'768, 0},
                                   {2, 131'072, 131'072, 131'080},
                                   {1, 600'001, 600'001, 0}});
    // A cluster shares a row of this width.
    if (on_simulated_hopper()) shapes.push_back({1, 65'539, 65'539, 0});
    for (const Format& format : kFloatFormats) {
      for (const Shape& shape : shapes) expect_reference({operation, format, format}, shape);
    }
  }

  /// Returns the result for one row of f32, without w and b.
  std::vector<float> result(Operation operation, const std::vector<float>& row) {
    Buffer<float> x(handle_, row);
    EXPECT_OK(call({operation, kF32, kF32}, {1, x.size(), x.size(), x.size()}, x.data(), nullptr,
                   nullptr, x.data()));
    return x.to_host();
  }

  Handle handle_;
};

TEST_F(RowOperations, Softmax) { expect_reference_everywhere(Operation::softmax); }
TEST_F(RowOperations, LogSoftmax) { expect_reference_everywhere(Operation::log_softmax); }
TEST_F(RowOperations, RmsNorm) { expect_reference_everywhere(Operation::rms_norm); }
TEST_F(RowOperations, LayerNorm) { expect_reference_everywhere(Operation::layer_norm); }

TEST_F(RowOperations, WeightsMayBeOfAnotherTypeOrNull) {
  constexpr Shape kShape{4, 72, 72, 72};
  for (const Operation norm : {Operation::rms_norm, Operation::layer_norm}) {
    expect_reference({norm, kBf16, kF32}, kShape);
    expect_reference({norm, kF32, kF16}, kShape);
    expect_reference({norm, kF64, kF32}, kShape);
    expect_reference({.operation = norm, .format = kF32, .wformat = kF32, .has_w = false}, kShape);
    expect_reference({.operation = norm, .format = kF16, .wformat = kF16, .has_b = false}, kShape);
  }
}

TEST_F(RowOperations, ALargeMeanCostsNoMoreThanItsRounding) {
  for (const Operation operation :
       {Operation::softmax, Operation::log_softmax, Operation::layer_norm})
    expect_reference({operation, kF32, kF32}, {3, 500, 500, 500}, 1e4);
}

TEST_F(RowOperations, SpecialValues) {
  EXPECT_THAT(result(Operation::softmax, {3e38F, -INFINITY, 3e38F, -3e38F}),
              ElementsAre(0.5, 0, 0.5, 0));
  EXPECT_THAT(result(Operation::log_softmax, {-INFINITY, 7, -200}),
              ElementsAre(-INFINITY, 0, -207));
  for (const Operation operation : {Operation::softmax, Operation::log_softmax}) {
    EXPECT_THAT(result(operation, {-INFINITY, -INFINITY}), Each(IsNan()));
    EXPECT_THAT(result(operation, {1, NAN, 2}), Each(IsNan()));
  }
  EXPECT_THAT(result(Operation::layer_norm, {5, 5, 5, 5}), Each(0));
  for (const Operation norm : {Operation::rms_norm, Operation::layer_norm}) {
    EXPECT_THAT(result(norm, {1, NAN}), Each(IsNan()));
    const std::vector<float> zeros = result(norm, {-0.0F, 0.0F, 1, -1});
    EXPECT_TRUE(std::signbit(zeros[0]) && !std::signbit(zeros[1]));
  }
}

TEST_F(RowOperations, OfNothingSucceedWhateverThePointers) {
  for (const Operation operation :
       {Operation::softmax, Operation::log_softmax, Operation::rms_norm, Operation::layer_norm}) {
    for (const Shape& shape : {Shape{0, 5, 5, 5}, Shape{5, 0, 0, 0}})
      EXPECT_OK(call({operation, kF32, kF32}, shape, nullptr, nullptr, nullptr, nullptr));
  }
  EXPECT_EQ(handle_.counter(OCBLAS_COUNTER_LAUNCHES), 0);
}

TEST_F(RowOperations, RefusalsNameTheCauseAndWriteNothing) {
  Buffer<float> in(handle_, std::vector<float>(7, 1));
  Buffer<float> out(handle_, std::vector<float>(7, 2));
  const float* x = in.data();
  float* y = out.data();
  constexpr Shape kFits{2, 3, 4, 4};
  for (const Operation operation :
       {Operation::softmax, Operation::log_softmax, Operation::rms_norm, Operation::layer_norm}) {
    const Problem p{operation, kF32, kF32};
    EXPECT_REFUSED(call(p, {-1, 3, 3, 3}, x, x, x, y), INVALID_VALUE, "rows is -1");
    EXPECT_REFUSED(call(p, {1, -3, 3, 3}, x, x, x, y), INVALID_VALUE, "cols is -3");
    EXPECT_REFUSED(call(p, {2, 3, 2, 3}, x, x, x, y), INVALID_VALUE, "ldx is 2",
                   "cols, which is 3");
    EXPECT_REFUSED(call(p, {2, 3, 3, 2}, x, x, x, y), INVALID_VALUE, "ldy is 2");
    EXPECT_REFUSED(call(p, {2, 3, 5, 4}, x, x, x, y), BUFFER_TOO_SMALL, "x holds 7",
                   "8 are needed");
    EXPECT_REFUSED(call(p, {2, 3, 4, 5}, x, x, x, y), BUFFER_TOO_SMALL, "y holds 7",
                   "8 are needed");
    EXPECT_REFUSED(call(p, kFits, nullptr, x, x, y), INVALID_POINTER, "x is null");
    EXPECT_REFUSED(call(p, {2, 3, 3, 4}, y, x, x, y), OVERLAP, "y (", "x (");
    EXPECT_REFUSED(call({operation, kI32, kF32}, kFits, x, x, x, y), NOT_SUPPORTED, "dtype is i32");
  }
  const Problem norm{Operation::layer_norm, kF32, kF32};
  EXPECT_REFUSED(call(norm, kFits, x, x + 5, x, y), BUFFER_TOO_SMALL,
                 "ocblas_layer_norm: w holds 2", "3 are needed");
  EXPECT_REFUSED(call(norm, kFits, x, nullptr, x + 5, y), BUFFER_TOO_SMALL, "b holds 2");
  EXPECT_REFUSED(call(norm, kFits, x, y, x, y), OVERLAP, "w (");
  EXPECT_REFUSED(call({Operation::rms_norm, kF32, kI8}, kFits, x, x, x, y), NOT_SUPPORTED,
                 "wtype is i8");
  EXPECT_THAT(out.to_host(), Each(2));
  EXPECT_OK(call(norm, kFits, x, x + 4, x + 4, y));
  EXPECT_THAT(out.to_host(), ElementsAre(1, 1, 1, 2, 1, 1, 1));
}

}  // namespace
}  // namespace ocblas::test::row_operations_test
