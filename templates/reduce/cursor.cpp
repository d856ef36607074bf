#include "templates/reduce/cursor.hpp"

#include <algorithm>
#include <utility>

#include "templates/elements.hpp"
#include "templates/evaluator.hpp"
#include "templates/gates.hpp"

namespace ocblas::templates::reduce {

using ptxgen::Value;

Cursor::Cursor(ptxgen::Builder& builder, const Graph& graph, const Spec& spec, bool needs_positions,
               Value slot)
    : spec_(spec),
      slot_(slot),
      slots_(builder.parameter("slots", slot.type())),
      length_(builder.parameter("length", slot.type())),
      kept_(builder, spec.kept_rank, spec.index_bits, "kept_"),
      reduced_(builder, spec.reduced_rank, spec.index_bits, "reduced_"),
      head_(builder.integer(slot.type(), 0)),
      runs_(length_) {
  scalars_ = declare_scalars(builder, graph);
  const auto indices_of = [&](Value number) {
    Values indices = kept_.indices_of(min(number, slots_ - 1));
    indices[0] = indices[0] * spec.rows_per_slot();
    return indices;
  };
  const Values indices = indices_of(slot);
  const Values later =
      spec.prefetched == 0 ? indices : indices_of(slot + builder.parameter("ahead", slot.type()));
  std::vector<Array> arrays;
  const auto declare = [&](const std::string& name, DType dtype, Run run) {
    const size_t rank = spec.kept_rank + spec.reduced_rank;
    arrays.push_back(Array::declare(builder, name, dtype, run, rank, spec.index_bits));
  };
  for (const auto* ports : {&graph.arrays(), &graph.outputs()}) {
    for (const Port& port : *ports)
      declare(port.name, graph.dtype_of(port), spec.runs[arrays.size()]);
  }
  if (needs_positions) declare("position", DType::u8, Run::across);
  apply_gates(graph, arrays);
  for (const Array& array : arrays) rows_.push_back(row_of(array, indices, later));

  if (spec.is_ragged) {
    // An array whose runs take several accesses agrees with the others only within one of those.
    const Array& lead =
        std::ranges::find_if(rows_, [&](const Row& row) {
          return row.array.run == Run::forward && row.width(spec.run_length) == spec.run_length;
        })->array;
    head_ = (0 - (convert(slot.type(), lead.start) >> log2_of(bytes_of(lead.dtype)))) &
            (spec.run_length - 1);
  }
  if (!spec.is_across) runs_ = (length_ - head_) >> log2_of(spec.run_length);
}

Cursor::Row Cursor::row_of(Array array, const Values& kept_indices,
                           const Values& later_indices) const {
  Value& step = array.strides[spec_.is_across ? 0 : spec_.kept_rank];
  if (array.run == Run::forward) step = step.builder().integer(step.type(), 1);
  return {{array.dtype, array.run, array.at(kept_indices),
           Values(array.strides.begin() + spec_.kept_rank, array.strides.end()), array.gate},
          step,
          array.at(later_indices)};
}

Gate Cursor::take_gate(const Graph& graph) {
  const std::vector<Port>& inputs = graph.arrays();
  const auto first = std::ranges::find(inputs, false, &Port::per_row);
  const auto agrees = [&](const Port& input) { return input.per_row || input.gate == first->gate; };
  if (!std::ranges::all_of(inputs, agrees) || !std::ranges::all_of(graph.outputs(), &Port::per_row))
    return std::nullopt;
  Gate gate;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i].per_row) gate = std::exchange(rows_[i].array.gate, std::nullopt);
  }
  return gate;
}

Place Cursor::run(Value first, int later, bool is_sure) const {
  if (is_sure && !spec_.is_across && spec_.reduced_rank == 1) {
    return {{first * spec_.run_length + head_},
            spec_.run_length,
            first.builder().from_bits(ptxgen::Type::pred, 1),
            later * spec_.run_length};
  }
  const Value number = first + later;
  const Value is_there = number < runs_;
  Values indices = reduced_.indices_of(select(is_there, number, 0));
  if (!spec_.is_across) indices[0] = indices[0] * spec_.run_length + head_;
  return {indices, spec_.run_length, is_there};
}

Place Cursor::edge(Value number) const {
  const Value index = select(number < head_, number, number + runs_ * spec_.run_length);
  const Value is_there = index < length_;
  return {{select(is_there, index, 0)}, 1, is_there};
}

int Cursor::Row::width(int length) const {
  if (array.run == Run::across) return 1;
  return array.run == Run::repeated ? length
                                    : std::min(length, kVectorBytes / bytes_of(array.dtype));
}

Value Cursor::Row::start_of(const Place* place) const {
  return place == nullptr ? array.start : element(array.at(place->indices), place->further);
}

Value Cursor::Row::element(Value start, int i) const {
  if (i == 0) return start;
  if (array.run == Run::forward) return start + i * bytes_of(array.dtype);
  return Array{array.dtype, array.run, start, {}}.at_offset(step * i);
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
    row.array.store(row.element(start, static_cast<int>(i)), run_in(values, i / width, width));
}

void Cursor::prefetch(size_t array, const Place& place) const {
  Row later = rows_[array];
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
