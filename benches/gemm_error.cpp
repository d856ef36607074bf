// This measures the error of f32 products against sums in long double, beside that of cuBLAS.

#include <cmath>
#include <random>

#include "products.hpp"

namespace ocblas::bench {
namespace {

using Floats = std::vector<float>;

/// Returns the root mean square error of a sample of C, over 2^-24 times the sum of the terms'
/// sizes. Both factors lie along k.
double rms_error(const Product& product, const Floats& a, const Floats& b, const Floats& c) {
  constexpr int kSamples = 4000;
  const auto m = static_cast<size_t>(product.m);
  const auto k = static_cast<size_t>(product.k);
  std::mt19937 engine(1);
  long double squares = 0;
  for (int sample = 0; sample < kSamples; ++sample) {
    const size_t place = engine() % c.size();
    long double exact = 0;
    long double sizes = 0;
    for (size_t i = 0; i < k; ++i) {
      const long double term =
          static_cast<long double>(a[place % m * k + i]) * b[place / m * k + i];
      exact += term;
      sizes += std::abs(term);
    }
    squares += std::pow((c[place] - exact) / (0x1p-24L * sizes), 2);
  }
  return std::sqrt(static_cast<double>(squares) / kSamples);
}

template <class Distribution>
void measure(Run& run, Products& space, const Product& product, const std::string& data,
             Distribution distribution) {
  const std::string name = product.name() + ", " + data;
  if (!std::regex_search(name, run.wanted)) return;
  const Routine routine = space.gemm(product);
  std::mt19937 engine(2);
  const auto upload = [&](size_t array, int64_t lines) {
    Floats values(static_cast<size_t>(lines * product.k));
    for (float& value : values) value = distribution(engine);
    check(ocblas_memcpy(space.handle.get(), space.array<void>(array), values.data(),
                        4 * values.size()));
    return values;
  };
  const Floats a = upload(0, product.m);
  const Floats b = upload(1, product.n);
  const auto error_of = [&](const Work& work) {
    Floats c(static_cast<size_t>(product.m * product.n));
    work();
    check(ocblas_memcpy(space.handle.get(), c.data(), space.array<void>(3), 4 * c.size()));
    return rms_error(product, a, b, c);
  };
  Row row{name, "rms", error_of(routine.ours), "cuBLAS", {}, Row::Goal::speedup, 0.5};
  if (routine.cublas) row.theirs = error_of(routine.cublas);
  run.report.add(row);
}

}  // namespace

void gemm_error(Run& run) {
  Products space;
  for (const auto& [side, k] :
       {std::pair{4096, 4096}, {512, 4096}, {2048, 64}, {256, 256}, {128, 65536}}) {
    const Product product{test::kF32, "TN", side, side, k};
    measure(run, space, product, "normal", std::normal_distribution<float>());
    measure(run, space, product, "uniform", std::uniform_real_distribution<float>());
  }
}

}  // namespace ocblas::bench
