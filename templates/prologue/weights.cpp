#include "templates/prologue/weights.hpp"

namespace ocblas::templates::prologue {
namespace {

using ptxgen::Type;
using ptxgen::Value;

Value offset_along(std::span<const Value> strides, std::span<const FastDivisor> axes,
                   Value position) {
  const Values indices = indices_of(convert(strides[0].type(), position), axes, strides.size());
  Value offset = indices[0] * strides[0];
  for (size_t axis = 1; axis < indices.size(); ++axis)
    offset = offset + indices[axis] * strides[axis];
  return offset;
}

/// Returns the place of `bits` among the subsets of `all`, in rising order.
size_t number_among(unsigned bits, unsigned all) {
  size_t number = 0;
  for (int bit = kMostRegisterBits; bit-- > 0;) {
    if ((all >> bit & 1) != 0) number = 2 * number + (bits >> bit & 1);
  }
  return number;
}

}  // namespace

// A tile's bits never straddle an axis, so the offsets of a step, a lane and an element add up.
Weights::Weights(const Graph& its_graph, const Spec& its_spec, const Declared& parameters,
                 std::span<const NodeId> roots, Value first_column)
    : graph(its_graph),
      spec(its_spec),
      analysis(graph, spec, roots),
      lowering(first_column.builder(), graph, parameters.scalars),
      builder_(first_column.builder()),
      parameters_(parameters) {
  size_t words = 0;
  for (size_t i = 0; i < graph.arrays().size() && analysis.is_used(graph.arrays()[i].node); ++i) {
    Source& source = sources_.emplace_back(Source{parameters.arrays[i], {}, {}, words});
    Array& array = source.array;
    if (!array.gives_addresses) source.loads.emplace(array.dtype, spec.tiles[i], far_bits(i));
    array.start = builder_.integer(Type::u64, 0);
    for (size_t bit = 0; bit < kMostRegisterBits; ++bit) {
      if (spec.tiles[i].steps[bit] != ArrayTile::kFar) continue;
      const unsigned k = spec.k_of(1U << bit);
      source.far_steps[bit] = array.at_offset(
          k != 0 ? offset_of_k(array, builder_.integer(Type::u32, k))
                 : offset_of_column(array, builder_.integer(Type::u32, spec.column_of(1U << bit))));
      if (source.loads) source.far_steps[bit] = source.loads->in_units(source.far_steps[bit]);
    }
    array.start = parameters.arrays[i].at_offset(
        offset_of_k(array, lane_k()) + offset_of_column(array, first_column + lane_column()));
    words += words_of(i);
  }
}

Value Weights::k_lane() const {
  return spec.has_lanes_across ? builder_.lane_index() >> 3 : builder_.lane_index() & 3;
}

Value Weights::column_lane() const {
  return spec.has_lanes_across ? builder_.lane_index() & 7 : builder_.lane_index() >> 2;
}

Value Weights::lane_at(Value along, ptxgen::Input across) const {
  return spec.has_lanes_across ? along * 8 + across : along + across.as(builder_, Type::u32) * 4;
}

Value Weights::lane_k() const { return k_lane() << spec.k_lane_bit; }

Value Weights::lane_column() const { return column_lane() << spec.column_lane_bit; }

Value Weights::offset_of_k(const Array& array, Value k) const {
  return offset_along(std::span(array.strides).first(spec.k_rank), parameters_.k_axes, k);
}

Value Weights::offset_of_column(const Array& array, Value column) const {
  return offset_along(std::span(array.strides).subspan(spec.k_rank), parameters_.column_axes,
                      column);
}

unsigned Weights::far_bits(size_t array) const {
  unsigned bits = 0;
  for (size_t bit = 0; bit < kMostRegisterBits; ++bit)
    bits |= spec.tiles[array].steps[bit] == ArrayTile::kFar ? 1U << bit : 0;
  return bits;
}

Values Weights::addresses_at(Value step) const {
  Values addresses;
  for (const Source& source : sources_)
    addresses.push_back(source.array.at_offset(offset_of_k(source.array, step << spec.k_bits)));
  return addresses;
}

// The high bits come first, so that ptxas finds the sums that neighbours share.
Value Weights::address_of(size_t array, Value first, unsigned element) const {
  const Source& source = sources_[array];
  int near = 0;
  for (size_t bit = kMostRegisterBits; bit-- > 0;) {
    const uint8_t step = (element >> bit & 1) != 0 ? spec.tiles[array].steps[bit] : 0;
    if (step == ArrayTile::kFar) {
      first = first + source.far_steps[bit];
    } else {
      near += step;
    }
  }
  return near == 0 ? first : first + near * bytes_of(source.array.dtype);
}

size_t Weights::words_of(size_t array) const {
  const std::optional<NearLoads>& loads = sources_[array].loads;
  return loads ? loads->words() << std::popcount(far_bits(array)) : 0;
}

Values Weights::fetch(size_t array, Value first) const {
  Values words;
  const unsigned far = far_bits(array);
  if (!sources_[array].loads) return words;
  first = loads_of(array).in_units(first);
  for (unsigned element = 0; element <= far; ++element) {
    if ((element & ~far) == 0)
      append(words, loads_of(array).load(address_of(array, first, element), array == spec.lead));
  }
  return words;
}

Field Weights::field(const Values& fetched, size_t array, unsigned element) const {
  const NearLoads& loads = sources_[array].loads.value();
  const size_t first =
      sources_[array].first_word + number_among(element, far_bits(array)) * loads.words();
  return loads.field(std::span(fetched).subspan(first), element);
}

Lowering::Known Weights::compute_singly(Value k, Value column) const {
  Lowering::Known known(graph.nodes().size());
  for (size_t i = 0; i < sources_.size(); ++i) {
    const Array& array = parameters_.arrays[i];
    known[graph.arrays()[i].node] =
        array.load(array.at_offset(offset_of_k(array, k) + offset_of_column(array, column)), 1)[0];
  }
  for (NodeId id = 0; id < known.size(); ++id) {
    if (analysis.is_used(id)) lowering.add(id, known);
  }
  return known;
}

}  // namespace ocblas::templates::prologue
