#pragma once

#include "templates/attention/key_tiles.hpp"

namespace ocblas::templates::attention {

/// This is the online softmax of a warp's rows, of which a thread has two. Each keeps its peak,
/// which is its largest score so far, and the sum of its weights under that peak.
class Softmax {
 public:
  using Rows = std::array<ptxgen::Value, 2>;

  /// `row` is the thread's first.
  Softmax(const Work& work, ptxgen::Value row);

  /// Turns a warp's products, which are variables, into weights. Returns what the earlier ones must
  /// be multiplied by.
  Rows weigh(Values& products, ptxgen::Value first_key, ptxgen::Value is_partial) const;

  Rows peaks() const;
  /// The whole warp must take part.
  Rows totals() const;

  /// Multiplies accumulators by their rows' factors, in place.
  static void rescale(const Values& accumulators, const Rows& factors);

 private:
  void find_scale();
  void mask(Points points, const Values& scores, ptxgen::Value first_key,
            ptxgen::Value is_partial) const;
  void report(Points& points, size_t count, ptxgen::Value first_key) const;
  Values exponentials(const Values& variables, const Rows& bases) const;

  const Context& context_;
  const Formula& formula_;
  Points rows_;
  /// Tensor cores leave a moderate, positive scale to the exponent. Any other is applied before.
  ptxgen::Value late_scale_;
  ptxgen::Value early_scale_;
  ptxgen::Value has_early_scale_;
  Values peaks_;
  Values sums_;
};

/// Returns exp(x) for the weights' type, where x is not positive.
ptxgen::Value weight_of(const Spec& spec, ptxgen::Value x);
/// Returns a peak, or 0 for a row that has seen nothing.
ptxgen::Value base_of(ptxgen::Value peak);
ptxgen::Value logsumexp_of(ptxgen::Value peak, ptxgen::Value total);
/// Returns 1 / total, which makes NaN of a row that has seen nothing.
ptxgen::Value normalizer_of(const Spec& spec, ptxgen::Value total);

}  // namespace ocblas::templates::attention
