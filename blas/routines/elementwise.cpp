#include "blas/routines/elementwise.hpp"

#include <algorithm>

#include "blas/checks/checks.hpp"
#include "blas/runtime/launch.hpp"
#include "templates/elementwise/named.hpp"

namespace ocblas::blas {
namespace {

namespace elementwise = templates::elementwise;
using templates::DType;

void run(const Call& call, const templates::Operation& operation,
         const ElementwiseArguments& arguments) {
  const DType dtype = checked_dtype(operation.is_cast ? "from" : "dtype", arguments.dtype);
  const DType result = checked_dtype("to", arguments.result);
  check_supported(dtype, operation.dtypes);
  check_size("n", arguments.n);
  const auto n = static_cast<uint64_t>(arguments.n);

  std::array<uint64_t, 2 + 2 * templates::Names::kCapacity> parameters{n};
  encode_scalars(operation, dtype, arguments.scalars, std::span(parameters).subspan(1));
  size_t used = 1 + arguments.scalars.size();
  if (n == 0) return;

  std::array<Array, templates::Names::kCapacity + 1> arrays;
  const std::span<Array> inputs(arrays.data(),
                                std::min(arguments.inputs.size(), templates::Names::kCapacity));
  for (size_t i = 0; i < inputs.size(); ++i) {
    inputs[i] = {operation.arrays[i], arguments.inputs.begin()[i], dtype, n, driver::Access::read};
  }
  const Array& out = arrays[inputs.size()] = {templates::kOutputName, arguments.out, result, n,
                                              driver::Access::write};
  check_device_arrays(call, {arrays.data(), inputs.size() + 1});
  uint64_t addresses = out.address();
  for (const Array& input : inputs) {
    check_overlap(out, input);
    addresses |= parameters[used++] = input.address();
  }
  parameters[used++] = out.address();

  const elementwise::NamedSpec spec = elementwise::plan(
      operation, dtype, result, elementwise::variant_for(addresses), call.device->facts().target);
  const uint32_t blocks = checked_blocks(blocks_for(spec, arguments.n), arguments.n);
  if (arguments.n >= Trail::kFewestBytes / bytes_of(result)) {
    Trail& trail = call.handle.trail;
    const bool is_backward =
        spec_of(spec).may_go_backward() && std::ranges::any_of(inputs, [&](const Array& input) {
          return trail.ends_at_end_of(input.address());
        });
    trail.leave(out.address(), is_backward);
    if (is_backward) parameters[0] = -n;
  }
  launch(call, kernel_for(call, spec), blocks, {parameters.data(), used});
}

}  // namespace

ocblas_status_t run_elementwise(const char* function, ocblas_handle_t handle,
                                const templates::Operation& operation,
                                const ElementwiseArguments& arguments) noexcept {
  return guarded(function, [&] { run(Call(handle), operation, arguments); });
}

}  // namespace ocblas::blas
