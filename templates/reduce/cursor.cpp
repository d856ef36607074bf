#include "templates/reduce/cursor.hpp"

#include <algorithm>
#include <utility>

#include "templates/common/elements.hpp"
#include "templates/common/load_predicates.hpp"

namespace ocblas::templates::reduce {

using ptxgen::Value;

Cursor::Cursor(const Graph& graph, const Spec& spec, const Declared& parameters, Value slot)
    : spec_(spec),
      parameters_(parameters),
      slot_(slot),
      head_(slot.builder().integer(slot.type(), 0)),
      vectors_(parameters.length) {
  const auto kept_indices = [&](Value number) {
    Values indices = indices_of(min(number, parameters.slots - 1), parameters.kept, spec.kept_rank);
    indices[0] = indices[0] * spec.rows_per_slot();
    return indices;
  };
  const Values indices = kept_indices(slot);
  const Values later = spec.prefetched == 0 ? indices : kept_indices(slot + parameters.slots_ahead);

  std::vector<Array> arrays = parameters.arrays;
  emit_load_predicates(graph, arrays);
  for (const Array& array : arrays) rows_.push_back(row_of(array, indices, later));

  if (spec.is_ragged) {
    // An array whose vectors take several accesses agrees with the others only within one access.
    const Array& lead = std::ranges::find_if(rows_, [&](const Row& row) {
                          return row.array.layout == VectorLayout::forward &&
                                 row.width(spec.vector_length) == spec.vector_length;
                        })->array;
    head_ = (0 - (convert(slot.type(), lead.start) >> log2_of(bytes_of(lead.dtype)))) &
            (spec.vector_length - 1);
  }
  if (!spec.is_across) vectors_ = (parameters.length - head_) >> log2_of(spec.vector_length);
}

Cursor::Row Cursor::row_of(Array array, const Values& kept_indices,
                           const Values& later_indices) const {
  Value& step = array.strides[spec_.is_across ? 0 : spec_.kept_rank];
  if (array.layout == VectorLayout::forward) step = step.builder().integer(step.type(), 1);
  Row row{array, step, array.at(later_indices)};
  row.array.start = array.at(kept_indices);
  row.array.strides.erase(row.array.strides.begin(), row.array.strides.begin() + spec_.kept_rank);
  return row;
}

Predicate Cursor::take_predicate(const Graph& graph) {
  const std::vector<Port>& inputs = graph.arrays();
  const auto first = std::ranges::find(inputs, false, &Port::per_row);
  const auto agrees = [&](const Port& input) {
    return input.per_row || input.predicate == first->predicate;
  };
  if (!std::ranges::all_of(inputs, agrees) || !std::ranges::all_of(graph.outputs(), &Port::per_row))
    return std::nullopt;
  Predicate predicate;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i].per_row) predicate = std::exchange(rows_[i].array.predicate, std::nullopt);
  }
  return predicate;
}

Place Cursor::vector(Value first, int later, bool is_sure) const {
  if (is_sure && !spec_.is_across && spec_.reduced_rank == 1) {
    return {{first * spec_.vector_length + head_},
            spec_.vector_length,
            first.builder().from_bits(ptxgen::Type::pred, 1),
            later * spec_.vector_length};
  }
  const Value number = first + later;
  const Value is_valid = number < vectors_;
  Values indices = indices_of(select(is_valid, number, 0), parameters_.reduced, spec_.reduced_rank);
  if (!spec_.is_across) indices[0] = indices[0] * spec_.vector_length + head_;
  return {indices, spec_.vector_length, is_valid};
}

Place Cursor::edge(Value number) const {
  const Value index = select(number < head_, number, number + vectors_ * spec_.vector_length);
  const Value is_valid = index < parameters_.length;
  return {{select(is_valid, index, 0)}, 1, is_valid};
}

int Cursor::Row::width(int length) const {
  if (array.layout == VectorLayout::strided) return 1;
  return array.layout == VectorLayout::broadcast
             ? length
             : std::min(length, kVectorBytes / bytes_of(array.dtype));
}

Value Cursor::Row::start_of(const Place* place) const {
  return place == nullptr ? array.start : element(array.at(place->indices), place->further);
}

Value Cursor::Row::element(Value start, int i) const {
  if (i == 0) return start;
  if (array.layout == VectorLayout::forward) return start + i * bytes_of(array.dtype);
  return Array{array.dtype, array.layout, start, {}}.at_offset(step * i);
}

Values Cursor::load(size_t array, const Place* place) const {
  const Row& row = rows_[array];
  const int length = place == nullptr ? spec_.rows_per_slot() : place->length;
  const Value start = row.start_of(place);
  const int width = row.width(length);
  Values values;
  for (int i = 0; i < length; i += width)
    append(values, row.array.load(row.element(start, i), width));
  return values;
}

void Cursor::store(size_t array, const Place* place, const Values& values) const {
  const Row& row = rows_[array];
  const Value start = row.start_of(place);
  const auto width = static_cast<size_t>(row.width(static_cast<int>(values.size())));
  for (size_t i = 0; i < values.size(); i += width)
    row.array.store(row.element(start, static_cast<int>(i)), slice_of(values, i / width, width));
}

void Cursor::prefetch(size_t array, const Place& place) const {
  Row later = rows_[array];
  if (later.array.gives_addresses || is_nibble(later.array.dtype)) return;
  later.array.start = later.later_start;
  later.step.builder().prefetch(later.start_of(&place));
}

Values Cursor::positions(const Place& place) const {
  const Row& row = rows_.back();
  const Value first = convert(slot_.type(), row.start_of(&place));
  Values positions{first};
  for (int i = 1; i < place.length; ++i)
    positions.push_back(spec_.is_across ? first : first + row.step * i);
  return positions;
}

}  // namespace ocblas::templates::reduce
