// These test bad arguments, bad tensors and overlap.

#include <gmock/gmock.h>

#include <algorithm>
#include <bit>
#include <functional>
#include <set>

#include "expressions/arrays.hpp"
#include "support/refusal.hpp"

namespace ocblas::test::refusals_test {
namespace {

/// Each test starts from a good call on 3 x 4 tensors. No refusal may write or launch.
class ExpressionRefusals : public testing::Test {
 protected:
  void TearDown() override {
    EXPECT_THAT(input_.to_host(), testing::Each(1));
    EXPECT_THAT(output_.to_host(), testing::Each(7));
    EXPECT_EQ(h_.counter(OCBLAS_COUNTER_LAUNCHES), 0);
  }

  ocblas_status_t call(decltype(ocblas_expr_run)* function, const Expr& expr) const {
    return function(h_.get(), expr.get(), static_cast<int>(args_.size()), args_.data());
  }
  ocblas_status_t prepare() const { return call(ocblas_expr_prepare, expr_); }

  /// Runs the expression, which `prepare` must refuse in the same way.
  ocblas_status_t run(const Expr& expr) const {
    const ocblas_status_t prepared = call(ocblas_expr_prepare, expr);
    EXPECT_EQ(call(ocblas_expr_run, expr), prepared);
    return prepared;
  }
  ocblas_status_t run() const { return run(expr_); }

  /// Spoils the input and then the output.
  void expect_refused(const std::function<void(ocblas_tensor_t&)>& spoil, ocblas_status_t status,
                      std::string_view message) {
    for (ocblas_tensor_t* tensor : {&x_, &y_}) {
      const ocblas_tensor_t good = *tensor;
      spoil(*tensor);
      EXPECT_TRUE(refused(run(), status,
                          {tensor == &x_ ? "ocblas_expr_run: x" : "ocblas_expr_run: y", message}));
      *tensor = good;
    }
  }

  static std::pair<int64_t, int64_t> last_sizes() {
    std::pair<int64_t, int64_t> sizes;
    EXPECT_OK(ocblas_last_error_sizes(&sizes.first, &sizes.second));
    return sizes;
  }

