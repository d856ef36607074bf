#include "cublas/core/formula.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include "cublas/core/types.hpp"

namespace ocblas::cublas {

ocblas_tensor_t tensor_of(const void* data, ocblas_dtype_t dtype,
                          std::initializer_list<Axis> axes) {
  ocblas_tensor_t tensor{};
  tensor.data = const_cast<void*>(data);
  tensor.dtype = dtype;
  for (const auto& [size, stride] : axes) {
    tensor.shape[tensor.rank] = size;
    tensor.strides[tensor.rank++] = stride;
  }
  return tensor;
}

bool Formula::has(std::string_view name) const {
  return std::any_of(arguments_.data(), arguments_.data() + count_,
                     [&](const ocblas_arg_t& argument) { return argument.name == name; });
}

Formula& Formula::write(std::string_view text) {
  if (text.size() > text_.size() - length_) throw std::length_error("a formula is too long");
  length_ += text.copy(text_.data() + length_, text.size());
  return *this;
}

Formula& Formula::bind(const char* name, const ocblas_tensor_t& tensor) {
  const ocblas_tensor_t* kept = &(tensors_.at(count_) = tensor);
  arguments_[count_++] = OCBLAS_TENSOR(name, kept);
  return *this;
}

Formula& Formula::bind(const char* name, Complex<double> value, ocblas_dtype_t dtype) {
  if (is_integer(dtype)) return bind(name, static_cast<int64_t>(value.re));
  arguments_.at(count_++) =
      is_complex(dtype) ? OCBLAS_COMPLEX(name, value.re, value.im) : OCBLAS_REAL(name, value.re);
  return *this;
}

Formula& Formula::bind(const char* name, int64_t value) {
  arguments_.at(count_++) = OCBLAS_INTEGER(name, value);
  return *this;
}

Formula& Formula::bind_scalar(const Call& call, const char* name, const void* scalar,
                              ocblas_dtype_t dtype) {
  if (call.has_device_scalars()) return bind(name, tensor_of(scalar, dtype));
  return bind(name, read_scalar(name, scalar, dtype), dtype);
}

void Formula::prepare(const Call& call) const {
  check(ocblas_expr_prepare(call, expression(), static_cast<int>(count_), arguments_.data()));
}

void Formula::run(const Call& call) const {
  check(ocblas_expr_run(call, expression(), static_cast<int>(count_), arguments_.data()));
}

ocblas_expr_t Formula::expression() const {
  static std::mutex mutex;
  static auto& parsed = *new std::map<std::string, ocblas_expr_t, std::less<>>;
  const std::string_view text(text_.data(), length_);
  const std::lock_guard lock(mutex);
  if (const auto found = parsed.find(text); found != parsed.end()) return found->second;
  std::string source(text);
  ocblas_expr_t made = nullptr;
  check(ocblas_expr_create(source.c_str(), &made));
  return parsed[std::move(source)] = made;
}

void convert(const Call& call, void* to, ocblas_dtype_t to_dtype, const void* from,
             ocblas_dtype_t from_dtype) {
  Formula("result = scalar")
      .bind("result", tensor_of(to, to_dtype))
      .bind("scalar", tensor_of(from, from_dtype))
      .run(call);
}

void report_no_emulation(const Call& call, int* mantissa_bits) {
  if (mantissa_bits == nullptr) return;
  Formula("mantissa_bits = -1")
      .bind("mantissa_bits", tensor_of(mantissa_bits, OCBLAS_I32))
      .run(call);
}

ProductScalars::ProductScalars(Call& call, ocblas_dtype_t dtype, const void* its_alpha,
                               const void* its_beta)
    : alpha(its_alpha), beta(its_beta) {
  // An empty product needs no scalars, and ocblas refuses null ones for any other.
  if (!is_16_bits(dtype) || alpha == nullptr || beta == nullptr) return;
  float* pair = widened_.data();
  if (call.has_device_scalars()) {
    pair = static_cast<float*>(call.temporary(sizeof widened_));
    Formula("a = alpha; b = beta")
        .bind("a", tensor_of(pair, OCBLAS_F32))
        .bind("b", tensor_of(pair + 1, OCBLAS_F32))
        .bind_scalar(call, "alpha", alpha, dtype)
        .bind_scalar(call, "beta", beta, dtype)
        .run(call);
  } else {
    pair[0] = static_cast<float>(read_scalar("alpha", alpha, dtype).re);
    pair[1] = static_cast<float>(read_scalar("beta", beta, dtype).re);
  }
  alpha = pair;
  beta = pair + 1;
}

}  // namespace ocblas::cublas
