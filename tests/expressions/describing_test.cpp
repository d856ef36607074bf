// These test what a binding asks of an expression: its names, its results' types, and its plan.

#include <gmock/gmock.h>

#include <set>
#include <span>

#include "expressions/arrays.hpp"
#include "support/refusal.hpp"

namespace ocblas::test::describing_test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// Inference needs no memory.
Tensor described(ocblas_dtype_t dtype, const Shape& shape) {
  ocblas_tensor_t tensor{nullptr, nullptr, 0, dtype, static_cast<int32_t>(shape.size()), {}, {}};
  std::ranges::copy(shape, tensor.shape);
  return tensor;
}

Shape shape_of(const ocblas_tensor_t& tensor) { return {tensor.shape, tensor.shape + tensor.rank}; }

TEST(Infer, GivesTheTypeAndShapeThatNumPyWould) {
  struct Row {
    const char* value;
    ocblas_dtype_t dtype;
    Shape shape;
  };
  const std::vector<Row> rows{{"x + b", OCBLAS_F32, {4, 5}},
                              {"x * s", OCBLAS_BF16, {4, 5}},
                              {"k / 255", OCBLAS_F32, {4, 1}},
                              {"k + 1", OCBLAS_U8, {4, 1}},
                              {"k**2", OCBLAS_I64, {4, 1}},
                              {"(x > 0) * (k > 0)", OCBLAS_BOOL, {4, 5}},
                              {"(x > 0) + (k > 0)", OCBLAS_I32, {4, 5}},
                              {"s * 2", OCBLAS_F32, {}},
                              {"3", OCBLAS_I32, {}},
                              {"sum(k)", OCBLAS_I64, {}},
                              {"sum(x, axis=1)", OCBLAS_BF16, {4}},
                              {"sum(x, axis=0) + b", OCBLAS_F32, {5}},
                              {"sum(x, axis=1, keepdims=True)", OCBLAS_BF16, {4, 1}},
                              {"argmax(x, axis=0, keepdims=False)", OCBLAS_I64, {5}},
                              {"mean(k, axis=0)", OCBLAS_F32, {1}},
                              {"x - mean(x, axis=1)", OCBLAS_BF16, {4, 5}},
                              {"x @ b", OCBLAS_F32, {4}}};
  const std::vector<Argument> inputs{{"x", described(OCBLAS_BF16, {4, 5})},
                                     {"b", described(OCBLAS_F32, {5})},
                                     {"k", described(OCBLAS_U8, {4, 1})},
                                     {"s", 0.5}};
  for (const auto& [value, dtype, shape] : rows) {
    const Expr expr(std::string("other = x + b + k + s; y = ") + value);
    for (int time = 0; time < 2; ++time) {
      const ocblas_tensor_t result = expr.infer(inputs, "y");
      EXPECT_EQ(result.dtype, dtype) << value;
      EXPECT_EQ(shape_of(result), shape) << value;
    }
  }
}

TEST(Infer, FollowsEachCallsSizesAndFillsInStrides) {
  const Expr expr("t = a; t = t @ b; s = sum(t)");
  for (const int64_t n : {3, 7, 1, 0}) {
    const std::vector<Argument> inputs{{"a", described(OCBLAS_F16, {2, 6, 9})},
                                       {"b", described(OCBLAS_F16, {9, n})}};
    const ocblas_tensor_t result = expr.infer(inputs, "t");
    EXPECT_THAT(shape_of(result), ElementsAre(2, 6, n));
    EXPECT_THAT(std::span(result.strides, 3), ElementsAre(6 * n, n, 1));
    EXPECT_EQ(expr.infer(inputs, "s").rank, 0);
  }
}

TEST(Infer, RefusesAndLeavesTheResultAlone) {
  const Expr expr("y = b - sum(x, axis=1)");
  ocblas_tensor_t x = described(OCBLAS_F32, {4, 5}).get();
  const ocblas_tensor_t b = described(OCBLAS_F32, {4}).get();
  const std::array args{OCBLAS_TENSOR("x", &x), OCBLAS_TENSOR("b", &b)};
  ocblas_tensor_t result{};
  result.rank = -7;
  const auto infer = [&](int count, const char* name) {
    return ocblas_expr_infer(expr.get(), count, args.data(), name, &result);
  };
  EXPECT_REFUSED(infer(2, "y"), INVALID_VALUE, "keepdims=True", "keepdims=False");
  EXPECT_REFUSED(infer(1, "y"), INVALID_VALUE, "'b' is missing");
  EXPECT_REFUSED(infer(2, "x"), INVALID_VALUE, "does not assign to 'x'");
  EXPECT_REFUSED(infer(2, "z"), INVALID_VALUE, "does not assign to 'z'");
  EXPECT_REFUSED(infer(2, nullptr), INVALID_VALUE, "name");
  EXPECT_REFUSED(infer(-1, "y"), INVALID_VALUE, "count");
  x.dtype = -1;
  EXPECT_REFUSED(infer(2, "y"), INVALID_VALUE, "x's dtype");
  EXPECT_EQ(result.rank, -7);
}

/// Returns text such as "x:1:0", with each name's `is_input` and `assignments`.
std::string variables_of(const char* source) {
  ocblas_expr_t expr = nullptr;
  if (ocblas_expr_create_returning(source, nullptr, "the value", &expr) != OCBLAS_STATUS_SUCCESS)
    return ocblas_last_error();
  int count = 0;
  const ocblas_variable_t* variables = nullptr;
  EXPECT_OK(ocblas_expr_get_variables(expr, &count, &variables));
  std::ostringstream text;
  for (const ocblas_variable_t& each : std::span(variables, static_cast<size_t>(count)))
    text << each.name << ':' << each.is_input << ':' << each.assignments << ' ';
  ocblas_expr_destroy(expr);
  return text.str();
}

