#include "routines/reference.hpp"

#include "support/refusal.hpp"

namespace ocblas::test {
namespace {

struct Product {
  Complex scale;
  Matrix left;
  Matrix right;
};

Product on_its_side(const Trial& trial, Complex scale, Matrix a, Matrix b) {
  if (trial.arguments["side"] == OCBLAS_SIDE_RIGHT) std::swap(a, b);
  return {scale, std::move(a), std::move(b)};
}

std::vector<Product> rank_update(const Trial& trial, size_t entry, Complex alpha) {
  const Routine& routine = trial.routine();
  const int64_t transpose = routine.is_hermitian() ? OCBLAS_OP_C : OCBLAS_OP_T;
  const auto factor = [&](const char* name) {
    const bool is_transposed = trial.arguments["op"] != OCBLAS_OP_N && routine.has("op");
    return apply(is_transposed ? transpose : int64_t{OCBLAS_OP_N}, trial[name].whole(entry));
  };
  const Matrix first = factor(routine.has("x") ? "x" : "A");
  const char* other = routine.has("x") ? "y" : "B";
  const Matrix second = routine.has(other) ? factor(other) : first;
  std::vector<Product> products{{alpha, first, apply(transpose, second)}};
  if (routine.stem.find('2') != std::string::npos) {
    const Complex scale = routine.is_hermitian() ? conj(alpha) : alpha;
    products.push_back({scale, second, apply(transpose, first)});
  }
  return products;
}

/// Returns the products whose sum the routine adds to its output.
std::vector<Product> products_of(const Trial& trial, size_t entry) {
  const Routine& routine = trial.routine();
  const Arguments& given = trial.arguments;
  const Complex alpha = trial.scalar("alpha").value_or(1);
  if (alpha == Complex(0)) return {};
  if (trial[trial.output_name()].layout().structure != Layout::Structure::general) {
    return rank_update(trial, entry, alpha);
  }
  const Matrix a = trial[trial.matrix_name()].whole(entry);
  const Matrix b = trial[routine.has("x") ? "x" : "B"].whole(entry);
  if (routine.is("gemm")) return {{alpha, apply(given["opa"], a), apply(given["opb"], b)}};
  return {on_its_side(trial, alpha, apply(given["op"], a), b)};
}

/// In these cases the standard returns at once, and leaves even a Hermitian diagonal as it is.
bool does_nothing(const Trial& trial) {
  const Routine& routine = trial.routine();
  const bool is_empty = routine.has("C") && routine.has("k") && trial.arguments["k"] == 0;
  return (is_empty || trial.scalar("alpha") == Complex(0)) && !routine.has("diag") &&
         trial.scalar("beta").value_or(1) == Complex(1);
}

void expect_right_product(const Trial& trial, size_t entry, const Matrix& got) {
  const Operand& output = trial[trial.output_name()];
  const Complex beta = trial.scalar("beta").value_or(trial.routine().has("diag") ? 0 : 1);
  Matrix expected(got.rows, got.columns);
  if (beta != Complex(0)) expected = beta * output.whole(entry);
  Matrix sizes = sizes_of(expected);
  int64_t terms = 0;
  for (const Product& product : products_of(trial, entry)) {
    expected = expected + product.scale * (product.left * product.right);
    sizes = sizes + size_of(product.scale) * (sizes_of(product.left) * sizes_of(product.right));
    terms += product.left.columns;
  }
  if (output.layout().structure == Layout::Structure::hermitian) {
    for (int64_t i = 0; i < got.rows; ++i) {
      expected(i, i).imag(0);
      ASSERT_EQ(got(i, i).imag(), 0) << "in diagonal element " << i;
    }
  }
  Matrix tolerances = error_bound(trial.setup().type, terms) * sizes;
  for (size_t i = 0; i < tolerances.elements.size(); ++i) {
    const double size = size_of(expected.elements[i]);
    if (size > 0 && std::isfinite(size)) tolerances.elements[i] += output.type().part.ulp(size);
  }
  EXPECT_TRUE(is_within(got, output.referenced(expected), output.referenced(tolerances)));
}

/// Substitution in any order leaves a residual that is small beside |A| |X| in each element,
/// however ill-conditioned A is. A product with an inverse does not.
void expect_small_residual(const Trial& trial, size_t entry, const Matrix& got) {
  const Complex alpha = trial.scalar("alpha").value_or(1);
  if (alpha == Complex(0)) {
    EXPECT_TRUE(is_within(got, Matrix(got.rows, got.columns), 0));
    return;
  }
  const Matrix a = apply(trial.arguments["op"], trial[trial.matrix_name()].whole(entry));
  const Matrix b = alpha * trial[trial.output_name()].whole(entry);
  const Product product = on_its_side(trial, 1, a, got);
  const Matrix sizes = sizes_of(product.left) * sizes_of(product.right) + sizes_of(b);
  EXPECT_TRUE(
      is_within(product.left * product.right, b, error_bound(trial.setup().type, a.rows) * sizes))
      << "in the product of the triangle and the solution";
}

}  // namespace

double error_bound(Type type, int64_t terms) {
  return static_cast<double>((type.is_complex ? 2 : 1) * (terms + 8)) * type.computed().epsilon();
}

void expect_right(const Trial& trial) {
  if (does_nothing(trial)) {
    EXPECT_TRUE(trial.has_written_nothing());
    return;
  }
  EXPECT_TRUE(trial.has_kept_its_inputs());
  const Matrices got = trial[trial.output_name()].read();
  const auto check =
      trial.routine().is_substitution() ? expect_small_residual : expect_right_product;
  for (size_t entry = 0; entry < got.size(); ++entry) {
    SCOPED_TRACE("entry " + std::to_string(entry));
    check(trial, entry, got[entry]);
  }
}

void run_and_check(Trial& trial) {
  ASSERT_OK(trial.run());
  expect_right(trial);
}

void run_and_check(const Case& given) {
  Trial trial(given);
  run_and_check(trial);
}

}  // namespace ocblas::test
