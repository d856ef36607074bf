// This file tests the complex types in expressions, against std::complex<long double>.

#include <gmock/gmock.h>

#include <functional>
#include <numeric>

#include "support/complex_array.hpp"
#include "support/refusal.hpp"

namespace ocblas::test::complex_test {
namespace {

using testing::ElementsAre;
using Sizes = std::vector<int64_t>;

Tensor described(ocblas_dtype_t dtype, const Sizes& shape, void* data = nullptr) {
  ocblas_tensor_t tensor{data, nullptr, 0, dtype, static_cast<int32_t>(shape.size()), {}, {}};
  int64_t stride = 1;
  for (size_t axis = shape.size(); axis-- > 0; stride *= shape[axis]) {
    tensor.shape[axis] = shape[axis];
    tensor.strides[axis] = stride;
  }
  return tensor;
}

class ComplexExpressions : public testing::TestWithParam<BlasType> {
 protected:
  ComplexArray array_of(const Complexes& values, int64_t shift = 0) const {
    return {h_, type_, {std::ssize(values), 1}, values, shift};
  }
  ComplexArray integers(int64_t count, int64_t shift = 0) {
    return array_of(small_integers(random_, type_, count), shift);
  }
  Tensor view(ComplexArray& array, const Sizes& shape) const {
    return described(type_.dtype, shape, array.data());
  }
  Tensor view(ComplexArray& array) const { return view(array, {std::ssize(array.given())}); }

  /// Returns `y` of the text, in a complex tensor of this shape. It must take one launch.
  Complexes result(const std::string& text, std::vector<Argument> arguments,
                   const Sizes& shape) const {
    int64_t count = 1;
    for (const int64_t size : shape) count *= size;
    ComplexArray y = array_of(Complexes(static_cast<size_t>(count), kNotANumber));
    arguments.emplace_back("y", view(y, shape));
    const int64_t before = h_.counter(OCBLAS_COUNTER_LAUNCHES);
    Expr(text).run(h_, arguments);
    EXPECT_EQ(h_.counter(OCBLAS_COUNTER_LAUNCHES) - before, 1) << text;
    return y.read();
  }

  /// Returns a value of `a` and `b`, which need not use both.
  Complexes elementwise(const std::string& value, ComplexArray& a, ComplexArray& b) const {
    return result("y = where(True, " + value + ", a + b)", {{"a", view(a)}, {"b", view(b)}},
                  {std::ssize(a.given())});
  }

  Complex of(const std::string& value, Complex first, Complex second = 0) const {
    ComplexArray a = array_of({first});
    ComplexArray b = array_of({second});
    return elementwise(value, a, b)[0];
  }

  /// The bound is relative to the modulus.
  void expect_near(Complex got, Complex exact, int epsilons) const {
    EXPECT_LE(abs(got - exact),
              epsilons * type_.epsilon() * abs(exact) + ldexpl(2, type_.min_exponent()))
        << got << " is not " << exact;
  }

