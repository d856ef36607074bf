#include <gmock/gmock.h>

#include <random>

#include "oracle/catalogue.hpp"

namespace ocblas::test::cpp_api_test {
namespace {

using testing::ElementsAre;

template <class In, class Out>
concept CanRelu = requires(Handle handle, In in, Out out) {
  handle.relu(in, out);
};

static_assert(CanRelu<Buffer<float>, Span<float>> && CanRelu<Span<const bf16>, Buffer<bf16>>);
static_assert(!CanRelu<Buffer<float>, Buffer<double>> && !CanRelu<Span<f16>, Span<bf16>>);
static_assert(!CanRelu<std::vector<float>, Buffer<float>>);
static_assert(!std::is_convertible_v<Span<const float>, Span<float>>);

TEST(CppApi, EachMethodIsItsCFunction) {
  const Handle h;
  // The values are quarters, so that some are equal and some are ties.
  std::minstd_rand engine(1);
  const auto upload = [&] {
    std::vector<float> values(200);
    for (float& value : values) value = static_cast<float>(engine() % 17) / 4 - 2;
    values[engine() % 200] = std::nanf("");
    return Buffer<float>(h, values);
  };
  const Buffer<float> a = upload();
  const Buffer<float> b = upload();
  const Buffer<float> c = upload();
  Buffer<float> y(h, 200);
  Buffer<float> expected(h, 200);

  size_t tested = 0;
  const auto same = [&](std::string_view name, const std::function<void(double, double)>& method) {
    const OperationCase& operation = operation_named(name);
    const Problem problem = operation.problem(kF32);
    method(problem.s, problem.t);
    check(operation.call(h.get(), {problem, 200, {a.data(), b.data(), c.data()}, expected.data()}));
    EXPECT_THAT(y.to_host(), testing::Pointwise(testing::NanSensitiveFloatEq(), expected.to_host()))
        << name;
    ++tested;
  };
#define SAME(name, ...) \
  same(#name, [&]([[maybe_unused]] double s, [[maybe_unused]] double t) { h.name(__VA_ARGS__); })
  // clang-format off
  SAME(relu, a, y); SAME(gelu, a, y); SAME(sigmoid, a, y); SAME(silu, a, y); SAME(tanh, a, y);
  SAME(cast, a, y); SAME(neg, a, y); SAME(abs, a, y); SAME(sign, a, y); SAME(square, a, y);
  SAME(reciprocal, a, y); SAME(sqrt, a, y); SAME(rsqrt, a, y); SAME(exp, a, y); SAME(exp2, a, y);
  SAME(expm1, a, y); SAME(log, a, y); SAME(log2, a, y); SAME(log1p, a, y); SAME(sin, a, y);
  SAME(cos, a, y); SAME(tan, a, y); SAME(erf, a, y); SAME(erfc, a, y); SAME(floor, a, y);
  SAME(ceil, a, y); SAME(round, a, y); SAME(trunc, a, y); SAME(gelu_erf, a, y);
  SAME(softplus, a, y); SAME(mish, a, y); SAME(hard_sigmoid, a, y); SAME(hard_swish, a, y);
  SAME(safe_sqrt, a, y);
  SAME(scale, s, a, y); SAME(add_scalar, s, a, y); SAME(pow_scalar, s, a, y);
  SAME(leaky_relu, s, a, y); SAME(elu, s, a, y); SAME(safe_log, s, a, y);
  SAME(add, a, b, y); SAME(sub, a, b, y); SAME(mul, a, b, y); SAME(div, a, b, y);
  SAME(pow, a, b, y); SAME(max, a, b, y); SAME(min, a, b, y); SAME(fmax, a, b, y);
  SAME(fmin, a, b, y); SAME(swiglu, a, b, y); SAME(geglu, a, b, y); SAME(greater, a, b, y);
  SAME(less, a, b, y); SAME(greater_equal, a, b, y); SAME(less_equal, a, b, y);
  SAME(equal, a, b, y); SAME(not_equal, a, b, y); SAME(relu_backward, a, b, y);
  SAME(gelu_backward, a, b, y); SAME(gelu_erf_backward, a, b, y); SAME(silu_backward, a, b, y);
  SAME(sigmoid_backward, a, b, y); SAME(tanh_backward, a, b, y);
  SAME(fill, s, y);
  SAME(powi, static_cast<int>(s), a, y);
  SAME(clamp, s, t, a, y);
  SAME(axpby, s, t, a, b, y);
  SAME(close, s, a, b, y); SAME(safe_div, s, a, b, y); SAME(leaky_relu_backward, s, a, b, y);
  SAME(fma, a, b, c, y); SAME(where, a, b, c, y);
  // clang-format on
  EXPECT_EQ(tested, catalogue().size());
}

TEST(CppApi, CastTakesItsTypesFromItsArrays) {
  const Handle h;
  const Buffer<double> x(h, {-1.9, 0, 300});
  Buffer<int8_t> bytes(h, 3);
  Buffer<bool> flags(h, 3);
  h.cast(x, bytes);
  h.cast(bytes.span(), flags);
  EXPECT_THAT(bytes.to_host(), ElementsAre(-1, 0, 127));
  EXPECT_THAT(flags.to_host(), ElementsAre(true, false, true));
  EXPECT_THROW(h.cast(x, bytes.subspan(0, 2)), BufferTooSmall);
}

TEST(CppApi, ASpanIsHeldToItsOwnSize) {
  const Handle h;
  Buffer<double> x(h, std::vector<double>(10, 1));
  try {
    h.add(x.subspan(0, 4), x.subspan(0, 5), x.subspan(5, 5));
    FAIL() << "nothing was thrown";
  } catch (const BufferTooSmall& error) {
    EXPECT_STREQ(error.what(), "ocblas_add: a holds 4 elements of f64, 5 are needed");
    EXPECT_EQ(error.expected, 5);
    EXPECT_EQ(error.actual, 4);
  }
  EXPECT_THROW(h.relu(x.subspan(0, 5), x.subspan(5, 4)), BufferTooSmall);
  EXPECT_THROW(x.from_host(std::vector<double>(11)), BufferTooSmall);
  EXPECT_THROW(x.subspan(8, 3), Error);
  EXPECT_THAT(x.to_host(), testing::Each(1));
}

TEST(CppApi, TheLibrarysRefusalsAreThrown) {
  const Handle h;
  Buffer<float> x(h, std::vector<float>(10));
  const Span<float> overstated(x.data(), 12);
  EXPECT_THAT([&] { h.relu(overstated, overstated); },
              testing::Throws<BufferTooSmall>(testing::Field(&BufferTooSmall::actual, 10)));
  EXPECT_THAT([&] { h.relu(x.subspan(0, 5), x.subspan(1, 5)); },
              testing::Throws<Error>(testing::Property(&Error::status, OCBLAS_STATUS_OVERLAP)));
  EXPECT_THROW(Buffer<float>(h, -1), Error);
  EXPECT_THROW(Buffer<double>(h, (int64_t{1} << 61) + 1), Error);
}

TEST(CppApi, BuffersMayBeEmptyBeMovedAndOutliveTheirHandle) {
  Buffer<bool> flags(Handle(), std::vector<bool>{true, false});
  const Buffer<bool> moved = std::move(flags);
  EXPECT_THAT(moved.to_host(), ElementsAre(true, false));

  const Handle h;
  Buffer<float> empty(h, 0);
  h.relu(empty, empty);
  EXPECT_TRUE(empty.to_host().empty());
}

}  // namespace
}  // namespace ocblas::test::cpp_api_test
