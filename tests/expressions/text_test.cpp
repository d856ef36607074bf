// These test text as people type it, its faults, and its limits.

#include <deque>

#include "expressions/arrays.hpp"
#include "support/refusal.hpp"

namespace ocblas::test::text_test {
namespace {

ocblas_status_t create(const std::string& text) {
  return status_of([&] { const Expr expr(text); });
}

std::string repeated(std::string_view part, size_t count) {
  std::string text;
  while (count-- > 0) text += part;
  return text;
}

TEST(ExpressionText, AsPeopleTypeItMeansTheSameAsCleanText) {
  const Handle h;
  const Array x(h, kF32, {-1.5, 0.25, 2});
  const auto result_of = [&](const char* text) {
    const Array y(h, kF32, {0, 0, 0});
    EXPECT_OK(status_of([&] { Expr(text).run(h, {{"x", x}, {"y", y}}); })) << text;
    return y.bits();
  };
  const Bits clean = result_of("t = gelu(x + 1.0); y = t * 0.5 - 0.00001");
  const int64_t kernels = h.counter(OCBLAS_COUNTER_KERNELS_GENERATED);
  for (const char* text : {
           "t=gelu(x+1.0);y=t*0.5-0.00001;",
           "t = gelu(x + 1.0)\r\ny = t * 0.5 - 0.00001\r\n",
           "t = gelu(x + 1.0)\ry = t * 0.5 - 0.00001",
           "\xEF\xBB\xBFt = gelu(x + 1.0); y = t * 0.5 - 0.00001",
           "\n\n\tt\t=\tgelu (x + 1.0) ;\n \n;; y = t * 0.5 - 0.00001\n\n",
           "# caf\u00E9; y = (\nt = gelu(x + 1.0)  # ^\r\ny = t * 0.5 - 0.00001#",
           "t = gelu(\r\n  x +  # more\n\n  1.0,\n)\ny = (t * 0.5\n  - 0.00001)",
           "t = gelu(x + 1.0)\ny = t * 0.5 \\\r\n  - 0.00001",
           "t\u00A0=\u00A0gelu(x + 1.0); y = t * 0.5 - 0.00001",
           "t = GELU(x + 1.f); y = t * .5 - 1E-5",
           "t = Gelu(x + 1.); y = t * 5e-1F - 0.000_01",
           "_T2 = gelu(x + 1); y = _T2 * 0.05e+1 - 1e-05",
           "gelu = gelu(x + 1.0); y = gelu * 0.5 - 0.00001",
       }) {
    EXPECT_EQ(result_of(text), clean) << text;
  }
  EXPECT_EQ(h.counter(OCBLAS_COUNTER_KERNELS_GENERATED), kernels);
}

TEST(ExpressionText, AFaultGetsItsPlaceAndWhatToWrite) {
  const std::vector<std::array<const char*, 3>> faults{
      {"y = x^2", "line 1, column 6:", "write '**'"},
      {"y = x\r\n\r\nz = y \u2212 1", "line 3, column 7:", "plain minus sign '-'"},
      {"\xEF\xBB\xBFy =\u00A0x \u00D7 2", "line 1, column 7:", "write '*'"},
      {"y = (x +\n  sigmiod(x))", "line 2, column 3:", "did you mean 'sigmoid'?"},
      {"y = maximum(x, 0)", "line 1, column 5:", "did you mean 'max'?"},
      {"y = np.exp(x)", "line 1, column 8:", "as in exp(x)"},
      {"y = clamp(x, 0)", "line 1, column 5:", "write clamp(in, lo, hi)"},
      {"y = 2x", "line 1, column 5:", "'2*x'"},
      {"y = 2 x", "line 1, column 7:", "write '*'"},
      {"y = x * 0,5", "line 1, column 10:", "write 0.5"},
      {"y = 1.2.3", "line 1, column 5:", "not a number"},
      {"y = 0x1G", "line 1, column 5:", "A to F"},
      {"y = x & 0b11", "line 1, column 9:", "hexadecimal"},
      {"y = sum(x, dim=0)", "line 1, column 12:", "write axis="},
      {"y = sort(x)", "line 1, column 5:", "no function"},
      {"y = 1e999", "line 1, column 5:", "range of f64"},
      {"y = a && b", "line 1, column 7:", "write 'and'"},
      {"y = a if c else b", "line 1, column 7:", "where("},
      {"y = (x + 1", "line 1, column 11:", "')' for the '(' at line 1, column 5"},
      {"y = x + 1)", "line 1, column 10:", "expected an operator"},
      {"y = x +\n1", "line 1, column 8:", "brackets"},
      {"y = x\n + 1", "line 2, column 2:", "brackets"},
      {"y = x * not x", "line 1, column 9:", "expected a number, a name or '('"},
      {"x + 1", "line 1, column 3:", "expected '='"},
      {"y = z = 1", "line 1, column 7:", "write '=='"},
      {"pi = 3", "line 1, column 1:", "constant"},
      {"y = \xE9", "line 1, column 5:", "UTF-8"},
      {"", "line 1, column 1:", "expected a statement"},
      {"# nothing\n", "line 2, column 1:", "expected a statement"},
  };
  for (const auto& [text, place, advice] : faults) {
    EXPECT_REFUSED(create(text), INVALID_VALUE, "ocblas_expr_create: ", place, advice) << text;
  }
  EXPECT_REFUSED(create("y = a @"), INVALID_VALUE, "column 8", "expected a number");
}

TEST(ExpressionText, CutShortAnywhereItIsTakenOrRefusedWithAPlace) {
  const std::string text =
      "\xEF\xBB\xBFt = clamp(x, -1_0.5e+1f, .5)**2 # \u00E9\r\ny += not\u00A0t <= \\\n(1 != t)";
  for (size_t size = 0; size < text.size(); ++size) {
    const ocblas_status_t status = create(text.substr(0, size));
    if (status == OCBLAS_STATUS_SUCCESS) continue;
    EXPECT_REFUSED(status, INVALID_VALUE, "line ", "column ") << size;
  }
  EXPECT_OK(create(text));
}

class ExpressionLimits : public testing::Test {
 protected:
  /// Checks that the text gives this for x = 1.
  testing::AssertionResult gives(const std::string& text, double expected) const {
    return gives(text, expected, {{"x", one_}});
  }
  testing::AssertionResult gives(const std::string& text, double expected,
                                 std::vector<Argument> arguments) const {
    arguments.emplace_back("y", y_);
    const testing::AssertionResult ran = succeeded(run(text, arguments));
    return ran ? y_.holds({expected}) : ran;
  }