  Handle h_;
  BlasType type_ = GetParam();
  std::mt19937 random_{5};
};

TEST_P(ComplexExpressions, ArithmeticOfSmallIntegersIsExact) {
  using C = Complex;
  const std::vector<std::pair<std::string, std::function<C(C, C)>>> cases{
      {"a + b - 2j", [](C a, C b) { return a + b - C(0, 2); }},
      {"3 - a * conj(b)", [](C a, C b) { return C(3) - a * conj(b); }},
      {"fma(a, b, -a) + real(b)", [](C a, C b) { return a * b - a + b.real(); }},
      {"a**2 * imag(b) / 4", [](C a, C b) { return a * a * b.imag() / 4.0L; }},
      {"complex(imag(a), real(b)) * (1.5 - .5J)",
       [](C a, C b) { return C(a.imag(), b.real()) * C(1.5, -0.5); }},
      {"where(real(a) > 0, b, 1)", [](C a, C b) { return a.real() > 0 ? b : 1; }},
      {"(a == complex(real(a), imag(b))) + 2j * (b != real(b))",
       [](C a, C b) { return C(a.imag() == b.imag() ? 1 : 0, b.imag() != 0 ? 2 : 0); }},
      {"conj(real(a)) + imag(imag(b))", [](C a, C /*b*/) { return a.real(); }},
      {"cf64(i32(real(a))) * cf32(b)", [](C a, C b) { return a.real() * b; }}};
  ComplexArray a = integers(301, 1);
  ComplexArray b = integers(301);
  for (const auto& [value, reference] : cases) {
    Complexes expected(301);
    std::ranges::transform(a.given(), b.given(), expected.begin(), reference);
    EXPECT_EQ(elementwise(value, a, b), expected) << value;
  }
}

TEST_P(ComplexExpressions, AbsAndDivisionCoverTheWholeRange) {
  Complexes firsts;
  Complexes seconds;
  std::uniform_real_distribution<Extended> part(-0.999L, 0.999L);
  std::uniform_int_distribution exponent(type_.min_exponent() + 8, type_.max_exponent());
  for (int i = 0; i < 2048; ++i) {
    const std::array exponents{exponent(random_), type_.max_exponent(), type_.min_exponent() + 8};
    for (Complexes* side : {&firsts, &seconds})
      side->push_back(Complex{part(random_), part(random_)} *
                      ldexpl(1, i % 2 == 0 ? exponent(random_) : exponents[random_() % 3]));
  }
  ComplexArray a = array_of(firsts);
  ComplexArray b = array_of(seconds);
  const Complexes sizes = elementwise("abs(a)", a, b);
  const Complexes quotients = elementwise("a / b", a, b);
  const Extended most = ldexpl(0.999L, type_.max_exponent());
  for (size_t i = 0; i < firsts.size(); ++i) {
    const Complex dividend = a.given()[i];
    const Complex quotient = dividend / b.given()[i];
    if (abs(dividend) < most) expect_near(sizes[i], abs(dividend), 1);
    if (abs(quotient) < most) expect_near(quotients[i], quotient, 3);
  }
  EXPECT_EQ(of("abs(a)", Complex(3, 4) * 0x1p70L), 5 * 0x1p70L);
  expect_near(of("a / b", Complex(3, 4) * 0x1p-80L, Complex(1, 2) * 0x1p-80L), {2.2L, -0.4L}, 1);
  expect_near(of("5 / b", 0, {1, 2}), {1, -2}, 1);
}

TEST_P(ComplexExpressions, Exp) {
  Complexes arguments(256);
  std::uniform_real_distribution<Extended> part(-80, 80);
  for (Complex& argument : arguments) argument = {part(random_), part(random_)};
  // Both parts of this one's result are finite, though its modulus is not.
  arguments.back() = {type_.max_exponent() * logl(2) + 0.25L, 0.785L};
  ComplexArray a = array_of(arguments);
  const Complexes results = elementwise("exp(a)", a, a);
  for (size_t i = 0; i < results.size(); ++i) expect_near(results[i], exp(a.given()[i]), 5);
}

TEST_P(ComplexExpressions, SpecialValues) {
  EXPECT_EQ(of("2 * a * real(b)", {kInf, 1}, 3), Complex(kInf, 6));
  EXPECT_EQ(of("a / 2", {1, -kInf}), Complex(0.5, -kInf));
  EXPECT_EQ(of("a / b", {1, -2}, 0), Complex(kInf, -kInf));
  EXPECT_EQ(of("a / b", {1, -2}, {3, kInf}), Complex());
  EXPECT_EQ(of("abs(a)", {kNotANumber, -kInf}), kInf);
  EXPECT_TRUE(std::isnan(of("abs(a)", {1, kNotANumber}).real()));
  EXPECT_EQ(of("exp(a)", kInf), Complex(kInf, 0));
  EXPECT_EQ(of("exp(a)", {-kInf, kInf}), Complex());
  EXPECT_EQ(of("complex(a == a, a != a)", {1, kNotANumber}), Complex(0, 1));
  EXPECT_TRUE(std::signbit(of("conj(a)", 1).imag()));
}

TEST_P(ComplexExpressions, ScalarsNeedNoNewKernel) {
  ComplexArray a = array_of({{1, 2}, {0, -1}});
  const auto scaled = [&, expr = Expr("a *= s / t")](Complex s, double t) {
    expr.run(h_, {{"a", view(a)},
                  {"s", std::complex<double>(s)},
                  {"t", std::complex<float>(0, static_cast<float>(t))}});
    return a.read();
  };
  EXPECT_THAT(scaled({2, 4}, 2), ElementsAre(Complex(4, 3), Complex(-1, -2)));
  const int64_t compiled = h_.counter(OCBLAS_COUNTER_KERNELS_GENERATED);
  EXPECT_THAT(scaled({-1, 0}, 1), ElementsAre(Complex(-3, 4), Complex(2, -1)));
  EXPECT_EQ(h_.counter(OCBLAS_COUNTER_KERNELS_GENERATED), compiled);
}

TEST_P(ComplexExpressions, TransposesAndBroadcasts) {
  for (const int64_t side : {40, 37}) {
    ComplexArray a = integers(side * side);
    ComplexArray b = integers(side);
    Complexes expected;
    for (int64_t i = 0; i < side * side; ++i)
      expected.push_back(a[i % side * side + i / side] * b[i / side]);
    EXPECT_EQ(result("y = a * b",
                     {{"a", view(a, {side, side}).transpose(0, 1)}, {"b", view(b, {side, 1})}},
                     {side, side}),
              expected);
  }
}

TEST_P(ComplexExpressions, SumsAndProductsWithAVectorAreOneLaunch) {
  constexpr int64_t kRows = 16;
  constexpr int64_t kColumns = 75;
  ComplexArray a = integers(kRows * kColumns);
  ComplexArray x = integers(kColumns);
  ComplexArray w = integers(kRows);
  Complexes by_x(kRows);
  Complexes by_w(kColumns);
  Complexes means(kColumns);
  for (size_t i = 0; i < a.given().size(); ++i) {
    by_x[i / kColumns] += a.given()[i] * x.given()[i % kColumns];
    by_w[i % kColumns] += a.given()[i] * w.given()[i / kColumns];
    means[i % kColumns] += a.given()[i] / Extended{kRows};
  }
  Complexes centred = a.given();
  for (size_t i = 0; i < centred.size(); ++i) centred[i] -= means[i % kColumns];
  const Argument matrix{"a", view(a, {kRows, kColumns})};
  EXPECT_EQ(result("y = sum(a * x, axis=1, keepdims=False)", {matrix, {"x", view(x)}}, {kRows}),
            by_x);
  EXPECT_EQ(result("y = a @ x", {matrix, {"x", view(x)}}, {kRows}), by_x);
  EXPECT_EQ(result("y = w @ a", {matrix, {"w", view(w)}}, {kColumns}), by_w);
  EXPECT_EQ(result("y = a - mean(a, axis=0)", {matrix}, {kRows, kColumns}), centred);
  EXPECT_EQ(result("y = a @ x + 1j", {{"a", view(a, {2, 0})}, {"x", view(x, {0})}}, {2}),
            Complexes(2, {0, 1}));
}

TEST_P(ComplexExpressions, AProductCannotBeMadeInPlace) {
  ComplexArray a = integers(4);
  ComplexArray x = integers(2);
  const Tensor matrix = view(a, {2, 2});
  const Tensor vector = view(x);
  const std::array args{OCBLAS_TENSOR("a", &matrix.get()), OCBLAS_TENSOR("x", &vector.get())};
  EXPECT_REFUSED(ocblas_expr_run(h_.get(), Expr("x = a @ x").get(), 2, args.data()), OVERLAP,
                 "x is a factor");
}

INSTANTIATE_TEST_SUITE_P(Types, ComplexExpressions, testing::ValuesIn(kComplexBlasTypes),
                         testing::PrintToStringParamName());

TEST(ComplexTypes, Promotion) {
  struct Case {
    const char* value;
    ocblas_dtype_t a;
    ocblas_dtype_t b;
    ocblas_dtype_t expected;
  };
  for (const Case& each :
       std::initializer_list<Case>{{"a + b", OCBLAS_CF32, OCBLAS_CF64, OCBLAS_CF64},
                                   {"a * b", OCBLAS_F64, OCBLAS_CF32, OCBLAS_CF64},
                                   {"a / b", OCBLAS_CF32, OCBLAS_I64, OCBLAS_CF32},
                                   {"a * b * 2j", OCBLAS_F16, OCBLAS_BOOL, OCBLAS_CF32},
                                   {"(a + 1j) * b", OCBLAS_I32, OCBLAS_F64, OCBLAS_CF64},
                                   {"complex(a, b)", OCBLAS_I8, OCBLAS_I8, OCBLAS_CF32},
                                   {"a @ b", OCBLAS_BF16, OCBLAS_CF32, OCBLAS_CF32},
                                   {"a @ b", OCBLAS_CF32, OCBLAS_F64, OCBLAS_CF64},
                                   {"abs(a) + imag(b)", OCBLAS_CF32, OCBLAS_CF32, OCBLAS_F32},
                                   {"conj(a) + imag(b)", OCBLAS_I8, OCBLAS_I8, OCBLAS_I8},
                                   {"a == b", OCBLAS_CF64, OCBLAS_U8, OCBLAS_BOOL}}) {
    const ocblas_tensor_t result =
        Expr(std::string("y = ") + each.value)
            .infer({{"a", described(each.a, {2, 2})}, {"b", described(each.b, {2, 2})}}, "y");
    EXPECT_EQ(result.dtype, each.expected) << each.value;
  }
}

TEST(ComplexTypes, WhatIsNotDefinedIsRefusedWithAdvice) {
  const Handle h;
  const Buffer<std::complex<float>> z(h, {{1, 2}, {3, 4}});
  Buffer<float> y(h, {7, 7});
  const Tensor input(z);
  const Tensor output(y);
  const std::array args{OCBLAS_TENSOR("z", &input.get()), OCBLAS_TENSOR("y", &output.get())};
  for (const auto& [text, advice] : std::initializer_list<std::pair<const char*, const char*>>{
           {"y = z", "its output is f32; store real(z)"},
           {"y = abs(z) * 1j", "its output is f32"},
           {"y = f32(z)", "'f32' does not take a complex value; apply it to real(z)"},
           {"y = abs(sqrt(z))", "column 9: 'sqrt' does not take"},
           {"y = abs(z // 2)", "'//' does not take"},
           {"y = abs(complex(z, 1))", "'complex' does not take"},
           {"y = abs(max(z))", "'max' does not take"},
           {"y = var(z)", "'var' does not take"},
           {"y = z < 1", "only '==' and '!='"},
           {"y = abs(z**3)", "only z**2"},
           {"y = abs(z**(2 + 1j))", "only z**2"},
           {"y = where(z, 1, 0)", "write z != 0"},
           {"y = not z", "write z != 0"}}) {
    EXPECT_REFUSED(ocblas_expr_run(h.get(), Expr(text).get(), 2, args.data()), NOT_SUPPORTED,
                   advice)
        << text;
  }
  ocblas_expr_t unparsed = nullptr;
  EXPECT_REFUSED(ocblas_expr_create("y = 2i", &unparsed), INVALID_VALUE, "'2j'");
  EXPECT_REFUSED(ocblas_cast(h.get(), OCBLAS_CF32, OCBLAS_F32, 2, z.data(), y.data()),
                 NOT_SUPPORTED, "to is f32", "real(z)");
  EXPECT_REFUSED(ocblas_neg_ex(h.get(), OCBLAS_CF32, 1, z.data(), y.data()), NOT_SUPPORTED,
                 "dtype is cf32");
  EXPECT_THAT(y.to_host(), ElementsAre(7, 7));
}

TEST(ComplexTypes, Casts) {
  using Single = std::complex<float>;
  using Double = std::complex<double>;
  const Handle h;
  std::vector<int8_t> bytes(41);
  std::iota(bytes.begin(), bytes.end(), int8_t{-20});
  Buffer<Single> singles(h, 41);
  Buffer<Double> doubles(h, std::vector<Double>(41, {0.1, -1e300}));
  h.cast(doubles.subspan(0, 40), singles.subspan(1, 40));
  h.cast(Buffer<bool>(h, {true}), singles);
  h.cast(singles, doubles);
  std::vector<Double> expected(41, {0.1F, -HUGE_VAL});
  expected[0] = 1;
  EXPECT_EQ(doubles.to_host(), expected);
  h.cast(Buffer<int8_t>(h, bytes), singles);
  EXPECT_EQ(singles.to_host(), std::vector<Single>(bytes.begin(), bytes.end()));
}

}  // namespace
}  // namespace ocblas::test::complex_test
