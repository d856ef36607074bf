#pragma once

#include "benches.hpp"
#include "beside_cublas.hpp"

namespace ocblas::bench {

/// A Product is C = op(A) op(B), where all three are dense.
struct Product {
  std::string name() const;
  double teraflops() const { return 2e-12 * static_cast<double>(m * n * k * batch); }
  /// Returns the bytes of A, of B and of C.
  std::array<int64_t, 3> bytes() const;

  test::Format format;
  /// This is "NN", "TN", "NT" or "TT".
  std::string layout;
  int64_t m;
  int64_t n;
  int64_t k;
  ocblas_math_t math = OCBLAS_MATH_DEFAULT;
  int64_t batch = 1;
};

/// This runs products of a workspace's first two arrays.
class Products : public BesideCublas {
 public:
  Products();

  /// Fills the inputs, unless they hold this format already.
  void hold(const test::Format& format);

  /// A, B and C start so many bytes into their arrays, and that of C is `output`.
  Routine gemm(const Product& product, std::array<int64_t, 3> offsets = {}, size_t output = 3);

  /// Times a call of each side, in a graph whose calls take turns with operands that are not in the
  /// L2 cache. The row is in microseconds.
  Row measure_from_memory(const Product& product, std::optional<double> target);

  /// Measures both sides alternately, in TFLOP/s.
  Row measure(const std::string& name, double teraflops, const Routine& routine,
              std::optional<double> target);

 private:
  /// Reads far more than the cache holds, which leaves nothing in it to write back.
  void flush_cache();

  std::optional<ocblas_dtype_t> held_;
  Buffer<uint8_t> cublas_workspace_;
  Buffer<float> sum_;
};

}  // namespace ocblas::bench