  ocblas_status_t run(const std::string& text, const std::vector<Argument>& arguments) const {
    return status_of([&] { Expr(text).run(h_, arguments); });
  }

  /// Runs "y = y * 0 + a1 + a2 ...", with each name bound to `value`.
  template <class Bound>
  ocblas_status_t run_sum(size_t count, const Bound& value) const {
    std::deque<std::string> names;
    std::string text = "y = y * 0";
    std::vector<Argument> arguments{{"y", y_}};
    while (names.size() < count) {
      const std::string& name = names.emplace_back("a").append(std::to_string(arguments.size()));
      text.append(" + ").append(name);
      arguments.emplace_back(name.c_str(), value);
    }
    return run(text, arguments);
  }

  Handle h_;
  Array one_{h_, kF64, {1}};
  Array y_{h_, kF64, {0}};
};

TEST_F(ExpressionLimits, SourceBytes) {
  const std::string text = "y = x" + repeated(" ", 65536 - 8) + "+ 1";
  EXPECT_TRUE(gives(text, 2));
  EXPECT_REFUSED(create(text + " "), LIMIT_EXCEEDED, "64 KiB");
}

TEST_F(ExpressionLimits, Nodes) {
  const std::string text = "y = x" + repeated("+x", 4094);
  EXPECT_TRUE(gives(text, 4095));
  EXPECT_REFUSED(create(text + "+x"), LIMIT_EXCEEDED, "4096 nodes");
}

TEST_F(ExpressionLimits, Nesting) {
  for (const auto& [opening, closing] :
       {std::pair{"(", ")"}, {"abs(", ")"}, {"-", ""}, {"not ", ""}, {"1**", ""}}) {
    const auto nested = [open = opening, close = closing](size_t depth) {
      return "y = " + repeated(open, depth) + "x" + repeated(close, depth);
    };
    EXPECT_TRUE(gives(nested(200), 1, {{"x", 1.0}})) << opening;
    EXPECT_REFUSED(create(nested(201)), LIMIT_EXCEEDED, "200 levels") << opening;
    EXPECT_REFUSED(create(nested(12000)), LIMIT_EXCEEDED, "200 levels") << opening;
  }
}

TEST_F(ExpressionLimits, Tensors) {
  EXPECT_OK(run_sum(31, one_));
  EXPECT_REFUSED(run_sum(32, one_), LIMIT_EXCEEDED, "33 tensors", "limit is 32");
  EXPECT_REFUSED(run_sum(600, one_), LIMIT_EXCEEDED, "601 tensors", "limit is 32");
  EXPECT_TRUE(y_.holds({31}));
}

// How many bytes the sizes and addresses take is the kernel's affair, so the edge is searched for.
TEST_F(ExpressionLimits, BytesOfALaunch) {
  size_t scalars = 4096 / sizeof(double);
  EXPECT_REFUSED(run_sum(scalars, 1.0), LIMIT_EXCEEDED, "limit of one launch is 4096");
  while (scalars > 500 && run_sum(scalars, 1.0) == OCBLAS_STATUS_LIMIT_EXCEEDED) --scalars;
  EXPECT_TRUE(y_.holds({static_cast<long double>(scalars)}));
}

}  // namespace
}  // namespace ocblas::test::text_test
