#include "expressions/value_rules.hpp"

#include <algorithm>
#include <bit>
#include <numbers>
#include <stdexcept>
#include <utility>

#include "expressions/estimates.hpp"

namespace ocblas::test::rules {
namespace {

bool is_float(ocblas_dtype_t dtype) { return format_of(dtype).is_float(); }
bool is_true(const Value& x) { return x.is_real ? x.real != 0 : x.whole != 0; }

int64_t wrapped(int64_t x, ocblas_dtype_t dtype) {
  return format_of(dtype).decode_integer(static_cast<uint64_t>(x) & format_of(dtype).mask());
}

ocblas_dtype_t joined(ocblas_dtype_t a, ocblas_dtype_t b) {
  const auto has = [&](ocblas_dtype_t type) { return a == type || b == type; };
  if (has(OCBLAS_F16) && has(OCBLAS_BF16)) return OCBLAS_F32;
  if (has(OCBLAS_I8) && has(OCBLAS_U8)) return OCBLAS_I32;
  for (const ocblas_dtype_t strongest : {OCBLAS_F64, OCBLAS_F32, OCBLAS_F16, OCBLAS_BF16,
                                         OCBLAS_I64, OCBLAS_I32, OCBLAS_I8, OCBLAS_U8}) {
    if (has(strongest)) return strongest;
  }
  return OCBLAS_BOOL;
}

template <class T>
std::optional<bool> compared(std::string_view op, T a, T b) {
  if (op == "<" || op == "less") return a < b;
  if (op == "<=" || op == "less_equal") return a <= b;
  if (op == ">" || op == "greater") return a > b;
  if (op == ">=" || op == "greater_equal") return a >= b;
  if (op == "==" || op == "equal") return a == b;
  if (op == "!=" || op == "not_equal") return a != b;
  return std::nullopt;
}

template <class T>
T larger(T a, T b) {
  if (std::isnan(a) || std::isnan(b)) return std::isnan(a) ? a : b;
  return a > b || (a == b && std::signbit(b)) ? a : b;
}

template <class T>
T smaller(T a, T b) {
  if (std::isnan(a) || std::isnan(b)) return std::isnan(a) ? a : b;
  return a < b || (a == b && std::signbit(a)) ? a : b;
}

/// Applies the operations that read the same for floats and integers.
template <class T>
T chosen(std::string_view op, T a, T b, T c) {
  if (op == "max") return larger(a, b);
  if (op == "min") return smaller(a, b);
  if (op == "relu") return larger(a, T{0});
  if (op == "clamp") return smaller(larger(a, b), c);
  if (op == "sign") return a > 0 ? 1 : a < 0 ? -1 : a;
  if (op == "where") return a != 0 ? b : c;
  throw std::invalid_argument("the evaluator lacks " + std::string(op));
}

template <class Real>
Real real_result(std::string_view op, Real a, Real b, Real c) {
  if (op == "+") return a + b;
  if (op == "-") return a - b;
  if (op == "*") return a * b;
  if (op == "/") return a / b;
  if (op == "neg") return -a;
  if (op == "abs") return std::abs(a);
  if (op == "square") return a * a;
  if (op == "fma") return std::fma(a, b, c);
  if (op == "sqrt") return std::sqrt(a);
  if (op == "reciprocal") return 1 / a;
  if (op == "floor") return std::floor(a);
  if (op == "ceil") return std::ceil(a);
  if (op == "round") return std::nearbyint(a);
  if (op == "trunc") return std::trunc(a);
  if (op == "fmax") return larger(std::isnan(a) ? b : a, std::isnan(b) ? a : b);
  if (op == "fmin") return smaller(std::isnan(a) ? b : a, std::isnan(b) ? a : b);
  return chosen(op, a, b, c);
}

int64_t whole_result(std::string_view op, int64_t a, int64_t b, int64_t c) {
  __extension__ const __int128 wide = a;
  if (op == "+") return static_cast<int64_t>(wide + b);
  if (op == "-") return static_cast<int64_t>(wide - b);
  if (op == "*") return static_cast<int64_t>(wide * b);
  if (op == "neg") return static_cast<int64_t>(-wide);
  if (op == "abs") return static_cast<int64_t>(a < 0 ? -wide : wide);
  if (op == "square") return static_cast<int64_t>(wide * a);
  return chosen(op, a, b, c);
}

bool is_among(std::string_view op, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, op) != names.end();
}

bool takes_only_floats(std::string_view op) {
  return is_among(op, {"/", "fma", "sqrt", "reciprocal", "fmax", "fmin"});
}

Value computed_in(ocblas_dtype_t type, std::string_view op, Values x) {
  const Value& a = x.front();
  const Value& b = x[x.size() / 2];
  const Value& c = x.back();
  if (type == OCBLAS_F64) {
    return {type, true,
            real_result(op, as_real<double>(a), as_real<double>(b), as_real<double>(c))};
  }
  if (is_float(type)) {
    return {type, true, real_result(op, as_real<float>(a), as_real<float>(b), as_real<float>(c))};
  }
  for (const Value& operand : x) {
    if (is_scalar(operand)) check_fit(operand.whole, type);
  }
  return {type, false, 0, wrapped(whole_result(op, a.whole, b.whole, c.whole), type)};
}

/// Returns what a comparison sees of one of its operands.
Wide as_compared(const Value& x, Values both) {
  const auto is_integer_tensor = [](const Value& v) { return v.dtype && !v.is_real; };
  if (std::ranges::none_of(both, is_typed_float) || std::ranges::any_of(both, is_integer_tensor))
    return as_real<Wide>(x);
  const Format& format = format_of(type_of_result(both));
  if (format.dtype == OCBLAS_F64) return as_real<double>(x);
  if (format.bytes == 2 && std::ranges::any_of(both, is_scalar)) {
    const double narrow = format.decode(stored(format, x));
    if (std::isfinite(narrow)) return narrow;
  }
  return as_real<float>(x);
}

/// Returns the result of a comparison or a logical operator.
std::optional<bool> truth_of(std::string_view op, Values x) {
  if (op == "not") return !is_true(x[0]);
  if (op == "and") return is_true(x[0]) && is_true(x[1]);
  if (op == "or") return is_true(x[0]) || is_true(x[1]);
  if (!compared(op, 0, 0)) return std::nullopt;
  return compared(op, as_compared(x[0], x), as_compared(x[1], x));
}

/// Where the rules let f32 serve for f64, the result is unknown if the two would round apart.
void allow_f32(std::string_view op, Values x, Value& result) {
  const auto may_enter = [](const Value& v) {
    return v.in_f32 || is_scalar(v) || format_of(*v.dtype).bytes == 1;
  };
  if (!is_among(op, {"+", "-", "*", "/", "neg"}) || !std::ranges::all_of(x, may_enter)) return;
  const auto narrow = [](const Value& v) { return v.in_f32.value_or(as_real<float>(v)); };
  result.in_f32 = result.is_real ? real_result(op, narrow(x.front()), narrow(x.back()), 0.F)
                                 : as_real<float>(result);
  if (!result.is_real) return;
  for (const Format& format : {kF32, kF16, kBf16}) {
    if (!is_same_number(format, format.encode(*result.in_f32), stored(format, result)))
      result.error = kInfinity;
  }
}

Value arithmetic(std::string_view op, Values x, bool are_scalars) {
  const Values partners = op == "where" ? x.subspan(1) : x;
  ocblas_dtype_t type = type_of_result(partners, takes_only_floats(op));
  if (are_scalars && !is_float(type)) type = OCBLAS_I64;
  std::vector<Value> operands(x.begin(), x.end());
  if (op == "where") operands[0] = {OCBLAS_BOOL, false, 0, is_true(x[0]) ? 1 : 0};
  if (op == "clamp" && !is_float(type) && type != OCBLAS_I64) {
    const int64_t highest = type == OCBLAS_I32 ? INT32_MAX : type == OCBLAS_I8 ? 127 : 255;
    operands[1].whole = std::max(x[1].whole, type == OCBLAS_U8 ? 0 : -highest - 1);
    operands[2].whole = std::min(x[2].whole, highest);
  }
  Value result = computed_in(type, op, operands);
  if (are_scalars) return result;
  result.is_untyped = result.is_real && std::ranges::none_of(partners, is_typed_float);
  allow_f32(op, x, result);
  if (op != "where" || result.is_real) return result;
  for (const Value& side : partners) {
    const auto [low, high] = is_scalar(side) ? std::pair(side.whole, side.whole) : side.choices;
    result.choices = {std::min(result.choices.first, low), std::max(result.choices.second, high)};
  }
  return result;
}

Value applied(std::string_view op, Values x) {
  if (op == "**") {  // the only power that is exact
    const bool widens = x[0].dtype && !x[0].is_real;
    return applied("square", std::array{widens ? Value{OCBLAS_I64, false, 0, x[0].whole} : x[0]});
  }
  if (op == "-" && x.size() == 1) return applied("neg", x);
  if (is_among(op, {"floor", "ceil", "round", "trunc"}) && !x[0].is_real) return x[0];
  for (const Format& format : kAllFormats) {
    if (op == format.name) return loaded(format, stored(format, x[0]));
  }
  if (op == "clamp" && is_scalar(x[1]) && is_scalar(x[2]) &&
      as_real<double>(x[1]) > as_real<double>(x[2])) {
    throw Refusal();
  }
  const bool are_scalars = std::ranges::all_of(x, is_scalar);
  const std::optional<bool> truth = truth_of(op, x);
  Value result =
      truth ? Value{OCBLAS_BOOL, false, 0, *truth ? 1 : 0} : arithmetic(op, x, are_scalars);
  if (truth && !are_scalars && is_among(op, {"less", "greater_equal", "not_equal"})) {
    result = loaded(format_of(type_of_result(x)), stored(format_of(type_of_result(x)), result));
    result.is_untyped = result.is_real && std::ranges::none_of(x, is_typed_float);
  }
  if (are_scalars) result.dtype.reset();
  result.is_literal = std::ranges::all_of(x, &Value::is_literal);
  result.is_truth = truth.has_value() ||
                    (is_among(op, {"where", "min", "max", "*", "abs"}) &&
                     std::ranges::all_of(x.subspan(op == "where" ? 1 : 0), &Value::is_truth));
  return result;
}

}  // namespace

