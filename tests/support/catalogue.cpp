#include "support/catalogue.hpp"

#include <algorithm>

namespace ocblas::test {
namespace {

using X = std::span<const Wide>;

/// Few enough bits that a product with it is exact in f32, so 16-bit results round once.
constexpr double kAlpha = -1.375;

Wide logistic(Wide z) { return 1 / (1 + exp(-z)); }

/// x * gate, with its limit at -infinity.
Wide gated(Wide x, Wide gate) { return gate == 0 ? Wide{-0.0} : x * gate; }

Wide gelu(X x) {
  const Wide root = sqrt(2 / (4 * atan(1)));
  const Wide u = root * (x[0] + Wide{44715} / 1000000 * x[0] * x[0] * x[0]);
  return gated(x[0], logistic(2 * u));  // (1 + tanh u) / 2, without the cancellation
}

/// Hands the arguments to a C function by the types of its parameters.
template <class... Parameters>
OperationCase::Caller caller(ocblas_status_t (*function)(ocblas_handle_t, Parameters...)) {
  return [function](ocblas_handle_t handle, const CallArguments& arguments) {
    size_t next_input = 0;
    const auto next = [&]<class T>(std::type_identity<T>) -> T {
      if constexpr (std::is_same_v<T, ocblas_dtype_t>) {
        return arguments.dtype;
      } else if constexpr (std::is_same_v<T, int64_t>) {
        return arguments.n;
      } else if constexpr (std::is_arithmetic_v<T>) {
        return static_cast<T>(kAlpha);
      } else if constexpr (std::is_const_v<std::remove_pointer_t<T>>) {
        return static_cast<T>(arguments.inputs.at(next_input++));
      } else {
        return static_cast<T>(arguments.out);
      }
    };
    return std::apply(function, std::tuple{handle, next(std::type_identity<Parameters>{})...});
  };
}

template <class... Parameters>
constexpr size_t input_count(ocblas_status_t (* /*function*/)(Parameters...)) {
  return (size_t{std::is_same_v<Parameters, const void*>} + ...);
}

#define FORMS(name) \
#name, input_count(ocblas_##name##_ex), caller(ocblas_##name##_ex), caller(ocblas_##name)

}  // namespace

const std::vector<OperationCase>& catalogue() {
  static const std::vector<OperationCase> operations{
      {FORMS(relu), [](X x) { return x[0] <= 0 ? 0 : x[0]; }, 0.5},
      {FORMS(gelu), gelu, 4},
      {FORMS(sigmoid), [](X x) { return logistic(x[0]); }, 4},
      {FORMS(silu), [](X x) { return gated(x[0], logistic(x[0])); }, 4},
      {FORMS(tanh), [](X x) { return tanh(x[0]); }, 2},
      {FORMS(scale), [](X x) { return kAlpha * x[0]; }, 0.5},
      {FORMS(add), [](X x) { return x[0] + x[1]; }, 0.5},
      {FORMS(sub), [](X x) { return x[0] - x[1]; }, 0.5},
      {FORMS(mul), [](X x) { return x[0] * x[1]; }, 0.5},
      {FORMS(div), [](X x) { return x[0] / x[1]; }, 0.5},
  };
  return operations;
}

const OperationCase& operation_named(std::string_view name) {
  const auto found = std::find_if(catalogue().begin(), catalogue().end(),
                                  [&](const OperationCase& row) { return row.name == name; });
  if (found == catalogue().end()) throw std::invalid_argument("no operation " + std::string(name));
  return *found;
}

Bits evaluate(const Handle& handle, const OperationCase& operation, const Format& format,
              const std::vector<Bits>& inputs) {
  const auto n = static_cast<int64_t>(inputs.at(0).size());
  Buffer<uint8_t> out(handle, n * format.bytes);
  CallArguments arguments{format.dtype, n, {}, out.data()};
  std::vector<Buffer<uint8_t>> buffers;
  for (const Bits& input : inputs) {
    arguments.inputs.push_back(buffers.emplace_back(handle, to_bytes(format.bytes, input)).data());
  }
  check(operation.call(handle.get(), arguments));
  return from_bytes(format.bytes, out.to_host());
}

}  // namespace ocblas::test
