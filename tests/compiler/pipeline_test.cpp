// These look at the form that each stage leaves, as ocblas-dump --stages prints it.

#include <gmock/gmock.h>

#include "dump/samples.hpp"
#include "dump/selection.hpp"
#include "support/ptxas.hpp"

namespace ocblas::test::pipeline_test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

std::string form_after(const std::string& stage, const dump::ExpressionFlags& flags) {
  dump::Selection selection;
  selection.expression = flags;
  const std::string text = stages_of(selection);
  const size_t start = text.find("== " + stage + "\n");
  if (start == std::string::npos) throw std::logic_error("there is no stage " + stage);
  return text.substr(start, text.find("\n== ", start) - start);
}

TEST(Stages, DecomposeTheComposites) {
  const dump::ExpressionFlags flags{"y = layer_norm(softmax(x), 1, 0, 1e-5)", {}, {}, {}, {"4x8"}};
  EXPECT_THAT(form_after("infer types and shapes", flags),
              AllOf(HasSubstr("f32(4, 8) = softmax %0"), HasSubstr("= standardize %1")));
  EXPECT_THAT(form_after("decompose", flags),
              AllOf(HasSubstr("f32(4, 1) = largest %0"), HasSubstr("= var "),
                    Not(HasSubstr("softmax")), Not(HasSubstr("standardize"))));
}

TEST(Stages, PutADroppedAxisBack) {
  const dump::ExpressionFlags flags{"y = sum(x, axis=1, keepdims=False) * 2", {}, {}, {}, {"4x8"}};
  EXPECT_THAT(form_after("infer types and shapes", flags), HasSubstr("drop_axes"));
  EXPECT_THAT(form_after("decompose", flags), HasSubstr("(unchanged)"));
  EXPECT_THAT(form_after("simplify", flags),
              AllOf(HasSubstr("to y with new axis -1"), Not(HasSubstr("drop_axes"))));
}

TEST(Stages, LeaveTheTermsOfScalarsToTheHost) {
  const dump::ExpressionFlags flags{"y = x * sqrt(1 - b)", {}, {"b"}, {}, {}};
  EXPECT_THAT(form_after("hoist scalars", flags), HasSubstr("sqrt"));
  EXPECT_THAT(form_after("fuse", flags), AllOf(HasSubstr("scalar term"), Not(HasSubstr("sqrt"))));
}

TEST(Stages, PlanAnElementwiseProgramByItsShapesAndLayouts) {
  const dump::ExpressionFlags flags{
      "t = b + 1; b = t; y = x * t", {}, {}, {}, {"64x64", "b=64"}, {"x"}};
  EXPECT_THAT(form_after("select kernels", flags),
              testing::ContainsRegex("expression_tiled.*-> y.*expression_strided.*b -> b"));
}

TEST(Stages, PrintAChainOfComparisonsOnce) {
  std::string text = "x";
  for (int i = 0; i < 40; ++i) text.insert(0, "0 < (").append(") < 2");
  EXPECT_LT(form_after("parse", {"y = " + text, {}, {}, {}, {}}).size(), 4000U);
}

using ElementwiseSamples = WithPtxas;

TEST_P(ElementwiseSamples, AreStridedAndTiledAndAssemble) {
  std::vector<ptxgen::Kernel> kernels;
  std::string names;
  for (const dump::Subject& subject : dump::samples_of(
           templates::default_family(), {graph::DType::f32, graph::DType::u8}, GetParam())) {
    kernels.push_back(subject.kernel());
    names += subject.entry + " ";
  }
  EXPECT_THAT(names, AllOf(HasSubstr("bias_f32_strided_by4 "), HasSubstr("bias_u8_strided_by1 "),
                           HasSubstr("transpose_u8_tiled_by16 "), HasSubstr("tiled_by4_wide ")));
  expect_assembles(kernels);
}
INSTANTIATE_TEST_SUITE_P(Ptxas, ElementwiseSamples, testing::Values(*ptxgen::find_target(90)),
                         target_name);

}  // namespace

}  // namespace ocblas::test::pipeline_test
