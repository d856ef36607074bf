// These test what other libraries have got wrong, with results worked out apart from our
// references, in each type and through each entry point. The cases of one routine, or of streams
// and contexts, are with its other tests.

#include <gmock/gmock.h>

#include <deque>

#include "expressions/arrays.hpp"
#include "oracle/catalogue.hpp"
#include "support/environment.hpp"
#include "support/refusal.hpp"

namespace ocblas::test::known_faults_test {
namespace {

struct Case {
  const char* operation;
  /// This is an expression of x, and of z if there is a second input.
  const char* text;
  std::vector<double> inputs;
  double result;
};

std::string replaced(std::string text, char name, const std::string& value) {
  const size_t place = text.find(name);
  return place == std::string::npos ? text : text.replace(place, 1, value);
}

class KnownFaults : public testing::TestWithParam<Format> {
 protected:
  Array array(const Numbers& numbers) const { return {h_, format_, numbers}; }
  Array filled(size_t count, long double value) const { return array(Numbers(count, value)); }

  /// Returns the result that each entry point gives.
  std::map<std::string, uint64_t> results_of(const Case& row, const Format& format) const {
    const OperationCase& operation = operation_named(row.operation);
    std::vector<Bits> inputs;
    inputs.reserve(row.inputs.size());
    for (const double input : row.inputs) inputs.push_back({format.encode(input)});
    std::map<std::string, uint64_t> results{
        {"named", evaluate(h_, operation.problem(format), operation.call, inputs, 1)[0]}};

    const Array x(h_, format, {row.inputs.front()});
    const Array z(h_, format, {row.inputs.back()});
    const Array one = array({1});
    const auto run = [&](const char* way, const std::string& text,
                         std::vector<Argument> arguments) {
      const Array y(h_, format, {77});
      arguments.emplace_back("y", y.as({1, 1}));
      if (text.find('z') != std::string::npos) arguments.emplace_back("z", z);
      Expr("y = " + text).run(h_, arguments);
      results[way] = y.bits()[0];
    };
    run("expression", row.text, {{"x", x}});
    if (row.inputs.size() > 1) {
      const std::string literal = (testing::Message() << row.inputs[1]).GetString();
      run("literal", replaced(row.text, 'z', literal), {{"x", x}});
    }
    if (format.is_float()) {
      // The host works some of these out.
      run("scalar", row.text, {{"x", format.decode(inputs[0][0])}});
      run("epilogue", replaced(row.text, 'x', "(x @ one)"), {{"x", x}, {"one", one.as({1, 1})}});
    } else {
      run("epilogue", "where(one @ one > 0, " + std::string(row.text) + ", 0)",
          {{"x", x}, {"one", one.as({1, 1})}});
    }
    return results;
  }

