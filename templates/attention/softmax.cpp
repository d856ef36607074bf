#include "templates/attention/softmax.hpp"

#include <cmath>
#include <numbers>

#include "ptxgen/math/math.hpp"

namespace ocblas::templates::attention {
namespace {

namespace math = ptxgen::math;
using ptxgen::Type;
using ptxgen::Value;

/// Combines one row's values in a few chains, which do not wait for each other.
template <class Combine>
Value fold_row(const Values& values, size_t row, const Combine& combine) {
  constexpr size_t kChains = 2;
  Values chains;
  for (size_t i = 0; i < values.size(); ++i) {
    if (row_in_fragments(i) != row) continue;
    if (chains.size() < kChains) {
      chains.push_back(values[i]);
    } else {
      chains[i % kChains] = combine(chains[i % kChains], values[i]);
    }
  }
  return combine(chains[0], chains[1]);
}

/// Four neighbouring lanes share each row.
template <class Combine>
Value fold_lanes(Value x, const Combine& combine) {
  for (const int distance : {1, 2})
    x = combine(x, x.builder().shuffle(x, x.builder().lane_index() ^ distance));
  return x;
}

Value larger(Value a, Value b) { return max_nan(a, b); }

}  // namespace

Value weight_of(const Spec& spec, Value x) {
  return spec.core == Core::fma ? math::exp(x, math::Accuracy::full)
                                : ex2_approx(x * std::numbers::log2e);
}

Value base_of(Value peak) { return select(peak == -HUGE_VAL, 0, peak); }

Value logsumexp_of(Value peak, Value total) {
  return select(abs(peak) < HUGE_VAL, peak + math::log(total, math::Accuracy::full), peak);
}

Value normalizer_of(const Spec& spec, Value total) {
  if (spec.core != Core::fma) return rcp_approx(total);
  return math::divide(total.builder().real(total.type(), 1), total, math::Accuracy::full);
}

Softmax::Softmax(const Work& work, Value row)
    : context_(work.context), formula_(context_.formula), rows_(work, {row, row + 8}) {
  ptxgen::Builder& builder = context_.builder;
  rows_.prepare(formula_.score);
  if (formula_.visible) rows_.prepare(*formula_.visible);
  if (formula_.report) {
    for (const NodeId operand : formula_.node(*formula_.report).operands) rows_.prepare(operand);
  }
  find_scale();
  peaks_ = builder.variables(Values(2, builder.real(context_.spec.sum_type(), -HUGE_VAL)));
  sums_ = builder.variables(Values(2, builder.real(context_.spec.sum_type(), 0)));
}

void Softmax::find_scale() {
  Value scale = context_.builder.real(context_.spec.sum_type(), 1);
  for (const auto [node, divides] : formula_.scales) {
    const Value own = rows_.at(node, 0, 0);
    scale = divides ? math::divide(scale, own, math::Accuracy::half) : scale * own;
  }
  has_early_scale_ = ~((scale > 0x1p-60) & (scale < 0x1p60));
  early_scale_ = select(has_early_scale_, scale, 1);
  late_scale_ = select(has_early_scale_, 1, scale);
}

// Only the last tile has keys past the end, so most partial tiles skip the inner branch.
void Softmax::mask(Points points, const Values& scores, Value first_key, Value is_partial) const {
  ptxgen::Builder& builder = context_.builder;
  const Value keys = context_.parameters.keys;
  builder.if_(is_partial | has_early_scale_, [&] {
    builder.if_(has_early_scale_ | (first_key + 2 * scores.size() > keys), [&] {
      const Value left = bitcast(Type::s32, keys - first_key - (builder.lane_index() & 3) * 2);
      Values inside;
      for (size_t i = 0; i < scores.size(); ++i) {
        const Value score = formula_.scales.empty() ? scores[i] : scores[i] * early_scale_;
        inside.push_back(select(left > column_in_fragments(i), score, -HUGE_VAL));
      }
      builder.assign(scores, inside);
    });
    if (!formula_.visible) return;
    Values masked;
    for (size_t i = 0; i < scores.size(); ++i) {
      const Value is_seen = points.at(*formula_.visible, row_in_fragments(i), key_in_fragments(i));
      masked.push_back(select(is_seen, scores[i], -HUGE_VAL));
    }
    builder.assign(scores, masked);
  });
}

void Softmax::report(Points& points, size_t count, Value first_key) const {
  const NodeId id = formula_.report.value();
  const std::vector<NodeId>& operands = formula_.node(id).operands;
  const Value own = first_key + (context_.builder.lane_index() & 3) * 2;
  Value code = context_.builder.integer(Type::s32, 0);
  for (size_t i = 0; i < count; ++i) {
    const Value its_code = points.at(operands[0], row_in_fragments(i), key_in_fragments(i));
    code =
        select(own + column_in_fragments(i) < context_.parameters.keys, max(code, its_code), code);
  }
  context_.lowering.apply(id, {code, points.at(operands[1], 0, 0)});
}

// One fma scales a score and takes its peak away. That rounds the peak, which matters only for a
// large one, and so that is taken away first.
Values Softmax::exponentials(const Values& variables, const Rows& bases) const {
  Values scores = variables;
  if (context_.spec.core == Core::fma) {
    for (size_t i = 0; i < scores.size(); ++i)
      scores[i] = weight_of(context_.spec, scores[i] - bases[row_in_fragments(i)]);
    return scores;
  }
  const Value factor = late_scale_ * std::numbers::log2e;
  const Rows offsets{bases[0] * -factor, bases[1] * -factor};
  const Value is_large = max(abs(offsets[0]), abs(offsets[1])) > 256;
  context_.builder.if_(is_large, [&] {
    Values shifted;
    for (size_t i = 0; i < scores.size(); ++i)
      shifted.push_back(scores[i] - bases[row_in_fragments(i)]);
    context_.builder.assign(variables, shifted);
  });
  const Rows rests{select(is_large, 0, offsets[0]), select(is_large, 0, offsets[1])};
  for (size_t i = 0; i < scores.size(); ++i)
    scores[i] = ex2_approx(fma(scores[i], factor, rests[row_in_fragments(i)]));
  return scores;
}

Softmax::Rows Softmax::weigh(Values& products, Value first_key, Value is_partial) const {
  ptxgen::Builder& builder = context_.builder;
  Points points = rows_.with_fragments(first_key, 2 * static_cast<int>(products.size()));
  points.set_products(products);
  Values scores;
  for (size_t i = 0; i < products.size(); ++i) {
    scores.push_back(
        cast_unrounded(points.at(formula_.score, row_in_fragments(i), key_in_fragments(i)),
                       formula_.node(formula_.score).dtype, context_.spec.sum_dtype()));
  }
  if (formula_.report) report(points, scores.size(), first_key);
  if (formula_.node(formula_.score).primitive != Primitive::dot) builder.assign(products, scores);
  scores = products;
  mask(points, scores, first_key, is_partial);

  Rows peaks;
  Rows bases;
  Rows factors;
  for (size_t row = 0; row < peaks.size(); ++row) {
    peaks[row] = larger(peaks_[row], fold_lanes(fold_row(scores, row, larger), larger));
    bases[row] = base_of(peaks[row]);
    factors[row] = weight_of(context_.spec, (peaks_[row] - bases[row]) * late_scale_);
  }
  products = exponentials(scores, bases);
  for (size_t row = 0; row < peaks.size(); ++row) {
    const Value sum = fma(sums_[row], factors[row], fold_row(products, row, std::plus()));
    builder.assign(std::array{peaks_[row], sums_[row]}, {peaks[row], sum});
  }
  return factors;
}

Softmax::Rows Softmax::peaks() const { return {peaks_[0] * late_scale_, peaks_[1] * late_scale_}; }

Softmax::Rows Softmax::totals() const {
  const Value first = fold_lanes(sums_[0], std::plus());
  return {first, fold_lanes(sums_[1], std::plus())};
}

void Softmax::rescale(const Values& accumulators, const Rows& factors) {
  Values scaled;
  for (size_t i = 0; i < accumulators.size(); ++i)
    scaled.push_back(accumulators[i] * factors[row_in_fragments(i)]);
  factors[0].builder().assign(accumulators, scaled);
}

}  // namespace ocblas::templates::attention
