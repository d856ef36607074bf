// Solves a Poisson problem whose answer is known, with each iteration replayed from a graph.
// Usage: poisson [SIDE]

#include <charconv>
#include <cmath>
#include <iostream>
#include <random>
#include <stdexcept>
#include <string_view>

#include "solver.hpp"

namespace {

int64_t side_from(std::string_view text) {
  int64_t side = 0;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), side).ptr;
  if (end == text.data() + text.size() && side >= 1 && side <= 32768) return side;
  throw std::invalid_argument("the side is a number from 1 to 32768");
}

std::vector<double> times_a(const std::vector<double>& x, int64_t side) {
  const auto at = [&](int64_t row, int64_t column) {
    const bool is_inside = row >= 0 && row < side && column >= 0 && column < side;
    return is_inside ? x[static_cast<size_t>(row * side + column)] : 0;
  };
  std::vector<double> product;
  product.reserve(x.size());
  for (int64_t i = 0; i < side; ++i) {
    for (int64_t j = 0; j < side; ++j)
      product.push_back(4 * at(i, j) - at(i - 1, j) - at(i + 1, j) - at(i, j - 1) - at(i, j + 1));
  }
  return product;
}

void solve(int64_t side) {
  constexpr int kBetweenLooks = 16;
  std::vector<double> answer(static_cast<size_t>(side * side));
  std::mt19937 engine(1);
  for (double& value : answer) value = std::uniform_real_distribution(-1.0, 1.0)(engine);

  ocblas::Handle handle;
  const ocblas::Stream stream(handle);
  handle.set_stream(stream);
  PoissonSolver solver(handle, side, ocblas::Buffer<double>(handle, times_a(answer, side)));
  const ocblas::Graph iteration = handle.capture([&] { solver.iterate(); });

  const double goal = 1e-26 * solver.squared_residual();
  int64_t iterations = 0;
  for (; solver.squared_residual() > goal && iterations < 20 * side; iterations += kBetweenLooks) {
    for (int i = 0; i < kBetweenLooks; ++i) handle.launch(iteration);
  }

  const std::vector<double> x = solver.x().to_host();
  double squares = 0;
  for (size_t i = 0; i < x.size(); ++i) squares += (x[i] - answer[i]) * (x[i] - answer[i]);
  const double error = std::sqrt(squares) / static_cast<double>(side);
  std::cout << side * side << " unknowns in " << iterations << " iterations; the RMS error is "
            << error << '\n';
  if (!(error < 1e-7)) throw std::runtime_error("that is too far");
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc > 2) throw std::invalid_argument("the one argument is the side");
    solve(argc > 1 ? side_from(argv[1]) : 1024);
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "poisson: " << error.what() << '\n';
    return 1;
  }
}