  Handle h_;
  Format format_ = GetParam();
};

INSTANTIATE_TEST_SUITE_P(Floats, KnownFaults, testing::ValuesIn(kFloatFormats),
                         [](const auto& format) { return format.param.name; });

TEST_P(KnownFaults, Values) {
  const double inf = kInfinity;
  const double nan = std::nan("");
  // clang-format off
  const std::vector<Case> cases{
      {"gelu", "gelu(x)", {-inf}, -0.0}, {"gelu", "gelu(x)", {inf}, inf}, {"gelu", "gelu(x)", {nan}, nan},
      {"silu", "silu(x)", {-inf}, -0.0}, {"silu", "silu(x)", {inf}, inf}, {"silu", "silu(x)", {nan}, nan},
      {"mish", "mish(x)", {-inf}, -0.0}, {"mish", "mish(x)", {inf}, inf}, {"mish", "mish(x)", {nan}, nan},
      {"gelu_erf", "gelu_erf(x)", {-6}, -5.91952587e-9}, {"silu", "silu(x)", {-90}, -7.37461136e-38},
      {"sigmoid", "sigmoid(x)", {-80}, 1.80485139e-35},
      {"tanh", "tanh(x)", {50}, 1}, {"softplus", "softplus(x)", {100}, 100},
      {"softplus", "softplus(x)", {13}, 13.0000022603},
      {"tanh", "tanh(x)", {1e-5}, 1e-5}, {"softplus", "softplus(x)", {-20}, 2.06115362e-9},
      {"relu", "relu(x)", {nan}, nan}, {"relu", "relu(x)", {-1}, 0}, {"relu", "relu(x)", {2}, 2},
      {"neg", "-x", {0}, -0.0},
      {"mul", "x * z", {0x1p-126, 0.25}, 0x1p-128}, {"add", "x + z", {0x1p-149, 0x1p-149}, 0x1p-148},
      {"mul", "x * z", {nan, 0}, nan}, {"mul", "x * z", {inf, 0}, nan}, {"mul", "x * z", {5, 0}, 0},
      {"pow", "x ** z", {-2, 3}, -8}, {"pow", "x ** z", {-2, 0.5}, nan}, {"pow", "x ** z", {nan, 0}, 1},
      {"sin", "sin(x)", {0x1p24}, -0.779563673}};
  // clang-format on
  for (const Case& row : cases) {
    // This input is too large for f16.
    if (format_.dtype == OCBLAS_F16 && row.inputs[0] == 0x1p24) continue;
    const bool is_exact = row.result == std::floor(row.result) || std::abs(row.result) < 0x1p-126;
    // The others are given to nine digits, which f64 has more than.
    const double bound =
        format_.bytes == 8 ? 1e-8 * 0x1p52 : operation_named(row.operation).problem(format_).bound;
    for (const auto& [way, bits] : results_of(row, format_)) {
      SCOPED_TRACE(testing::Message() << row.text << " at " << row.inputs[0] << ", " << way);
      if (is_exact) {
        EXPECT_TRUE(is_same_number(format_, bits, format_.encode(row.result))) << bits;
      } else {
        EXPECT_LE(ulp_error(format_, bits, row.result), bound);
      }
    }
  }
}

TEST_P(KnownFaults, IntegerDivisionTruncatesAndNeverTraps) {
  for (const Format& format : {kI8, kI32, kI64}) {
    const double lowest = -static_cast<double>(format.sign_bit());
    for (const Case& row : {Case{"div", "div(x, z)", {-7, 2}, -3},
                            {"div", "div(x, z)", {7, 0}, 0},
                            {"div", "div(x, z)", {lowest, -1}, lowest}}) {
      for (const auto& [way, bits] : results_of(row, format))
        EXPECT_EQ(bits, format.encode(row.result)) << format.name << ", " << way;
    }
  }
}

TEST_P(KnownFaults, SlicesOffAlignmentSpareTheirNeighbours) {
  constexpr int64_t kN = 1001;
  Numbers counts;
  Numbers expected(kN + 16, -1);
  for (int64_t i = 0; i < kN + 16; ++i) counts.push_back(i % 100);
  for (size_t i = 0; i < kN; ++i) expected[5 + i] = counts[1 + i] + counts[3 + i];
  const Array all = array(counts);
  const Array one = array({1});
  const Tensor a = Tensor(all).slice(0, 1, 1 + kN);
  const Tensor b = Tensor(all).slice(0, 3, 3 + kN);
  const std::array outputs{filled(kN + 16, -1), filled(kN + 16, -1)};
  Expr("y = a + b").run(h_, {{"a", a}, {"b", b}, {"y", Tensor(outputs[0]).slice(0, 5, 5 + kN)}});
  Expr("y = one @ a + b")
      .run(h_, {{"one", one},
                {"a", a.reshape({1, kN})},
                {"b", b},
                {"y", Tensor(outputs[1]).slice(0, 5, 5 + kN)}});
  for (const Array& output : outputs) EXPECT_TRUE(output.holds(expected));
}

TEST_P(KnownFaults, AnOutputOneElementOnFromAnEpiloguesInputIsRefused) {
  const Array all = array({1, 2, 3});
  const Array a = filled(4, 1);
  const auto run = [&] {
    Expr("y = v @ a + x")
        .run(h_, {{"v", Tensor(a).slice(0, 0, 2)},
                  {"a", a.as({2, 2})},
                  {"x", Tensor(all).slice(0, 0, 2)},
                  {"y", Tensor(all).slice(0, 1, 3)}});
  };
  EXPECT_REFUSED(status_of(run), OVERLAP, "y (", "x (");
  EXPECT_TRUE(all.holds({1, 2, 3}));
}

TEST_P(KnownFaults, AnEpilogueOfSixHundredTensorsNamesTheLimit) {
  const Array x = array({1});
  const Array y = array({77});
  std::string text = "y = x @ x";
  std::deque<std::string> names;
  std::vector<Argument> arguments{{"x", x}, {"y", y}};
  for (int i = 0; i < 600; ++i) {
    text += " + " + names.emplace_back("x" + std::to_string(i));
    arguments.emplace_back(names.back().c_str(), x);
  }
  EXPECT_REFUSED(status_of([&] { Expr(text).run(h_, arguments); }), LIMIT_EXCEEDED, "limit is 32");
}

TEST_P(KnownFaults, ANegativeStrideRunsBackwards) {
  const Array x = array({1, 2, 3});
  const Array z = array({4, 5, 6});
  for (const char* text : {"y = sum(x * z)", "y = x @ z"}) {
    const Array y = array({77});
    Expr(text).run(h_, {{"x", Tensor(x).slice(0, 2, -1, -1)}, {"z", z}, {"y", y}});
    EXPECT_TRUE(y.holds({28})) << text;
  }
}

TEST_P(KnownFaults, TheIndexIsThatOfTheFirstOfEqualsOrTheFirstNan) {
  const Array x = array({1, -5, 5, 2, 1, kNan, 7, 0, 0, 0, 0, 0});
  const Array one = array({1});
  const Array plain(h_, kI64, {0, 0, 0});
  const Array fused(h_, kI64, {0, 0, 0});
  Expr("y = argmax(abs(x), axis=1) + 1").run(h_, {{"x", x.as({3, 4})}, {"y", plain}});
  Expr("y = argmax(abs(x @ one), axis=1) + 1")
      .run(h_, {{"x", x.as({3, 4, 1})}, {"one", one}, {"y", fused}});
  EXPECT_TRUE(plain.holds({2, 2, 1}));
  EXPECT_TRUE(fused.holds({2, 2, 1}));
}

TEST_P(KnownFaults, BetaOfZeroHidesNanAndAnEmptyInnerSizeScales) {
  const ocblas_dtype_t dtype = format_.dtype;
  const Array ones = filled(4, 1);
  const void* a = Tensor(ones).get().data;
  const Format real = format_.bytes == 8 ? kF64 : kF32;
  const std::vector<uint8_t> on_host = to_bytes(real.bytes, {0, real.encode(2)});
  const Buffer<uint8_t> on_device(h_, on_host);
  for (const uint8_t* zero : {on_host.data(), on_device.data()}) {
    h_.set_pointer_mode(zero == on_host.data() ? OCBLAS_POINTER_MODE_HOST
                                               : OCBLAS_POINTER_MODE_DEVICE);
    const uint8_t* two = zero + real.bytes;
    const auto gemm = [&](int64_t k, const void* beta, Array c) {
      EXPECT_OK(ocblas_gemm_ex(h_.get(), OCBLAS_OP_N, OCBLAS_OP_N, 2, 2, k, two, a, dtype, 2, a,
                               dtype, 2, beta, Tensor(c).get().data, dtype, 2));
      return c;
    };
    EXPECT_TRUE(gemm(2, zero, filled(4, kNan)).holds({4, 4, 4, 4}));
    EXPECT_TRUE(gemm(0, two, filled(4, 3)).holds({6, 6, 6, 6}));
    const Array y = filled(2, kNan);
    EXPECT_OK(ocblas_gemv_ex(h_.get(), OCBLAS_OP_N, 2, 2, two, a, dtype, 2, a, dtype, 1, zero,
                             Tensor(y).get().data, dtype, 1));
    EXPECT_TRUE(y.holds({4, 4}));
  }

  const Array c = filled(4, kNan);
  const Tensor square = ones.as({2, 2});
  Expr("c = a @ a + 1").run(h_, {{"a", square}, {"c", c.as({2, 2})}});
  Expr("c = a @ b + 2 * c")
      .run(h_, {{"a", square.slice(1, 0, 0)}, {"b", square.slice(0, 0, 0)}, {"c", c.as({2, 2})}});
  EXPECT_TRUE(c.holds({6, 6, 6, 6}));
}

/// The result is small and k is long, so the split-k partials are merged in scratch.
TEST_P(KnownFaults, SplitProductsAreCapturedColdAndShareNoScratch) {
  const int64_t k = on_gpu() ? 1 << 16 : 1 << 9;
  const std::array streams{Stream(h_), Stream(h_), Stream(h_)};
  const std::array factors{filled(2 * static_cast<size_t>(k), 1),
                           filled(2 * static_cast<size_t>(k), 2)};
  const std::array results{filled(4, 0), filled(4, 0)};
  const Expr expr("y += a @ b / k");
  const auto run = [&](size_t i) {
    expr.run(h_, {{"a", factors[i].as({2, k})},
                  {"b", factors[i].as({k, 2})},
                  {"k", k},
                  {"y", results[i].as({2, 2})}});
  };
  h_.set_stream(streams[2]);
  const std::array graphs{h_.capture([&] { run(0); }), h_.capture([&] { run(1); })};
  const int rounds = on_gpu() ? 20 : 1;
  for (int round = 0; round < 3 * rounds; ++round) {
    for (size_t i = 0; i < 2; ++i) {
      h_.set_stream(streams[i]);
      round < 2 * rounds ? h_.launch(graphs[i]) : run(i);
    }
  }
  for (size_t i = 0; i < 2; ++i) {
    h_.set_stream(streams[i]);
    EXPECT_TRUE(results[i].holds(Numbers(4, 3 * rounds * (i == 0 ? 1 : 4))));
  }
}

TEST(KnownFaultsOfSize, ExpressionsAndEpiloguesCountPastThirtyTwoBits) {
  SKIP_WITHOUT_GPU();
  constexpr int64_t kSide = 65544;
  constexpr int64_t kTotal = kSide * kSide + 64;
  const Handle h;
  Buffer<f16> all(h, kTotal);
  const Array ones(h, kF16, Numbers(8 * kSide, 1));
  const auto expect_ones = [&](int64_t n) {
    const Array counts(h, kI64, {-1, -1});
    Expr("inside = sum(y == 1); beyond = sum(rest != 0)")
        .run(h, {{"y", all.subspan(0, n)},
                 {"rest", all.subspan(n, kTotal - n)},
                 {"inside", Tensor(counts).slice(0, 0, 1)},
                 {"beyond", Tensor(counts).slice(0, 1, 2)}});
    EXPECT_TRUE(counts.holds({static_cast<long double>(n), 0})) << n;
    h.fill(0, all);
  };
  h.fill(0, all);
  for (const int64_t n : {(int64_t{1} << 31) - 1, (int64_t{1} << 31) + 5, (int64_t{1} << 32) + 5}) {
    Expr("y += 1").run(h, {{"y", all.subspan(0, n)}});
    expect_ones(n);
  }
  Expr("y += a @ b - 7")
      .run(h, {{"a", ones.as({kSide, 8})},
               {"b", ones.as({8, kSide})},
               {"y", Tensor(all, {kSide, kSide})}});
  expect_ones(kSide * kSide);
}

}  // namespace
}  // namespace ocblas::test::known_faults_test
