#include "blas/routines/scaled_product.hpp"

#include "ptxgen/text.hpp"

namespace ocblas::blas {

using graph::DType;

std::string times_unless_one(std::string_view scalar, std::string_view array) {
  return format_text("where({0} == 1, {1}, {0} * {1})", scalar, array);
}

ScaledProduct::Updates::Updates(std::string_view output, std::string_view product,
                                const std::string& scaled)
    : scaling(parsed(format_text("{} = {}", output, scaled).c_str())),
      updating(parsed(format_text("{} = fma(alpha, {}, {})", output, product, scaled).c_str())),
      choosing_scale(parsed(
          format_text("{} = where(beta == 0, 0, {})", output, times_unless_one("beta", output))
              .c_str(),
          {"beta"})),
      choosing(parsed(format_text("kept = where(beta == 0, 0, {2})\n"
                                  "{0} = where(alpha == 0, kept, fma(alpha, {1}, kept))",
                                  output, product, times_unless_one("beta", output))
                          .c_str(),
                      {"alpha", "beta"})) {}

ScaledProduct::ScaledProduct(std::string_view output, std::string_view product)
    : clearing_(parsed(format_text("{} = 0", output).c_str())),
      overwriting_(parsed(format_text("{} = fma(alpha, {}, 0)", output, product).c_str())),
      by_real_(output, product, format_text("beta * {}", output)),
      by_complex_(output, product, times_unless_one("beta", output)) {}

void ScaledProduct::run(const Call& call, const Operand& alpha, const Operand& left,
                        const Operand& right, const Operand& beta, const Operand& output) const {
  if (is_host_zero(beta)) return blas::run(call, overwriting_, alpha, left, right, output);
  const Updates& updates = updates_for(beta);
  blas::run(call, call.scalars_on_device ? updates.choosing : updates.updating, alpha, left, right,
            beta, output);
}

void ScaledProduct::scale_only(const Call& call, const Operand& beta, const Operand& output) const {
  if (is_host_zero(beta)) return blas::run(call, clearing_, output);
  const Updates& updates = updates_for(beta);
  blas::run(call, call.scalars_on_device ? updates.choosing_scale : updates.scaling, beta, output);
}

void check_operation(std::string_view name, ocblas_operation_t op) {
  if (op >= OCBLAS_OP_N && op <= OCBLAS_OP_C) return;
  throw Refusal(OCBLAS_STATUS_INVALID_VALUE,
                format_text("{} is {}, and an ocblas_operation_t is 0 to 2", name, int{op}));
}

void check_not_in_place(Named<const void*> output, Named<const void*> factor) {
  if (output.value != factor.value || output.value == nullptr) return;
  throw Refusal(OCBLAS_STATUS_OVERLAP,
                format_text("{} and {} are both at {}; a product cannot be made in place",
                            output.name, factor.name, output.value));
}

ProductTypes checked_types(const std::array<std::string_view, 3>& operands,
                           const std::array<Named<ocblas_dtype_t>, 3>& types) {
  const DType left = checked_dtype(types[0].name, types[0].value);
  const DType right = checked_dtype(types[1].name, types[1].value);
  const DType output = checked_dtype(types[2].name, types[2].value);
  check_supported(left, (graph::kFloatTypes - graph::kFp8Types) | graph::kComplexTypes,
                  types[0].name);
  if (right == left && (output == left || output == computed_dtype(left))) return {left, output};
  throw Refusal(OCBLAS_STATUS_NOT_SUPPORTED,
                format_text("{} is {}, {} is {} and {} is {}; {} and {} must share a type, and {} "
                            "must have it too, or f32 beside a 16-bit one",
                            types[0].name, name_of(left), types[1].name, name_of(right),
                            types[2].name, name_of(output), operands[0], operands[1], operands[2]));
}

}  // namespace ocblas::blas