ocblas_dtype_t type_of_result(Values operands, bool must_be_real) {
  ocblas_dtype_t type = OCBLAS_BOOL;
  bool needs_i64 = false;
  for (const Value& x : operands) {
    if (x.dtype && !x.is_untyped) type = joined(type, *x.dtype);
    must_be_real |= x.is_real;
    needs_i64 |=
        !x.dtype && !x.is_truth && (!x.is_literal || wrapped(x.whole, OCBLAS_I32) != x.whole);
  }
  if (must_be_real) return is_float(type) ? type : OCBLAS_F64;
  if (type != OCBLAS_BOOL) return type;
  return needs_i64 ? OCBLAS_I64 : OCBLAS_I32;
}

void check_fit(int64_t scalar, ocblas_dtype_t type) {
  if (wrapped(scalar, type) != scalar) throw Refusal();
}

Value loaded(const Format& format, uint64_t bits) {
  if (format.is_float()) return {format.dtype, true, format.decode(bits)};
  return {format.dtype, false, 0, format.decode_integer(bits)};
}

uint64_t stored(const Format& format, const Value& x) {
  if (format.dtype == OCBLAS_BOOL) return is_true(x) ? 1 : 0;
  if (format.dtype == OCBLAS_F32) return std::bit_cast<uint32_t>(as_real<float>(x));
  if (format.is_float()) return format.encode(as_real<Wide>(x));
  if (!x.is_real) return static_cast<uint64_t>(x.whole) & format.mask();
  return std::isnan(x.real) ? 0 : format.encode(std::trunc(x.real));
}

