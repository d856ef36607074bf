#include "blas/routines/operands.hpp"

#include <algorithm>

#include "driver/host_memory.hpp"
#include "ptxgen/float_environment.hpp"
#include "ptxgen/text.hpp"

namespace ocblas::blas {
namespace {

ocblas_tensor_t scalar_at(graph::DType dtype, const void* data) {
  return {const_cast<void*>(data), nullptr, 0, static_cast<int32_t>(dtype), 0, {}, {}};
}

/// Reads the number in the default floating-point environment, where a subnormal is not taken for
/// zero.
double widened(const float* number) {
  const ptxgen::DefaultFloatEnvironment environment;
  // The accesses are volatile so that the conversion stays inside the environment's scope.
  const volatile double wide = *static_cast<const volatile float*>(number);
  return wide;
}

}  // namespace

Operand Operand::across() const {
  Operand transposed = *this;
  transposed.tensor_.rank = 2;
  transposed.tensor_.shape[1] = 1;
  return transposed;
}

Operand Operand::batched(int64_t batch, int64_t stride) const {
  Operand all = *this;
  ocblas_tensor_t& tensor = all.tensor_;
  tensor.rank = 3;
  tensor.shape[0] = batch;
  tensor.strides[0] = stride;
  // A vector gets a middle axis of size 1.
  tensor.shape[1] = 1;
  std::copy_n(tensor_.shape, tensor_.rank, tensor.shape + 3 - tensor_.rank);
  std::copy_n(tensor_.strides, tensor_.rank, tensor.strides + 3 - tensor_.rank);
  return all;
}

Operand vector_operand(const Call& call, const char* name, graph::DType dtype, int64_t n,
                       const void* data, int64_t increment) {
  ocblas_tensor_t tensor = scalar_at(dtype, data);
  tensor.rank = 1;
  tensor.shape[0] = n;
  tensor.strides[0] = increment;
  if (increment < 0) {
    // The first element is the last in memory, and may lie far outside a buffer that is too short.
    uint64_t last = 0;
    if (__builtin_mul_overflow(static_cast<uint64_t>(n - 1), 0 - static_cast<uint64_t>(increment),
                               &last))
      last = ~uint64_t{0};
    const Array array(name, data, dtype, std::max(last, last + 1), driver::Access::read);
    check_device_arrays(call, {&array, 1});
    tensor.data = std::bit_cast<void*>(array.address() + last * array.element_bytes());
  }
  return {name, tensor};
}

Operand matrix_operand(const char* name, graph::DType dtype, int64_t rows, int64_t columns,
                       const void* data, int64_t leading) {
  return {name,
          {const_cast<void*>(data),
           nullptr,
           0,
           static_cast<int32_t>(dtype),
           2,
           {columns, rows},
           {leading, 1}}};
}

Operand device_scalar(const char* name, graph::DType dtype, const void* data) {
  return {name, scalar_at(dtype, data)};
}

// Asking the operating system takes a microsecond, so it is asked only about memory that the driver
// knows.
void check_host_array(const Call& call, const Array& array) {
  check_address(array);
  if (!call.pointer_checks) return;
  const bool is_known = call.device->extent(array.data, array.bytes, array.access).kind !=
                        driver::Extent::Kind::unknown;
  if (is_known && driver::is_inaccessible_on_host(array.data, array.bytes, array.access)) {
    throw Refusal(
        OCBLAS_STATUS_INVALID_POINTER,
        format_text("{} ({}) is not host memory, and the pointer mode is OCBLAS_POINTER_MODE_HOST",
                    array.name, array.data));
  }
}

Operand host_scalar(const char* name, graph::DType dtype, const void* scalar) {
  const auto part = [&](size_t i) {
    return real_dtype(dtype) == graph::DType::f64 ? static_cast<const double*>(scalar)[i]
                                                  : widened(static_cast<const float*>(scalar) + i);
  };
  return is_complex(dtype) ? Operand(name, part(0), part(1)) : Operand(name, part(0));
}

Operand scalar_operand(const Call& call, const char* name, graph::DType dtype, const void* scalar) {
  if (call.scalars_on_device) return device_scalar(name, dtype, scalar);
  check_host_array(call, parts_at(name, dtype, scalar, driver::Access::read));
  return host_scalar(name, dtype, scalar);
}

void check_increment(std::string_view name, int64_t increment) {
  if (increment == 0)
    throw Refusal(OCBLAS_STATUS_INVALID_VALUE, format_text("{} must not be 0", name));
}

void check_leading_dimension(std::string_view name, int64_t leading, int64_t rows) {
  if (leading >= std::max<int64_t>(rows, 1)) return;
  throw Refusal(OCBLAS_STATUS_INVALID_VALUE,
                format_text("{} is {}; it must be at least 1, and at least the matrix's {} rows",
                            name, leading, rows));
}

}  // namespace ocblas::blas
