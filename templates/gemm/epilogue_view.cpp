#include "templates/gemm/epilogue_view.hpp"

#include <algorithm>

#include "templates/common/elements.hpp"

namespace ocblas::templates::gemm {

using ptxgen::Type;
using ptxgen::Value;

EpilogueView::EpilogueView(const Spec& spec, const WorkTile& work)
    : spec_(spec),
      arrays_(work.others),
      rows_left_(bitcast(Type::s32, work.rows)),
      columns_left_(bitcast(Type::s32, work.columns)),
      diagonal_(convert(Type::s32, work.row - work.column)) {
  for (const Array& array : arrays_) {
    const Value offset = work.column * array.strides[0] + work.row * array.strides[1];
    firsts_.push_back(start_of_matrix(array, work.batch) + offset * bytes_of(array.dtype));
  }
}

EpilogueView EpilogueView::moved(Value rows, Value columns) const {
  EpilogueView other = *this;
  other.rows_left_ = rows_left_ - bitcast(Type::s32, rows);
  other.columns_left_ = columns_left_ - bitcast(Type::s32, columns);
  other.diagonal_ = diagonal_ + bitcast(Type::s32, rows - columns);
  for (size_t i = 0; i < arrays_.size(); ++i) {
    const Values& strides = arrays_[i].strides;
    const Value offset =
        convert(Type::u64, columns) * strides[0] + convert(Type::u64, rows) * strides[1];
    other.firsts_[i] = firsts_[i] + offset * bytes_of(arrays_[i].dtype);
  }
  return other;
}

int EpilogueView::width_of(size_t array) const {
  if (arrays_[array].layout != VectorLayout::forward || spec_.is_ragged) return 1;
  return std::min(spec_.vector_length(), kVectorBytes / bytes_of(arrays_[array].dtype));
}

int EpilogueView::words_in_access(size_t array) const {
  return std::max(width_of(array) * bytes_of(arrays_[array].dtype) / 4, 1);
}

Value EpilogueView::address_of(size_t array, int row, int column) const {
  const Array& own = arrays_[array];
  const int bytes = bytes_of(own.dtype);
  const Value start = firsts_[array] + own.strides[1] * (row * bytes);
  return own.layout == VectorLayout::strided ? start + own.strides[0] * (column * bytes)
                                             : start + column * bytes;
}

// A scalar is loaded once for all of a group's elements, wherever their first one lies.
Value EpilogueView::is_inside(size_t array, int row, int column) const {
  const Value is_in_matrix = (rows_left_ > row) & (columns_left_ > column);
  if (spec_.output_form == Form::general || arrays_[array].layout == VectorLayout::broadcast)
    return is_in_matrix;
  return is_in_matrix &
         (spec_.is_output_lower ? diagonal_ >= column - row : diagonal_ <= column - row);
}

std::pair<int, int> EpilogueView::place_of(size_t input, int row, int column) const {
  const bool is_same_for_rows = input < 16 && (spec_.same_for_rows >> input & 1) != 0;
  return {is_same_for_rows ? 0 : row,
          arrays_[input].layout == VectorLayout::broadcast ? 0 : column};
}

EpilogueView::Words EpilogueView::places_of(size_t input,
                                            std::span<const Fragment> fragments) const {
  Words words;
  for (const Fragment& fragment : fragments) {
    for (int i = 0; i < spec_.vector_length(); i += width_of(input))
      words.try_emplace(place_of(input, fragment.row, fragment.column + i));
  }
  return words;
}

void EpilogueView::load(size_t input, Words& words) const {
  const Predicate& predicate = arrays_[input].predicate;
  const int bytes = width_of(input) * bytes_of(arrays_[input].dtype);
  for (auto& [place, loaded] : words) {
    const Value address = address_of(input, place.first, place.second);
    const Value inside = is_inside(input, place.first, place.second);
    loaded = arrays_[input].load_words(bytes, address, predicate ? inside & *predicate : inside);
  }
}

Values EpilogueView::elements_of(size_t input, std::span<const Fragment> fragments,
                                 const Words& words) const {
  const int width = width_of(input);
  Values values;
  for (const Fragment& fragment : fragments) {
    for (int i = 0; i < spec_.vector_length(); i += width)
      append(values, unpack(arrays_[input].dtype, width,
                            words.at(place_of(input, fragment.row, fragment.column + i))));
  }
  return values;
}

void EpilogueView::store(size_t array, std::span<const Fragment> fragments,
                         const Values& values) const {
  const int width = width_of(array);
  size_t position = 0;
  for (const Fragment& fragment : fragments) {
    for (int column = fragment.column; column < fragment.column + spec_.vector_length();
         column += width) {
      const Value address = address_of(array, fragment.row, column);
      Values vector = slice_of(values, position++, static_cast<size_t>(width));
      if (spec_.output_form == Form::hermitian)
        vector[0] = select(diagonal_ == column - fragment.row, real(vector[0]), vector[0]);
      const Array& own = arrays_[array];
      address.builder().if_(is_inside(array, fragment.row, column), [&] {
        own.store_words(width * bytes_of(own.dtype), pack(own.dtype, vector), address);
      });
    }
  }
}

void EpilogueView::store_bits(size_t array, int row, int column, const Values& words) const {
  const Value address = address_of(array, row, column);
  address.builder().if_(is_inside(array, row, column),
                        [&] { store_words(bytes_of(arrays_[array].dtype), words, address); });
}

}  // namespace ocblas::templates::gemm
