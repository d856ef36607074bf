#include <gmock/gmock.h>

#include <algorithm>

#include "batch.hpp"
#include "oracle/catalogue.hpp"
#include "oracle/inputs.hpp"
#include "oracle/worst.hpp"

namespace ocblas::test::source_test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

std::string dump(const std::string& language, const std::string& arguments) {
  const CommandResult result =
      run_command(built("bin/ocblas-dump") + " --json --lang " + language + " " + arguments);
  EXPECT_EQ(result.status, 0) << arguments << ": " << result.err;
  return result.out;
}

bool has_type(const std::string& language, const Format& format) {
  const ocblas_dtype_t t = format.dtype;
  if (language == "wgsl") return t == OCBLAS_F32 || t == OCBLAS_F16 || t == OCBLAS_I32;
  return language != "metal" || t != OCBLAS_F64;
}

bool is_among(Op op, std::initializer_list<Op> ops) { return std::ranges::count(ops, op) > 0; }

struct Trial {
  const OperationCase* operation;
  Problem problem;
  std::vector<Bits> inputs;
};

using Element = std::array<uint64_t, 3>;

Operands<double> decoded(const Problem& problem, const Element& x) {
  const Format& from = problem.from;
  return {from.decode(x[0]), from.decode(x[1]), from.decode(x[2]), problem.s, problem.t};
}

/// Returns true where WGSL bounds only the absolute error, or lets fma round twice.
bool wgsl_may_lose_digits(Op op, const Operands<double>& x, double result) {
  if (is_among(op, {Op::sin, Op::cos, Op::tan})) return std::abs(x.a) > 1.5;
  if (is_among(op, {Op::log, Op::log2, Op::safe_log})) return std::abs(x.a - 1) < 0.1;
  if (is_among(op, {Op::fma, Op::axpby})) {
    return std::abs(result) < std::abs(x.a * (op == Op::fma ? x.b : x.s));
  }
  return op == Op::pow && std::abs(x.b) > 30;
}

/// WGSL promises nothing of infinities, NaN and subnormals.
bool is_defined_in_wgsl(const Problem& problem, const Element& element) {
  const bool is_half = problem.from.bytes == 2 || problem.to.bytes == 2;
  if (!problem.from.is_float()) {
    return !is_half || std::abs(problem.from.decode_integer(element[0])) < 60000;
  }
  const auto is_plain = [&](double value) {
    const double size = std::abs(value);
    return size == 0 || (is_half ? size > 1e-4 && size < 6e4 : size > 1e-30 && size < 1e30);
  };
  const Operands<double> x = decoded(problem, element);
  const double step = real_result(problem.op, x, false);
  const double result = is_composite(problem.op) ? step * x.b : step;
  return std::ranges::all_of(std::array{x.a, x.b, x.c, step, result}, is_plain) &&
         !wgsl_may_lose_digits(problem.op, x, result);
}

/// Returns true if a wrong result would be ocblas's fault, and not that of the target's math
/// library.
bool is_judged(const std::string& language, const Problem& problem, const Element& element) {
  if (language == "wgsl") return is_defined_in_wgsl(problem, element);
  if (!problem.from.is_float()) return true;
  if (language == "metal") {
    // glibc's pow(x, 0) and pow(1, y) are NaN for a signalling NaN.
    const uint64_t quiet_bit = uint64_t{1} << (problem.from.fraction_bits - 1);
    return !is_among(problem.op, {Op::pow, Op::powi}) ||
           std::ranges::none_of(element, [&](uint64_t x) {
             return std::isnan(problem.from.decode(x)) && (x & quiet_bit) == 0;
           });
  }
  // PoCL misses tanh's limit, the sign of the least log1p, and exp just short of f64's overflow.
  const double a = problem.from.decode(element[0]);
  const bool is_missed = (problem.op == Op::tanh && std::isinf(a)) ||
                         (problem.op == Op::log1p && element[0] == problem.from.sign_bit() + 1) ||
                         (problem.op == Op::exp && a > 709.78 && a < 709.79);
  return !is_missed;
}

std::vector<Bits> inputs_for(const std::string& language, const Problem& problem, size_t arrays) {
  const std::vector<Bits> all = sample_inputs(problem, arrays, 512);
  std::vector<Bits> kept(all.size());
  for (size_t i = 0; i < all[0].size(); ++i) {
    Element x{};
    for (size_t k = 0; k < all.size(); ++k) x[k] = all[k][i];
    if (!is_judged(language, problem, x)) continue;
    for (size_t k = 0; k < all.size(); ++k) kept[k].push_back(x[k]);
  }
  return kept;
}