TEST(BareValues, MayEndTheText) {
  EXPECT_EQ(variables_of("x == 1"), "x:1:0 the value:0:1 ");
  EXPECT_EQ(variables_of("-x;\n# done\n"), "x:1:0 the value:0:1 ");
  EXPECT_EQ(variables_of("t = x; t += 1; (t)"), "t:0:2 x:1:0 the value:0:1 ");
  EXPECT_EQ(variables_of("t = x; -t"), "t:0:1 x:1:0 the value:0:1 ");
  EXPECT_EQ(variables_of("p -= g"), "p:1:1 g:1:0 ");
  EXPECT_THAT(variables_of("x + 1; y = x"), HasSubstr("column 1: only the last statement"));
  EXPECT_THAT(variables_of("y = x\n- z"), HasSubstr("put the value in brackets"));
  EXPECT_THAT(variables_of("x\n+ z"), HasSubstr("put the value in brackets"));
}

TEST(Tables, ListOnlyWhatATextCanCall) {
  std::multiset<std::string> names;
  for (int index = 0; ocblas_function_at(index) != nullptr; ++index) {
    const ocblas_function_t* row = ocblas_function_at(index);
    const auto parses = [&](const std::string& keyword) {
      return status_of([&] {
               Expr(std::string("y = ") + row->name + '(' + row->parameters + keyword + ')');
             }) == OCBLAS_STATUS_SUCCESS;
    };
    EXPECT_TRUE(parses("")) << row->name;
    EXPECT_EQ(parses(", keepdims=True"), row->kind == OCBLAS_FUNCTION_REDUCTION) << row->name;
    EXPECT_EQ(parses(", axis=0"),
              row->kind == OCBLAS_FUNCTION_REDUCTION || row->kind == OCBLAS_FUNCTION_ALONG_AXIS)
        << row->name;
    names.insert(row->name);
  }
  EXPECT_EQ(names.count("max"), 2);
  EXPECT_EQ(names.count("layer_norm"), 1);
  EXPECT_EQ(ocblas_function_at(-1), nullptr);
  EXPECT_STREQ(ocblas_dtype_name(OCBLAS_BF16), "bf16");
  EXPECT_EQ(ocblas_dtype_name(static_cast<ocblas_dtype_t>(-1)), nullptr);
}

class TwoLaunches : public testing::Test {
 protected:
  std::vector<Argument> arguments() {
    return {{"x", Tensor(x_, {2, 2})}, {"y", Tensor(y_, {2, 2})}};
  }

  Handle handle_;
  Buffer<float> x_{handle_, {1, 2, 3, 4}};
  Buffer<float> y_{handle_, {0, 0, 0, 0}};
  Expr expr_{"y = (x + 1) @ x"};
};

TEST_F(TwoLaunches, AreExplainedAndNotRun) {
  const Explanation plan = expr_.explain(handle_, arguments());
  EXPECT_THAT(y_.to_host(), testing::Each(0));
  ASSERT_EQ(plan.launches.size(), 2);
  EXPECT_GE(plan.scratch_bytes, 16);
  for (const Launch& launch : plan.launches) {
    EXPECT_THAT(launch.text, HasSubstr(".entry " + launch.kernel));
    EXPECT_GT(launch.blocks * launch.block_threads, 0);
  }
  EXPECT_EQ(expr_.ptx(handle_, arguments()), plan.launches[0].text + plan.launches[1].text);
  expr_.run(handle_, arguments());
  EXPECT_EQ(handle_.counter(OCBLAS_COUNTER_LAUNCHES), 2);
  EXPECT_THAT(
      expr_.explain(handle_, {{"x", Tensor(x_, {0, 0})}, {"y", Tensor(y_, {0, 0})}}).launches,
      testing::IsEmpty());
}

TEST_F(TwoLaunches, TakeTheirScratchFromTheAllocator) {
  struct Lender {
    void* memory;
    std::vector<size_t> requests;
  };
  Buffer<float> memory(handle_, std::vector<float>(1024));
  Lender lender{memory.data(), {}};
  const auto lend = [](void* context, size_t bytes) {
    static_cast<Lender*>(context)->requests.push_back(bytes);
    return static_cast<Lender*>(context)->memory;
  };
  const auto run = [&] { return status_of([&] { expr_.run(handle_, arguments()); }); };
  ASSERT_OK(ocblas_set_scratch_allocator(handle_.get(), lend, &lender));
  lender.memory = nullptr;
  EXPECT_REFUSED(run(), ALLOC_FAILED, "scratch allocator");
  lender.memory = memory.data() + 1020;
  EXPECT_REFUSED(run(), BUFFER_TOO_SMALL, "workspace");
  EXPECT_THAT(y_.to_host(), testing::Each(0));

  lender = {memory.data(), {}};
  EXPECT_OK(run());
  EXPECT_THAT(y_.to_host(), ElementsAre(11, 16, 19, 28));
  EXPECT_THAT(memory.to_host(), testing::Contains(5));
  handle_.relu(x_, y_);
  ASSERT_OK(ocblas_set_scratch_allocator(handle_.get(), nullptr, nullptr));
  EXPECT_OK(run());
  EXPECT_EQ(lender.requests.size(), 1);
}

}  // namespace

}  // namespace ocblas::test::describing_test
