#include "expressions/evaluator.hpp"

#include <algorithm>
#include <span>
#include <string_view>
#include <utility>

#include "expressions/row_evaluator.hpp"
#include "expressions/value_rules.hpp"

namespace ocblas::test {
namespace {

using namespace rules;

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
