#include <gmock/gmock.h>

#include <bit>
#include <numeric>

#include "oracle/catalogue.hpp"
#include "oracle/inputs.hpp"
#include "support/environment.hpp"
#include "support/refusal.hpp"

namespace ocblas::test::user_functions_test {
namespace {

using testing::ElementsAre;

template <class T>
ocblas_tensor_t tensor_of(Buffer<T>& buffer) {
  return {buffer.data(), nullptr, 0, DTypeOf<T>::value, 1, {buffer.size()}, {1}};
}

class UserFunctions : public testing::Test {
 protected:
  void SetUp() override {
    if (create("y = x", "") != OCBLAS_STATUS_NOT_SUPPORTED) return;
    ASSERT_FALSE(in_ci()) << ocblas_last_error();
    GTEST_SKIP() << "needs NVRTC";
  }
  void TearDown() override { ocblas_expr_destroy(expr); }

  ocblas_status_t create(const std::string& source, const char* cuda) {
    ocblas_expr_destroy(std::exchange(expr, nullptr));
    return ocblas_expr_create_with_cuda(source.c_str(), cuda, &expr);
  }

  ocblas_status_t run(const ocblas_tensor_t& x, const ocblas_tensor_t& y) const {
    const std::array args{OCBLAS_TENSOR("x", &x), OCBLAS_TENSOR("y", &y)};
    return ocblas_expr_run(handle.get(), expr, 2, args.data());
  }

  template <class Out, class In>
  std::vector<Out> results(const std::string& source, const char* cuda,
                           const std::vector<In>& values) {
    Buffer<In> x(handle, values);
    Buffer<Out> y(handle, x.size());
    EXPECT_OK(create(source, cuda));
    EXPECT_OK(run(tensor_of(x), tensor_of(y)));
    return y.to_host();
  }