/// Launch k is trial k.
std::vector<Trial> add_every_operation(const std::string& language, Batch& batch) {
  const TemporaryFolder folder;
  dump(language, "--all --out " + folder.path.string());
  const std::string extension = language == "cuda" ? "cu" : language == "opencl" ? "cl" : language;
  std::vector<Trial> trials;
  for (const OperationCase& operation : catalogue()) {
    // The later scalars are extremes, which WGSL is not held to.
    for (Problem problem : operation.problems(language != "wgsl")) {
      if (!has_type(language, problem.from) || !has_type(language, problem.to)) continue;
      // The value travels as an f32, and rounding it only once is the caller's job.
      if (problem.op == Op::fill && problem.to.bytes == 2)
        problem.s = static_cast<float>(problem.s);
      std::string file = "elementwise_" + operation.describe(problem);
      std::ranges::replace(file, ' ', '_');
      file.append(".").append(extension).append(".json");
      const std::vector<Bits> inputs = inputs_for(language, problem, operation.inputs);
      batch.add(read_file(folder.path / file), inputs[0].size(), {problem.s, problem.t}, inputs);
      trials.push_back({&operation, problem, inputs});
    }
  }
  return trials;
}

/// Returns the bound in ULP. Single steps are held to ocblas's own bound, and the rest have room
/// for the target's math functions. In a Gaussian's tail the rounding of x * x is magnified by x *
/// x itself.
double bound_for(const std::string& language, const Problem& problem) {
  const bool is_half = problem.to.bytes == 2;
  const bool is_wgsl = language == "wgsl";
  if (is_half) return is_wgsl ? 1.1 : problem.bound;
  if (is_wgsl && is_among(problem.op, {Op::fma, Op::axpby})) return 1.1;
  if (problem.bound <= 0.5) return problem.bound;
  const bool is_gaussian = is_among(problem.op, {Op::gelu, Op::geglu, Op::gelu_backward,
                                                 Op::gelu_erf, Op::gelu_erf_backward}) ||
                           (problem.op == Op::erfc && language != "opencl");
  if (is_gaussian) return problem.to.bytes == 8 ? 4096 : 512;
  return is_wgsl ? 256 : 16;
}

class Running : public testing::TestWithParam<std::string> {};

TEST_P(Running, EveryOperationMatchesItsReference) {
  Batch batch(GetParam());
  const std::vector<Trial> trials = add_every_operation(GetParam(), batch);
  if (!batch.run()) return;
  for (size_t k = 0; k < trials.size(); ++k) {
    const auto& [operation, problem, inputs] = trials[k];
    const Bits results = batch.output(k);
    // The second set is judged without the signs of zeros, which WGSL may drop.
    const Worst worst = GetParam() == "wgsl" ? judge_on_host(problem, inputs, {results, results})[1]
                                             : judge_on_host(problem, inputs, {results})[0];
    const Finding& finding = worst.special.error < 0 ? worst.finite : worst.special;
    EXPECT_TRUE(worst.is_within(bound_for(GetParam(), problem)))
        << operation->describe(problem) << ", scalar " << problem.s << ": " << finding.error
        << " ULP at " << finding.where(problem.from);
  }
}

Bits encoded(const Format& format, const std::vector<double>& values) {
  Bits bits;
  for (const double value : values) bits.push_back(format.encode(value));
  return bits;
}

struct Example {
  std::string arguments;
  std::vector<double> scalars;
  std::vector<Bits> inputs;
  std::vector<Bits> outputs;
};

