#include "templates/gemm/window.hpp"

#include <algorithm>

#include "templates/elements.hpp"

namespace ocblas::templates::gemm {

using ptxgen::Type;
using ptxgen::Value;

Window::Window(const Spec& spec, const Arrays& arrays, const Item& item)
    : spec_(spec),
      arrays_(arrays.others),
      rows_left_(bitcast(Type::s32, item.rows)),
      columns_left_(bitcast(Type::s32, item.columns)) {
  for (const Array& array : arrays_) {
    const Value offset = item.column * array.strides[0] + item.row * array.strides[1];
    firsts_.push_back(start_of_matrix(array, item.batch) + offset * bytes_of(array.dtype));
  }
}

Window Window::moved(Value rows, Value columns) const {
  Window other = *this;
  other.rows_left_ = rows_left_ - bitcast(Type::s32, rows);
  other.columns_left_ = columns_left_ - bitcast(Type::s32, columns);
  for (size_t i = 0; i < arrays_.size(); ++i) {
    const Values& strides = arrays_[i].strides;
    const Value offset =
        convert(Type::u64, columns) * strides[0] + convert(Type::u64, rows) * strides[1];
    other.firsts_[i] = firsts_[i] + offset * bytes_of(arrays_[i].dtype);
  }
  return other;
}

int Window::width_of(size_t array) const {
  if (arrays_[array].run != Run::forward || spec_.is_ragged) return 1;
  return std::min(spec_.run_length(), kVectorBytes / bytes_of(arrays_[array].dtype));
}

int Window::words_in_access(size_t array) const {
  return std::max(width_of(array) * bytes_of(arrays_[array].dtype) / 4, 1);
}

Value Window::address_of(size_t array, int row, int column) const {
  const Array& own = arrays_[array];
  const int bytes = bytes_of(own.dtype);
  const Value start = firsts_[array] + own.strides[1] * (row * bytes);
  return own.run == Run::across ? start + own.strides[0] * (column * bytes)
                                : start + column * bytes;
}

Value Window::is_inside(int row, int column) const {
  return (rows_left_ > row) & (columns_left_ > column);
}

std::pair<int, int> Window::place_of(size_t input, int row, int column) const {
  const bool is_same_for_rows = input < 16 && (spec_.same_for_rows >> input & 1) != 0;
  return {is_same_for_rows ? 0 : row, arrays_[input].run == Run::repeated ? 0 : column};
}

Window::Words Window::places_of(size_t input, std::span<const Patch> patches) const {
  Words words;
  for (const Patch& patch : patches) {
    for (int i = 0; i < spec_.run_length(); i += width_of(input))
      words.try_emplace(place_of(input, patch.row, patch.column + i));
  }
  return words;
}

void Window::load(size_t input, Words& words) const {
  const Gate& gate = arrays_[input].gate;
  const int bytes = width_of(input) * bytes_of(arrays_[input].dtype);
  for (auto& [place, loaded] : words) {
    const Value address = address_of(input, place.first, place.second);
    const Value inside = is_inside(place.first, place.second);
    loaded = load_words(bytes, address, gate ? inside & *gate : inside);
  }
}

Values Window::elements_of(size_t input, std::span<const Patch> patches, const Words& words) const {
  const int width = width_of(input);
  Values values;
  for (const Patch& patch : patches) {
    for (int i = 0; i < spec_.run_length(); i += width)
      append(values, unpack(arrays_[input].dtype, width,
                            words.at(place_of(input, patch.row, patch.column + i))));
  }
  return values;
}

void Window::store(size_t array, std::span<const Patch> patches, const Values& values) const {
  const int width = width_of(array);
  size_t position = 0;
  for (const Patch& patch : patches) {
    for (int column = patch.column; column < patch.column + spec_.run_length(); column += width) {
      const Value address = address_of(array, patch.row, column);
      const Values run = run_in(values, position++, static_cast<size_t>(width));
      address.builder().if_(is_inside(patch.row, column),
                            [&] { store_elements(arrays_[array].dtype, run, address); });
    }
  }
}

void Window::store_bits(size_t array, int row, int column, const Values& words) const {
  const Value address = address_of(array, row, column);
  address.builder().if_(is_inside(row, column),
                        [&] { store_words(bytes_of(arrays_[array].dtype), words, address); });
}

}  // namespace ocblas::templates::gemm
