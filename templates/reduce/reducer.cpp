#include "templates/reduce/reducer.hpp"

#include <algorithm>
#include <cmath>

#include "ptxgen/math/math.hpp"
#include "templates/reduce/scaling.hpp"

namespace ocblas::templates::reduce {
namespace {

using ptxgen::Type;
using ptxgen::Value;
using Kind = Reducer::Kind;

Kind kind_of(Primitive primitive) {
  switch (primitive) {
    case Primitive::sum:
    case Primitive::mean: return Kind::sum;
    case Primitive::sum_less_one: return Kind::sum_less_one;
    case Primitive::mean_square:
    case Primitive::square_scale: return Kind::squares;
    case Primitive::largest: return Kind::largest;
    case Primitive::smallest: return Kind::smallest;
    case Primitive::argmax: return Kind::first_largest;
    case Primitive::argmin: return Kind::first_smallest;
    default: return Kind::moments;
  }
}

/// Combines `term(chunk, i)` over the elements of the valid chunks.
template <class Term, class Combine>
Value fold(std::span<const Chunk> chunks, Value neutral, const Term& term, const Combine& combine) {
  Values partials;
  for (const Chunk& chunk : chunks) {
    Values terms;
    for (size_t i = 0; i < chunk.values.size(); ++i) terms.push_back(term(chunk, i));
    partials.push_back(select(chunk.is_valid, pairwise(terms, combine), neutral));
  }
  return pairwise(partials, combine);
}

Value add(Value a, Value b) { return a + b; }

Values add_each(Values a, const Values& b) {
  std::ranges::transform(a, b, a.begin(), add);
  return a;
}

Value no_position(ptxgen::Builder& builder, Type index) {
  return builder.from_bits(index, ~uint64_t{0});
}

/// `best` is NaN if any value is.
Value position_if_best(Value value, Value position, Value best) {
  const Value is_best =
      ptxgen::kFloats.has(value.type()) ? (value == best) | (value != value) : value == best;
  return select(is_best, position, no_position(value.builder(), position.type()));
}

/// Returns 1 / count to within about an ULP, or 1 for a count of 0.
Value inverse_of_count(Value count) {
  const Value divisor = max(count, 1);
  Value inverse = rcp_approx(divisor);
  for (int step = 0; step < (count.type() == Type::f64 ? 2 : 0); ++step)
    inverse = fma(inverse, fma(-divisor, inverse, 1), inverse);
  return inverse;
}

/// Sums over the valid chunks. `term(x, rest)` adds an element's term to the rest, so that each
/// element takes one fma.
template <class Term>
Value fused_sum(std::span<const Chunk> chunks, Value zero, const Term& term) {
  Values partials;
  for (const Chunk& chunk : chunks) {
    Values pairs;
    for (size_t i = 0; i < chunk.values.size(); i += 2) {
      const Value first = term(chunk.values[i], zero);
      pairs.push_back(i + 1 < chunk.values.size() ? term(chunk.values[i + 1], first) : first);
    }
    partials.push_back(select(chunk.is_valid, pairwise(pairs, add), zero));
  }
  return pairwise(partials, add);
}

/// Sums elements from 0 to 1, but keeps the largest out of the sum and counts it if it is 1.
/// Testing each element for 1 takes more instructions, and ptxas then holds all of them in
/// registers.
Values sum_and_ones_of(std::span<const Chunk> chunks, Value zero) {
  Value largest = zero;
  Values rests;
  for (const Chunk& chunk : chunks) {
    Value own_largest = largest;
    std::optional<Value> rest;
    for (const Value value : chunk.values) {
      const Value smaller = min(own_largest, value);
      rest = rest ? *rest + smaller : smaller;
      own_largest = max_nan(own_largest, value);
    }
    largest = select(chunk.is_valid, own_largest, largest);
    rests.push_back(select(chunk.is_valid, rest.value_or(zero), zero));
  }
  return {pairwise(rests, add) + select(largest == 1, 0, largest), select(largest == 1, 1, zero)};
}

/// This multiplies an element by its scale, and can add something in the same instruction.
struct Scale {
  Value of(Value x) const { return factor ? x * *factor : x; }
  Value plus(Value x, Value rest) const { return factor ? fma(x, *factor, rest) : x + rest; }

