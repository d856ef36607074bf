#pragma once

#include "benches.hpp"
#include "beside_cublas.hpp"

namespace ocblas::bench {

/// C = op(A) op(B), all of them dense.
struct Product {
  std::string name() const;
  double teraflops() const { return 2e-12 * static_cast<double>(m * n * k); }

  test::Format format;
  std::string layout;  ///< "NN", "TN", "NT" or "TT"
  int64_t m;
  int64_t n;
  int64_t k;
  ocblas_math_t math = OCBLAS_MATH_DEFAULT;
};

/// Products of a workspace's first two arrays.
class Products : public BesideCublas {
 public:
  Products() : BesideCublas(kArrayBytes) {}

  /// Fills the inputs, unless they hold this format already.
  void hold(const test::Format& format);

  /// A starts so many elements into its array, and C is the array `output`.
  Routine gemm(const Product& product, int64_t a_offset = 0, size_t output = 3);

  /// In TFLOP/s, with the two sides taking turns.
  Row measure(const std::string& name, double teraflops, const Routine& routine,
              std::optional<double> target);

 private:
  std::optional<ocblas_dtype_t> held_;
};

}  // namespace ocblas::bench
