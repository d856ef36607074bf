#include <gtest/gtest.h>

#include <numeric>

#include "support/catalogue.hpp"
#include "support/environment.hpp"

namespace ocblas::test {
namespace {

/// Every combination of special values; then every 16-bit value, or a seeded sample.
std::vector<Bits> inputs_for(const OperationCase& operation, const Format& format) {
  const size_t count = on_gpu() ? 1 << 17 : 1 << 14;
  const Bits special = special_values(format);
  std::vector<Bits> inputs(operation.inputs);
  const auto combinations = static_cast<size_t>(std::pow(special.size(), inputs.size()));
  size_t period = 1;
  for (Bits& values : inputs) {
    values = random_values(format, count, period);
    if (format.bytes == 2 && inputs.size() == 1) {
      values.resize(1 << 16);
      std::iota(values.begin(), values.end(), 0);
    }
    for (size_t i = 0; i < combinations; ++i)
      values.push_back(special[i / period % special.size()]);
    period *= special.size();
  }
  return inputs;
}

class Accuracy : public testing::TestWithParam<std::string> {};

TEST_P(Accuracy, IsWithinItsBound) {
  const Handle handle;
  const OperationCase& operation = operation_named(GetParam());
  for (const Format& format : kFormats) {
    const std::vector<Bits> inputs = inputs_for(operation, format);
    const Bits results = evaluate(handle, operation, format, inputs);
    const double bound = operation.bound_for(format);
    double worst = 0;
    for (size_t i = 0; i < results.size(); ++i) {
      std::vector<double> x(inputs.size());
      for (size_t k = 0; k < x.size(); ++k) x[k] = format.decode(inputs[k][i]);
      const Wide exact = operation.exact(std::vector<Wide>(x.begin(), x.end()));
      const double error = format.error(results[i], exact);
      worst = std::max(worst, error);
      const bool ties_to_even = bound > 0.5 || exact != exact || results[i] == format.encode(exact);
      ASSERT_TRUE(error <= bound && ties_to_even)
          << format.name << " of " << testing::PrintToString(x) << " is "
          << format.decode(results[i]) << ", " << error << " ULP from "
          << static_cast<double>(exact);
    }
    std::cout << operation.name << ' ' << format.name << ": " << worst << " ULP\n";
  }
}

std::vector<std::string> names() {
  std::vector<std::string> result;
  for (const OperationCase& operation : catalogue()) result.push_back(operation.name);
  return result;
}
INSTANTIATE_TEST_SUITE_P(Each, Accuracy, testing::ValuesIn(names()),
                         [](const auto& name) { return name.param; });

TEST(PlainForms, GiveTheBitsOfTheExForms) {
  const Handle handle;
  for (OperationCase operation : catalogue()) {
    std::vector<Bits> inputs;
    while (inputs.size() < operation.inputs)
      inputs.push_back(random_values(kF32, 99, inputs.size()));
    const Bits expected = evaluate(handle, operation, kF32, inputs);
    operation.call = operation.call_plain;
    EXPECT_EQ(evaluate(handle, operation, kF32, inputs), expected) << operation.name;
  }
}

/// Inputs that other libraries have got wrong, with results worked out apart from our references.
TEST(KnownFaults, AreRightInEveryType) {
  struct Case {
    const char* operation;
    std::vector<double> inputs;
    double result;
  };
  const double inf = HUGE_VAL;
  const double nan = std::nan("");
  const std::vector<Case> cases{{"gelu", {-inf}, -0.0},
                                {"gelu", {inf}, inf},
                                {"gelu", {nan}, nan},
                                {"silu", {-inf}, -0.0},
                                {"silu", {inf}, inf},
                                {"silu", {nan}, nan},
                                {"silu", {-90}, -7.37461136e-38},
                                {"sigmoid", {-80}, 1.80485139e-35},
                                {"tanh", {50}, 1},
                                {"tanh", {1e-5}, 1e-5},
                                {"relu", {nan}, nan},
                                {"relu", {-1}, 0},
                                {"relu", {2}, 2},
                                {"mul", {0x1p-126, 0.25}, 0x1p-128},
                                {"add", {0x1p-149, 0x1p-149}, 0x1p-148}};
  const Handle handle;
  for (const Case& row : cases) {
    const OperationCase& operation = operation_named(row.operation);
    for (const Format& format : kFormats) {
      std::vector<Bits> inputs;
      for (const double input : row.inputs) inputs.push_back({format.encode(input)});
      const uint64_t result = evaluate(handle, operation, format, inputs)[0];
      // The results are given to nine digits, which f64 has more than.
      const double bound = format.bytes == 8 ? 1e-8 * 0x1p52 : operation.bound_for(format);
      EXPECT_LE(format.error(result, row.result), bound)
          << row.operation << "(" << row.inputs[0] << ") in " << format.name;
    }
  }
}

}  // namespace
}  // namespace ocblas::test
