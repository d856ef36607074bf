#include "templates/prologue/step_values.hpp"

#include <cmath>

#include "templates/common/conversions.hpp"

namespace ocblas::templates::prologue {
namespace {

using ptxgen::Type;
using ptxgen::Value;

template <class Map, class Make>
typename Map::mapped_type cached(Map& map, const typename Map::key_type& key, const Make& make) {
  const auto known = map.find(key);
  return known != map.end() ? known->second : map.emplace(key, make()).first->second;
}

Type half_type(DType half) { return half == DType::f16 ? Type::f16 : Type::bf16; }

/// Returns the bits of a small integer, in both halves of a word.
uint32_t twice(int64_t number, DType half) {
  const auto bits = std::bit_cast<uint32_t>(static_cast<float>(std::abs(number)));
  const uint32_t size =
      half == DType::bf16 || number == 0 ? bits >> 16 : (bits >> 13) - ((127 - 15) << 10);
  return (size | (number < 0 ? 0x8000 : 0)) * 0x10001;
}

/// The last place of this number is 1.
int64_t base_of(DType half) { return int64_t{1} << info_of(half).fraction_bits; }

/// Flipping the top bit of a signed integer adds this to it.
int bias_of(DType nibble) { return static_cast<int>(-range_of(nibble).lowest); }

}  // namespace

StepValues::StepValues(const Weights& weights, Values addresses, Values fetched)
    : weights_(weights),
      analysis_(weights.analysis),
      builder_(addresses[0].builder()),
      addresses_(std::move(addresses)),
      fetched_(std::move(fetched)) {}

Value StepValues::value(NodeId id, unsigned element) {
  return cached(values_, key_of(id, element), [&] { return compute(id, element); });
}

Value StepValues::compute(NodeId id, unsigned element) {
  const Node& node = node_at(id);
  if (node.primitive == Primitive::array && weights_.graph.port_of(node).storage.addressed)
    return bitcast(Type::s64, weights_.address_of(node.index(), addresses_[node.index()], element));
  if (node.primitive == Primitive::array || node.primitive == Primitive::load)
    return field(id, element).unpacked();
  if (node.primitive == Primitive::after) {
    note_fault(node.operands[1], element);
    return value(node.operands[0], element);
  }
  if (const std::optional<NibbleSum> sum = analysis_.sum_under(id); sum && node.dtype == DType::f32)
    return in_f32(id, *sum, element);
  Values operands;
  for (const NodeId operand : node.operands) operands.push_back(value(operand, element));
  return lowered(id, operands);
}

Value StepValues::lowered(NodeId id, const Values& operands) const {
  Lowering::Known known(id + 1);
  for (size_t i = 0; i < operands.size(); ++i) known[node_at(id).operands[i]] = operands[i];
  weights_.lowering.add(id, known);
  return known[id].value();
}

// The four bits stay where they are in the low half of a word, under an exponent to suit.
Value StepValues::in_f32(NodeId cast, const NibbleSum& sum, unsigned element) {
  const Field lead = field(sum.lead, element);
  const int place = static_cast<int>(lead.index % 4 * 4);
  const auto base = static_cast<float>(1 << (23 - place));
  const int bias = bias_of(lead.dtype);
  unsigned bits = 0;
  for (const auto& [id, sign] : sum.others) bits |= analysis_.bits_of(id);
  const Value addend = cached(addends_, {{cast, element & bits}, place}, [&] {
    Value rest = builder_.from_bits(Type::s32, static_cast<uint64_t>(sum.constant - bias));
    for (const auto& [id, sign] : sum.others)
      rest = sign > 0 ? rest + value(id, element) : rest - value(id, element);
    return convert(Type::f32, rest) - base;
  });
  const Value word = shifted(lead.words[0], lead.index < 4 ? 0 : 16);
  const uint32_t flipped = std::bit_cast<uint32_t>(base) | static_cast<uint32_t>(bias << place);
  return bitcast(Type::f32, mask_and_flip(word, 15 << place, flipped)) + addend;
}

void StepValues::note_fault(NodeId report, unsigned element) {
  cached(values_, key_of(report, element), [&] {
    const Value code = value(node_at(report).operands[0], element);
    fault_ = {report, fault_ ? max(fault_->second, code) : code};
    return code;
  });
}

// One branch for the whole step lets ptxas start all the gathers together.
void StepValues::report() {
  if (fault_)
    lowered(fault_->first, {fault_->second, value(node_at(fault_->first).operands[1], 0)});
}

Field StepValues::field(NodeId id, unsigned element) {
  const Node& node = node_at(id);
  if (node.primitive == Primitive::array) return weights_.field(fetched_, node.index(), element);
  if (node.primitive == Primitive::load) return gathered(id, element);
  Field own = field(node.operands[0], element);
  if (node.primitive == Primitive::cast) return own;
  const NodeId condition = node.operands[2];
  const Value word = own.words[0];
  own.words[0] = cached(filled_, {key_of(condition, element), word.operand().payload}, [&] {
    return select(value(condition, element), word, is_nibble(own.dtype) ? 0 : 0x7FFF7FFF);
  });
  return own;
}

Field StepValues::gathered(NodeId load, unsigned element) {
  const Node& node = node_at(load);
  const size_t array = node_at(node.operands[0]).index();
  const NodeId offset = node.operands[1];
  const unsigned far = weights_.far_bits(array) | analysis_.bits_of(offset);
  const NearLoads loads = cached(gathers_, load, [&] {
    ArrayTile tile = weights_.spec.tiles[array];
    int steps = tile.alignment | known_multiple(weights_.graph, offset);
    for (size_t bit = 0; bit < kMostRegisterBits; ++bit) {
      if ((far >> bit & 1) != 0 && tile.steps[bit] != ArrayTile::kFar) steps |= tile.steps[bit];
    }
    tile.alignment = static_cast<uint8_t>(steps & -steps);
    tile.phase %= tile.alignment;
    return NearLoads(node.dtype, tile, far);
  });
  const Values words = cached(gathered_, {load, element & far}, [&] {
    return loads.load(
        address_past(value(node.operands[0], element & far), value(offset, element), node.dtype));
  });
  return loads.field(words, element);
}

Value StepValues::shifted(Value word, int count) {
  if (count == 0) return word;
  return cached(shifted_, {word.operand().payload, count}, [&] { return word >> count; });
}

Value StepValues::biased_pair(NodeId id, DType half, unsigned element) {
  const Field low = field(id, element);
  const Field high = field(id, element | 1);
  const auto with_bits_low = [&](const Field& own) {
    return shifted(own.words[0], own.index % 2 == 0 ? 0 : 4);
  };
  const Value first = with_bits_low(low);
  const Value bytes =
      permute(first, with_bits_low(high), low.index / 2 | (4 + high.index / 2) << 8);
  return mask_and_flip(bytes, 0x000F000F, twice(base_of(half) + bias_of(low.dtype), half));
}

Value StepValues::pair_of_sum(NodeId cast, const NibbleSum& sum, DType half, unsigned element) {
  const int64_t constant = sum.constant - bias_of(analysis_.field_type(sum.lead).value());
  const unsigned bits = sum.others.empty() ? 0 : analysis_.bits_of(sum.others[0].first);
  const Value addend = cached(addends_, {{cast, element & bits}, -1}, [&] {
    if (sum.others.empty())
      return builder_.from_bits(Type::u32, twice(constant - base_of(half), half));
    const NodeId taken = sum.others[0].first;
    return fma_pair(half_type(half), biased_pair(taken, half, element), twice(-1, half),
                    twice(constant + bias_of(analysis_.field_type(taken).value()), half));
  });
  return fma_pair(half_type(half), biased_pair(sum.lead, half, element), twice(1, half), addend);
}

std::optional<Value> StepValues::exact_pair(NodeId id, DType half, unsigned element) {
  // With more, the steps of a sum would not be exact in bf16.
  constexpr int64_t kMostConstant = 64;
  if (analysis_.field_type(id) == half) {
    return cached(pairs_, key_of(id, element), [&] {
      const Field low = field(id, element);
      const Field high = field(id, element | 1);
      const bool is_in_place =
          is_one_value({low.words[0], high.words[0]}) && low.index < high.index;
      return is_in_place ? low.words[0]
                         : permute(low.words[0], high.words[0],
                                   0x5410 + 0x22 * low.index + 0x2200 * high.index);
    });
  }
  const std::optional<NibbleSum> sum = analysis_.sum_under(id);
  const DType dtype = node_at(id).dtype;
  if (!sum || (dtype != half && dtype != DType::f32) || sum->others.size() > 1 ||
      std::abs(sum->constant) > kMostConstant)
    return std::nullopt;
  for (const auto& [other, sign] : sum->others) {
    if (sign > 0 || !analysis_.field_type(other)) return std::nullopt;
  }
  return pair_of_sum(id, *sum, half, element);
}

Value StepValues::pair(NodeId id, unsigned element) {
  const Node& node = node_at(id);
  const DType half = node.dtype;
  if (node.primitive == Primitive::after) {
    for (const unsigned own : {element, element | 1}) note_fault(node.operands[1], own);
    return pair(node.operands[0], element);
  }
  if (const std::optional<Value> exact = exact_pair(id, half, element)) return *exact;
  if (node.primitive != Primitive::cast)
    return pack(half, std::array{value(id, element), value(id, element | 1)})[0];
  const NodeId wide = node.operands[0];
  if (const std::optional<Value> exact = exact_pair(wide, half, element)) return *exact;
  // A small integer times a 16-bit float is exact in f32, so both ways round it once.
  const Node& product = node_at(wide);
  if (product.primitive == Primitive::mul &&
      (analysis_.sum_under(product.operands[0]) || analysis_.sum_under(product.operands[1]))) {
    const std::optional<Value> a = exact_pair(product.operands[0], half, element);
    const std::optional<Value> b = exact_pair(product.operands[1], half, element);
    if (a && b) return fma_pair(half_type(half), *a, *b, 0x80008000);
  }
  const Value low = cast_unrounded(value(wide, element), product.dtype, half);
  return pack(half,
              std::array{low, cast_unrounded(value(wide, element | 1), product.dtype, half)})[0];
}

}  // namespace ocblas::templates::prologue
