#include "templates/prologue/step_values.hpp"

#include <cmath>

#include "ptxgen/math/fp8.hpp"
#include "templates/common/cached.hpp"
#include "templates/common/conversions.hpp"

namespace ocblas::templates::prologue {
namespace {

using ptxgen::Type;
using ptxgen::Value;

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
int bias_of(DType integer) { return static_cast<int>(-range_of(integer).lowest); }

int first_bit_of(const Field& field) {
  return static_cast<int>(field.index) * info_of(field.dtype).bits;
}

int mask_of(DType dtype) { return (1 << info_of(dtype).bits) - 1; }

/// Returns a word that is all NaN in a float type, and else zeros.
uint32_t filler_of(DType dtype) {
  return !kFloatTypes.has(dtype) ? 0 : kFp8Types.has(dtype) ? 0x7F7F7F7F : 0x7FFF7FFF;
}

}  // namespace

StepValues::StepValues(const Weights& weights, Values addresses, Values fetched)
    : weights_(weights),
      analysis_(weights.analysis),
      builder_(addresses[0].builder()),
      addresses_(std::move(addresses)),
      fetched_(std::move(fetched)) {}

Value StepValues::value(NodeId id, unsigned element) {
  const Key key = key_of(id, element);
  return cached(values_, key, [&] { return compute(id, key.second); });
}

Value StepValues::compute(NodeId id, unsigned element) {
  const Node& node = node_at(id);
  if (node.primitive == Primitive::array && element >= kOwn) return own_value(id, element - kOwn);
  if (node.primitive == Primitive::array && weights_.graph.port_of(node).storage.addressed)
    return bitcast(Type::s64, weights_.address_of(node.index(), addresses_[node.index()], element));
  if (node.primitive == Primitive::array || node.primitive == Primitive::load)
    return field(id, element).unpacked();
  if (node.primitive == Primitive::after) {
    note_fault(node.operands[1], element);
    return value(node.operands[0], element);
  }
  if (node.dtype == DType::f32 && element < kOwn) {
    if (const std::optional<PackedSum> sum = analysis_.packed_sum_under(id)) {
      const unsigned side = element & partner_of(0);
      const Value base = builder_.from_bits(Type::u32, std::bit_cast<uint32_t>(0x1p23F));
      const Value word =
          permute(base, packed(id, *sum, element - side), side == 0 ? 0x3054 : 0x3076);
      return bitcast(Type::f32, word) + (static_cast<double>(sum->constant) - 0x1p23);
    }
    if (const std::optional<FieldSum> sum = analysis_.sum_under(id))
      return in_f32(id, *sum, element);
  }
  Values operands;
  for (const NodeId operand : node.operands) operands.push_back(value(operand, element));
  return weights_.lowering.apply(id, operands);
}

Value StepValues::own_value(NodeId array, unsigned element) {
  Value own = value(array, element);
  for (unsigned i = 1; i < 1U << kUnitBits; ++i) {
    const Value other = value(array, element | i);
    own = select(weights_.column_lane() == i, other, own);
  }
  return own;
}

Value StepValues::shared_value(NodeId id, unsigned element) {
  if (!analysis_.is_per_k(id)) return value(id, element);
  return cached(shared_, key_of(id, element), [&] {
    const Value own = value(id, own_element(element));
    const Value lane = weights_.lane_at(weights_.k_lane(), element % (1U << kUnitBits));
    if (own.type() == Type::pred || !weights_.spec.has_short_gathers)
      return builder_.shuffle(own, lane);
    return convert(Type::s64, builder_.shuffle(convert(Type::s32, own), lane));
  });
}

// The field's bits stay where they are in the low half of a word, under an exponent to suit.
Value StepValues::in_f32(NodeId cast, const FieldSum& sum, unsigned element) {
  const Field lead = field(sum.lead, element);
  const int place = first_bit_of(lead) % 16;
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
  const Value word = shifted(lead.words[0], first_bit_of(lead) - place);
  const uint32_t flipped = std::bit_cast<uint32_t>(base) | static_cast<uint32_t>(bias << place);
  return bitcast(Type::f32, mask_and_flip(word, mask_of(lead.dtype) << place, flipped)) + addend;
}

void StepValues::note_fault(NodeId report, unsigned element) {
  if (analysis_.is_per_k(report)) element = own_element(element);
  cached(values_, key_of(report, element), [&] {
    const Value code = value(node_at(report).operands[0], element);
    fault_ = {report, fault_ ? max(fault_->second, code) : code};
    return code;
  });
}

// One branch for the whole step lets ptxas start all the gathers together.
void StepValues::report() {
  if (fault_)
    weights_.lowering.apply(fault_->first,
                            {fault_->second, value(node_at(fault_->first).operands[1], 0)});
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
    return select(shared_value(condition, element), word, filler_of(own.dtype));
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
    const Value start = value(node.operands[0], element & far);
    return loads.load(
        loads.in_units(address_past(start, shared_value(offset, element), node.dtype)));
  });
  return loads.field(words, element);
}

