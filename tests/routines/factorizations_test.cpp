// These tests multiply the batched LU and QR factors back together, and check the solves by their
// residuals. Neither depends on the order of a kernel's sums.

#include "routines/reference.hpp"
#include "routines/sampler.hpp"
#include "support/environment.hpp"
#include "support/refusal.hpp"

namespace ocblas::test::factorizations_test {
namespace {

/// The simulator takes those up to `largest`, and a GPU takes all.
Choices orders(int64_t largest = 131) {
  Choices all{1, 5, 8, 9, 16, 17, 32, 33, 63, 66, 131};
  if (!on_gpu()) std::erase_if(all, [&](int64_t order) { return order > largest; });
  if (on_gpu()) all.insert(all.end(), {31, 64, 100, 128, 260});
  return all;
}

/// A block takes many small matrices, so their batches are longer.
int64_t batch_for(int64_t order) {
  if (order > 64) return on_gpu() ? 2 : 1;
  if (order > 16) return on_gpu() ? 11 : 2;
  return on_gpu() ? 131 : 160 / (order + 3);
}

Case draw(Sampler& sampler, const char* stem, int64_t m, int64_t n) {
  const int64_t nrhs = sampler.draw("nrhs", {1, 3, m > 64 && !on_gpu() ? 5 : 18});
  return sampler.with_sizes(
      sampler.draw_routine(routines_of(stem)),
      {{"m", m}, {"n", n}, {"nrhs", nrhs}, {"batch", batch_for(std::max(m, n))}});
}

std::vector<int64_t> integers_of(const Operand& operand) {
  const Matrix column = operand.read()[0];
  std::vector<int64_t> values(column.elements.size());
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = static_cast<int64_t>(column.elements[i].real());
  return values;
}

std::vector<int64_t> zeros_for(const Trial& trial) {
  return std::vector<int64_t>(trial.setup().batch());
}

Matrix upper_triangle(Matrix a) {
  for (int64_t j = 0; j < a.columns; ++j) {
    for (int64_t i = j + 1; i < a.rows; ++i) a(i, j) = 0;
  }
  return a;
}

Matrix unit_lower_triangle(const Matrix& a) {
  return a + -1 * upper_triangle(a) + identity(a.rows);
}

/// Returns each entry's P, which is the identity if the call had no pivots.
Matrices permutations_of(const Trial& trial) {
  const int64_t n = trial.arguments["n"];
  Matrices all(trial.setup().batch(), identity(n));
  if (trial.arguments["pivots"] == 0) return all;
  const std::vector<int64_t> pivots = integers_of(trial["pivots"]);
  auto pivot = pivots.begin();
  for (Matrix& p : all) {
    for (int64_t j = 0; j < n; ++j, ++pivot) {
      if (*pivot <= j || *pivot > n) {
        throw std::out_of_range("step " + std::to_string(j) + " has pivot " +
                                std::to_string(*pivot));
      }
      for (int64_t i = 0; i < n; ++i) std::swap(p(i, j), p(i, *pivot - 1));
    }
  }
  return all;
}

/// LAPACK takes the candidate with the largest |re| + |im|. The others are the pivot times L.
void expect_largest_pivots(const Matrix& lu, Type type) {
  for (int64_t j = 0; j < lu.columns; ++j) {
    for (int64_t i = j + 1; i < lu.rows; ++i) {
      ASSERT_LE(size_of(lu(i, j) * lu(j, j)), size_of(lu(j, j)) * (1 + error_bound(type, 0)))
          << "in row " << i << " of column " << j;
    }
  }
}

void expect_lu(const Trial& trial) {
  const Matrices factors = trial["A"].read();
  const Matrices permutations = permutations_of(trial);
  for (size_t entry = 0; entry < factors.size(); ++entry) {
    SCOPED_TRACE("entry " + std::to_string(entry));
    const Matrix l = permutations[entry] * unit_lower_triangle(factors[entry]);
    const Matrix u = upper_triangle(factors[entry]);
    const double bound = error_bound(trial.setup().type, u.rows);
    ASSERT_TRUE(is_within(l * u, trial["A"].given()[entry], bound * (sizes_of(l) * sizes_of(u))));
    if (trial.arguments["pivots"] != 0) expect_largest_pivots(factors[entry], trial.setup().type);
  }
}

/// Puts zeros in two columns of the last A. Returns the info that the batch must then get.
std::vector<int64_t> make_last_singular(Trial& trial) {
  Matrices matrices = trial["A"].given();
  Matrix& last = matrices.back();
  const int64_t first = last.columns / 2;
  for (int64_t i = 0; i < last.rows; ++i) last(i, first) = last(i, last.columns - 1) = 0;
  trial["A"].assign(matrices);
  std::vector<int64_t> info = zeros_for(trial);
  info.back() = first + 1;
  return info;
}

TEST(BatchedLu, TakesTheLargestPivots) {
  Sampler sampler;
  for (size_t i = 0; i < samples(11); ++i) {
    const int64_t order = sampler.draw("order", orders());
    Trial trial(draw(sampler, "getrf", order, order));
    ASSERT_OK(trial.run());
    expect_lu(trial);
    EXPECT_EQ(integers_of(trial["info"]), zeros_for(trial));
  }
}

TEST(BatchedLu, TakesTheFirstOfEqualPivots) {
  Sampler sampler;
  for (size_t i = 0; i < samples(4); ++i) {
    const int64_t order = sampler.draw("order", {7, 16, 30, on_gpu() ? 140 : 40});
    Trial trial(draw(sampler, "getrf", order, order));
    Matrices matrices = trial["A"].given();
    // By its modulus, the complex one would lose to the later ones.
    const Complex first = trial.setup().type.is_complex ? Complex(-3, 3) : Complex(-6);
    for (int64_t row = order / 3; row < order; ++row)
      matrices[0](row, 0) = row == order / 3 ? first : Complex(6);
    trial["A"].assign(matrices);
    ASSERT_OK(trial.run());
    EXPECT_EQ(integers_of(trial["pivots"])[0], order / 3 + 1);
  }
}

TEST(BatchedLu, SwapsNoRowsWithoutPivots) {
  Sampler sampler;
  for (size_t i = 0; i < samples(5); ++i) {
    const int64_t order = sampler.draw("order", {6, 15, 29, 40, on_gpu() ? 140 : 66});
    Trial trial(draw(sampler, "getrf", order, order));
    trial.arguments["pivots"] = 0;
    // The bound holds however small the pivots are, so the matrices need not be dominant.
    ASSERT_OK(trial.run());
    expect_lu(trial);
    EXPECT_EQ(integers_of(trial["info"]), zeros_for(trial));
    EXPECT_TRUE(trial["pivots"].is_unchanged());
  }
}

TEST(BatchedLu, ReportsTheFirstZeroPivotAndGoesOn) {
  Sampler sampler;
  for (size_t i = 0; i < samples(5); ++i) {
    const int64_t order = sampler.draw("order", {1, 8, 20, 40, on_gpu() ? 140 : 66});
    Trial trial(draw(sampler, "getrf", order, order));
    const std::vector<int64_t> info = make_last_singular(trial);
    ASSERT_OK(trial.run());
    EXPECT_EQ(integers_of(trial["info"]), info);
    expect_lu(trial);
  }
}

/// Checks that op(P L U) times the output gives each right-hand side.
void expect_solutions(const Trial& trial, const Matrices& right_sides) {
  const Matrices solutions = trial[trial.output_name()].read();
  const Matrices permutations = permutations_of(trial);
  const int64_t op = trial.arguments["op"];
  for (size_t entry = 0; entry < solutions.size(); ++entry) {
    const Matrix& factors = trial["A"].given()[entry];
    Matrix left = apply(op, permutations[entry] * unit_lower_triangle(factors));
    Matrix right = apply(op, upper_triangle(factors));
    if (op != OCBLAS_OP_N) std::swap(left, right);
    const Matrix& x = solutions[entry];
    const double size = largest_size(sizes_of(left) * (sizes_of(right) * sizes_of(x)));
    ASSERT_TRUE(is_within(left * (right * x), right_sides[entry],
                          error_bound(trial.setup().type, x.rows) * size))
        << "in entry " << entry;
  }
  EXPECT_TRUE(trial.has_kept_its_inputs());
}

TEST(BatchedLu, SolvesFromItsFactors) {
  Sampler sampler;
  for (size_t i = 0; i < samples(11); ++i) {
    const int64_t order = sampler.draw("order", orders());
    Trial trial(draw(sampler, "getrs", order, order));
    if (sampler.draw("has pivots", {0, 1, 1, 1}) == 0) trial.arguments["pivots"] = 0;
    ASSERT_OK(trial.run());
    EXPECT_EQ(trial.host_info, 0);
    expect_solutions(trial, trial["B"].given());
  }
}

TEST(BatchedLu, InvertsFromItsFactors) {
  Sampler sampler;
  for (size_t i = 0; i < samples(8); ++i) {
    const int64_t order = sampler.draw("order", orders(66));
    Trial trial(draw(sampler, "getri", order, order));
    if (sampler.draw("has pivots", {0, 1, 1, 1}) == 0) trial.arguments["pivots"] = 0;
    ASSERT_OK(trial.run());
    EXPECT_EQ(integers_of(trial["info"]), zeros_for(trial));
    expect_solutions(trial, Matrices(trial.setup().batch(), identity(order)));
  }
}

TEST(BatchedLu, ReportsFactorsThatHaveNoInverse) {
  Sampler sampler;
  for (const int64_t order : {6, 35}) {
    Trial trial(draw(sampler, "getri", order, order));
    const std::vector<int64_t> info = make_last_singular(trial);
    ASSERT_OK(trial.run());
    EXPECT_EQ(integers_of(trial["info"]), info);
  }
}

/// LAPACK's reflector I - tau v v^H is unitary and leaves a real diagonal element. The sign of that
/// element puts the real part of tau between 1 and 2. If there is nothing to do, tau is 0.
void expect_lapacks_reflector(const Matrix& v, Complex tau, Complex diagonal, Type type) {
  const double bound = error_bound(type, v.rows);
  const double squares = (apply(OCBLAS_OP_C, v) * v)(0, 0).real();
  EXPECT_EQ(diagonal.imag(), 0);
  if (squares == 1 && !type.is_complex) {
    EXPECT_EQ(tau, Complex(0));
    return;
  }
  EXPECT_NEAR(tau.real(), 1.5, 0.5 + bound);
  EXPECT_NEAR(norm(tau) * squares, 2 * tau.real(), 8 * bound);
}

void expect_qr(const Trial& trial) {
  const Type type = trial.setup().type;
  const Matrices factors = trial["A"].read();
  const Matrices taus = trial["tau"].read();
  for (size_t entry = 0; entry < factors.size() && !testing::Test::HasFailure(); ++entry) {
    const Matrix& qr = factors[entry];
    Matrix product = upper_triangle(qr);
    for (int64_t j = taus[entry].rows - 1; j >= 0 && !testing::Test::HasFailure(); --j) {
      SCOPED_TRACE("entry " + std::to_string(entry) + ", reflector " + std::to_string(j));
      Matrix v(qr.rows, 1);
      for (int64_t i = j; i < qr.rows; ++i) v(i, 0) = i == j ? 1 : qr(i, j);
      const Complex tau = taus[entry](j, 0);
      expect_lapacks_reflector(v, tau, qr(j, j), type);
      product = (-tau * v) * (apply(OCBLAS_OP_C, v) * product) + product;
    }
    const Matrix& a = trial["A"].given()[entry];
    const double size = largest_size(a) * std::sqrt(static_cast<double>(a.rows));
    EXPECT_TRUE(is_within(product, a, 2 * error_bound(type, a.rows) * size))
        << "in entry " << entry;
  }
  EXPECT_EQ(trial.host_info, 0);
}

/// Draws the other side of a matrix, which is at most as long.
int64_t shorter_side(Sampler& sampler, int64_t longer) {
  const int64_t side = std::max<int64_t>(longer * sampler.draw("fifths", {2, 4, 5, 5}) / 5, 1);
  return on_gpu() || longer < 100 ? side : 35;
}

TEST(BatchedQr, GivesLapacksReflectors) {
  Sampler sampler;
  for (size_t i = 0; i < samples(11); ++i) {
    int64_t m = sampler.draw("order", orders());
    int64_t n = shorter_side(sampler, m);
    if (sampler.draw("is wide", {0, 0, 1}) == 1) std::swap(m, n);
    Trial trial(draw(sampler, "geqrf", m, n));
    ASSERT_OK(trial.run());
    expect_qr(trial);
  }
}

TEST(BatchedQr, TakesElementsWhoseSquaresOverflowOrVanish) {
  Sampler sampler;
  for (size_t i = 0; i < samples(4); ++i) {
    const int64_t m = sampler.draw("order", {7, 14, 30, on_gpu() ? 140 : 40});
    Trial trial(draw(sampler, "geqrf", m, m / 2));
    const double huge = trial.setup().type.part.bytes == 4 ? 0x1p90 : 0x1p900;
    Matrices matrices = trial["A"].given();
    matrices[0] = huge * matrices[0];
    matrices[1] = (1 / huge) * matrices[1];
    trial["A"].assign(matrices);
    ASSERT_OK(trial.run());
    expect_qr(trial);
  }
}

TEST(BatchedQr, LeavesATriangleWithARealDiagonalAsItIs) {
  Sampler sampler;
  for (const int64_t order : {7, 20, 36}) {
    Trial trial(draw(sampler, "geqrf", order, order));
    Matrices matrices = trial["A"].given();
    for (Matrix& matrix : matrices) {
      matrix = upper_triangle(matrix);
      for (int64_t i = 0; i < order; ++i) matrix(i, i) = i == 3 ? 0 : matrix(i, i).real();
    }
    trial["A"].assign(matrices);
    ASSERT_OK(trial.run());
    EXPECT_TRUE(is_within(trial["A"].read().back(), matrices.back(), 0));
    EXPECT_TRUE(is_within(trial["tau"].read().back(), Matrix(order, 1), 0));
  }
}

/// At the minimum, the residual is orthogonal to the columns of A.
void expect_least_squares(const Trial& trial) {
  const Matrices outputs = trial["C"].read();
  for (size_t entry = 0; entry < outputs.size(); ++entry) {
    const Matrix& a = trial["A"].given()[entry];
    const Matrix& c = trial["C"].given()[entry];
    Matrix x(a.columns, c.columns);
    for (int64_t j = 0; j < x.columns; ++j) {
      for (int64_t i = 0; i < x.rows; ++i) x(i, j) = outputs[entry](i, j);
    }
    const Matrix adjoint = apply(OCBLAS_OP_C, a);
    const double size = largest_size(sizes_of(adjoint) * (sizes_of(a) * sizes_of(x) + sizes_of(c)));
    ASSERT_TRUE(
        is_within(adjoint * (a * x), adjoint * c, error_bound(trial.setup().type, 8) * size))
        << "in entry " << entry;
  }
}

TEST(BatchedLeastSquares, MinimiseTheResidual) {
  Sampler sampler;
  for (size_t i = 0; i < samples(8); ++i) {
    const int64_t m = sampler.draw("order", orders());
    Trial trial(draw(sampler, "gels", m, shorter_side(sampler, m)));
    const bool has_info = sampler.draw("has info", {0, 1, 1}) == 1;
    if (!has_info) trial.arguments["device_info"] = 0;
    ASSERT_OK(trial.run());
    expect_least_squares(trial);
    EXPECT_EQ(trial.host_info, 0);
    EXPECT_TRUE(!has_info || integers_of(trial["device_info"]) == zeros_for(trial));
  }
}

TEST(BatchedLeastSquares, LeaveTheFactorsOfQrAndReportAZeroOnTheirDiagonal) {
  Sampler sampler;
  for (const int64_t m : {8, 30, 45}) {
    Trial trial(draw(sampler, "gels", m, m / 2));
    const std::vector<int64_t> info = make_last_singular(trial);
    ASSERT_OK(trial.run());
    EXPECT_EQ(integers_of(trial["device_info"]), info);

    Trial factored({trial.routine().type + std::string("geqrf_batched"), trial.setup().numbers});
    factored["A"].assign(trial["A"].given());
    ASSERT_OK(factored.run());
    EXPECT_TRUE(is_within(trial["A"].read()[0], factored["A"].read()[0],
                          16 * error_bound(trial.setup().type, m)));
  }
}

}  // namespace
}  // namespace ocblas::test::factorizations_test
