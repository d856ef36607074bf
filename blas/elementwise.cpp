#include "blas/elementwise.hpp"

#include <bit>

#include "blas/checks.hpp"
#include "blas/launch.hpp"
#include "templates/elementwise/emit.hpp"
#include "templates/elementwise/plan.hpp"

namespace ocblas::blas {
namespace {

namespace elementwise = templates::elementwise;
using templates::DType;

uint64_t scalar_bits(double value, DType dtype) {
  if (carried_type(dtype) == ptxgen::Type::f64) return std::bit_cast<uint64_t>(value);
  return std::bit_cast<uint32_t>(static_cast<float>(value));
}

void run(const Call& call, const templates::Operation& operation,
         const ElementwiseArguments& arguments) {
  const DType dtype = checked_dtype("dtype", arguments.dtype);
  check_supported(dtype, operation.dtypes);
  check_size("n", arguments.n);
  const auto n = static_cast<uint64_t>(arguments.n);

  std::array<uint64_t, 2 + 2 * templates::Names::kCapacity> parameters{n};
  size_t used = 1;
  for (const double scalar : arguments.scalars) parameters[used++] = scalar_bits(scalar, dtype);
  if (n == 0) return;

  const auto input = [&](size_t i) {
    return Array{operation.arrays[i], arguments.inputs.begin()[i], dtype, n, driver::Access::read};
  };
  const Array out{templates::kOutputName, arguments.out, dtype, n, driver::Access::write};
  for (size_t i = 0; i < arguments.inputs.size(); ++i) check_device_array(call, input(i));
  check_device_array(call, out);
  uint64_t addresses = out.address();
  for (size_t i = 0; i < arguments.inputs.size(); ++i) {
    check_overlap(out, input(i));
    addresses |= parameters[used++] = input(i).address();
  }
  parameters[used++] = out.address();

  const elementwise::Spec spec = elementwise::plan(
      operation, dtype, elementwise::variant_for(addresses), call.device->facts().target);
  const uint32_t blocks = checked_blocks(blocks_for(spec, arguments.n), arguments.n);
  launch(call, kernel_for(call, spec), blocks, {parameters.data(), used});
}

}  // namespace

ocblas_status_t run_elementwise(const char* function, ocblas_handle_t handle,
                                const templates::Operation& operation,
                                const ElementwiseArguments& arguments) noexcept {
  return guarded(function, [&] { run(Call(handle), operation, arguments); });
}

}  // namespace ocblas::blas