  Handle h_;
  Buffer<float> input_{h_, std::vector<float>(12, 1)};
  Buffer<float> output_{h_, std::vector<float>(12, 7)};
  ocblas_tensor_t x_ = Tensor(input_, {3, 4}).get();
  ocblas_tensor_t y_ = Tensor(output_, {3, 4}).get();
  Expr expr_{"y = x * scale"};
  std::vector<ocblas_arg_t> args_{OCBLAS_TENSOR("x", &x_), OCBLAS_TENSOR("y", &y_),
                                  OCBLAS_REAL("scale", 2)};
};

void shift(ocblas_tensor_t& tensor, int64_t bytes) {
  tensor.data = std::bit_cast<void*>(std::bit_cast<int64_t>(tensor.data) + bytes);
}

TEST_F(ExpressionRefusals, NullAndStaleObjects) {
  ocblas_expr_t expr = nullptr;
  EXPECT_REFUSED(ocblas_expr_create(nullptr, &expr), INVALID_VALUE, "source is null");
  EXPECT_REFUSED(ocblas_expr_create("y = 1", nullptr), INVALID_VALUE, "expr is null");
  EXPECT_REFUSED(ocblas_expr_create_with_cuda("y = 1", nullptr, &expr), INVALID_VALUE,
                 "cuda_functions is null");
  EXPECT_OK(ocblas_expr_destroy(nullptr));
  ASSERT_OK(ocblas_expr_create("y = x * scale", &expr));
  ASSERT_OK(ocblas_expr_destroy(expr));
  for (const auto function : {ocblas_expr_run, ocblas_expr_prepare}) {
    const ocblas_arg_t* args = args_.data();
    EXPECT_REFUSED(function(nullptr, expr_.get(), 3, args), INVALID_VALUE, "handle");
    EXPECT_REFUSED(function(h_.get(), nullptr, 3, args), INVALID_VALUE, "expr is null");
    EXPECT_REFUSED(function(h_.get(), expr, 3, args), INVALID_VALUE, "destroyed");
    EXPECT_REFUSED(function(h_.get(), expr_.get(), -1, args), INVALID_VALUE, "count is -1");
    EXPECT_REFUSED(function(h_.get(), expr_.get(), 3, nullptr), INVALID_VALUE, "args is null");
  }
  EXPECT_REFUSED(ocblas_expr_destroy(expr), INVALID_VALUE, "destroyed");
}

TEST_F(ExpressionRefusals, BadArguments) {
  const std::vector<std::pair<ocblas_arg_t, const char*>> faults{
      {OCBLAS_REAL(nullptr, 2), "args[2] has a null name"},
      {OCBLAS_REAL("Scale", 2), "did you mean 'scale'?"},
      {OCBLAS_REAL("", 2), "its names are y, x, scale"},
      {OCBLAS_REAL("x", 2), "binds 'x' a second time"},
      {OCBLAS_TENSOR("scale", nullptr), "('scale') has a null tensor"},
      {{"scale", OCBLAS_ARG_INVALID, &x_, 0, 0}, "('scale') has kind 0"},
      {{"scale", 5, &x_, 0, 0}, "has kind 5"},
  };
  for (const auto& [arg, message] : faults) {
    args_[2] = arg;
    EXPECT_REFUSED(run(), INVALID_VALUE, message);
  }
}

TEST_F(ExpressionRefusals, NamesThatAreMissingOrUnused) {
  const std::vector<std::pair<const char*, const char*>> faults{
      {"y = x * scale + bias", "column 17: 'bias' is missing"},
      {"y = x * scale + X", "'X' is missing"},
      {"y = x * scale * PI", "the constant is 'pi'"},
      {"t += x; y = t * scale", "'t' is missing"},
      {"y = x", "'scale', which is unknown"},
      {"y = x * scale; t = y", "'t' is computed and never used"},
      {"t = x; t = scale; y = t", "column 1: 't' is computed and never used"},
      {"y = x; scale = 2", "'scale' is bound to a scalar"},
      {"y = x; scale *= 2", "'scale' is computed and never used"},
  };
  for (const auto& [text, message] : faults)
    EXPECT_REFUSED(run(Expr(text)), INVALID_VALUE, message);
}

TEST_F(ExpressionRefusals, ShapesThatDoNotBroadcastAreBothPrinted) {
  const ocblas_tensor_t row = Tensor(input_, {3}).get();
  args_[2] = OCBLAS_TENSOR("scale", &row);
  EXPECT_REFUSED(run(), INVALID_VALUE, "x has shape (3, 4)", "scale has shape (3)");
  EXPECT_REFUSED(run(Expr("y = x\nt = scale\ny = t")), INVALID_VALUE, "line 3",
                 "scale has shape (3)", "y has shape (3, 4)");
  args_[2] = OCBLAS_REAL("scale", 2);
  for (const int64_t rows : {1, 0}) {
    y_.shape[0] = rows;
    EXPECT_REFUSED(run(), INVALID_VALUE, "x has shape (3, 4)", "y has shape");
  }
  y_.shape[0] = 1;
  x_.shape[0] = 0;
  EXPECT_REFUSED(run(), INVALID_VALUE, "x has shape (0, 4)", "y has shape (1, 4)");
}

TEST_F(ExpressionRefusals, BadFields) {
  constexpr ocblas_status_t kInvalid = OCBLAS_STATUS_INVALID_VALUE;
  for (const int32_t bad : {-1, 15}) {
    const std::string number = std::to_string(bad);
    expect_refused([&](ocblas_tensor_t& t) { t.rank = bad; }, kInvalid, "rank is " + number);
    expect_refused([&](ocblas_tensor_t& t) { t.dtype = bad; }, kInvalid, "dtype is " + number);
  }
  expect_refused([](ocblas_tensor_t& t) { t.shape[1] = -4; }, kInvalid, "shape[1] is -4");
  // Some wrap to a short reach in 64 bits.
  for (const int64_t stride : {INT64_MAX, INT64_MIN, int64_t{1} << 61, -(int64_t{1} << 61)}) {
    expect_refused([&](ocblas_tensor_t& t) { t.strides[0] = stride; }, kInvalid, "address space");
  }
  x_.shape[0] = 1;
  y_.shape[0] = INT64_MAX;
  EXPECT_REFUSED(run(), INVALID_VALUE, "y's shape and strides");
}

TEST_F(ExpressionRefusals, FieldsThatMeanNothingAreIgnored) {
  x_.shape[0] = 1;
  x_.strides[0] = INT64_MIN;
  x_.shape[2] = -1;
  y_.base = nullptr;
  y_.capacity = 1;
  x_.capacity = SIZE_MAX;
  EXPECT_OK(prepare());
}

TEST_F(ExpressionRefusals, ViewsThatLeaveTheirBuffer) {
  constexpr ocblas_status_t kTooSmall = OCBLAS_STATUS_BUFFER_TOO_SMALL;
  EXPECT_OK(prepare());
  for (const size_t capacity : {47U, 44U}) {
    expect_refused([&](ocblas_tensor_t& t) { t.capacity = capacity; }, kTooSmall,
                   "holds 11 elements of f32, 12 are needed");
    EXPECT_EQ(last_sizes(), std::pair(12L, 11L));
  }
  x_ = Tensor(x_).slice(0, 2, -1, -1).get();
  y_ = Tensor(y_).slice(0, 2, -1, -1).get();
  EXPECT_OK(prepare());
  for (const int64_t checks : {0, 1}) {
    h_.set_option(OCBLAS_OPTION_POINTER_CHECKS, checks);
    expect_refused([](ocblas_tensor_t& t) { shift(t, 4); }, kTooSmall, "13 are needed");
    expect_refused([](ocblas_tensor_t& t) { shift(t, -4); }, kTooSmall, "1 before the buffer");
  }
}

TEST_F(ExpressionRefusals, ViewsThatLeaveTheirAllocation) {
  constexpr ocblas_status_t kTooSmall = OCBLAS_STATUS_BUFFER_TOO_SMALL;
  x_.base = nullptr;
  y_.capacity = 1000;
  EXPECT_OK(prepare());
  expect_refused([](ocblas_tensor_t& t) { t.strides[0] = 5; }, kTooSmall, "12 elements of f32, 14");
  EXPECT_EQ(last_sizes(), std::pair(14L, 12L));
  y_.base = nullptr;
  expect_refused([](ocblas_tensor_t& t) { t.strides[1] = -1; }, kTooSmall, "3 before the buffer");
}

TEST_F(ExpressionRefusals, BadPointers) {
  constexpr ocblas_status_t kBad = OCBLAS_STATUS_INVALID_POINTER;
  expect_refused([](ocblas_tensor_t& t) { t.data = nullptr; }, kBad, "is null");
  expect_refused([](ocblas_tensor_t& t) { shift(t, 2); }, kBad, "not aligned");

  x_.base = y_.base = nullptr;
  std::array<float, 12> host{};
  expect_refused([&](ocblas_tensor_t& t) { t.data = host.data(); }, kBad, "host");
  void* freed = Buffer<float>(h_, 12).data();
  expect_refused([&](ocblas_tensor_t& t) { t.data = freed; }, kBad, "freed");
}

TEST_F(ExpressionRefusals, AnOutputOneElementOnFromAnInputOrAnotherOutput) {
  x_ = Tensor(output_.subspan(0, 11)).get();
  y_ = Tensor(output_.subspan(1, 11)).get();
  EXPECT_REFUSED(run(), OVERLAP, "share elements");
  EXPECT_REFUSED(run(Expr("x = scale; y = scale")), OVERLAP, "share elements");
}

/// Without pointer checks, `prepare` needs no memory behind its tensors.
class ExpressionOverlap : public testing::Test {
 protected:
  ExpressionOverlap() { h_.set_option(OCBLAS_OPTION_POINTER_CHECKS, 0); }

