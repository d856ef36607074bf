#include "cublas/lt/problem.hpp"

#include <algorithm>

namespace ocblas::cublas {
namespace {

using enum Epilogue::Activation;
using Gradient = Epilogue::Gradient;

// clang-format off
constexpr std::array<Epilogue, 16> kEpilogues{{
    {.number = 1, .name = "DEFAULT"},
    {.number = 4, .name = "BIAS", .adds_bias = true},
    {.number = 2, .name = "RELU", .activation = relu},
    {.number = 6, .name = "RELU_BIAS", .activation = relu, .adds_bias = true},
    {.number = 130, .name = "RELU_AUX", .activation = relu, .has_aux = true},
    {.number = 134, .name = "RELU_AUX_BIAS", .activation = relu, .adds_bias = true, .has_aux = true},
    {.number = 136, .name = "DRELU", .activation = relu, .has_aux = true, .is_backward = true},
    {.number = 152, .name = "DRELU_BGRAD", .activation = relu, .has_aux = true, .is_backward = true, .gradient = Gradient::of_d},
    {.number = 32, .name = "GELU", .activation = gelu},
    {.number = 36, .name = "GELU_BIAS", .activation = gelu, .adds_bias = true},
    {.number = 160, .name = "GELU_AUX", .activation = gelu, .has_aux = true},
    {.number = 164, .name = "GELU_AUX_BIAS", .activation = gelu, .adds_bias = true, .has_aux = true},
    {.number = 192, .name = "DGELU", .activation = gelu, .has_aux = true, .is_backward = true},
    {.number = 208, .name = "DGELU_BGRAD", .activation = gelu, .has_aux = true, .is_backward = true, .gradient = Gradient::of_d},
    {.number = 256, .name = "BGRADA", .gradient = Gradient::of_a},
    {.number = 512, .name = "BGRADB", .gradient = Gradient::of_b},
}};
// clang-format on

const Epilogue& find_epilogue(uint32_t number) {
  const auto* found = std::ranges::find(kEpilogues, number, &Epilogue::number);
  if (found == kEpilogues.end()) refuse_value("epilogue ", number, " is unknown");
  return *found;
}

void refuse_what_cannot_be_honoured(const Matmul& descriptor) {
  const Matmul unset;
  if (descriptor.opc != OCBLAS_OP_N) refuse_feature("a transposed C is not supported");
  if (descriptor.fill_mode != Matmul::kFullFill)
    refuse_feature("only the full fill mode is supported");
  if (descriptor.chunks != unset.chunks || descriptor.counters != unset.counters)
    refuse_feature("atomic synchronisation is not supported");
}

void check_scales(const Problem& problem) {
  const Matmul& descriptor = problem.descriptor;
  const Matmul unset;
  if (!is_fp8(problem.a.dtype) &&
      (descriptor.scales != unset.scales || descriptor.scale_modes != unset.scale_modes))
    refuse_feature("scale and amax pointers and scale modes need factors of FP8");
  for (size_t i = 0; i < descriptor.scale_modes.size(); ++i) {
    const int mode = descriptor.scale_modes[i];
    if (mode == 0) continue;
    if (mode != Matmul::kVectorOfScales || i > Matmul::kB || problem.d.batch.size > 1) {
      refuse_feature("scale mode ", mode,
                     " is not supported here; a scale is a scalar, or an "
                     "outer vector for A or B without a batch");
    }
  }
  if (descriptor.scales[Matmul::kBlocksOfD] != nullptr)
    refuse_feature("block scales for the output are not supported");
}

void check_bytes(const Problem& problem) {
  const Epilogue& epilogue = problem.epilogue;
  if (problem.d.is_listed) refuse_feature("arrays of pointers are not supported for 8-bit factors");
  const bool has_mask = epilogue.has_aux && epilogue.activation == relu;
  if (has_mask || epilogue.is_backward || epilogue.gradient != Gradient::none ||
      (epilogue.activation == gelu && !is_fp8(problem.a.dtype)))
    refuse_feature("the epilogue ", epilogue.name, " is not supported for ",
                   ocblas_dtype_name(problem.a.dtype));
}

void check_lists(const Problem& problem) {
  const auto& [descriptor, epilogue, a, b, d, types, scalars, aux_dtype] = problem;
  if (a.is_listed != d.is_listed || b.is_listed != d.is_listed)
    refuse_feature("either all the matrices or none must be arrays of pointers");
  if (!d.is_listed) return;
  if (&epilogue != kEpilogues.data() || descriptor.scalar_mode > ScalarMode::device)
    refuse_feature("arrays of pointers take no epilogue and no vector of scalars");
  if (scalars != types.scalars)
    refuse_feature("with arrays of pointers the scale type must be ",
                   ocblas_dtype_name(types.scalars));
  for (const Matrix* factor : {&a, &b}) {
    if (factor->is_conjugated && factor->is_column_major == d.is_column_major)
      refuse_feature("with arrays of pointers a conjugated factor must have the output's order");
  }
}

}  // namespace

Problem::Problem(const Matmul* its_descriptor, const Layout* a_layout, const Layout* b_layout,
                 const Layout* d_layout)
    : descriptor(required(its_descriptor, "the descriptor")),
      epilogue(find_epilogue(descriptor.epilogue)),
      a(Matrix::of("A", a_layout, descriptor.opa)),
      b(Matrix::of("B", b_layout, descriptor.opb)),
      d(Matrix::of("D", d_layout)),
      types(product_types(descriptor.compute_type, a_layout->type, b_layout->type, d_layout->type)),
      scalars(dtype_of("the scale type", descriptor.scale_type)),
      aux_dtype(d.dtype) {
  refuse_what_cannot_be_honoured(descriptor);
  check_scalars(descriptor.scalar_mode, descriptor.scale_type, d.dtype);
  if (is_double(scalars) != is_double(d.dtype) || (is_integer(scalars) && !is_integer(d.dtype)))
    refuse_feature("the scale type is ", name_of(descriptor.scale_type),
                   "; for this product it must be ", ocblas_dtype_name(types.scalars));
  a.require_shape("op(A)", d.batch.size, d.rows.size, a.cols.size);
  b.require_shape("op(B)", d.batch.size, a.cols.size, d.cols.size);
  check_scales(*this);
  if (types.has_bytes()) check_bytes(*this);
  check_lists(*this);

  if (epilogue.has_bias_vector()) bias_dtype(nullptr);
  if (epilogue.activation == gelu && descriptor.aux_type != DataType::unset)
    aux_dtype = (types.has_bytes() ? stored_dtype_of : float_dtype_of)("the auxiliary type",
                                                                       descriptor.aux_type);
  if (epilogue.activation != none && is_complex(d.dtype))
    refuse_feature("the epilogue ", epilogue.name, " is not supported for complex types");
}

ocblas_dtype_t Problem::bias_dtype(const Layout* c_layout) const {
  if (descriptor.bias_type != DataType::unset)
    return (is_integer(d.dtype) ? dtype_of : float_dtype_of)("the bias type", descriptor.bias_type);
  if (d.dtype == OCBLAS_I8) return scalars;
  if (!is_fp8(a.dtype) || is_16_bits(d.dtype)) return d.dtype;
  const bool follows_c = is_fp8(d.dtype) && c_layout != nullptr && c_layout->type == DataType::f16;
  return follows_c ? OCBLAS_F16 : OCBLAS_BF16;
}

std::string Problem::shape() const {
  const auto letter = [](Operation op) { return std::string(1, "NTC"[op]); };
  return join("opa=", letter(descriptor.opa), " opb=", letter(descriptor.opb), " m=", d.rows.size,
              " n=", d.cols.size, " k=", a.cols.size, " batch=", d.batch.size,
              " atype=", ocblas_dtype_name(a.dtype), " dtype=", ocblas_dtype_name(d.dtype),
              " compute=", name_of(descriptor.compute_type), " epilogue=", epilogue.name);
}

}  // namespace ocblas::cublas
