// A seeded sample of what tests/proof checks in full.

#include <gtest/gtest.h>

#include "support/catalogue.hpp"
#include "support/inputs.hpp"
#include "support/worst.hpp"

namespace ocblas::test {
namespace {

size_t sample_size() {
  const char* wanted = std::getenv("OCBLAS_TEST_SAMPLES");
  return wanted == nullptr ? 4096 : std::stoul(wanted);
}

void expect_within_bounds(const OperationCase& operation) {
  const Handle handle;
  for (const Problem& problem : operation.problems(true)) {
    std::vector<Bits> inputs = sample_inputs(problem, operation.inputs, sample_size());
    const Bits results = evaluate(handle, problem, operation.call, inputs, inputs[0].size());
    const Worst worst = judge_on_host(problem, inputs, {results})[0];
    const Finding& finding = worst.special.error < 0 ? worst.finite : worst.special;
    std::cout << operation.describe(problem) << ": " << finding.error << " ULP at "
              << finding.where(problem.from) << '\n';
    EXPECT_TRUE(worst.is_within(problem.bound))
        << operation.describe(problem) << ", scalar " << problem.s;
  }
}

class Accuracy : public testing::TestWithParam<std::string> {};

TEST_P(Accuracy, IsWithinItsBound) {
  expect_within_bounds(operation_named(GetParam()));
  for (const OperationCase& operation : narrowing_catalogue()) {
    if (operation.name == GetParam()) expect_within_bounds(operation);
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
  for (const OperationCase& operation : catalogue()) {
    std::vector<Bits> inputs;
    while (inputs.size() < operation.inputs)
      inputs.push_back(random_values(kF32, 99, inputs.size()));
    const Problem problem = operation.problem(kF32);
    EXPECT_EQ(evaluate(handle, problem, operation.call_plain, inputs, 99),
              evaluate(handle, problem, operation.call, inputs, 99))
        << operation.name;
  }
}

// Inputs that other libraries have got wrong, with results worked out apart from our references.

struct Case {
  const char* operation;
  std::vector<double> inputs;
  double result;
};

uint64_t result_of(const Handle& handle, const Case& row, const Format& format) {
  const OperationCase& operation = operation_named(row.operation);
  std::vector<Bits> inputs;
  inputs.reserve(row.inputs.size());
  for (const double input : row.inputs) inputs.push_back({format.encode(input)});
  return evaluate(handle, operation.problem(format), operation.call, inputs, 1)[0];
}

TEST(KnownFaults, AreRightInEveryFloatType) {
  const double inf = kInfinity;
  const double nan = std::nan("");
  // clang-format off
  const std::vector<Case> cases{
      {"gelu", {-inf}, -0.0}, {"gelu", {inf}, inf}, {"gelu", {nan}, nan},
      {"silu", {-inf}, -0.0}, {"silu", {inf}, inf}, {"silu", {nan}, nan},
      {"mish", {-inf}, -0.0}, {"mish", {inf}, inf}, {"mish", {nan}, nan},
      {"gelu_erf", {-6}, -5.91952587e-9}, {"silu", {-90}, -7.37461136e-38}, {"sigmoid", {-80}, 1.80485139e-35},
      {"tanh", {50}, 1}, {"softplus", {100}, 100}, {"softplus", {13}, 13.0000022603},
      {"tanh", {1e-5}, 1e-5}, {"softplus", {-20}, 2.06115362e-9},
      {"relu", {nan}, nan}, {"relu", {-1}, 0}, {"relu", {2}, 2}, {"neg", {0}, -0.0},
      {"mul", {0x1p-126, 0.25}, 0x1p-128}, {"add", {0x1p-149, 0x1p-149}, 0x1p-148},
      {"pow", {-2, 3}, -8}, {"pow", {-2, 0.5}, nan}, {"pow", {nan, 0}, 1},
      {"sin", {0x1p24}, -0.779563673}};
  // clang-format on
  const Handle handle;
  for (const Case& row : cases) {
    for (const Format& format : kFloatFormats) {
      if (format.dtype == OCBLAS_F16 && row.inputs[0] == 0x1p24) continue;  // too large for it
      // The results are given to nine digits, which f64 has more than.
      const double bound =
          format.bytes == 8 ? 1e-8 * 0x1p52 : operation_named(row.operation).problem(format).bound;
      EXPECT_LE(ulp_error(format, result_of(handle, row, format), row.result), bound)
          << row.operation << "(" << row.inputs[0] << ") in " << format.name;
    }
  }
}

TEST(KnownFaults, PowersOfTwoAreExact) {
  const Handle handle;
  for (const Format& format : kFloatFormats) {
    EXPECT_EQ(result_of(handle, {"pow", {-2, 3}, -8}, format), format.encode(-8)) << format.name;
  }
}

TEST(KnownFaults, IntegerDivisionTruncatesAndNeverTraps) {
  const Handle handle;
  for (const Format& format : {kI8, kI32, kI64}) {
    const double lowest = -static_cast<double>(format.sign_bit());
    for (const Case& row :
         {Case{"div", {-7, 2}, -3}, {"div", {7, 0}, 0}, {"div", {lowest, -1}, lowest}}) {
      EXPECT_EQ(result_of(handle, row, format), format.encode(row.result)) << format.name;
    }
  }
}

}  // namespace
}  // namespace ocblas::test
