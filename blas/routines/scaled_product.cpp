#include "blas/routines/scaled_product.hpp"

#include "ptxgen/text.hpp"

namespace ocblas::blas {

using graph::DType;

ScaledProduct::ScaledProduct(std::string_view output, std::string_view product)
    : clearing_(parsed(format_text("{} = 0", output).c_str())),
      scaling_(parsed(format_text("{0} = beta * {0}", output).c_str())),
      overwriting_(parsed(format_text("{} = fma(alpha, {}, 0)", output, product).c_str())),
      updating_(parsed(format_text("{0} = fma(alpha, {1}, beta * {0})", output, product).c_str())),
      choosing_scale_(
          parsed(format_text("{0} = where(beta == 0, 0, beta * {0})", output).c_str(), {"beta"})),
      choosing_(parsed(format_text("kept = where(beta == 0, 0, beta * {0})\n"
                                   "{0} = where(alpha == 0, kept, fma(alpha, {1}, kept))",
                                   output, product)
                           .c_str(),
                       {"alpha", "beta"})) {}

void ScaledProduct::run(const Call& call, const Operand& alpha, const Operand& left,
                        const Operand& right, const Operand& beta, const Operand& output) const {
  if (is_host_zero(beta)) return blas::run(call, overwriting_, alpha, left, right, output);
  blas::run(call, call.scalars_on_device ? choosing_ : updating_, alpha, left, right, beta, output);
}

void ScaledProduct::scale_only(const Call& call, const Operand& beta, const Operand& output) const {
  if (is_host_zero(beta)) return blas::run(call, clearing_, output);
  blas::run(call, call.scalars_on_device ? choosing_scale_ : scaling_, beta, output);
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
  check_supported(left, graph::kFloatTypes, types[0].name);
  if (right == left && (output == left || output == computed_dtype(left))) return {left, output};
  throw Refusal(OCBLAS_STATUS_NOT_SUPPORTED,
                format_text("{} is {}, {} is {} and {} is {}; {} and {} must share a type, and {} "
                            "must have it too, or f32 beside a 16-bit one",
                            types[0].name, name_of(left), types[1].name, name_of(right),
                            types[2].name, name_of(output), operands[0], operands[1], operands[2]));
}

}  // namespace ocblas::blas
