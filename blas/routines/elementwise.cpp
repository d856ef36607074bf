#include "blas/routines/elementwise.hpp"

#include <algorithm>

#include "blas/checks/checks.hpp"
#include "blas/runtime/launch.hpp"
#include "ptxgen/text.hpp"
#include "templates/elementwise/named.hpp"
#include "templates/elementwise/parameters.hpp"

namespace ocblas::blas {
namespace {

namespace elementwise = templates::elementwise;
using graph::DType;

void run(const Call& call, const graph::Operation& operation,
         const ElementwiseArguments& arguments) {
  const DType dtype = checked_dtype(operation.is_cast ? "from" : "dtype", arguments.dtype);
  const DType result = checked_dtype("to", arguments.result);
  check_supported(dtype, operation.dtypes);
  if (!can_cast(dtype, result)) {
    throw Refusal(OCBLAS_STATUS_NOT_SUPPORTED,
                  format_text("from is {} and to is {}, which has no imaginary part; use an "
                              "expression with real(z), imag(z) or abs(z)",
                              name_of(dtype), name_of(result)));
  }
  check_supported(result, graph::kEveryType - graph::kNibbleTypes, "to");
  check_size("n", arguments.n);
  const auto n = static_cast<uint64_t>(arguments.n);

  std::array<uint64_t, graph::Names::kCapacity> scalars;
  encode_scalars(operation, dtype, arguments.scalars, scalars);
  if (n == 0) return;

  std::array<Array, graph::Names::kCapacity + 1> arrays;
  const std::span<Array> inputs(arrays.data(),
                                std::min(arguments.inputs.size(), graph::Names::kCapacity));
  for (size_t i = 0; i < inputs.size(); ++i) {
    inputs[i] = {operation.arrays[i], arguments.inputs.begin()[i], dtype, n, driver::Access::read};
  }
  const Array& out =
      arrays[inputs.size()] = {graph::kOutputName, arguments.out, result, n, driver::Access::write};
  check_device_arrays(call, {arrays.data(), inputs.size() + 1});
  uint64_t addresses = out.address();
  for (const Array& input : inputs) {
    check_overlap(out, input);
    addresses |= input.address();
  }

  const elementwise::NamedSpec spec = elementwise::plan(
      operation, dtype, result, elementwise::variant_for(addresses), call.device->facts().target);
  const uint32_t blocks = checked_blocks(blocks_for(spec, arguments.n), arguments.n);
  const elementwise::Spec whole_spec = spec_of(spec);
  bool is_backward = false;
  if (arguments.n >= L2Direction::kFewestBytes / bytes_of(result)) {
    L2Direction& l2_direction = call.handle.l2_direction;
    is_backward =
        whole_spec.may_go_backward() && std::ranges::any_of(inputs, [&](const Array& input) {
          return l2_direction.ends_at_end_of(input.address());
        });
    l2_direction.leave(out.address(), is_backward);
  }

  std::array<ptxgen::Type, graph::Names::kCapacity> types;
  types.fill(carried_type(operation.scalar_dtype(dtype)));
  std::array<uint64_t, 2 + 2 * graph::Names::kCapacity> words;
  templates::ArgumentLayout layout;
  templates::ArgumentPacker packer(words, layout, {types.data(), arguments.scalars.size()},
                                   inputs.size() + 1);
  elementwise::Parameters<templates::ArgumentPacker> parameters;
  parameters.count = is_backward ? -arguments.n : arguments.n;
  parameters.walk(packer, whole_spec);
  for (size_t i = 0; i < arguments.scalars.size(); ++i) words[layout.first_scalar + i] = scalars[i];
  for (size_t i = 0; i <= inputs.size(); ++i) words[layout.address(i)] = arrays[i].address();
  launch(call, kernel_for(call, spec), blocks, words, layout);
}

}  // namespace

ocblas_status_t run_elementwise(const char* function, ocblas_handle_t handle,
                                const graph::Operation& operation,
                                const ElementwiseArguments& arguments) noexcept {
  return guarded(function, [&] { run(Call(handle), operation, arguments); });
}

}  // namespace ocblas::blas