/// The examples are in the types that every language has, with results that are exact.
std::vector<Example> examples() {
  const auto f32 = [](const std::vector<double>& values) { return encoded(kF32, values); };
  const auto i32 = [](const std::vector<double>& values) { return encoded(kI32, values); };
  return {
      {"--expr 'm = b*m + (1-b)*g; t = m*2; p -= lr*t' --scalar b --scalar lr",
       {0.75, 0.5},
       {f32({4, 8}), f32({8, -4}), f32({1, 2})},
       {f32({5, 5}), f32({-4, -3})}},
      {"--expr 'h = x / 4; k = h * 3' --array h=f16 --array k=i32",
       {},
       {f32({8196.5, -10})},
       {encoded(kF16, {2050, -2.5}), i32({6150, -7})}},
      {"--expr 'y = where(x > 1 and not x == 3 or x < -5, -x - -2, max(x, 0.5))'",
       {},
       {f32({2.5, 3, -8, 0})},
       {f32({-0.5, 3, 10, 0.5})}},
      {"--expr 'y = div(x, 0) + div(x, -1) + div(x, 2) * 10 + min(x, -2147483648)' --dtype i32",
       {},
       {i32({-7, 9})},
       {i32({2147483625, -2147483617})}},
      {"--expr 'y = x // 3 * 10 + x % 3; z = (~x & 0xF) << 4 | (x >> 40) & 1' --dtype i32",
       {},
       {i32({-7, 9})},
       {i32({-28, 30}), i32({97, 96})}},
      {"--expr 'y = x**3 + x // 4 + x % -4'", {}, {f32({10, -3})}, {f32({1000, -31})}},
      // Terms of literals are f64, which must not reach a language that lacks it.
      {"--expr 'y = x * (sigmoid(0) + 2**3) + powi(x, 0) + i32(7) // i32(2)'",
       {},
       {f32({2, -4})},
       {f32({21, -30})}},
      {"--expr 'y = min(x, f32(1) / f32(0)); z = 1e-3; w = 0.1' --array w=f16",
       {},
       {f32({2, -4})},
       {f32({2, -4}), f32({1e-3, 1e-3}), encoded(kF16, {0.1, 0.1})}},
      // These are names that mean something in the languages, or in the printed text.
      {"--expr 'kernel = float + n * i - v0 + fn' --scalar n",
       {2},
       {f32({1, 2}), f32({3, 4}), f32({5, 6}), f32({7, 8})},
       {f32({9, 12})}},
  };
}

void add_examples(const std::string& language, Batch& batch) {
  for (const Example& example : examples()) {
    batch.add(dump(language, example.arguments), example.inputs[0].size(), example.scalars,
              example.inputs);
  }
}

/// The product needs 25 bits, so the result is 0 unless the two steps are fused.
void add_product_and_sum(const std::string& language, Batch& batch) {
  const Bits factor = encoded(kF32, {4097});
  batch.add(dump(language, "--expr 'y = a*b + c'"), 1, {},
            {factor, factor, encoded(kF32, {-4096 * 4098})});
}

TEST_P(Running, ExpressionsGiveTheirValues) {
  Batch batch(GetParam());
  add_examples(GetParam(), batch);
  add_product_and_sum(GetParam(), batch);
  if (!batch.run()) return;
  size_t launch = 0;
  for (const Example& example : examples()) {
    for (size_t k = 0; k < example.outputs.size(); ++k) {
      EXPECT_EQ(batch.output(launch, k), example.outputs[k]) << example.arguments;
    }
    ++launch;
  }
  // WGSL has no way to forbid it.
  if (GetParam() != "wgsl") {
    EXPECT_EQ(batch.output(launch), Bits{0});
  }
}

class Compiling : public testing::TestWithParam<std::string> {};

TEST_P(Compiling, TakesEveryOperationAndExpressions) {
  Batch batch(GetParam());
  add_every_operation(GetParam(), batch);
  add_examples(GetParam(), batch);
  if (!batch.run()) return;
  const std::string assembly = batch.compiled();
  for (const OperationCase& operation : catalogue()) {
    EXPECT_NE(assembly.find("elementwise_" + operation.name + "_bf16"), std::string::npos);
  }
}

TEST_P(Compiling, KeepsAProductApartFromASum) {
  Batch batch(GetParam());
  add_product_and_sum(GetParam(), batch);
  if (!batch.run()) return;
  EXPECT_THAT(batch.compiled(), HasSubstr(GetParam() == "cuda" ? "mul.rn.f32" : "v_mul_f32"));
  EXPECT_THAT(batch.compiled(), Not(ContainsRegex("fma\\.|v_(fma|mad|mac)c?_f32")));
}

std::string language_name(const testing::TestParamInfo<std::string>& info) { return info.param; }

// The Metal text runs as C++ on the host. No Metal compiler sees it.
INSTANTIATE_TEST_SUITE_P(Source, Running, testing::Values("opencl", "wgsl", "metal"),
                         language_name);
INSTANTIATE_TEST_SUITE_P(Source, Compiling, testing::Values("cuda", "hip"), language_name);

}  // namespace
}  // namespace ocblas::test::source_test
