// These test bad shapes, types and outputs of `@`.

#include <gmock/gmock.h>

#include "expressions/arrays.hpp"
#include "support/refusal.hpp"

namespace ocblas::test::product_refusals_test {
namespace {

/// No refusal may write or launch, even for a sound statement before the faulty one.
class ProductRefusals : public testing::Test {
 protected:
  void TearDown() override {
    EXPECT_THAT(input_.to_host(), testing::Each(1));
    EXPECT_THAT(output_.to_host(), testing::Each(7));
    EXPECT_EQ(h_.counter(OCBLAS_COUNTER_LAUNCHES), 0);
  }

  ocblas_status_t run(const std::string& statement, std::vector<Argument> arguments) {
    arguments.emplace_back("earlier", earlier_);
    return status_of([&] { Expr("earlier = 0\n" + statement).run(h_, arguments); });
  }

  ocblas_status_t run(const std::string& statement, const Shape& a, const Shape& b,
                      const Shape& y) {
    return run(statement,
               {{"a", Tensor(input_, a)}, {"b", Tensor(input_, b)}, {"y", Tensor(output_, y)}});
  }

  Handle h_;
  Buffer<float> input_{h_, std::vector<float>(64, 1)};
  Buffer<float> output_{h_, std::vector<float>(64, 7)};
  Buffer<float> earlier_{h_, 5};
  Tensor square_{input_, {4, 4}};
  Tensor result_{output_, {4, 4}};
};

TEST_F(ProductRefusals, InnerSizesThatDiffer) {
  EXPECT_REFUSED(run("y = a @ b", {2, 3}, {4, 5}, {2, 5}), INVALID_VALUE, "line 2, column 7",
                 "a has shape (2, 3) and b has shape (4, 5)", "inner sizes 3 and 4");
  EXPECT_REFUSED(run("y = a @ b", {2, 1}, {4, 5}, {2, 5}), INVALID_VALUE, "inner sizes 1 and 4");
  EXPECT_REFUSED(run("y = a @ b", {2, 3}, {2}, {2}), INVALID_VALUE, "inner sizes 3 and 2");
  EXPECT_REFUSED(run("y = a @ b", {2, 0}, {3, 5}, {2, 5}), INVALID_VALUE, "inner sizes 0 and 3");
  EXPECT_REFUSED(run("y = a @ b @ b", {2, 3}, {3, 5}, {2, 5}), INVALID_VALUE, "column 11",
                 "a value has shape (2, 5)");
}

TEST_F(ProductRefusals, AFactorWithoutAxes) {
  EXPECT_REFUSED(run("y = a @ b", {}, {1, 5}, {5}), INVALID_VALUE, "a has shape ()", "'*'");
  EXPECT_REFUSED(run("y = a @ 2 + b", {5}, {5}, {5}), INVALID_VALUE, "needs an axis");
}

TEST_F(ProductRefusals, ShapesThatDoNotBroadcast) {
  EXPECT_REFUSED(run("y = a @ b", {2, 2, 3}, {3, 3, 2}, {2, 2, 2}), INVALID_VALUE, "(2, 2, 3)",
                 "(3, 3, 2)", "leading axes");
  EXPECT_REFUSED(run("y = a @ b", {2, 3}, {3, 5}, {5, 2}), INVALID_VALUE, "(2, 5)",
                 "y has shape (5, 2)");
  EXPECT_REFUSED(run("y = a @ b", {2, 3}, {3}, {2, 1}), INVALID_VALUE, "(2)", "y has shape (2, 1)");
}

TEST_F(ProductRefusals, FactorsWithoutAFloat) {
  EXPECT_REFUSED(run("y = i8(a) @ (b > 0)", {4, 4}, {4, 4}, {4, 4}), NOT_SUPPORTED, "i8 and bool",
                 "cast");
}

TEST_F(ProductRefusals, AnOutputThatIsAFactor) {
  for (const char* text : {"y = y @ a", "y = a @ y", "y += y @ a", "t = y; y = a @ t",
                           "y = f64(a) @ y", "t = y @ a; y = t + 1"}) {
    EXPECT_REFUSED(run(text, {{"a", square_}, {"y", result_}}), OVERLAP, "line 2",
                   "y is a factor of '@' and an output")
        << text;
  }
  EXPECT_REFUSED(run("y = a @ b", {{"a", square_}, {"b", result_}, {"y", result_}}), OVERLAP,
                 "b is a factor", "the output y");
  EXPECT_REFUSED(run("y = a @ b", {{"a", square_}, {"b", result_.transpose()}, {"y", result_}}),
                 OVERLAP, "y (", "b (");
}

TEST_F(ProductRefusals, AnOutputThatMovesOntoAFactorAfterAGoodCall) {
  const Expr expr("y = a @ b");
  expr.prepare(h_, {{"a", square_}, {"b", square_}, {"y", result_}});
  EXPECT_REFUSED(status_of([&] {
                   expr.run(h_, {{"a", result_}, {"b", square_}, {"y", result_}});
                 }),
                 OVERLAP, "a is a factor");
}

}  // namespace
}  // namespace ocblas::test::product_refusals_test
