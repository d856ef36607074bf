#pragma once

#include "benches.hpp"
#include "beside_cublas.hpp"

namespace ocblas::bench {

/// A Product is C = op(A) op(B), where all three are dense.
struct Product {
  std::string name() const;
  double teraflops() const { return 2e-12 * static_cast<double>(m * n * k); }

  test::Format format;
  /// This is "NN", "TN", "NT" or "TT".
  std::string layout;
  int64_t m;
  int64_t n;
  int64_t k;
  ocblas_math_t math = OCBLAS_MATH_DEFAULT;
};

/// This runs products of a workspace's first two arrays.
class Products : public BesideCublas {
 public:
  Products() : BesideCublas(kArrayBytes) {}

  /// Fills the inputs, unless they hold this format already.
  void hold(const test::Format& format);

  /// A starts `a_offset` elements into its array, and C is the array `output`.
  Routine gemm(const Product& product, int64_t a_offset = 0, size_t output = 3);

  /// Measures both sides alternately, in TFLOP/s.
  Row measure(const std::string& name, double teraflops, const Routine& routine,
              std::optional<double> target);

 private:
  std::optional<ocblas_dtype_t> held_;
};

}  // namespace ocblas::bench