  Handle handle;
  ocblas_expr_t expr = nullptr;
};

TEST(WithoutNvrtc, OnlyCudaFunctionsAreRefused) {
  expect_in_new_process([] {
    const ScopedVariable library("OCBLAS_NVRTC", "/no/such/libnvrtc.so");
    ocblas_expr_t expr = nullptr;
    EXPECT_REFUSED(
        ocblas_expr_create_with_cuda("y = f(x)", "float f(float x) { return x; }", &expr),
        NOT_SUPPORTED, "NVRTC", "Install", "/no/such/libnvrtc.so");
    EXPECT_EQ(expr, nullptr);
    EXPECT_OK(ocblas_expr_create("y = x + 1", &expr));
    EXPECT_OK(ocblas_expr_destroy(expr));
  });
}

TEST_F(UserFunctions, ErrorsHaveTheUsersOwnLineNumbers) {
  EXPECT_REFUSED(
      create("y = f(x)",
             "\xEF\xBB\xBF// one\r\n__device__ float f(float x) {\r\n  return x + oops;\r\n}"),
      COMPILE_FAILED, "cuda_functions(3)", "oops");
  EXPECT_EQ(expr, nullptr);

  Buffer<float> x(handle, {1, 2});
  ASSERT_OK(create("t = x + 1\ny = f(t, t)", "__device__ float f(float x) { return x; }"));
  EXPECT_REFUSED(run(tensor_of(x), tensor_of(x)), COMPILE_FAILED, "expression(2)",
                 "too many arguments");
  ASSERT_OK(create("y = f(x)", "__device__ float2 f(float x) { return {x, x}; }"));
  EXPECT_REFUSED(run(tensor_of(x), tensor_of(x)), COMPILE_FAILED, "returns_a_number");
  ASSERT_OK(create("y = f(x)", "#define code 3\n__device__ void f(float) {}"));
  EXPECT_REFUSED(run(tensor_of(x), tensor_of(x)), COMPILE_FAILED, "expression(1)",
                 "return_a_number");
  EXPECT_THAT(x.to_host(), ElementsAre(1, 2));
  EXPECT_REFUSED(ocblas_expr_create_with_cuda("y = x", nullptr, &expr), INVALID_VALUE,
                 "cuda_functions is null");
}

TEST_F(UserFunctions, AreThoseThatTheTextDeclares) {
  const char* cuda = R"(
    #define TWICE(x) \
        float in_macro(x)
    // float in_comment(float);
    #define code 3 /* it's
        float in_directive(float); isn't */
    #if 0
    it's float turned_off(float);
    #endif
    #ifdef WIDE
    __device__ double either(double x) {
    #else
    __device__ float either(float x) {
    #endif
      return x; }
    __device__ const float& same(const float& x) { return x; }
    /* float in_block(float); */
    namespace hidden { __device__ float inner(float x) { return x; } }
    struct Pair { __device__ float member(float x) { return x; } };
    extern "C" { __device__ float plain(float x) { return sinf(x) + 1'0; } }
    namespace { template <class T> __device__ auto generic(T x) -> T { return x + '{'; } }
    static __device__ __forceinline__ float _Last(float x) { return x; })";
  EXPECT_OK(create("y = plain(x) + generic(x) + _Last(x) + PLAIN(x) + either(x) + same(x)", cuda));
  for (const std::string name : {"in_macro", "in_comment", "in_block", "in_directive", "turned_off",
                                 "inner", "member", "sinf"}) {
    EXPECT_REFUSED(create("y = " + name + "(x)", cuda), INVALID_VALUE, "column 5", "no function");
  }
  EXPECT_REFUSED(create("y = genric(x)", cuda), INVALID_VALUE, "did you mean 'generic'?");
}

TEST_F(UserFunctions, AreRefusedByTheSimulator) {
  const ScopedVariable device("OCBLAS_DEVICE", "sim");
  handle = Handle();
  Buffer<float> x(handle, {1, 2});
  ASSERT_OK(create("y = f(x)", "__device__ float f(float x) { return -x; }"));
  EXPECT_REFUSED(run(tensor_of(x), tensor_of(x)), NOT_SUPPORTED, "simulator", "function f");
  EXPECT_THAT(x.to_host(), ElementsAre(1, 2));
}

TEST_F(UserFunctions, TakeCarriedTypesAndGiveTheirOwn) {
  SKIP_WITHOUT_GPU();
  const char* cuda = R"(
    __device__ int kind(bool) { return 1; }
    __device__ int kind(int) { return 2; }
    __device__ int kind(long long) { return 3; }
    __device__ int kind(float) { return 4; }
    __device__ int kind(double) { return 5; }
    template <class T> __device__ T larger(T a, T b) { return a > b ? a : b; }
    __device__ double third(int k) { return k / 3.0; }
    __device__ bool odd(long long k) { return k & 1; }
    __device__ unsigned all_ones() { return ~0u; }
    float square(float x) { return -x; })";
  const std::vector<int8_t> x{-7, 4};
  EXPECT_THAT(
      results<int32_t>(
          "y = 10000*kind(x > 0) + 1000*kind(x) + 100*kind(i64(x)) + 10*kind(bf16(x)) + kind(0.5)",
          cuda, x),
      ElementsAre(12345, 12345));
  EXPECT_THAT(results<double>("y = third(x)", cuda, x), ElementsAre(-7 / 3.0, 4 / 3.0));
  EXPECT_THAT(results<float>("y = larger(f32(x), 1) + larger(x, 0) // 3 + 0.5 * odd(x)", cuda, x),
              ElementsAre(1.5F, 5));
  EXPECT_THAT(results<int64_t>("y = all_ones() + x", cuda, x), ElementsAre(4294967288, 4294967299));
  EXPECT_THAT(results<float>("y = Square(x) + x**2", cuda, x), ElementsAre(56, 12));
}

TEST_F(UserFunctions, LeaveTheBuiltInOnesTheirBits) {
  SKIP_WITHOUT_GPU();
  for (const Format& format : {kF32, kF64, kBf16}) {
    Bits values = random_values(format, 4099, 1);
    std::ranges::copy(special_values(format), values.begin());
    for (const std::string name : {"sin", "gelu", "erfc"}) {
      const OperationCase& operation = operation_named(name);
      const Problem problem = operation.problem(format);
      ASSERT_OK(
          create("y = " + name + "(same(x))", "template <class T> T same(T x) { return x; }"));
      const auto fused = [&](ocblas_handle_t, const CallArguments& call) {
        return run({const_cast<void*>(call.inputs[0]), nullptr, 0, format.dtype, 1, {call.n}, {1}},
                   {call.out, nullptr, 0, format.dtype, 1, {call.n}, {1}});
      };
      const Bits ours = evaluate(handle, problem, fused, {values}, values.size());
      const Bits named = evaluate(handle, problem, operation.call, {values}, values.size());
      // A 16-bit sine of what may be any f32 takes the full method, and may round the other way.
      const double allowed = format.bytes == 2 && name == "sin" ? 1 : 0;
      for (size_t i = 0; i < values.size(); ++i) {
        ASSERT_LE(ulp_error(format, ours[i], format.decode(named[i])), allowed)
            << name << " " << format.name;
      }
    }
  }
}

TEST_F(UserFunctions, WorkThroughSharedMemory) {
  SKIP_WITHOUT_GPU();
  constexpr int64_t kRows = 100;
  constexpr int64_t kColumns = 72;
  std::vector<float> values(kRows * kColumns);
  std::iota(values.begin(), values.end(), 0);
  Buffer<float> x(handle, values);
  Buffer<float> y(handle, x.size());
  ASSERT_OK(create("y = steps(x) + x",
                   "int steps(float x) { int n = 0; for (; x >= 1; x /= 2) ++n; return n; }"));
  ASSERT_OK(run({x.data(), nullptr, 0, OCBLAS_F32, 2, {kRows, kColumns}, {1, kRows}},
                {y.data(), nullptr, 0, OCBLAS_F32, 2, {kRows, kColumns}, {kColumns, 1}}));
  const std::vector<float> result = y.to_host();
  for (size_t i = 0; i < result.size(); ++i) {
    const size_t source = i / kColumns + i % kColumns * kRows;
    ASSERT_EQ(result[i], source + std::bit_width(source)) << i;
  }
}

}  // namespace
}  // namespace ocblas::test::user_functions_test