Value StepValues::shifted(Value word, int count) {
  if (count == 0) return word;
  return cached(shifted_, {word.operand().payload, count}, [&] { return word >> count; });
}

Value StepValues::halves(Value low, int low_bit, Value high, int high_bit) {
  if (is_one_value({low, high}) && low_bit < 16 && high_bit >= 16) return low;
  const int selector = 0x5410 + 0x22 * (low_bit / 16) + 0x2200 * (high_bit / 16);
  return permuted(low, high, selector);
}

Value StepValues::permuted(Value low, Value high, int selector) {
  return cached(permuted_, {low.operand().payload, high.operand().payload, selector},
                [&] { return permute(low, high, selector); });
}

Value StepValues::packed(NodeId id, unsigned element) {
  return cached(packed_, key_of(id, element), [&] { return compute_packed(id, element); });
}

Value StepValues::packed(NodeId cast, const PackedSum& sum, unsigned element) {
  return cached(packed_, key_of(cast, element), [&] {
    Value total = packed(sum.terms[0], element);
    for (const NodeId term : std::span(sum.terms).subspan(1)) total = total + packed(term, element);
    return total;
  });
}

Value StepValues::compute_packed(NodeId id, unsigned element) {
  if (analysis_.field_type(id)) {
    const Field low = field(id, element);
    const Field high = field(id, partner_of(element));
    const int place = std::min(first_bit_of(low) % 8, first_bit_of(high) % 8);
    const Value first = shifted(low.words[0], first_bit_of(low) % 8 - place);
    const Value second = shifted(high.words[0], first_bit_of(high) % 8 - place);
    const int selector =
        0x4400 + 0x11 * (first_bit_of(low) / 8) + 0x1100 * (first_bit_of(high) / 8);
    return shifted(permuted(first, second, selector), place) & (mask_of(low.dtype) * 0x10001);
  }
  const Node& node = node_at(id);
  const Value a = packed(node.operands[0], element);
  if (node.primitive == Primitive::cast) return a;
  if (node.primitive == Primitive::add) return a + packed(node.operands[1], element);
  if (node.primitive == Primitive::bit_or) return a | packed(node.operands[1], element);
  const Value b = bitcast(Type::u32, value(node.operands[1], element));
  if (node.primitive == Primitive::mul) return a * b;
  if (node.primitive == Primitive::shift_left) return a << b;
  if (node.primitive == Primitive::bit_and) return a & (b * 0x10001);
  return (a >> min(b, 8)) & 0x00FF00FF;
}

// An f16 has room for four bits in a second place, which saves a shift.
StepValues::Biased StepValues::biased_pair(NodeId id, DType half, unsigned element) {
  const Field low = field(id, element);
  const Field high = field(id, partner_of(element));
  const int place = std::min(first_bit_of(low) % 16, first_bit_of(high) % 16);
  const Value first = shifted(low.words[0], first_bit_of(low) % 16 - place);
  const Value second = shifted(high.words[0], first_bit_of(high) % 16 - place);
  const Value both = halves(first, first_bit_of(low), second, first_bit_of(high));
  const int kept = half == DType::f16 ? place % 8 : 0;
  const int64_t bias = (base_of(half) >> kept) + bias_of(low.dtype);
  return {mask_and_flip(shifted(both, place - kept), (mask_of(low.dtype) << kept) * 0x10001,
                        twice(bias, half)),
          bias};
}

