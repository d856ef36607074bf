#include "expressions/evaluator.hpp"

#include <algorithm>
#include <bit>
#include <numbers>
#include <span>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "expressions/row_evaluator.hpp"

namespace ocblas::test {
namespace {

using Operands = std::span<const Value>;

struct Refusal {};

// ---- Types ----

const Format& format_of(ocblas_dtype_t dtype) { return kAllFormats[static_cast<size_t>(dtype)]; }
bool is_float(ocblas_dtype_t dtype) { return format_of(dtype).is_float(); }
bool is_scalar(const Value& x) { return !x.dtype; }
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

bool is_typed_float(const Value& x) { return x.is_real && x.dtype && !x.is_untyped; }

/// An untyped real is worked in f64.
ocblas_dtype_t type_of_result(Operands operands, bool must_be_real = false) {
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

template <class Real>
Real as_real(const Value& x) {
  return x.is_real ? static_cast<Real>(x.real) : static_cast<Real>(x.whole);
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

// ---- Operations ----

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

Value computed_in(ocblas_dtype_t type, std::string_view op, Operands x) {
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
Wide as_compared(const Value& x, Operands both) {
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
std::optional<bool> truth_of(std::string_view op, Operands x) {
  if (op == "not") return !is_true(x[0]);
  if (op == "and") return is_true(x[0]) && is_true(x[1]);
  if (op == "or") return is_true(x[0]) || is_true(x[1]);
  if (!compared(op, 0, 0)) return std::nullopt;
  return compared(op, as_compared(x[0], x), as_compared(x[1], x));
}

/// Where the rules let f32 serve for f64, the result is unknown if the two would round apart.
void allow_f32(std::string_view op, Operands x, Value& result) {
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

Value arithmetic(std::string_view op, Operands x, bool are_scalars) {
  const Operands partners = op == "where" ? x.subspan(1) : x;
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

Value applied(std::string_view op, Operands x) {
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

/// This is like `applied`, but the operands may have errors.
Value estimated(std::string_view op, Operands x) {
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

// ---- Arrays ----

/// An Array is row-major. An empty one still has a value, so that its type's rules apply.
struct Array {
  Shape shape;
  std::vector<Value> values;
};

Shape at_least_one(Shape shape) {
  std::ranges::replace(shape, 0, 1);
  return shape;
}

std::vector<Value> broadcast(const Array& array, const Shape& shape) {
  Shape strides(shape.size());
  int64_t pitch = 1;
  for (size_t back = 1; back <= std::min(array.shape.size(), shape.size()); ++back) {
    const int64_t size = array.shape[array.shape.size() - back];
    if (size > 1) strides[shape.size() - back] = pitch;
    pitch *= size;
  }
  std::vector<Value> values;
  for (const int64_t offset : offsets_of(shape, strides)) {
    values.push_back(array.values[static_cast<size_t>(offset)]);
  }
  return values;
}

/// Reduces along an axis, or over everything.
Array reduced_array(std::string_view op, const Array& array, std::optional<int> axis) {
  Array result{Shape(array.shape.size(), 1), {}};
  if (!axis) return {result.shape, {reduced(op, array.values)}};
  result.shape = array.shape;
  const auto along = (*axis < 0 ? result.shape.end() : result.shape.begin()) + *axis;
  const auto pitch = static_cast<size_t>(count_of({along + 1, result.shape.end()}));
  std::vector<Value> row(static_cast<size_t>(std::exchange(*along, 1)));
  for (size_t slab = 0; slab < array.values.size(); slab += row.size() * pitch) {
    for (size_t first = slab; first < slab + pitch; ++first) {
      for (size_t i = 0; i < row.size(); ++i) row[i] = array.values[first + i * pitch];
      result.values.push_back(reduced(op, row));
    }
  }
  return result;
}

Shape broadcast_shape(Shape a, const Shape& b) {
  while (a.size() < b.size()) a.insert(a.begin(), 1);
  std::transform(b.rbegin(), b.rend(), a.rbegin(), a.rbegin(), std::ranges::max);
  return a;
}

Array elementwise(std::string_view op, std::vector<Array> operands) {
  Array result;
  for (const Array& operand : operands) result.shape = broadcast_shape(result.shape, operand.shape);
  for (Array& operand : operands) {
    if (operand.shape != result.shape) operand.values = broadcast(operand, result.shape);
  }
  std::vector<Value> x(operands.size());
  result.values.reserve(operands[0].values.size());
  for (size_t i = 0; i < operands[0].values.size(); ++i) {
    for (size_t k = 0; k < x.size(); ++k) x[k] = operands[k].values[i];
    result.values.push_back(estimated(op, x));
  }
  return result;
}

/// The norms' eps is a scalar.
Array composite(std::string_view op, std::vector<Array> operands) {
  Array result = std::move(operands[0]);
  const double eps = operands.size() > 1 ? as_real<double>(operands.back().values[0]) : 0;
  const auto width = static_cast<size_t>(result.shape.back());
  for (size_t first = 0; first < result.values.size(); first += width) {
    normalize(op, std::span(result.values).subspan(first, width), eps);
  }
  if (operands.size() > 2) result = elementwise("*", {result, operands[1]});
  if (operands.size() > 3) result = elementwise("+", {result, operands[2]});
  return result;
}

Estimates as_factor(const Array& array, const Shape& shape, ocblas_dtype_t type) {
  Estimates all;
  for (const Value& x : broadcast(array, shape)) {
    const ocblas_dtype_t own = is_typed_float(x) ? *x.dtype : type;
    const Estimate carried = estimate_of(x, own);
    all.push_back(x.error == 0
                      ? Estimate{format_of(own).decode(format_of(own).encode(carried.value))}
                      : Arithmetic(own).stored(carried, format_of(own)));
  }
  return all;
}

/// Multiplies as NumPy's matmul does.
Array product(Array left, Array right) {
  const std::array firsts{left.values[0], right.values[0]};
  const ocblas_dtype_t type =
      std::ranges::any_of(firsts, is_typed_float) ? type_of_result(firsts) : OCBLAS_F32;
  const bool has_rows = left.shape.size() > 1;
  const bool has_columns = right.shape.size() > 1;
  if (!has_rows) left.shape.insert(left.shape.begin(), 1);
  if (!has_columns) right.shape.push_back(1);
  const Shape batch = broadcast_shape(Shape(left.shape.begin(), left.shape.end() - 2),
                                      Shape(right.shape.begin(), right.shape.end() - 2));
  const auto in_batch = [&](const Array& factor) {
    Shape shape = batch;
    shape.insert(shape.end(), factor.shape.end() - 2, factor.shape.end());
    return as_factor(factor, shape, type);
  };
  const Estimates a = in_batch(left);
  const Estimates b = in_batch(right);
  const auto rows = static_cast<size_t>(left.shape.end()[-2]);
  const auto inner = static_cast<size_t>(left.shape.back());
  const auto columns = static_cast<size_t>(right.shape.back());

  Array result{batch, {}};
  if (has_rows) result.shape.push_back(left.shape.end()[-2]);
  if (has_columns) result.shape.push_back(right.shape.back());
  const Arithmetic in(type);
  for (size_t row = 0; row < a.size() / inner; ++row) {
    for (size_t column = 0; column < columns; ++column) {
      const Estimate* down = &b[row / rows * inner * columns + column];
      result.values.push_back(value_from(in.dot(&a[row * inner], down, columns, inner), type));
    }
  }
  return result;
}

class Evaluator {
 public:
  explicit Evaluator(const Trial& trial) : tensors_(trial.tensors) {
    for (const Bits& memory : trial.memories) memories.push_back({memory});
    for (const auto& [name, scalar] : trial.scalars) temporaries_[name] = {{}, {scalar}};
  }

  void run(const Statement& statement) {
    Array value = value_of(statement.value);
    if (!tensors_.contains(statement.target)) {
      temporaries_[statement.target] = std::move(value);
      return;
    }
    const HostTensor& output = tensors_.at(statement.target);
    const Value& any = value.values.at(0);
    if (!any.is_real && !output.format.is_float() && output.format.dtype != OCBLAS_BOOL) {
      for (const int64_t scalar :
           {is_scalar(any) ? any.whole : 0, any.choices.first, any.choices.second})
        check_fit(scalar, output.format.dtype);
    }
    const bool leaves_out_axes = value.shape.size() > output.shape.size();
    if (leaves_out_axes) kept_shapes_[statement.target] = value.shape;
    if (!leaves_out_axes) value.values = broadcast(value, output.shape);
    const std::vector<int64_t> offsets = offsets_of(output.shape, output.strides);
    for (size_t i = 0; i < offsets.size(); ++i) store(output, offsets[i], value.values.at(i));
  }

  std::vector<ExpectedMemory> memories;

 private:
  void store(const HostTensor& tensor, int64_t offset, const Value& x) {
    auto& [bits, estimates] = memories[tensor.memory];
    const auto place = static_cast<size_t>(tensor.first + offset);
    if (x.error == 0) {
      bits.at(place) = stored(tensor.format, x);
      if (!estimates.empty()) estimates[place] = {};
      return;
    }
    estimates.resize(bits.size());
    estimates.at(place) = Arithmetic(*x.dtype).stored(estimate_of(x, *x.dtype), tensor.format);
    if (estimates[place].error == 0) bits[place] = tensor.format.encode(estimates[place].value);
  }

  Value load(const HostTensor& tensor, int64_t offset) const {
    const auto& [bits, estimates] = memories[tensor.memory];
    const auto place = static_cast<size_t>(tensor.first + offset);
    if (estimates.empty() || estimates[place].error == 0)
      return loaded(tensor.format, bits.at(place));
    return value_from(estimates[place], tensor.format.dtype);
  }

  Array read(const std::string& word) {
    if (temporaries_.contains(word)) return temporaries_.at(word);
    if (!tensors_.contains(word)) return {{}, {literal(word)}};
    const HostTensor& tensor = tensors_.at(word);
    Array array{at_least_one(tensor.shape), {}};
    array.values.reserve(static_cast<size_t>(count_of(array.shape)));
    for (const int64_t offset : offsets_of(array.shape, tensor.strides)) {
      array.values.push_back(load(tensor, offset));
    }
    if (kept_shapes_.contains(word)) array.shape = kept_shapes_.at(word);
    return array;
  }

  Array value_of(const Tree& tree) {
    if (tree.operands.empty()) return read(tree.word);
    constexpr std::string_view kAxis = "axis=";
    if (tree.operands.back().word == "keepdims=True")
      return value_of({tree.word, {tree.operands.begin(), tree.operands.end() - 1}});
    if (const std::string& last = tree.operands.back().word; last.starts_with(kAxis)) {
      return reduced_array(tree.word, value_of(tree.operands[0]),
                           std::stoi(last.substr(kAxis.size())));
    }
    std::vector<Array> operands;
    operands.reserve(tree.operands.size());
    for (const Tree& operand : tree.operands) operands.push_back(value_of(operand));
    if (tree.word == "@") return product(std::move(operands[0]), std::move(operands[1]));
    if (is_composite_of_rows(tree.word)) return composite(tree.word, std::move(operands));
    if (is_reduction(tree.word) && operands.size() == 1)
      return reduced_array(tree.word, operands[0], {});
    return elementwise(tree.word, std::move(operands));
  }

  const std::map<std::string, HostTensor>& tensors_;
  std::map<std::string, Array> temporaries_;
  /// These are the shapes of the outputs that leave out reduced axes.
  std::map<std::string, Shape> kept_shapes_;
};

}  // namespace

std::optional<std::vector<ExpectedMemory>> evaluate(const Trial& trial) try {
  Evaluator evaluator(trial);
  for (const Statement& statement : trial.statements) evaluator.run(statement);
  return std::move(evaluator.memories);
} catch (const Refusal&) {
  return std::nullopt;
}

}  // namespace ocblas::test
