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
      field_types_(is_used_.size()),
      ranges_(is_used_.size()),
      is_exact_(is_used_.size()) {
  for (NodeId id = 0; id < is_used_.size(); ++id) {
    const Node& node = graph.nodes()[id];
    if (!is_used_[id]) continue;
    if (node.primitive == Primitive::array) bits_[id] = varying_bits(spec.tiles.at(node.index()));
    for (const NodeId operand : node.operands) bits_[id] |= bits_[operand];
    field_types_[id] = find_field_type(node);
    if (!is_word_integer(node.dtype)) continue;
    const IntegerRange whole = range_of(node.dtype);
    const IntegerRange range = find_range(id);
    is_exact_[id] = range.lowest >= whole.lowest && range.highest <= whole.highest;
    ranges_[id] = is_exact_[id] ? range : whole;
  }
}

std::optional<DType> Analysis::find_field_type(const Node& node) const {
  if (node.primitive == Primitive::array || node.primitive == Primitive::load) {
    const bool is_half = kNarrowFloatTypes.has(node.dtype) && bytes_of(node.dtype) == 2;
    return is_half || is_nibble(node.dtype) ? std::optional(node.dtype) : std::nullopt;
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
    default: return kUnknown;
  }
}

void Analysis::add_terms(NodeId id, int sign, NibbleSum& sum) const {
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

std::optional<NibbleSum> Analysis::sum_under(NodeId cast) const {
  // Below this, f32 holds such a sum beside the bias that unpacking adds.
  constexpr int64_t kMostSize = 1 << 20;
  const Node& node = graph_.nodes()[cast];
  if (node.primitive != Primitive::cast || !kFloatTypes.has(node.dtype) ||
      !is_word_integer(graph_.operand_dtype(node)))
    return std::nullopt;
  const IntegerRange range = ranges_[node.operands[0]];
  if (range.lowest < -kMostSize || range.highest > kMostSize) return std::nullopt;
  NibbleSum sum{};
  add_terms(node.operands[0], 1, sum);
  const auto merit = [&](NibbleSum::Term term) {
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
