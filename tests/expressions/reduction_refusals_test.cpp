// These test bad axes, argument counts and shapes in reductions and composites.

#include <gmock/gmock.h>

#include "expressions/arrays.hpp"
#include "support/refusal.hpp"

namespace ocblas::test::reduction_refusals_test {
namespace {

ocblas_status_t create(const std::string& text) {
  return status_of([&] { const Expr expr(text); });
}

TEST(ReductionText, AMalformedAxisIsRefusedWithItsPlace) {
  for (const char* call :
       {"sum(x, axis)", "sum(x, 1)", "sum(x, axis=)", "sum(x, axis=k)", "sum(x, axis=1.0)",
        "sum(x, axis=1e0)", "sum(x, axis=-)", "sum(x, axis==1)", "sum(x, axis=(0, k))",
        "sum(x, dim=1)", "sum(x, Axis=1)", "max(x, x, axis=0)", "softmax(x, axis=k)",
        "rms_norm(x, 1, 0, axis=1)", "exp(x, axis=0)"}) {
    EXPECT_REFUSED(create(std::string("y = x\nz = ") + call), INVALID_VALUE, "line 2, column ",
                   "axis")
        << call;
  }
  for (const char* call :
       {"sum(axis=0)", "sum(axis=0, x)", "sum(x, axis=0, axis=1)", "sum(x, axis=0 + 1)",
        "sum(x, axis=1", "sum(x axis=1)", "sum(x, axis=0, keepdims=1)", "softmax(x, keepdims=True)",
        "exp(x, keepdims=False)", "sum(x, axis=99999999999999999999)"}) {
    EXPECT_REFUSED(create(std::string("y = x\nz = ") + call), INVALID_VALUE, "line 2, column ")
        << call;
  }
}

TEST(ReductionText, AWrongNumberOfArgumentsNamesTheFunction) {
  for (const std::string_view call :
       {"sum()", "mean(x, x)", "var(x, 0, 1)", "max()", "min(x, x, x)", "argmax(x, x)", "argmin()",
        "softmax()", "softmax(x, 1)", "log_softmax(x, x)", "rms_norm(x)", "rms_norm(x, w)",
        "rms_norm(x, w, b, 1)", "layer_norm(x, w, 1)", "layer_norm(x, w, b, 1, 1)"}) {
    EXPECT_REFUSED(create(std::string("y = ").append(call)), INVALID_VALUE, "line 1, column ",
                   call.substr(0, call.find('(')))
        << call;
  }
}

TEST(ReductionText, CutShortAnywhereItIsTakenOrRefusedWithAPlace) {
  const std::string text = "y = max(softmax(x), axis = -1) + min(sum(x, axis=0), var(x))";
  for (size_t size = 0; size < text.size(); ++size) {
    const ocblas_status_t status = create(text.substr(0, size));
    if (status == OCBLAS_STATUS_SUCCESS) continue;
    EXPECT_REFUSED(status, INVALID_VALUE, "line ", "column ") << size;
  }
  EXPECT_OK(create(text));
}

/// No refusal may write or launch, even for a sound statement before the faulty one.
class ReductionRefusals : public testing::Test {
 protected:
  void TearDown() override {
    EXPECT_THAT(input_.to_host(), testing::Each(1));
    EXPECT_THAT(output_.to_host(), testing::Each(7));
    EXPECT_THAT(earlier_.to_host(), testing::Each(7));
    EXPECT_EQ(h_.counter(OCBLAS_COUNTER_LAUNCHES), 0);
  }

  /// Runs the statement, which `prepare` must refuse in the same way.
  ocblas_status_t run(const std::string& statement, std::vector<Argument> arguments) {
    arguments.emplace_back("earlier", earlier_);
    const std::string text = "earlier = 0\n" + statement;
    const ocblas_status_t prepared = status_of([&] { Expr(text).prepare(h_, arguments); });
    EXPECT_EQ(status_of([&] { Expr(text).run(h_, arguments); }), prepared);
    return prepared;
  }

  ocblas_status_t run(const std::string& statement, const Shape& x, const Shape& y) {
    return run(statement, {{"x", Tensor(input_, x)}, {"y", Tensor(output_, y)}});
  }

