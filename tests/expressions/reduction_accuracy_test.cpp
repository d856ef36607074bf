// These test the rounding error of reductions and composites, and that their bits repeat.

#include <algorithm>
#include <iomanip>
#include <iostream>

#include "expressions/arrays.hpp"
#include "expressions/estimates.hpp"
#include "support/environment.hpp"

namespace ocblas::test::reduction_accuracy_test {
namespace {

/// Returns values that are nearly normal with deviation 1, and the same with any standard library.
double near_normal(std::mt19937_64& engine) {
  double total = 0;
  for (int i = 0; i < 12; ++i) total += static_cast<double>(engine() >> 11) * 0x1p-53;
  return total - 6;
}

void make_normal(Trial& trial, const std::string& name, double mean, double deviation) {
  const int64_t count = count_of(trial.tensors.at(name).shape);
  for (int64_t i = 0; i < count; ++i) {
    trial.set_element(name, i, mean + deviation * near_normal(trial.engine));
  }
}

Array normal_array(const Handle& handle, const Format& format, int64_t count, double mean) {
  std::mt19937_64 engine(static_cast<uint64_t>(count));
  Numbers numbers(static_cast<size_t>(count));
  for (long double& number : numbers) number = mean + near_normal(engine);
  return {handle, format, numbers};
}

/// Equal terms round the same way again and again, so adding many in a chain shows at once.
template <class Real>
void expect_pairwise_error(const char* term, const Tensor& x, int axis, long double each) {
  const Handle handle;
  const Arithmetic in(DTypeOf<Real>::value);
  const int64_t count = x.shape(axis);
  Buffer<Real> sums(handle, x.shape(1 - axis));
  Expr("s = sum(" + std::string(term) + ", axis=" + std::to_string(axis) + ")")
      .run(handle, {{"x", x}, {"s", sums}});
  const long double exact = each * static_cast<long double>(count);
  const Estimate expected{exact, in.pairwise_error(count) * static_cast<double>(exact)};
  const std::vector<Real> got = sums.to_host();
  const auto wrong = std::ranges::find_if_not(got, [&](Real sum) { return expected.allows(sum); });
  EXPECT_TRUE(wrong == got.end()) << std::setprecision(17) << "the sum of " << term
                                  << " along axis " << axis << " of " << x.shape(0) << " x "
                                  << x.shape(1) << " is " << *wrong << ", not " << expected;
}

template <class Element, class Real>
void expect_pairwise_error_for_tenths(const Format& format, const std::vector<Shape>& shapes) {
  const Handle handle;
  for (const Shape& shape : shapes) {
    Buffer<Element> memory(handle, count_of(shape));
    Expr("x = 0.1").run(handle, {{"x", memory}});
    handle.synchronize();
    for (const int axis : {0, 1}) {
      if (shape[static_cast<size_t>(axis)] < 100) continue;
      expect_pairwise_error<Real>("x", Tensor(memory, shape), axis,
                                  format.decode(format.encode(0.1)));
    }
  }
}

TEST(ReductionAccuracy, SumsOfEqualTermsKeepThePairwiseBound) {
  const std::vector<Shape> shapes =
      on_gpu()
          ? std::vector<Shape>{{1, (1 << 28) + 3}, {1 << 26, 4},   {1 << 21, 128}, {16384, 16384},
                               {1024, 1 << 18},    {4099, 50'001}, {256, 1 << 20}}
          : std::vector<Shape>{{1, 200'003}, {32768, 4}, {256, 512}};
  expect_pairwise_error_for_tenths<float, float>(kF32, shapes);
  expect_pairwise_error_for_tenths<double, double>(kF64, shapes);
  expect_pairwise_error_for_tenths<bf16, float>(kBf16, shapes);
}

// A chain of f32 ones stops growing at 2^24, and here each thread may have more than that.
TEST(ReductionAccuracy, SumsOfBillionsOfTermsKeepThePairwiseBound) {
  SKIP_WITHOUT_GPU();
  const Handle handle;
  const Buffer<float> one(handle, std::vector<float>{1});
  for (const Shape& shape : {Shape{1, (int64_t{1} << 35) + 1}, {1000, (1 << 25) + 1}}) {
    const Tensor ones(one, shape, {0, 0});
    expect_pairwise_error<float>("x", ones, 1, 1);
    expect_pairwise_error<float>("x * 0.1", ones, 1, 0.1F);
  }
}

TEST(ReductionAccuracy, VarianceStaysRightWhenTheMeanIsLarge) {
  const Handle handle;
  const int64_t many = on_gpu() ? 400'000 : 20'000;
  for (const auto& [format, mean] : {std::pair{kF32, 1e4}, {kF64, 1e10}}) {
    for (const Shape& shape : {Shape{40, 128}, {2, many}}) {
      Trial trial = trial_of(
          "r = var(x, axis=1); c = var(x, axis=0); v = var(x); y = layer_norm(x, 1, 0, 0.001)",
          {{"x", format, shape},
           {"y", format, shape},
           {"r", format, {shape[0]}},
           {"c", format, {shape[1]}},
           {"v", format, {}}});
      make_normal(trial, "x", mean, 1);
      EXPECT_EQ(first_difference(handle.get(), trial), "");
    }
  }
}

// A method that shifts by the first element loses its digits here.
TEST(ReductionAccuracy, VarianceStaysRightWhenTheFirstElementIsFarOut) {
  const Handle handle;
  Trial trial = trial_of("v = var(x)", {{"x", kF32, {50'000}}, {"v", kF32, {}}});
  make_normal(trial, "x", 0, 1);
  trial.set_element("x", 0, 1000.3);
  EXPECT_EQ(first_difference(handle.get(), trial), "");
}

// Whole threads and blocks then hold only -inf, which must not turn into NaN.
TEST(ReductionAccuracy, MaskedRowsKeepTheirOtherElements) {
  const Handle handle;
  for (const int64_t width : {100, 4096, on_gpu() ? 300'000 : 20'000}) {
    const Shape shape{4, width};
    Trial trial = trial_of(
        "t = where(keep, x * 0.125, -inf); p = softmax(t); q = log_softmax(t)",
        {{"x", kF32, shape}, {"keep", kBool, shape}, {"p", kF32, shape}, {"q", kF32, shape}});
    make_normal(trial, "x", -4000, 200);
    for (int64_t i = 0; i < width; ++i) {
      trial.set_element("keep", i, i < 3 ? 1 : 0);
      trial.set_element("keep", width + i, i == width - 1 ? 1 : 0);
      trial.set_element("keep", 2 * width + i, 0);
    }
    EXPECT_EQ(first_difference(handle.get(), trial), "");
  }
}

TEST(ReductionAccuracy, OneNanOrInfinityReachesItsOwnRowAndNoOther) {
  const Handle handle;
  for (const int64_t width : {8, on_gpu() ? 100'000 : 10'000}) {
    const Shape shape{4, width};
    Trial trial = trial_of(
        "s = sum(x, axis=1); v = var(x, axis=1); m = min(x, axis=1); p = softmax(x); r = "
        "rms_norm(x, 1, 1)",
        {{"x", kF16, shape},
         {"s", kF32, {4}},
         {"v", kF32, {4}},
         {"m", kF32, {4}},
         {"p", kF32, shape},
         {"r", kF32, shape}});
    trial.set_element("x", width - 1, NAN);
    trial.set_element("x", 2 * width, kInfinity);
    trial.set_element("x", 3 * width + width / 2, -kInfinity);
    EXPECT_EQ(first_difference(handle.get(), trial), "");
  }
}

TEST(ReductionAccuracy, BitsRepeatOnAnyHandleAndAfterOtherCalls) {
  const Handle first;
  const Shape shape = on_gpu() ? Shape{8, 1 << 19} : Shape{4, 10'000};
  const Array x = normal_array(first, kF32, count_of(shape), 0);
  const Array results(first, kF32, Numbers(static_cast<size_t>(shape[0] + shape[1] + 2)));
  const Tensor all = results;
  const Expr expr("s = sum(x); v = var(x); r = sum(softmax(x) * x, axis=1); c = mean(x, axis=0)");
  const auto bits_on = [&](const Handle& handle) {
    Expr("y = nan").run(handle, {{"y", results}});
    expr.run(handle, {{"x", x.as(shape)},
                      {"s", all.slice(0, 0, 1)},
                      {"v", all.slice(0, 1, 2)},
                      {"r", all.slice(0, 2, 2 + shape[0])},
                      {"c", all.slice(0, 2 + shape[0], all.shape(0))}});
    handle.synchronize();
    return results.bits();
  };
  const Bits expected = bits_on(first);
  const Handle second;
  for (int run = 0; run < (on_gpu() ? 100 : 2); ++run) {
    const Handle& handle = run % 2 == 0 ? first : second;
    Expr("s = argmax(x)")
        .run(handle, {{"x", Tensor(x).slice(0, run, count_of(shape) / (run + 2))},
                      {"s", all.slice(0, 0, 1)}});
    ASSERT_TRUE(bits_on(handle) == expected) << "run " << run;
  }
}

/// Checks results against their bounds, and keeps the worst error of each function in one type.
class ErrorSurvey {
 public:
  static constexpr std::array kFunctions{"sum",         "mean",     "var",       "softmax",
                                         "log_softmax", "rms_norm", "layer_norm"};

  ErrorSurvey(const Handle& handle, const Format& format)
      : handle_(handle), format_(format), in_(format.dtype) {}

  void measure(const Shape& shape, double mean) {
    const Array x = normal_array(handle_, format_, count_of(shape), mean);
    const std::vector<Numbers> got = results_of(x, shape);
    const Numbers inputs = x.numbers();
    const auto width = static_cast<size_t>(shape[1]);
    for (size_t first = 0; first < inputs.size(); first += width) {
      Estimates row;
      long double sizes = 0;
      for (size_t i = first; i < first + width; ++i) {
        row.push_back({inputs[i]});
        sizes += std::abs(inputs[i]);
      }
      const std::array<Estimates, kFunctions.size()> exact{
          Estimates{in_.sum(row)},  {in_.mean(row)},      {in_.variance(row)},
          in_.softmax(row),         in_.log_softmax(row), in_.rms_norm(row, kEps),
          in_.layer_norm(row, kEps)};
      const std::array<long double, kFunctions.size()> least_units{sizes, sizes / width, 0, 0, 1, 0,
                                                                   1};
      for (size_t f = 0; f < exact.size(); ++f) {
        const size_t start = first / width * exact[f].size();
        for (size_t i = 0; i < exact[f].size(); ++i) {
          ASSERT_TRUE(record(f, got[f][start + i], exact[f][i], least_units[f]))
              << kFunctions[f] << " in " << format_.name << ", element " << start + i << " for "
              << shape[0] << " x " << shape[1];
        }
      }
    }
  }

  std::array<double, kFunctions.size()> worst{};

 private:
  static constexpr double kEps = 1e-5;

  std::vector<Numbers> results_of(const Array& x, const Shape& shape) const {
    std::vector<Array> outputs;
    std::vector<Argument> arguments{{"x", x.as(shape)}, {"eps", kEps}};
    for (const char* function : kFunctions) {
      const Shape own = outputs.size() < 3 ? Shape{shape[0]} : shape;
      outputs.push_back(Array::of_bits(handle_, format_, Bits(static_cast<size_t>(count_of(own)))));
      arguments.emplace_back(function, outputs.back().as(own));
    }
    Expr(
        "sum = sum(x, axis=1); mean = mean(x, axis=1); var = var(x, axis=1)\n"
        "softmax = softmax(x); log_softmax = log_softmax(x)\n"
        "rms_norm = rms_norm(x, 1, eps); layer_norm = layer_norm(x, 1, 0, eps)")
        .run(handle_, arguments);
    std::vector<Numbers> results(outputs.size());
    std::ranges::transform(outputs, results.begin(), &Array::numbers);
    return results;
  }

  testing::AssertionResult record(size_t function, long double got, const Estimate& exact,
                                  long double least_unit) {
    const Estimate allowed = in_.stored(exact, format_);
    if (std::isinf(allowed.error) || !allowed.allows(got)) {
      return testing::AssertionFailure() << got << " is not " << allowed;
    }
    // A wide row's sum may overflow f16.
    if (std::isinf(allowed.value)) return testing::AssertionSuccess();
    const double unit =
        format_.ulp(static_cast<double>(std::max(std::abs(exact.value), least_unit)));
    worst[function] =
        std::max(worst[function], static_cast<double>(std::abs(got - exact.value) / unit));
    return testing::AssertionSuccess();
  }

  const Handle& handle_;
  Format format_;
  Arithmetic in_;
};

TEST(ReductionAccuracy, MeasuredErrors) {
  const Handle handle;
  const std::vector<Shape> shapes = on_gpu()
                                        ? std::vector<Shape>{{4096, 10}, {512, 128},   {64, 1000},
                                                             {8, 8192},  {1, 131'072}, {1, 300'000}}
                                        : std::vector<Shape>{{100, 10}, {8, 1000}};
  std::ostringstream table;
  table << "Worst error in ULP, on rows of " << shapes.front()[1] << " to " << shapes.back()[1]
        << " near-normal elements with deviation 1 and mean 0 or 3.\nThe ULP is that of the "
           "result, but of"
           " sum(|x|) for sum, of mean(|x|) for mean,\nand at least that of 1 for log_softmax and "
           "layer_norm.\n\n| |";
  for (const char* function : ErrorSurvey::kFunctions) table << ' ' << function << " |";
  table << "\n| --- | --- | --- | --- | --- | --- | --- | --- |\n"
        << std::fixed << std::setprecision(2);
  for (const Format& format : kFloatFormats) {
    ErrorSurvey survey(handle, format);
    for (const Shape& shape : shapes) {
      for (const double mean : {0, 3}) survey.measure(shape, mean);
    }
    table << "| " << format.name << " |";
    for (const double error : survey.worst) table << ' ' << std::ceil(error * 100) / 100 << " |";
    table << '\n';
  }
  std::cout << table.str();
}

}  // namespace
}  // namespace ocblas::test::reduction_accuracy_test
