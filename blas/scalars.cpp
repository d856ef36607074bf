#include "blas/scalars.hpp"

#include <bit>
#include <cmath>

#include "blas/error.hpp"
#include "ptxgen/float_environment.hpp"
#include "ptxgen/text.hpp"

namespace ocblas::blas {
namespace {

using templates::DType;

uint64_t encode(std::string_view name, double value, DType dtype, templates::ScalarRule rule) {
  if (templates::kHalfTypes.has(dtype) && rule == templates::ScalarRule::stored) {
    return carried_bits(cast(templates::Number::from_real(value), DType::f64, dtype), dtype);
  }
  if (dtype == DType::f64) return std::bit_cast<uint64_t>(value);
  if (templates::kFloatTypes.has(dtype)) return std::bit_cast<uint32_t>(static_cast<float>(value));

  const auto [lowest, highest] = range_of(dtype);
  const bool fits =
      value >= static_cast<double>(lowest) && value < static_cast<double>(highest) + 1;
  if (!fits || value != std::trunc(value)) {
    throw Refusal(OCBLAS_STATUS_INVALID_VALUE,
                  format_text("{} is {}, and {} holds the whole numbers from {} to {}", name, value,
                              name_of(dtype), lowest, highest));
  }
  return static_cast<uint64_t>(static_cast<int64_t>(value));
}

}  // namespace

void encode_scalars(const templates::Operation& operation, DType dtype,
                    std::span<const Scalar> scalars, std::span<uint64_t> arguments) {
  if (scalars.empty()) return;
  const ptxgen::DefaultFloatEnvironment environment;
  for (size_t i = 0; i < scalars.size(); ++i) {
    arguments[i] = encode(operation.scalars[i], scalars[i].value(), operation.scalar_dtype(dtype),
                          operation.scalar_rule);
  }
  if (operation.scalar_rule == templates::ScalarRule::ordered &&
      scalars[0].value() > scalars[1].value()) {
    throw Refusal(OCBLAS_STATUS_INVALID_VALUE,
                  format_text("{} is {}, which is above {}, {}", operation.scalars[0],
                              scalars[0].value(), operation.scalars[1], scalars[1].value()));
  }
}

}  // namespace ocblas::blas