  /// This is empty for a factor of 1.
  std::optional<Value> factor;
};

Values squares_of(std::span<const Chunk> chunks, Value zero, Scale scale) {
  const auto square = [&](Value x, Value rest) { return fma(scale.of(x), scale.of(x), rest); };
  return {fused_sum(chunks, zero, square)};
}

/// A first estimate of the mean is taken away, exactly where the mean is large, and then corrected.
Values moments_of(std::span<const Chunk> chunks, Value zero, Scale scale) {
  Value count = zero;
  for (const Chunk& chunk : chunks)
    count = select(chunk.is_valid, count + chunk.values.size(), count);
  const Value inverse = inverse_of_count(count);
  const auto term = [&](const Chunk& chunk, size_t i) { return scale.of(chunk.values[i]); };
  const Value estimate = fold(chunks, zero, term, add) * inverse;
  // The variance of equal elements must be exactly 0, however large they are.
  const Value first = scale.of(chunks[0].values[0]);
  const double closeness = zero.type() == Type::f32 ? 0x1p-20 : 0x1p-49;
  const Value is_close = abs(estimate - first) <= abs(first) * closeness;
  const Value high = select(is_close | (count == 0), first, estimate);
  Values rests;
  Values squares;
  for (const Chunk& chunk : chunks) {
    Value rest = scale.plus(chunk.values[0], -high);
    Value square = rest * rest;
    for (const Value value : std::span(chunk.values).subspan(1)) {
      const Value distance = scale.plus(value, -high);
      rest = rest + distance;
      square = fma(distance, distance, square);
    }
    rests.push_back(select(chunk.is_valid, rest, zero));
    squares.push_back(select(chunk.is_valid, square, zero));
  }
  const Value rest = pairwise(rests, add);
  const Value low = rest * inverse;
  return {count, high, low, max_nan(fma(-rest, low, pairwise(squares, add)), 0)};
}

/// Ordinary elements need no scale, so a thread looks for one only if its plain sums are far
/// from 1.
Values in_range(Kind kind, std::span<const Chunk> chunks, Value zero) {
  const auto state_of = [&](Scale scale, Value exponent) {
    Values state = (kind == Kind::squares ? squares_of : moments_of)(chunks, zero, scale);
    state.push_back(exponent);
    return state;
  };
  const auto scaled = [&] {
    const Value exponent = exponent_of(chunks);
    return state_of({scale_of(exponent, zero.type())}, exponent);
  };
  const Values plain = state_of({}, unscaled_exponent(zero.builder(), zero.type()));
  const Value size = kind == Kind::squares ? plain[0] : fma(plain[1], plain[1], plain[3]);
  Value is_valid = chunks[0].is_valid;
  for (const Chunk& chunk : chunks.subspan(1)) is_valid = is_valid | chunk.is_valid;
  Values usual = plain;
  usual.back() = select(is_valid, plain.back(), least_exponent(zero.builder(), zero.type()));
  return zero.builder().replace_if(is_valid & ~((size > 0x1p-60) & (size < 0x1p80)), usual, scaled);
}

/// Merges states of one scale by Chan's formula. The fourth value of the result is still to be
/// added to `a`'s sum of squares.
Values merge_moments(const Values& a, const Values& b) {
  const Value count = a[0] + b[0];
  const Value weight = b[0] * inverse_of_count(count);
  const Value high = select(a[0] == 0, b[1], a[1]);
  const Value step = (b[1] - high) + (b[2] - a[2]);
  return {count, high, fma(step, weight, a[2]), fma(step * (a[0] * weight), step, b[3]), a[4]};
}

/// Adds by Kahan's method. An infinite total has no error to carry.
Value add_with_carry(Value total, Value more, Value& carry) {
  const Value corrected = more - carry;
  const Value sum = total + corrected;
  const Value error = (sum - total) - corrected;
  carry = select(abs(error) < HUGE_VAL, error, 0);
  return sum;
}

}  // namespace

Reducer::Reducer(const Graph& graph, const Node& node)
    : kind_(kind_of(node.primitive)),
      dtype_(graph.operand_dtype(node)),
      operand_(node.operands[0]) {}

int Reducer::state_bytes() const {
  return bytes_of(dtype_) * static_cast<int>(width()) + (is_scaled() ? bytes_of(DType::i32) : 0) +
         (needs_positions() ? bytes_of(DType::i64) : 0);
}

Value Reducer::neutral(ptxgen::Builder& builder) const {
  const Type type = carried_type(dtype_);
  if (kind_ <= Kind::sum_less_one || is_scaled()) return builder.integer(type, 0);
  if (kFloatTypes.has(dtype_)) return builder.real(type, seeks_largest() ? -HUGE_VAL : HUGE_VAL);
  return builder.integer(type,
                         seeks_largest() ? range_of(dtype_).lowest : range_of(dtype_).highest);
}

Value Reducer::combine(Value a, Value b) const {
  if (kind_ == Kind::sum) return a + b;
  return seeks_largest() ? max_nan(a, b) : min_nan(a, b);
}

Value Reducer::combine_all(std::span<const Chunk> chunks) const {
  return fold(
      chunks, neutral(chunks[0].is_valid.builder()),
      [](const Chunk& chunk, size_t i) { return chunk.values[i]; },
      [&](Value a, Value b) { return combine(a, b); });
}

Values Reducer::of_nothing(ptxgen::Builder& builder, Type index) const {
  Values state(width(), neutral(builder));
  if (is_scaled()) state.push_back(least_exponent(builder, carried_type(dtype_)));
  if (needs_positions()) state.push_back(no_position(builder, index));
  return state;
}

Values Reducer::of(std::span<const Chunk> chunks) const {
  const Value nothing = neutral(chunks[0].is_valid.builder());
  if (kind_ == Kind::sum_less_one) return sum_and_ones_of(chunks, nothing);
  if (is_scaled()) return in_range(kind_, chunks, nothing);
  const Value all = combine_all(chunks);
  if (!needs_positions()) return {all};
  const auto candidate = [&](const Chunk& chunk, size_t i) {
    return position_if_best(chunk.values[i], chunk.positions[i], all);
  };
  return {all, fold(chunks, no_position(all.builder(), chunks[0].positions[0].type()), candidate,
                    [](Value a, Value b) { return min(a, b); })};
}

Values Reducer::rescaled(Values state, Value exponent) const {
  const Value factor = scale_between(state.back(), exponent, carried_type(dtype_));
  for (size_t i = 1; i + 1 < width(); ++i) state[i] = state[i] * factor;
  state[width() - 1] = state[width() - 1] * factor * factor;
  state.back() = exponent;
  return state;
}

Values Reducer::merge(const Values& a, const Values& b) const {
  if (is_scaled()) {
    const Value exponent = max(a.back(), b.back());
    const Values first = rescaled(a, exponent);
    const Values second = rescaled(b, exponent);
    Values merged = kind_ == Kind::moments ? merge_moments(first, second) : second;
    merged[width() - 1] = first[width() - 1] + merged[width() - 1];
    return merged;
  }
  if (kind_ == Kind::sum_less_one) return add_each(a, b);
  const Value both = combine(a[0], b[0]);
  if (!needs_positions()) return {both};
  return {both, min(position_if_best(a[0], a[1], both), position_if_best(b[0], b[1], both))};
}

// Chan's formula at each level would take three times as long as these rounds of sums.
Values Reducer::merge(const Values& state, const Lanes& lanes) const {
  if (lanes.count == 1) return state;
  if (!is_scaled())
    return lanes.all(state, [&](const Values& a, const Values& b) { return merge(a, b); });
  // With the warp's own maximum, ptxas spills in an f64 layer_norm for sm_120.
  Lanes for_exponent = lanes;
  for_exponent.fill_warp = lanes.fill_warp && dtype_ != DType::f64;
  const Value exponent = for_exponent.largest(state.back());
  const Values own = rescaled(state, exponent);
  if (kind_ == Kind::squares) return {lanes.all({own[0]}, add_each)[0], exponent};
  const Value high = lanes.first(own[1]);
  const Value own_low = (own[1] - high) + own[2];
  const Values sums = lanes.all({own[0], own[0] * own_low}, add_each);
  const Value low = sums[1] * inverse_of_count(sums[0]);
  const Value step = own_low - low;
  const Value squares = lanes.all({fma(step * own[0], step, own[3])}, add_each)[0];
  return {sums[0], high, low, squares, exponent};
}

Values Reducer::accumulate(const Values& total, const Values& more, Value& carry) const {
  if (kind_ == Kind::sum && kFloatTypes.has(dtype_))
    return {add_with_carry(total[0], more[0], carry)};
  if (kind_ == Kind::sum_less_one)
    return {add_with_carry(total[0], more[0], carry), total[1] + more[1]};
  if (!is_scaled()) return merge(total, more);
  const Value exponent = max(total.back(), more.back());
  const Value factor = scale_between(total.back(), exponent, carry.type());
  carry = carry * factor * factor;
  const Values first = rescaled(total, exponent);
  const Values second = rescaled(more, exponent);
  if (kind_ == Kind::squares) return {add_with_carry(first[0], second[0], carry), exponent};
  const Values merged = merge_moments(first, second);
  // The low part stays small, so that adding to it loses next to nothing.
  const Value high = merged[1] + merged[2];
  return {merged[0], high, merged[2] - (high - merged[1]),
          add_with_carry(first[3], merged[3], carry), exponent};
}

Value Reducer::result(const Node& node, const Values& state, Value count) {
  const Type type = carried_type(node.dtype);
  const auto over_count = [&](Value total) {
    return ptxgen::math::divide(convert(type, total), convert(type, count),
                                ptxgen::math::Accuracy::full);
  };
  switch (node.primitive) {
    case Primitive::mean:
    case Primitive::mean_square: return over_count(state[0]);
    case Primitive::sum_less_one: return state[0] + (state[1] - 1);
    case Primitive::square_scale:
    case Primitive::moment_scale: return scale_of(state.back(), type);
    case Primitive::var: return over_count(state[3]);
    case Primitive::mean_high: return state[1] + state[2];
    case Primitive::mean_low: return state[2] - ((state[1] + state[2]) - state[1]);
    case Primitive::argmax:
    case Primitive::argmin: return convert(type, state[1]);
    default: return state[0];
  }
}

}  // namespace ocblas::templates::reduce
