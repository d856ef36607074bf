// Solves a random symmetric positive definite system, and checks its residual on the host.
// Usage: cholesky [ORDER]

#include <charconv>
#include <cmath>
#include <iostream>
#include <limits>
#include <random>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "cholesky.hpp"

namespace {

constexpr size_t kRightHandSides = 4;

int64_t order_from(std::string_view text) {
  int64_t order = 0;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), order).ptr;
  if (end == text.data() + text.size() && order >= 1 && order <= 32768) return order;
  throw std::invalid_argument("the order is a number from 1 to 32768");
}

/// Returns the norm of b - A x over that of |b| + |A| |x|, from A's lower triangle.
double relative_residual(size_t n, const std::vector<double>& a, const double* x, const double* b) {
  std::vector<double> residual(b, b + n);
  std::vector<double> scale(n);
  const auto subtract = [&](size_t row, double term) {
    residual[row] -= term;
    scale[row] += std::abs(term);
  };
  for (size_t j = 0; j < n; ++j) {
    subtract(j, a[j + j * n] * x[j]);
    for (size_t i = j + 1; i < n; ++i) {
      subtract(i, a[i + j * n] * x[j]);
      subtract(j, a[i + j * n] * x[i]);
    }
  }
  double residual_norm = 0;
  double scale_norm = 0;
  for (size_t i = 0; i < n; ++i) {
    residual_norm = std::hypot(residual_norm, residual[i]);
    scale_norm = std::hypot(scale_norm, scale[i] + std::abs(b[i]));
  }
  return residual_norm / scale_norm;
}

void run(int64_t order) {
  const auto n = static_cast<size_t>(order);
  std::mt19937 engine(1);
  std::uniform_real_distribution uniform(-1.0, 1.0);
  // A dominant diagonal makes A positive definite. The NaN above it would show if it were read.
  std::vector<double> a(n * n, std::numeric_limits<double>::quiet_NaN());
  for (size_t j = 0; j < n; ++j) {
    a[j + j * n] = static_cast<double>(n);
    for (size_t i = j + 1; i < n; ++i) a[i + j * n] = uniform(engine);
  }
  std::vector<double> b(n * kRightHandSides);
  for (double& value : b) value = uniform(engine);

  const ocblas::Handle handle;
  ocblas::Buffer<double> device_a(handle, a);
  ocblas::Buffer<double> device_b(handle, b);
  const Matrix matrix(device_a, order, order);
  factor(handle, matrix);
  solve(handle, matrix, Matrix(device_b, order, kRightHandSides));
  const std::vector<double> x = device_b.to_host();

  const double limit = static_cast<double>(n + 4) * std::numeric_limits<double>::epsilon();
  for (size_t k = 0; k < kRightHandSides; ++k) {
    const double residual = relative_residual(n, a, &x[k * n], &b[k * n]);
    std::cout << "order " << n << ", right-hand side " << k + 1 << ": the relative residual is "
              << residual << '\n';
    if (!(residual <= limit)) throw std::runtime_error("that is too large");
  }
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc > 2) throw std::invalid_argument("the one argument is the order");
    run(argc > 1 ? order_from(argv[1]) : 4096);
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "cholesky: " << error.what() << '\n';
    return 1;
  }
}
