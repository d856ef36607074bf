#pragma once

#include <array>
#include <initializer_list>
#include <string_view>

#include "cublas/core/call.hpp"

/// This file runs ocblas's expressions, for what is no routine of its BLAS.
namespace ocblas::cublas {

struct Axis {
  int64_t size;
  int64_t stride;
};

ocblas_tensor_t tensor_of(const void* data, ocblas_dtype_t dtype,
                          std::initializer_list<Axis> axes = {});

/// This is one run of an expression. Each text is parsed once in a process.
class Formula {
 public:
  Formula() = default;
  explicit Formula(std::string_view text) { write(text); }
  Formula(const Formula&) = delete;
  Formula& operator=(const Formula&) = delete;

  bool is_empty() const { return length_ == 0; }
  bool has(std::string_view name) const;
  /// Adds to the text.
  Formula& write(std::string_view text);

  Formula& bind(const char* name, const ocblas_tensor_t& tensor);
  /// Binds a value that was read as `dtype`.
  Formula& bind(const char* name, Complex<double> value, ocblas_dtype_t dtype);
  Formula& bind(const char* name, int64_t value);
  /// Binds a scalar that lies where the call's pointer mode says.
  Formula& bind_scalar(const Call& call, const char* name, const void* scalar,
                       ocblas_dtype_t dtype);

  /// Makes every check that `run` would.
  void prepare(const Call& call) const;
  void run(const Call& call) const;

 private:
  static constexpr size_t kMaxNames = 16;

  ocblas_expr_t expression() const;

  std::array<char, 400> text_;
  size_t length_ = 0;
  std::array<ocblas_tensor_t, kMaxNames> tensors_;
  std::array<ocblas_arg_t, kMaxNames> arguments_;
  size_t count_ = 0;
};

/// Stores one number on the device in another type.
void convert(const Call& call, void* to, ocblas_dtype_t to_dtype, const void* from,
             ocblas_dtype_t from_dtype);

/// Stores -1, which says that nothing was emulated, unless the pointer is null.
void report_no_emulation(const Call& call, int* mantissa_bits);

/// This gives a product its alpha and beta in the type that ocblas takes, which is never f16.
class ProductScalars {
 public:
  ProductScalars(Call& call, ocblas_dtype_t dtype, const void* its_alpha, const void* its_beta);
  ProductScalars(const ProductScalars&) = delete;
  ProductScalars& operator=(const ProductScalars&) = delete;

  const void* alpha;
  const void* beta;

 private:
  std::array<float, 2> widened_{};
};

}  // namespace ocblas::cublas
