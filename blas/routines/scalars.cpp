#include "blas/routines/scalars.hpp"

#include <bit>
#include <cmath>
#include <type_traits>

#include "blas/checks/error.hpp"
#include "ptxgen/float_environment.hpp"
#include "ptxgen/text.hpp"

namespace ocblas::blas {
namespace {

using graph::DType;
using graph::ScalarRule;

enum class Bound : uint8_t { none, lower, upper };

bool is_integer(const ocblas_scalar_t& scalar) { return scalar.kind == OCBLAS_ARG_INTEGER; }

std::string text_of(const ocblas_scalar_t& scalar) {
  return is_integer(scalar) ? format_text("{}", scalar.integer) : format_text("{}", scalar.real);
}

double as_double(const ocblas_scalar_t& scalar) {
  return is_integer(scalar) ? static_cast<double>(scalar.integer) : scalar.real;
}

uint64_t encode_float(const ocblas_scalar_t& scalar, DType dtype, ScalarRule rule) {
  if (graph::kNarrowFloatTypes.has(dtype) && rule == ScalarRule::stored) {
    return carried_bits(is_integer(scalar)
                            ? cast(graph::Number::from_whole(scalar.integer), DType::i64, dtype)
                            : cast(graph::Number::from_real(scalar.real), DType::f64, dtype),
                        dtype);
  }
  if (dtype == DType::f64) return std::bit_cast<uint64_t>(as_double(scalar));
  return std::bit_cast<uint32_t>(is_integer(scalar) ? static_cast<float>(scalar.integer)
                                                    : static_cast<float>(scalar.real));
}

template <class Number>
int64_t checked_integer(std::string_view name, Number value, DType dtype, Bound bound) {
  const auto [lowest, highest] = range_of(dtype);
  if (bound == Bound::lower && value <= static_cast<Number>(lowest)) return lowest;
  if (bound == Bound::upper && value >= static_cast<Number>(highest)) return highest;

  bool fits = value >= static_cast<Number>(lowest) && value <= static_cast<Number>(highest);
  if constexpr (std::is_floating_point_v<Number>) {
    if (fits && std::abs(value) >= 0x1p53) {
      refuse_value(
          format_text("{} is {:.0f}, and a double of magnitude 2^53 or more may have been rounded; "
                      "for i64 use an expression with OCBLAS_INTEGER, or pass an integer to the "
                      "_exact function or the C++ method",
                      name, value));
    }
    fits = fits && value == std::trunc(value);
  }
  if (!fits) {
    refuse_value(format_text("{} is {}, and {} holds the whole numbers from {} to {}", name, value,
                             name_of(dtype), lowest, highest));
  }
  return static_cast<int64_t>(value);
}

uint64_t encode(std::string_view name, const ocblas_scalar_t& scalar, DType dtype, ScalarRule rule,
                Bound bound) {
  if (scalar.kind != OCBLAS_ARG_REAL && !is_integer(scalar)) {
    refuse_value(format_text("{} has kind {}; it must be OCBLAS_ARG_REAL or OCBLAS_ARG_INTEGER",
                             name, scalar.kind));
  }
  if (graph::kFloatTypes.has(dtype)) return encode_float(scalar, dtype, rule);
  return static_cast<uint64_t>(is_integer(scalar)
                                   ? checked_integer(name, scalar.integer, dtype, bound)
                                   : checked_integer(name, scalar.real, dtype, bound));
}

}  // namespace

void encode_scalars(const graph::Operation& operation, DType dtype, std::span<const Scalar> scalars,
                    std::span<uint64_t> arguments) {
  if (scalars.empty()) return;
  const ptxgen::DefaultFloatEnvironment environment;
  const bool are_bounds = operation.scalar_rule == ScalarRule::ordered;
  for (size_t i = 0; i < scalars.size(); ++i) {
    const Bound side = i == 0 ? Bound::lower : Bound::upper;
    arguments[i] = encode(operation.scalars[i], scalars[i].get(), operation.scalar_dtype(dtype),
                          operation.scalar_rule, are_bounds ? side : Bound::none);
  }
  if (!are_bounds) return;
  const ocblas_scalar_t lo = scalars[0].get();
  const ocblas_scalar_t hi = scalars[1].get();
  const bool are_crossed = graph::kFloatTypes.has(dtype) ? as_double(lo) > as_double(hi)
                                                         : static_cast<int64_t>(arguments[0]) >
                                                               static_cast<int64_t>(arguments[1]);
  if (are_crossed) {
    refuse_value(format_text("{} is {}, which is above {}, {}", operation.scalars[0], text_of(lo),
                             operation.scalars[1], text_of(hi)));
  }
}

}  // namespace ocblas::blas