  static Tensor view(const Format& format, int64_t byte, const Shape& shape, const Shape& strides) {
    ocblas_tensor_t tensor{std::bit_cast<void*>(kOrigin + byte), nullptr, 0, format.dtype,
                           static_cast<int32_t>(shape.size()),   {},      {}};
    std::ranges::copy(shape, tensor.shape);
    std::ranges::copy(strides, tensor.strides);
    return tensor;
  }

  /// x feeds only an empty output, so it may have any shape, and adds no kernel.
  ocblas_status_t prepare(const Tensor& x, const Tensor& y) const {
    ocblas_tensor_t empty = x.get();
    empty.rank = x.rank() + 1;
    std::copy_n(x.get().shape, x.rank(), empty.shape + 1);
    empty.shape[0] = 0;
    return status_of([&] { expr_.prepare(h_, {{"x", x}, {"y", y}, {"empty", empty}}); });
  }

  int64_t between(int64_t lowest, int64_t highest) {
    return lowest + static_cast<int64_t>(engine_() % static_cast<uint64_t>(highest - lowest + 1));
  }

  static constexpr int64_t kOrigin = int64_t{1} << 44;
  Handle h_;
  Expr expr_{"y = 1; empty = x"};
  std::mt19937_64 engine_{1};
};

/// Returns every byte of every element, as often as the view gives it.
std::multiset<int64_t> bytes_of(const Tensor& view) {
  const ocblas_tensor_t& t = view.get();
  const int width = kAllFormats[static_cast<size_t>(t.dtype)].bytes;
  std::multiset<int64_t> bytes;
  for (const int64_t offset :
       offsets_of({t.shape, t.shape + t.rank}, {t.strides, t.strides + t.rank})) {
    for (int i = 0; i < width; ++i)
      bytes.insert(std::bit_cast<int64_t>(t.data) + offset * width + i);
  }
  return bytes;
}

bool is_the_very_view(const ocblas_tensor_t& a, const ocblas_tensor_t& b) {
  bool same = a.data == b.data && a.dtype == b.dtype;
  for (int axis = 0; axis < a.rank; ++axis) {
    same &= a.shape[axis] == b.shape[axis] &&
            (a.shape[axis] == 1 || a.strides[axis] == b.strides[axis]);
  }
  return same;
}

TEST_F(ExpressionOverlap, SmallViewsAreJudgedAsByBruteForce) {
  const auto random_view = [&] {
    const Format format = std::array{kU8, kF16, kF32, kF64}[engine_() % 4];
    const Shape shape{between(1, 3), between(1, 3), between(1, 4)};
    const Shape strides{between(-30, 30), between(-12, 12), between(-5, 5)};
    return view(format, between(-12, 12) * format.bytes, shape, strides);
  };
  constexpr int kPairs = 6000;
  int overlaps = 0;
  for (int i = 0; i < kPairs; ++i) {
    const Tensor y = random_view();
    const Tensor x = i % 10 == 0 ? y.transpose(0, i % 3) : random_view();
    const std::multiset<int64_t> written = bytes_of(y);
    const bool meets =
        std::ranges::any_of(bytes_of(x), [&](int64_t at) { return written.contains(at); });
    const bool is_refused = std::ranges::adjacent_find(written) != written.end() ||
                            (meets && !is_the_very_view(x.get(), y.get()));
    ASSERT_EQ(prepare(x, y), is_refused ? OCBLAS_STATUS_OVERLAP : OCBLAS_STATUS_SUCCESS) << i;
    overlaps += is_refused ? 1 : 0;
  }
  EXPECT_NEAR(overlaps, kPairs / 2.0, kPairs / 4.0);
}

// Two slices of one array overlap exactly when their indices do on every axis.
TEST_F(ExpressionOverlap, SlicesAndTransposesOfALargeArrayAreJudgedExactly) {
  constexpr int kPairs = 1500;
  const std::vector<Shape> shapes{{40009, 50021}, {1201, 1024, 1499}, {21, 20, 19, 24, 22, 23, 18}};
  int overlaps = 0;
  for (int i = 0; i < kPairs; ++i) {
    const Shape& shape = shapes[engine_() % shapes.size()];
    const Tensor whole(Span<float>(std::bit_cast<float*>(kOrigin), count_of(shape)), shape);
    std::array<Tensor, 2> slices{whole, whole};
    bool meet = true;
    for (int axis = 0; axis < whole.rank(); ++axis) {
      const int64_t size = whole.shape(axis);
      std::vector<int> uses(static_cast<size_t>(size));
      for (Tensor& slice : slices) {
        const int64_t step = between(1, whole.rank() > 3 ? 3 : 7);
        const int64_t first = between(0, size / 3);
        const int64_t last = between(size / 2, size - 1);
        for (int64_t at = first; at <= last; at += step) ++uses[static_cast<size_t>(at)];
        slice = slice.slice(axis, first, last + 1, step);
        if (engine_() % 3 == 0) slice = slice.slice(axis, slice.shape(axis) - 1, -1, -1);
      }
      meet &= std::ranges::count(uses, 2) > 0;
    }
    const Tensor x = slices[0].transpose(0, i % whole.rank());
    ASSERT_EQ(prepare(x, slices[1]), meet ? OCBLAS_STATUS_OVERLAP : OCBLAS_STATUS_SUCCESS)
        << i << ' ' << ocblas_last_error();
    overlaps += meet ? 1 : 0;
  }
  EXPECT_NEAR(overlaps, kPairs / 2.0, kPairs / 3.0);
}

TEST_F(ExpressionOverlap, OnlyTheVeryViewMayBeSharedAndTheMessageNamesBoth) {
  const Tensor square = view(kF32, 0, {50000, 50000}, {50000, 1});
  EXPECT_OK(prepare(view(kI32, 0, {1, 50000, 50000}, {3, 50000, 1}), square));
  EXPECT_REFUSED(prepare(square.transpose(), square), OVERLAP, "y (0x", "x (0x", "share elements");
  EXPECT_REFUSED(prepare(square.reshape({-1}), square), OVERLAP, "share elements");
  EXPECT_REFUSED(prepare(square.slice(0, 7, 8), square), OVERLAP, "share elements");
  EXPECT_REFUSED(prepare(view(kF16, 0, {}, {}), view(kF32, 0, {}, {})), OVERLAP, "share elements");
  EXPECT_REFUSED(prepare(square, view(kF32, -4, {2}, {0})), OVERLAP, "y is an output", "twice");
}

TEST_F(ExpressionOverlap, TheSearchOverOtherStridesIsBounded) {
  Shape strides(7);
  const auto random_strides = [&] {
    for (int64_t& stride : strides) stride = between(int64_t{1} << 36, int64_t{1} << 37);
    return strides;
  };
  const Tensor x = view(kU8, 1, Shape(7, 6), random_strides());
  const Tensor y = view(kU8, 0, Shape(7, 3), random_strides());
  EXPECT_REFUSED(prepare(x, y), LIMIT_EXCEEDED, "that y shares with x", "limit");
}

TEST(InterleavedViews, AreInputAndOutput) {
  const Handle h;
  Buffer<float> pairs(h, {1, 0, 2, 0, 3, 0});
  const Tensor all = pairs;
  Expr("y = -x").run(h, {{"x", all.slice(0, 0, 6, 2)}, {"y", all.slice(0, 5, -1, -2)}});
  EXPECT_THAT(pairs.to_host(), testing::ElementsAre(1, -3, 2, -2, 3, -1));
}

}  // namespace
}  // namespace ocblas::test::refusals_test
