#include "graph/operations.hpp"

#include <algorithm>
#include <cmath>

#include "graph/approximations.hpp"
#include "graph/extract.hpp"
#include "graph/for_each.hpp"

namespace ocblas::graph {
namespace {

using P = Primitive;

template <class... Terms>
Term of(Primitive primitive, Terms... operands) {
  return apply(primitive, {operands...});
}

// With no slope, the limit at -infinity is a zero, not 0 * infinity.
Term leaky_relu(Term x, Term slope) {
  return select(x > 0, x, slope * select(slope == 0, max(x, -1), x));
}

// x + 3 is exact near -3, where x / 6 + 1 / 2 would cancel.
Term hard_sigmoid(Term x) { return min(max(x + 3, 0), 6) * (1.0 / 6); }

/// The slope is NaN at NaN.
Term rectifier_slope(Term x, TermOrNumber below) {
  return select(x > 0, 1, select(x <= 0, below, x));
}

// Adding -0 changes nothing, not even a zero's sign.
Term axpby(Term alpha, Term a, Term beta, Term b) {
  const Term second = beta * b;
  const Term sum = of(P::fma, alpha, a, select(beta == 0, -0.0, second));
  return select(alpha == 0, select(beta == 0, 0, second), sum);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names
// clang-format off
#define OCBLAS_QUOTE(name) #name,
#define OCBLAS_TAKE(name) const Term name = *next++;
#define OCBLAS_ROW(is_cast, name, scalars, arrays, dtypes, rule, formula, summary)           \
  {#name, {OCBLAS_FOR_EACH(OCBLAS_QUOTE, arrays)}, {OCBLAS_FOR_EACH(OCBLAS_QUOTE, scalars)}, \
   is_cast ? dtypes : dtypes - kQuantizedTypes,                                              \
   [](std::span<const Term> arguments) -> Term {                                             \
     const Term* next = arguments.data();                                                    \
     OCBLAS_FOR_EACH(OCBLAS_TAKE, arrays) OCBLAS_FOR_EACH(OCBLAS_TAKE, scalars)              \
     return formula;                                                                         \
   },                                                                                        \
   summary, ScalarRule::rule, is_cast},
#define OCBLAS_OPERATION(...) OCBLAS_ROW(false, __VA_ARGS__)
#define OCBLAS_CAST(...) OCBLAS_ROW(true, __VA_ARGS__)
// clang-format on
// NOLINTEND(bugprone-macro-parentheses)

constexpr auto kOperations = std::to_array<Operation>({
#include "graph/operations.def"
});

}  // namespace

std::span<const Operation> all_operations() { return kOperations; }

const Operation* find_operation(std::string_view name) {
  const auto* found = std::find_if(kOperations.begin(), kOperations.end(),
                                   [&](const Operation& row) { return row.name == name; });
  return found == kOperations.end() ? nullptr : found;
}

Graph graph_of(const Operation& operation, DType dtype, DType result) {
  Graph graph;
  std::vector<Term> arguments;
  for (const std::string_view name : operation.arrays) {
    arguments.push_back(cast(graph.array(std::string(name), dtype), computed_dtype(dtype)));
  }
  for (const std::string_view name : operation.scalars) {
    arguments.push_back(
        graph.scalar(std::string(name), computed_dtype(operation.scalar_dtype(dtype))));
  }
  graph.store(std::string(kOutputName), cast(operation.define(arguments), result));
  allow_approximations(graph);
  return extract(graph, graph.outputs());
}

}  // namespace ocblas::graph