Value StepValues::pair_of_sum(NodeId cast, const FieldSum& sum, DType half, unsigned element) {
  const Biased lead = biased_pair(sum.lead, half, element);
  const int64_t constant = sum.constant - lead.bias;
  const unsigned bits = sum.others.empty() ? 0 : analysis_.bits_of(sum.others[0].first);
  const Value addend = cached(addends_, {{cast, element & bits}, -lead.bias}, [&] {
    if (sum.others.empty()) return builder_.from_bits(Type::u32, twice(constant, half));
    const Biased taken = biased_pair(sum.others[0].first, half, element);
    return fma_pair(half_type(half), taken.pair, twice(-1, half),
                    twice(constant + taken.bias, half));
  });
  return fma_pair(half_type(half), lead.pair, twice(1, half), addend);
}

Value StepValues::pair_of_floats(NodeId id, unsigned element) {
  const Field low = field(id, element);
  const Field high = field(id, partner_of(element));
  if (!kFp8Types.has(low.dtype))
    return halves(low.words[0], first_bit_of(low), high.words[0], first_bit_of(high));
  const auto type = low.dtype == DType::e4m3 ? ptxgen::MmaType::e4m3 : ptxgen::MmaType::e5m2;
  if (is_one_value({low.words[0], high.words[0]}) && low.index % 2 == 0 &&
      high.index == low.index + 1)
    return ptxgen::math::widen_fp8_pair(type, low.words[0], low.index / 2);
  return ptxgen::math::widen_fp8_pair(
      type, permute(low.words[0], high.words[0], low.index | (4 + high.index) << 4), 0);
}

std::optional<Value> StepValues::exact_pair(NodeId id, DType half, unsigned element) {
  // With more, the steps of a sum would not be exact in bf16.
  constexpr int64_t kMostConstant = 64;
  const std::optional<DType> own = analysis_.field_type(id);
  if (own && (own == half || (half == DType::f16 && kFp8Types.has(*own))))
    return cached(pairs_, key_of(id, element), [&] { return pair_of_floats(id, element); });
  const Node& node = node_at(id);
  if (node.primitive != Primitive::cast || (node.dtype != half && node.dtype != DType::f32))
    return std::nullopt;
  if (kFloatTypes.has(node_at(node.operands[0]).dtype))
    return exact_pair(node.operands[0], half, element);
  if (const std::optional<PackedSum> sum = analysis_.packed_sum_under(id);
      sum && sum->highest < base_of(half) && std::abs(sum->constant) <= kMostConstant) {
    return fma_pair(half_type(half), packed(id, *sum, element) + twice(base_of(half), half),
                    twice(1, half), twice(sum->constant - base_of(half), half));
  }
  const auto fits = [&](NodeId term) {
    const std::optional<DType> type = analysis_.field_type(term);
    return type && (half == DType::f16 || is_nibble(*type));
  };
  const std::optional<FieldSum> sum = analysis_.sum_under(id);
  if (!sum || !fits(sum->lead) || sum->others.size() > 1 || std::abs(sum->constant) > kMostConstant)
    return std::nullopt;
  for (const auto& [other, sign] : sum->others) {
    if (sign > 0 || !fits(other)) return std::nullopt;
  }
  return pair_of_sum(id, *sum, half, element);
}

Value StepValues::pair(NodeId id, unsigned element) {
  const Node& node = node_at(id);
  const DType half = node.dtype;
  if (node.primitive == Primitive::after) {
    for (const unsigned own : {element, partner_of(element)}) note_fault(node.operands[1], own);
    return pair(node.operands[0], element);
  }
  if (const std::optional<Value> exact = exact_pair(id, half, element)) return *exact;
  if (node.primitive != Primitive::cast)
    return pack(half, std::array{value(id, element), value(id, partner_of(element))})[0];
  const NodeId wide = node.operands[0];
  if (const std::optional<Value> exact = exact_pair(wide, half, element)) return *exact;
  // A product of two f16, or of a small integer and a bf16, is exact in f32. So both ways round it
  // once.
  const Node& product = node_at(wide);
  if (product.primitive == Primitive::mul &&
      (half == DType::f16 || analysis_.sum_under(product.operands[0]) ||
       analysis_.sum_under(product.operands[1]))) {
    const std::optional<Value> a = exact_pair(product.operands[0], half, element);
    const std::optional<Value> b = exact_pair(product.operands[1], half, element);
    if (a && b) return fma_pair(half_type(half), *a, *b, 0x80008000);
  }
  const Value low = cast_unrounded(value(wide, element), product.dtype, half);
  return pack(half, std::array{low, cast_unrounded(value(wide, partner_of(element)), product.dtype,
                                                   half)})[0];
}

}  // namespace ocblas::templates::prologue
