// This file adds, scales, transposes and converts matrices, as a formula.

#include "cublas/core/types.hpp"
#include "cublas/lt/operands.hpp"

namespace ocblas::cublas {
namespace {

struct Term {
  const char* name;
  Coefficient coefficient;
  const void* data;
  const Layout* layout;
  Operation op;
};

Matrix strided(std::string_view name, const Layout* layout, Operation op) {
  const Matrix matrix = Matrix::of(name, layout, op);
  if (matrix.is_listed)
    refuse_feature(name, " is an array of pointers, which is not supported here");
  return matrix;
}

void write_term(Formula& formula, const Frame& frame, const Matrix& c, const Term& term) {
  // Without the matrix the coefficient must be 0, which only the device will know.
  if (term.data == nullptr && term.coefficient.is_on_device())
    return term.coefficient.write_term(formula, "nan");
  const Matrix matrix = strided(term.name, term.layout, term.op);
  matrix.require_shape(term.name, c.batch.size, c.rows.size, c.cols.size);
  // Integers are added as floats that hold them, so that a sum saturates and does not wrap.
  const char* function = matrix.is_conjugated         ? "conj"
                         : matrix.dtype == OCBLAS_I8  ? "f32"
                         : matrix.dtype == OCBLAS_I32 ? "f64"
                                                      : "";
  term.coefficient.write_term(formula, join(function, "(", term.name, ")"));
  formula.bind(term.name, frame.tensor(term.data, matrix));
}

}  // namespace

OCBLAS_CUBLAS_EXPORT Status cublasLtMatrixTransform(Context* handle, const Transform* descriptor,
                                                    const void* alpha, const void* a,
                                                    const Layout* a_layout, const void* beta,
                                                    const void* b, const Layout* b_layout, void* c,
                                                    const Layout* c_layout, Stream stream) {
  return guarded_with_shape(__func__, [&](std::string& shape) {
    const Context& context = Context::live(handle);
    const auto [scale_type, mode, opa, opb] = required(descriptor, "the descriptor");
    const Matrix output = strided("C", c_layout, OCBLAS_OP_N);
    if (is_listing_calls()) {
      shape = join("m=", output.rows.size, " n=", output.cols.size, " batch=", output.batch.size,
                   " ctype=", name_of(c_layout->type));
    }
    check_scalars(mode, scale_type, output.dtype);
    const ocblas_dtype_t scalars = dtype_of("the scale type", scale_type);
    const Frame frame(output);
    // A program that has no B may give no beta either.
    const bool has_b = b != nullptr || beta != nullptr;
    const std::array terms{
        Term{"A", Coefficient::alpha(frame, mode, scalars, alpha, 0), a, a_layout, opa},
        Term{"B",
             Coefficient::beta(frame, has_b ? mode : ScalarMode::alpha_vector_beta_zero, scalars,
                               beta),
             b, b_layout, opb}};

    const bool is_integer = output.dtype == OCBLAS_I8 || output.dtype == OCBLAS_I32;
    Formula formula(is_integer ? "C = round(" : "C = (");
    bool is_empty = true;
    for (const Term& term : terms) {
      if (term.coefficient.is_zero()) continue;
      write_term(is_empty ? formula : formula.write(" + "), frame, output, term);
      is_empty = false;
    }
    formula.write(is_empty ? "0)" : ")").bind("C", frame.tensor(c, output));
    formula.run(Call(context, {stream, nullptr, 0, OCBLAS_POINTER_MODE_HOST, OCBLAS_MATH_DEFAULT}));
  });
}

}  // namespace ocblas::cublas
