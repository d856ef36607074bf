#include "templates/prologue/analysis.hpp"

#include <cmath>

namespace ocblas::templates::prologue {
namespace {

bool is_word_integer(DType dtype) { return carried_type(dtype) == ptxgen::Type::s32; }

bool is_filler(const Node& node) {
  if (node.primitive != Primitive::constant) return false;
  return kFloatTypes.has(node.dtype) ? std::isnan(node.number().real()) : node.number().bits == 0;
}

unsigned varying_bits(const ArrayTile& tile) {
  unsigned bits = 0;
  for (size_t bit = 0; bit < tile.steps.size(); ++bit) bits |= tile.steps[bit] != 0 ? 1U << bit : 0;
  return bits;
}

}  // namespace

Analysis::Analysis(const Graph& graph, const Spec& spec, std::span<const NodeId> roots)
    : graph_(graph),
      is_used_(reachable(graph, roots)),
      bits_(is_used_.size()),
      is_along_k_(is_used_.size()),
      field_types_(is_used_.size()),
      ranges_(is_used_.size()),
      is_exact_(is_used_.size()),
      is_packable_(is_used_.size()) {
  for (NodeId id = 0; id < is_used_.size(); ++id) {
    const Node& node = graph.nodes()[id];
    if (!is_used_[id]) continue;
    if (node.primitive == Primitive::array) bits_[id] = varying_bits(spec.tiles.at(node.index()));
    for (const NodeId operand : node.operands) bits_[id] |= bits_[operand];
    is_along_k_[id] =
        node.primitive == Primitive::array
            ? (spec.along_k_only >> node.index() & 1) != 0 && !graph.port_of(node).storage.addressed
            : std::ranges::all_of(node.operands,
                                  [&](NodeId own) -> bool { return is_along_k_[own]; });
    field_types_[id] = find_field_type(node);
    if (!is_word_integer(node.dtype)) continue;
    const IntegerRange whole = range_of(node.dtype);
    const IntegerRange range = find_range(id);
    const bool fits = range.lowest >= whole.lowest && range.highest <= whole.highest;
    ranges_[id] = fits ? range : whole;
    is_exact_[id] = fits && (node.primitive == Primitive::cast ||
                             node.primitive == Primitive::add || node.primitive == Primitive::sub);
    is_packable_[id] =
        fits && range.lowest >= 0 && range.highest <= UINT16_MAX && can_pack(id, spec.pair_bit);
  }
}

std::optional<DType> Analysis::find_field_type(const Node& node) const {
  if (node.primitive == Primitive::array || node.primitive == Primitive::load) {
    const bool is_short = is_word_integer(node.dtype) && bytes_of(node.dtype) == 1;
    return is_short || kNarrowFloatTypes.has(node.dtype) ? std::optional(node.dtype) : std::nullopt;
  }
  const bool widens =
      node.primitive == Primitive::cast && node.dtype == computed_dtype(graph_.operand_dtype(node));
  const bool fills =
      node.primitive == Primitive::select && is_filler(graph_.nodes()[node.operands[1]]);
  return widens || fills ? field_types_[node.operands[0]] : std::nullopt;
}

IntegerRange Analysis::find_range(NodeId id) const {
  constexpr IntegerRange kUnknown{INT64_MIN, INT64_MAX};
  const Node& node = graph_.nodes()[id];
  if (const std::optional<DType> dtype = field_types_[id]) return range_of(*dtype);
  if (node.primitive == Primitive::constant) return {node.number().whole(), node.number().whole()};
  if (node.operands.empty() || !is_word_integer(graph_.operand_dtype(node))) return kUnknown;
  const IntegerRange a = ranges_[node.operands.front()];
  const IntegerRange b = ranges_[node.operands.back()];
  switch (node.primitive) {
    case Primitive::cast: return a;
    case Primitive::add: return {a.lowest + b.lowest, a.highest + b.highest};
    case Primitive::sub: return {a.lowest - b.highest, a.highest - b.lowest};
    case Primitive::bit_and: return b.lowest >= 0 ? IntegerRange{0, b.highest} : kUnknown;
    default: break;
  }
  if (a.lowest < 0) return kUnknown;
  if (node.primitive == Primitive::shift_right) return {0, a.highest};
  if (b.lowest < 0) return kUnknown;
  switch (node.primitive) {
    case Primitive::bit_or: return {0, a.highest + b.highest};
    case Primitive::mul: return {0, a.highest * b.highest};
    case Primitive::shift_left:
      return b.highest < 16 ? IntegerRange{0, a.highest << b.highest} : kUnknown;
    default: return kUnknown;
  }
}

bool Analysis::can_pack(NodeId id, int pair_bit) const {
  const Node& node = graph_.nodes()[id];
  if (field_types_[id]) return true;
  if (node.operands.empty() || !is_packable_[node.operands[0]]) return false;
  const NodeId other = node.operands.back();
  const bool is_shared = (bits_[other] >> pair_bit & 1) == 0;
  switch (node.primitive) {
    case Primitive::cast:
    case Primitive::add:
    case Primitive::bit_or: return is_packable_[other];
    case Primitive::bit_and: return is_shared && ranges_[other].highest <= UINT16_MAX;
    case Primitive::mul:
    case Primitive::shift_left: return is_shared;
    // What the high half loses must land where a mask can clear it.
    case Primitive::shift_right: return is_shared && ranges_[node.operands[0]].highest <= UINT8_MAX;
    default: return false;
  }
}

void Analysis::add_terms(NodeId id, int sign, FieldSum& sum) const {
  // A text that doubles a value again and again would have too many terms.
  constexpr size_t kMostTerms = 8;
  const Node& node = graph_.nodes()[id];
  if (node.primitive == Primitive::constant) {
    sum.constant += sign * node.number().whole();
  } else if (field_types_[id] || !is_exact_[id] || sum.others.size() > kMostTerms) {
    sum.others.emplace_back(id, sign);
  } else {
    add_terms(node.operands[0], sign, sum);
    if (node.operands.size() > 1)
      add_terms(node.operands[1], node.primitive == Primitive::sub ? -sign : sign, sum);
  }
}

std::optional<FieldSum> Analysis::terms_under(NodeId cast) const {
  // Below this, f32 holds such a sum beside the bias that unpacking adds.
  constexpr int64_t kMostSize = 1 << 20;
  const Node& node = graph_.nodes()[cast];
  if (node.primitive != Primitive::cast || !kFloatTypes.has(node.dtype) ||
      !is_word_integer(graph_.operand_dtype(node)))
    return std::nullopt;
  const IntegerRange range = ranges_[node.operands[0]];
  if (range.lowest < -kMostSize || range.highest > kMostSize) return std::nullopt;
  FieldSum sum{};
  add_terms(node.operands[0], 1, sum);
  return sum;
}

std::optional<PackedSum> Analysis::packed_sum_under(NodeId cast) const {
  const std::optional<FieldSum> sum = terms_under(cast);
  if (!sum) return std::nullopt;
  PackedSum packed{{}, sum->constant, 0};
  bool has_only_fields = true;
  for (const auto& [term, sign] : sum->others) {
    if (sign < 0 || !is_packable_[term]) return std::nullopt;
    has_only_fields = has_only_fields && field_types_[term];
    packed.terms.push_back(term);
    packed.highest += ranges_[term].highest;
  }
  if (has_only_fields || packed.highest > UINT16_MAX) return std::nullopt;
  return packed;
}

std::optional<FieldSum> Analysis::sum_under(NodeId cast) const {
  FieldSum sum = terms_under(cast).value_or(FieldSum{});
  const auto merit = [&](FieldSum::Term term) {
    return field_types_[term.first] && term.second > 0 ? std::popcount(bits_[term.first]) : -1;
  };
  const auto lead = std::ranges::max_element(sum.others, {}, merit);
  if (lead == sum.others.end() || merit(*lead) < 0) return std::nullopt;
  sum.lead = lead->first;
  sum.others.erase(lead);
  return sum;
}

int Analysis::digits(NodeId id) const {
  const Node& node = graph_.nodes()[id];
  const int own = digits_of(field_types_[id].value_or(node.dtype));
  const bool keeps_digits = node.primitive == Primitive::cast || node.primitive == Primitive::after;
  // A cast to an integer may wrap or saturate, and so gain digits.
  return keeps_digits && kFloatTypes.has(node.dtype) && !kFp8Types.has(node.dtype)
             ? std::min(own, digits(node.operands[0]))
             : own;
}

}  // namespace ocblas::templates::prologue
