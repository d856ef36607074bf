// This file runs a product with its epilogue, as a formula.

#include <algorithm>
#include <optional>
#include <tuple>

#include "cublas/lt/relu_mask.hpp"

namespace ocblas::cublas {
namespace {

using Activation = Epilogue::Activation;
using Gradient = Epilogue::Gradient;

struct Pointers {
  const void* alpha;
  const void* a;
  const void* b;
  const void* beta;
  const void* c;
  void* d;
};

/// C has D's layout if it is given none. With a leading dimension of 0 it repeats one line.
Matrix matrix_c(const Problem& problem, const Layout* layout) {
  if (layout == nullptr) return problem.d;
  Layout spread = *layout;
  if (layout->leading == 0) spread.leading = INT64_MAX;
  Matrix c = Matrix::of("C", &spread);
  (c.is_column_major ? c.cols : c.rows).stride = layout->leading;
  c.require_shape("C", problem.d.batch.size, problem.d.rows.size, problem.d.cols.size);
  if (c.is_listed != problem.d.is_listed)
    refuse_feature("either all the matrices or none must be arrays of pointers");
  return c;
}

std::string_view product_text(const Matrix& left, const Matrix& right, bool is_b_first) {
  constexpr std::array<std::string_view, 8> kTexts{
      "A @ B", "A @ conj(B)", "conj(A) @ B", "conj(A) @ conj(B)",
      "B @ A", "conj(B) @ A", "B @ conj(A)", "conj(B) @ conj(A)"};
  return kTexts[(is_b_first ? 4U : 0U) + (left.is_conjugated ? 2U : 0U) +
                (right.is_conjugated ? 1U : 0U)];
}

/// Returns the operand times one of the descriptor's scales, if that is set.
std::string scaled(Formula& formula, const Problem& problem, const Frame& frame,
                   std::string_view operand, Matmul::Scale which) {
  constexpr std::array kNames{"a_scale", "b_scale", "c_scale", "d_scale", "", "aux_scale"};
  const void* data = problem.descriptor.scales[which];
  if (data == nullptr) return std::string(operand);
  const bool is_vector = which <= Matmul::kB && problem.descriptor.scale_modes[which] != 0;
  formula.bind(kNames[which], !is_vector            ? tensor_of(data, OCBLAS_F32)
                              : which == Matmul::kA ? frame.column(data, OCBLAS_F32, 0)
                                                    : frame.row(data, OCBLAS_F32, 0));
  return std::string("(").append(operand).append(") * ").append(kNames[which]);
}

void write_largest(Formula& formula, const char* name, void* data, std::string_view value) {
  if (data == nullptr) return;
  formula.write("\n").write(name).write(" = max(abs(").write(value).write("))");
  formula.bind(name, tensor_of(data, OCBLAS_F32));
}

/// Writes `t`, which is the value before the activation.
void write_sum(Formula& formula, const Problem& problem, const Frame& frame, const Pointers& at,
               const Layout* c_layout) {
  const Matmul& descriptor = problem.descriptor;
  const auto alpha = Coefficient::alpha(frame, descriptor.scalar_mode, problem.scalars, at.alpha,
                                        descriptor.alpha_batch_stride);
  const auto beta = Coefficient::beta(frame, descriptor.scalar_mode, problem.scalars, at.beta);
  formula.write("t = ");
  if (alpha.is_zero() || problem.a.cols.size == 0) {
    formula.write(is_integer(problem.scalars) ? "0" : "0.0");
  } else {
    const std::string product =
        scaled(formula, problem, frame, product_text(problem.a, problem.b, frame.is_transposed()),
               Matmul::kA);
    alpha.write_term(formula, scaled(formula, problem, frame, product, Matmul::kB));
    formula.bind("A", frame.tensor(at.a, problem.a)).bind("B", frame.tensor(at.b, problem.b));
  }
  if (at.c == nullptr && beta.is_on_device()) {
    // That is valid if beta is 0, which only the device will know.
    beta.write_term(formula.write(" + "), "nan");
  } else if (!beta.is_zero()) {
    beta.write_term(formula.write(" + "), scaled(formula, problem, frame, "C", Matmul::kC));
    formula.bind("C", frame.tensor(at.c, matrix_c(problem, c_layout)));
  }
  if (problem.epilogue.adds_bias) {
    formula.write(" + bias").bind(
        "bias",
        frame.column(descriptor.bias, problem.bias_dtype(c_layout), descriptor.bias_batch_stride));
  }
}

void write_activation(Formula& formula, const Problem& problem, const Frame& frame) {
  const Epilogue& epilogue = problem.epilogue;
  const Matmul& descriptor = problem.descriptor;
  const bool is_gelu = epilogue.activation == Activation::gelu;
  const bool clips = epilogue.activation == Activation::relu && !epilogue.has_aux;
  const char* value = clips                  ? "relu(t)"
                      : !is_gelu             ? "t"
                      : epilogue.is_backward ? "gelu_backward(aux, t)"
                                             : "gelu(t)";
  // An integer output saturates, and so gets its value as a float.
  const bool is_rounded =
      is_integer(problem.d.dtype) && (problem.d.dtype == OCBLAS_I8 || !is_integer(problem.scalars));
  formula.write(is_rounded ? "\nD = round(f64(" : "\nD = ");
  formula.write(scaled(formula, problem, frame, value, Matmul::kD)).write(is_rounded ? "))" : "");
  write_largest(formula, "d_amax", descriptor.scales[Matmul::kLargestOfD], value);
  if (!is_gelu || !epilogue.has_aux) return;
  if (!epilogue.is_backward)
    formula.write("\naux = ").write(scaled(formula, problem, frame, "t", Matmul::kAux));
  write_largest(formula, "aux_amax", descriptor.scales[Matmul::kLargestOfAux], "t");
  const Matrix aux{problem.aux_dtype,
                   {problem.d.batch.size, descriptor.aux_batch_stride},
                   {problem.d.rows.size, 1},
                   {problem.d.cols.size, descriptor.aux_leading}};
  formula.bind("aux", frame.tensor(descriptor.aux, aux));
}

void write_gradient(Formula& formula, const Problem& problem, const Frame& frame,
                    const Pointers& at) {
  const Gradient gradient = problem.epilogue.gradient;
  const bool is_of_b = gradient == Gradient::of_b;
  const auto [name, data, matrix] = gradient == Gradient::of_d
                                        ? std::tuple("D", static_cast<const void*>(at.d), problem.d)
                                    : is_of_b ? std::tuple("B", at.b, problem.b)
                                              : std::tuple("A", at.a, problem.a);
  formula.write(matrix.is_conjugated ? "\nbias = sum(conj(" : "\nbias = sum((").write(name);
  formula.write("), keepdims=True, axis=")
      .write(is_of_b ? frame.along_columns() : frame.along_rows());
  const Matmul& descriptor = problem.descriptor;
  formula.write(")");
  if (!formula.has(name)) formula.bind(name, frame.tensor(data, matrix));
  formula.bind("bias",
               (frame.*(is_of_b ? &Frame::row : &Frame::column))(
                   descriptor.bias, problem.bias_dtype(nullptr), descriptor.bias_batch_stride));
}

void multiply(const Call& call, const Problem& problem, const Pointers& at,
              const Layout* c_layout) {
  const Epilogue& epilogue = problem.epilogue;
  if (epilogue.has_aux && problem.descriptor.aux_leading < problem.d.rows.size) {
    refuse_value("the auxiliary leading dimension is ", problem.descriptor.aux_leading,
                 "; it must be at least ", problem.d.rows.size);
  }
  const Frame frame(problem.d);
  Formula product;
  write_sum(product, problem, frame, at, c_layout);
  write_activation(product, problem, frame);
  product.bind("D", frame.tensor(at.d, problem.d));

  // The later steps are checked first, so that a refused call has written nothing.
  std::optional<ReluMask> mask;
  if (epilogue.has_aux && epilogue.activation == Activation::relu)
    mask.emplace(problem, frame, at.d).prepare(call);
  // D is whole only once the mask has been applied.
  Formula gradient;
  if (epilogue.gradient != Gradient::none)
    write_gradient(mask ? gradient : product, problem, frame, at);
  if (!gradient.is_empty()) gradient.prepare(call);
  product.run(call);
  if (mask) mask->run(call);
  if (!gradient.is_empty()) gradient.run(call);
}

void multiply_lists(Call& call, const Problem& problem, const Pointers& at,
                    const Layout* c_layout) {
  const Matrix& d = problem.d;
  const auto leading = [](const Matrix& matrix) {
    const auto [along, across] = matrix.is_column_major ? std::pair(matrix.rows, matrix.cols)
                                                        : std::pair(matrix.cols, matrix.rows);
    return std::max({across.stride, along.size, int64_t{1}});
  };
  const auto beta =
      Coefficient::beta(Frame(d), problem.descriptor.scalar_mode, problem.scalars, at.beta);
  if (!beta.is_zero()) {
    const Matrix c = matrix_c(problem, c_layout);
    if (at.c != at.d || c.dtype != d.dtype || c.is_column_major != d.is_column_major ||
        c.rows.stride != d.rows.stride || c.cols.stride != d.cols.stride)
      refuse_feature("with arrays of pointers, C must be D unless beta is 0 on the host");
  }
  call.set_pointer_mode(beta.is_on_device() ? OCBLAS_POINTER_MODE_DEVICE
                                            : OCBLAS_POINTER_MODE_HOST);
  const ProductScalars scalars(call, problem.scalars, at.alpha, at.beta);

  // A row-major D is its column-major transpose, which is the product in the other order.
  const bool is_plain = d.is_column_major;
  const Matrix& left = is_plain ? problem.a : problem.b;
  const Matrix& right = is_plain ? problem.b : problem.a;
  const auto operation = [&](const Matrix& factor) {
    if (factor.is_column_major == is_plain) return OCBLAS_OP_N;
    return factor.is_conjugated ? OCBLAS_OP_C : OCBLAS_OP_T;
  };
  check(ocblas_gemm_batched_ex(
      call, operation(left), operation(right), (is_plain ? d.rows : d.cols).size,
      (is_plain ? d.cols : d.rows).size, problem.a.cols.size, scalars.alpha,
      static_cast<const void* const*>(is_plain ? at.a : at.b), left.dtype, leading(left),
      static_cast<const void* const*>(is_plain ? at.b : at.a), right.dtype, leading(right),
      scalars.beta, static_cast<void* const*>(at.d), d.dtype, leading(d), d.batch.size));
}

ocblas_math_t math_mode_of(const Problem& problem, const Algorithm* algorithm) {
  const ocblas_math_t mode = problem.types.math_mode;
  if (algorithm == nullptr || algorithm->mark != Algorithm::kOurs) return mode;
  if (algorithm->shuns_tensor_cores) return OCBLAS_MATH_FMA;
  return algorithm->shuns_tf32 && mode == OCBLAS_MATH_TF32 ? OCBLAS_MATH_DEFAULT : mode;
}

}  // namespace

OCBLAS_CUBLAS_EXPORT Status cublasLtMatmul(Context* handle, const Matmul* descriptor,
                                           const void* alpha, const void* a, const Layout* a_layout,
                                           const void* b, const Layout* b_layout, const void* beta,
                                           const void* c, const Layout* c_layout, void* d,
                                           const Layout* d_layout, const Algorithm* algorithm,
                                           void* workspace, size_t workspace_bytes, Stream stream) {
  return guarded_with_shape(__func__, [&](std::string& shape) {
    const Context& context = Context::live(handle);
    const Problem problem(descriptor, a_layout, b_layout, d_layout);
    if (is_listing_calls()) shape = problem.shape();
    Call call(context, {stream, workspace, workspace == nullptr ? 0 : workspace_bytes,
                        OCBLAS_POINTER_MODE_HOST, math_mode_of(problem, algorithm)});
    const Pointers at{alpha, a, b, beta, c, d};
    problem.d.is_listed ? multiply_lists(call, problem, at, c_layout)
                        : multiply(call, problem, at, c_layout);
    if (descriptor->emulation != nullptr)
      report_no_emulation(call, descriptor->emulation->mantissa_bits);
  });
}

}  // namespace ocblas::cublas
