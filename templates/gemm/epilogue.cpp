#include "templates/gemm/epilogue.hpp"

#include <algorithm>

#include "templates/elements.hpp"
#include "templates/lower.hpp"

namespace ocblas::templates::gemm {
namespace {

using ptxgen::Type;
using ptxgen::Value;

/// An epilogue runs for each of a thread's many sums, so long code goes into a loop.
size_t elements_per_pass(const Graph& graph) {
  const int cost = cost_of(graph);
  return cost <= 48 ? SIZE_MAX : cost <= 400 ? 4 : 1;
}

}  // namespace

Arrays::Arrays(ptxgen::Builder& builder, const Graph& graph, const Spec& spec)
    : scalars(elementwise::declare_scalars(builder, graph)) {
  const size_t rank = 2 + size_t{spec.batch_rank};
  for (const char* name : {"a", "b", "second_b"}) {
    if (factors.size() <= spec.products)
      factors.push_back(Array::declare(builder, name, spec.dtype, Run::across, rank, 64));
  }
  for (const std::span<const Port> ports :
       {std::span(graph.arrays()).subspan(spec.products), std::span(graph.outputs())}) {
    for (const Port& port : ports)
      others.push_back(Array::declare(builder, port.name, graph.dtype_of(port),
                                      spec.runs[others.size()], rank, 64));
  }
}

Value start_of_matrix(const Array& array, const Values& batch) {
  Value offset = convert(Type::u64, batch[0]) * array.strides[2];
  for (size_t axis = 1; axis < batch.size(); ++axis)
    offset = offset + convert(Type::u64, batch[axis]) * array.strides[2 + axis];
  return array.at_offset(offset);
}

Epilogue::Epilogue(const Graph& graph, const Spec& spec, const Arrays& arrays, const Item& item,
                   Value row, Value column)
    : spec_(spec),
      arrays_(arrays),
      item_(item),
      inputs_(graph.arrays().size() - spec.products),
      evaluator_(row.builder(), graph, arrays.scalars, elements_per_pass(graph)),
      row_(row),
      column_(column) {
  for (const Array& array : arrays.others)
    corners_.push_back(start_of_matrix(array, item.batch) +
                       item.column * array.strides[0] * bytes_of(array.dtype));
}

int Epilogue::width_of(const Array& array) const {
  return array.run == Run::forward
             ? std::min(spec_.run_length(), kVectorBytes / bytes_of(array.dtype))
             : 1;
}

// A row outside D stands on the first, so that it can be loaded.
Value Epilogue::address_of(size_t array, int row, Value column) const {
  const Array& own = arrays_.others[array];
  const int bytes = bytes_of(own.dtype);
  const Value whole_row =
      select(row_ + row < item_.rows, item_.row + convert(Type::u64, row_ + row), 0);
  const Value start = corners_[array] + whole_row * own.strides[1] * bytes;
  if (own.run == Run::repeated) return start;
  return start + (own.run == Run::forward ? convert(Type::u64, column * bytes)
                                          : convert(Type::u64, column) * (own.strides[0] * bytes));
}

const Values& Epilogue::words_at(size_t input, int row, int column) {
  const Array& array = arrays_.others[input];
  if (input < 16 && (spec_.same_for_rows >> input & 1) != 0) row = 0;
  Values& words = loaded_[{input, row, array.run == Run::repeated ? 0 : column}];
  const int width = width_of(array);
  if (words.empty())
    words = load_words(width * bytes_of(array.dtype),
                       address_of(input, row, min(column_ + column, item_.columns - width)));
  return words;
}

Values Epilogue::load(size_t input, std::span<const Patch> patches) {
  const Array& array = arrays_.others[input];
  const int width = width_of(array);
  Values values;
  for (const Patch& patch : patches) {
    for (int i = 0; i < spec_.run_length(); i += width)
      append(values, unpack(array.dtype, width, words_at(input, patch.row, patch.column + i)));
  }
  return values;
}

void Epilogue::load_early(std::span<const Patch> patches, int registers) {
  for (size_t input = 0; input < inputs_; ++input) {
    const Array& array = arrays_.others[input];
    const int width = width_of(array);
    const bool is_same_for_rows = input < 16 && (spec_.same_for_rows >> input & 1) != 0;
    const auto accesses = array.run == Run::repeated
                              ? 2
                              : static_cast<int>(patches.size()) * spec_.run_length() / width;
    const int words =
        accesses / (is_same_for_rows ? 2 : 1) * std::max(width * bytes_of(array.dtype) / 4, 1);
    if (words > registers) continue;
    registers -= words;
    load(input, patches);
  }
}

void Epilogue::store(size_t array, std::span<const Patch> patches, const Values& values) const {
  const Array& output = arrays_.others[array];
  const int width = width_of(output);
  size_t position = 0;
  for (const Patch& patch : patches) {
    const Value start = address_of(array, patch.row, column_);
    for (int column = patch.column; column < patch.column + spec_.run_length(); column += width) {
      const int bytes = column * bytes_of(output.dtype);
      const Value address =
          output.run == Run::forward ? start + bytes : start + output.strides[0] * bytes;
      const Values run = run_in(values, position++, static_cast<size_t>(width));
      row_.builder().if_((row_ + patch.row < item_.rows) & (column_ + column < item_.columns),
                         [&] { store_elements(output.dtype, run, address); });
    }
  }
}

std::vector<Values> Epilogue::finish(std::span<const Patch> patches, const Values& sums) {
  const auto length = static_cast<size_t>(spec_.run_length());
  std::vector<Values> arguments(spec_.products);
  for (size_t product = 0; product < arguments.size(); ++product) {
    for (const Patch& patch : patches)
      append(arguments[product], run_in(sums, patch.first_sum[product] / length, length));
  }
  for (size_t input = 0; input < inputs_; ++input) arguments.push_back(load(input, patches));
  std::vector<Values> results =
      evaluator_.compute(arguments, static_cast<int>(patches.size() * length));
  for (size_t output = 0; output < results.size(); ++output) {
    if (output >= 8 || (spec_.boxed_outputs >> output & 1) == 0)
      store(inputs_ + output, patches, results[output]);
  }
  return results;
}

}  // namespace ocblas::templates::gemm
