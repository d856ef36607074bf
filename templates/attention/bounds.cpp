#include "templates/attention/bounds.hpp"

#include <cmath>

#include "templates/common/loops.hpp"

namespace ocblas::templates::attention {
namespace {

using ptxgen::kWarpSize;
using ptxgen::Type;
using ptxgen::Value;

/// A scan loads so many tiles at a time.
constexpr int kScannedTiles = 4;

/// These are s32 below and above some values. The ends of their range stand for all beyond.
using Bracket = std::array<Value, 2>;

Bracket bracket_of(Value x) {
  ptxgen::Builder& builder = x.builder();
  if (x.type() == Type::pred) x = select(x, builder.integer(Type::s32, 1), 0);
  if (x.type() == Type::s64) x = convert(Type::s32, min(max(x, INT32_MIN), INT32_MAX));
  if (x.type() == Type::s32) return {x, x};
  const Value lowest = select(x != x, INT32_MIN, convert_toward_zero(Type::s32, floor(x)));
  return {lowest, select(x != x, INT32_MAX, convert_toward_zero(Type::s32, ceil(x)))};
}

Bracket bracket_of_all(const Values& values) {
  Bracket all = bracket_of(values[0]);
  for (const Value x : std::span(values).subspan(1)) {
    const Bracket own = bracket_of(x);
    all = {min(all[0], own[0]), max(all[1], own[1])};
  }
  return all;
}

// Flipping the sign bit orders s32 as u32, and flipping the others reverses that order.
Bracket bracket_in_warp(const Values& values) {
  Bracket all = bracket_of_all(values);
  for (uint32_t flipped = 0x7FFFFFFF; Value & end : all) {
    end = bitcast(Type::s32, largest_in_warp(bitcast(Type::u32, end) ^ flipped) ^ flipped);
    flipped = ~flipped;
  }
  return all;
}

std::array<Value, 2> widened(const Bracket& bracket) {
  const Value lowest = select(bracket[0] == INT32_MIN, -HUGE_VAL, convert(Type::f64, bracket[0]));
  return {lowest, select(bracket[1] == INT32_MAX, HUGE_VAL, convert(Type::f64, bracket[1]))};
}

Values rows_of_lanes(const Work& work) {
  const Value lane = work.context.builder.lane_index();
  const int count = work.context.spec.tile_rows();
  Values rows;
  for (int row = 0; row < count; row += kWarpSize)
    rows.push_back(work.first_row + min(lane + row, count - 1));
  return rows;
}

}  // namespace

Value largest_in_warp(Value word) {
  ptxgen::Builder& builder = word.builder();
  if (builder.target().has(ptxgen::kWarpReduce)) return builder.warp_max(word);
  for (int distance = 1; distance < kWarpSize; distance *= 2)
    word = max(word, builder.shuffle(word, builder.lane_index() ^ distance));
  return word;
}

MaskBounds::MaskBounds(const Work& work, NodeId mask)
    : context_(work.context),
      formula_(context_.formula),
      mask_(mask),
      rows_(work, rows_of_lanes(work)),
      lane_rows_(static_cast<size_t>(divide_up(context_.spec.tile_rows(), kWarpSize))) {
  rows_.prepare(mask);
  std::vector<bool> is_seen(mask + 1);
  prepare(mask, is_seen);
}

bool MaskBounds::has_rule(NodeId id) const {
  using enum Primitive;
  const Node& node = formula_.node(id);
  const auto is_among = [&](std::initializer_list<Primitive> all) {
    return std::ranges::count(all, node.primitive) > 0;
  };
  if (is_among({select, less, less_equal, equal, not_equal, logical_and, logical_or, logical_not}))
    return true;
  if (node.primitive == cast) return !kFloatTypes.has(formula_.graph.operand_dtype(node));
  if (node.dtype == DType::boolean) return is_among({bit_and, bit_or});
  return kIntegerTypes.has(node.dtype) && is_among({add, sub, mul, neg, abs, min, max});
}

bool MaskBounds::is_scanned(NodeId id) const {
  return !formula_.depends(id, Formula::kRow) && !formula_.is_position(id) && !has_rule(id) &&
         !is_complex(formula_.node(id).dtype);
}

void MaskBounds::prepare(NodeId id, std::vector<bool>& is_seen) {
  if (is_seen[id]) return;
  is_seen[id] = true;
  if (!formula_.depends(id, Formula::kKey) && !is_complex(formula_.node(id).dtype)) {
    Values values;
    for (size_t row = 0; row < lane_rows_; ++row) values.push_back(rows_.at(id, row, 0));
    const auto [lowest, highest] = widened(
        formula_.depends(id, Formula::kRow) ? bracket_in_warp(values) : bracket_of(values[0]));
    of_rows_[id] = {lowest, highest};
  } else if (is_scanned(id)) {
    scanned_.push_back(id);
  } else if (has_rule(id)) {
    for (const NodeId operand : formula_.node(id).operands) prepare(operand, is_seen);
  }
}

MaskBounds::Interval MaskBounds::unknown(NodeId id) const {
  const bool is_bool = formula_.node(id).dtype == DType::boolean;
  return {context_.builder.real(Type::f64, is_bool ? 0 : -HUGE_VAL),
          context_.builder.real(Type::f64, is_bool ? 1 : HUGE_VAL)};
}

MaskBounds::Interval MaskBounds::by_rule(const Node& node, std::span<const Interval> x) const {
  const Interval a = x.front();
  const Interval b = x[std::min<size_t>(1, x.size() - 1)];
  const auto truth = [&](Value must, Value may) {
    const Value one = context_.builder.real(Type::f64, 1);
    return Interval{select(must, one, 0), select(may, one, 0)};
  };
  const auto negated = [](const Interval& own) {
    return Interval{1 - own.highest, 1 - own.lowest};
  };
  const auto equality = [&](const Interval& other) {
    const Value must = (a.highest <= other.lowest) & (other.highest <= a.lowest);
    return truth(must, (a.lowest <= other.highest) & (other.lowest <= a.highest));
  };
  switch (node.primitive) {
    case Primitive::less: {
      const Value must = a.highest < b.lowest;
      return truth(must, a.lowest < b.highest);
    }
    case Primitive::less_equal: {
      const Value must = a.highest <= b.lowest;
      return truth(must, a.lowest <= b.highest);
    }
    case Primitive::equal: return equality(b);
    case Primitive::not_equal: return negated(equality(b));
    case Primitive::logical_not: return negated(a);
    case Primitive::cast: {
      const Value zero = context_.builder.real(Type::f64, 0);
      return node.dtype == DType::boolean ? negated(equality({zero, zero})) : a;
    }
    case Primitive::select: {
      const Value is_true = x[2].lowest == 1;
      const Value is_false = x[2].highest == 0;
      return {select(is_true, a.lowest, select(is_false, b.lowest, min(a.lowest, b.lowest))),
              select(is_true, a.highest, select(is_false, b.highest, max(a.highest, b.highest)))};
    }
    case Primitive::add: return {a.lowest + b.lowest, a.highest + b.highest};
    case Primitive::sub: return {a.lowest - b.highest, a.highest - b.lowest};
    case Primitive::neg: return {-a.highest, -a.lowest};
    case Primitive::abs: return {max(max(a.lowest, -a.highest), 0), max(a.highest, -a.lowest)};
    case Primitive::mul: {
      Interval all{a.lowest * b.lowest, a.lowest * b.lowest};
      for (const Value corner : {a.lowest * b.highest, a.highest * b.lowest, a.highest * b.highest})
        all = {min_nan(all.lowest, corner), max_nan(all.highest, corner)};
      return all;
    }
    case Primitive::logical_and:
    case Primitive::bit_and:
    case Primitive::min: return {min(a.lowest, b.lowest), min(a.highest, b.highest)};
    default: return {max(a.lowest, b.lowest), max(a.highest, b.highest)};
  }
}

MaskBounds::Interval MaskBounds::interval_of(NodeId id, Points& ends, Intervals& known) const {
  if (const auto found = known.find(id); found != known.end()) return found->second;
  const Node& node = formula_.node(id);
  if (formula_.is_position(id) && !formula_.depends(id, Formula::kRow)) {
    const Value first = ends.at(id, 0, 0);
    const auto [lowest, highest] = widened(bracket_of_all({first, ends.at(id, 0, 1)}));
    return known[id] = {lowest, highest};
  }
  if (!has_rule(id)) return unknown(id);
  std::vector<Interval> operands;
  operands.reserve(node.operands.size());
  for (const NodeId operand : node.operands) operands.push_back(interval_of(operand, ends, known));
  Interval own = by_rule(node, operands);
  if (node.dtype != DType::boolean && has_trait(node.primitive, kMayOverflow)) {
    // Past these, the node may have wrapped or rounded, or these bounds may have.
    const double limit = std::ldexp(1, std::min(digits_of(node.dtype), 52));
    const double least = info_of(node.dtype).kind == DTypeKind::unsigned_integer ? 0 : -limit;
    const Value fits = (own.lowest >= least) & (own.highest < limit);
    own = {select(fits, own.lowest, -HUGE_VAL), select(fits, own.highest, HUGE_VAL)};
  }
  return known[id] = own;
}

MaskBounds::Intervals MaskBounds::scan(Value first, Value step, Value is_wanted) const {
  ptxgen::Builder& builder = context_.builder;
  const int tile_keys = context_.spec.tile_keys;
  const Value lane = builder.lane_index();
  const Value start = kWarpSize - largest_in_warp(select(is_wanted, kWarpSize - lane, 0));
  const Value end = largest_in_warp(select(is_wanted, lane + 1, 0));
  const Values ends = fold_range(
      start, end, kScannedTiles, Values(2 * scanned_.size(), builder.integer(Type::s32, 0)),
      [&](Value some, Values kept) {
        Values keys;
        for (int i = 0; i < kScannedTiles; ++i) {
          const Value tile = first + min(some + i, end - 1) * step;
          for (int key = 0; key < tile_keys; key += kWarpSize)
            keys.push_back(tile * tile_keys + min(lane + key, tile_keys - 1));
        }
        Points points = rows_.with_keys(keys);
        for (size_t node = 0; node < scanned_.size(); ++node) {
          Values values;
          for (size_t key = 0; key < keys.size(); ++key)
            values.push_back(points.at(scanned_[node], 0, key));
          for (size_t i = 0; i < kScannedTiles; ++i) {
            const Bracket own = bracket_in_warp(slice_of(values, i, keys.size() / kScannedTiles));
            for (const size_t side : {0U, 1U})
              kept[2 * node + side] = select(lane == some + i, own[side], kept[2 * node + side]);
          }
        }
        return kept;
      });
  Intervals known = of_rows_;
  for (size_t node = 0; node < scanned_.size(); ++node) {
    const auto [lowest, highest] = widened({ends[2 * node], ends[2 * node + 1]});
    known[scanned_[node]] = {lowest, highest};
  }
  return known;
}

// Only the tiles that the positions leave are scanned.
MaskBounds::Verdict MaskBounds::judge(Value first, Value step, Value is_inside) const {
  const int tile_keys = context_.spec.tile_keys;
  const Value key = (first + context_.builder.lane_index() * step) * tile_keys;
  Points ends = rows_.with_keys({key, key + (tile_keys - 1)});
  Intervals known = of_rows_;
  Interval mask = interval_of(mask_, ends, known);
  Value may_see = is_inside & (mask.highest > 0);
  if (!scanned_.empty()) {
    known = scan(first, step, may_see);
    mask = interval_of(mask_, ends, known);
    may_see = may_see & (mask.highest > 0);
  }
  return {may_see, mask.lowest < 1};
}

}  // namespace ocblas::templates::attention