  Handle h_;
  Buffer<float> input_{h_, std::vector<float>(24, 1)};
  Buffer<float> output_{h_, std::vector<float>(24, 7)};
  Buffer<float> earlier_{h_, std::vector<float>(5, 7)};
};

TEST_F(ReductionRefusals, AnAxisOutOfRange) {
  for (const std::string axis : {"2", "-3", "8", "-9", "256", "4294967296"}) {
    EXPECT_REFUSED(run("y = sum(x, axis=" + axis + ")", {3, 4}, {3, 4}), INVALID_VALUE, "line 2",
                   "axis", axis);
  }
  EXPECT_REFUSED(run("y = argmax(x, axis=1)", {4}, {3, 4}), INVALID_VALUE, "line 2", "axis",
                 "rank 1");
  EXPECT_REFUSED(run("y = mean(x, axis=0)", {}, {}), INVALID_VALUE, "line 2", "axis");
  EXPECT_REFUSED(run("y = x + var(2, axis=-1)", {4}, {4}), INVALID_VALUE, "line 2", "axis");
  EXPECT_REFUSED(run("y = max(x, axis=2)", {0, 4}, {0, 4}), INVALID_VALUE, "line 2", "axis");
}

TEST_F(ReductionRefusals, AnOutputThatTheResultDoesNotFit) {
  for (const auto& [shape, text] : {std::pair{Shape{4}, "(4)"},
                                    {{1, 3}, "(1, 3)"},
                                    {{}, "()"},
                                    {{1}, "(1)"},
                                    {{2, 1}, "(2, 1)"}}) {
    EXPECT_REFUSED(run("y = sum(x, axis=1)", {3, 4}, shape), INVALID_VALUE, "line 2", "y has shape",
                   text);
  }
  EXPECT_REFUSED(run("y = x - max(x, axis=1)", {3, 4}, {3}), INVALID_VALUE, "y has shape (3)");
  EXPECT_REFUSED(run("y = softmax(x)", {3, 4}, {3, 1}), INVALID_VALUE, "y has shape (3, 1)");
  // Its axis of size 1 is not a reduced one.
  EXPECT_REFUSED(run("y = sum(x, axis=0)", {2, 3, 1}, {3}), INVALID_VALUE, "y has shape (3)");
}

TEST_F(ReductionRefusals, OperandsThatDoNotBroadcast) {
  for (const char* text : {"y = sum(x * w, axis=1)", "y = sum(x, axis=0) + w",
                           "y = rms_norm(x, w, 1)", "y = layer_norm(x, 1, w, 1)"}) {
    EXPECT_REFUSED(run(text, {{"x", Tensor(input_, {3, 4})},
                              {"w", Tensor(input_, {3})},
                              {"y", Tensor(output_, {3, 4})}}),
                   INVALID_VALUE, "line 2", "w has shape (3)")
        << text;
  }
}

TEST_F(ReductionRefusals, AnExtremeOfNothing) {
  for (const std::string name : {"max", "min", "argmax", "argmin"}) {
    EXPECT_REFUSED(run("y = " + name + "(x)", {0}, {}), INVALID_VALUE, "line 2", name) << name;
    EXPECT_REFUSED(run("y = " + name + "(x, axis=1)", {3, 0}, {3}), INVALID_VALUE, "line 2", name)
        << name;
    EXPECT_REFUSED(run("y = sum(" + name + "(x, axis=0))", {0, 3}, {}), INVALID_VALUE, "line 2",
                   name)
        << name;
  }
}

TEST_F(ReductionRefusals, AnExtremeOfNoSumsIsBlamedOnTheExtreme) {
  EXPECT_REFUSED(run("y = max(sum(x, axis=1))", {0, 3}, {}), INVALID_VALUE, "max of nothing");
}

TEST_F(ReductionRefusals, OutputsThatOverlap) {
  const Tensor x(output_, {3, 4});
  EXPECT_REFUSED(run("y = sum(x, axis=1)", {{"x", x}, {"y", x.slice(1, 0, 1)}}), OVERLAP, "y", "x");
  EXPECT_REFUSED(run("y = sum(x)", {{"x", x}, {"y", Tensor(output_, {})}}), OVERLAP, "y", "x");
  EXPECT_REFUSED(run("y = softmax(x)", {{"x", x}, {"y", x.slice(1, 3, -1, -1)}}), OVERLAP, "y",
                 "x");
  EXPECT_REFUSED(
      run("y = sum(x, axis=1)", {{"x", Tensor(input_, {3, 4})}, {"y", Tensor(output_, {3}, {0})}}),
      OVERLAP, "y");
}

TEST_F(ReductionRefusals, ViewsThatLeaveTheirBuffers) {
  EXPECT_REFUSED(run("y = sum(x)", {5, 5}, {}), BUFFER_TOO_SMALL, "x", "24", "25");
  EXPECT_REFUSED(run("y = sum(x, axis=1)",
                     {{"x", Tensor(input_, {25, 4}, {0, 1})}, {"y", Tensor(output_, {25})}}),
                 BUFFER_TOO_SMALL, "y", "24", "25");
}

}  // namespace
}  // namespace ocblas::test::reduction_refusals_test
