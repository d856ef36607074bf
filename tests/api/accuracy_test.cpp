// These check a seeded sample of what tests/proof checks in full.

#include <gtest/gtest.h>

#include "oracle/catalogue.hpp"
#include "oracle/inputs.hpp"
#include "oracle/worst.hpp"

namespace ocblas::test::accuracy_test {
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

}  // namespace
}  // namespace ocblas::test::accuracy_test