Value estimated(std::string_view op, Values x) {
  Value result = applied(op, x);
  if (std::ranges::all_of(x, [](const Value& v) { return v.error == 0; })) return result;
  result.error = kInfinity;
  if (!result.is_real) return result;
  const ocblas_dtype_t type = *result.dtype;
  const Arithmetic in(type);
  const Estimate a = estimate_of(x.front(), type);
  const Estimate b = estimate_of(x.back(), type);
  const auto within = [&](const Estimate& estimate) {
    Value value = value_from(estimate, type, result.is_untyped);
    value.in_f32 = result.in_f32;
    return value;
  };
  if (op == "+") return within(in.add(a, b));
  if (op == "-") return within(x.size() == 1 ? -a : in.add(a, -b));
  if (op == "*") return within(in.multiply(a, b));
  if (op == "/") return within(in.divide(a, b));
  if (op == "abs") return within({std::abs(a.value), a.error});
  if (op == "max") return within({larger(a.value, b.value), std::max(a.error, b.error)});
  return result;
}

Value literal(const std::string& text) {
  if (text.find_first_not_of("0123456789") == std::string::npos) {
    return {{}, false, 0, std::stoll(text), true};
  }
  return {{}, true, text == "pi" ? std::numbers::pi : std::stod(text), 0, true};
}

}  // namespace ocblas::test::rules
