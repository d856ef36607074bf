#include "oracle/catalogue.hpp"

#include <algorithm>

namespace ocblas::test {
namespace {

/// Hands the arguments to a C function by the types of its parameters.
template <class... Parameters>
OperationCase::Caller caller(ocblas_status_t (*function)(ocblas_handle_t, Parameters...)) {
  return [function](ocblas_handle_t handle, const CallArguments& arguments) {
    size_t types = 0;
    size_t scalars = 0;
    size_t inputs = 0;
    const auto next = [&]<class T>(std::type_identity<T>) -> T {
      if constexpr (std::is_same_v<T, ocblas_dtype_t>) {
        return types++ == 0 ? arguments.problem.from.dtype : arguments.problem.to.dtype;
      } else if constexpr (std::is_same_v<T, int64_t>) {
        return arguments.n;
      } else if constexpr (std::is_arithmetic_v<T>) {
        return static_cast<T>(scalars++ == 0 ? arguments.problem.s : arguments.problem.t);
      } else if constexpr (std::is_const_v<std::remove_pointer_t<T>>) {
        return static_cast<T>(arguments.inputs.at(inputs++));
      } else {
        return static_cast<T>(arguments.out);
      }
    };
    return std::apply(function, std::tuple{handle, next(std::type_identity<Parameters>{})...});
  };
}

template <class... Parameters>
constexpr size_t input_count(ocblas_status_t (* /*function*/)(Parameters...)) {
  return ((std::is_same_v<Parameters, const void*> ? 1U : 0U) + ...);
}

#define FORMS(name)                                                             \
#name, Op::name, input_count(ocblas_##name##_ex), caller(ocblas_##name##_ex), \
      caller(ocblas_##name)

constexpr Takes kFloats = Takes::floats;
constexpr Takes kNumbers = Takes::numbers;
constexpr Bounds kExact{0.5, 0.5};
// The result is rounded in f32, and then again to 16 bits.
constexpr Bounds kOneStep{0.5};

OperationCase::Caller expression_caller(const OperationCase& operation) {
  const bool has_scalar =
      operation.scalars[0] != OperationCase::Scalars{} || operation.scalars.size() > 1;
  const bool has_b = operation.inputs == 2;
  const std::string source = "y = " + operation.name + (has_b || has_scalar ? "(a, b)" : "(a)");
  return [=](ocblas_handle_t handle, const CallArguments& call) {
    const Problem& problem = call.problem;
    const auto tensor = [&](const void* data, const Format& format) {
      return ocblas_tensor_t{const_cast<void*>(data), nullptr, 0, format.dtype, 1, {call.n}, {1}};
    };
    const std::array tensors{tensor(call.out, problem.to), tensor(call.inputs[0], problem.from),
                             tensor(call.inputs[has_b ? 1 : 0], problem.from)};
    std::vector args{OCBLAS_TENSOR("y", tensors.data()), OCBLAS_TENSOR("a", &tensors[1])};
    if (has_b) args.push_back(OCBLAS_TENSOR("b", &tensors[2]));
    if (has_scalar) {
      args.push_back(problem.op == Op::powi ? OCBLAS_INTEGER("b", problem.s)
                                            : OCBLAS_REAL("b", problem.s));
    }
    return ocblas_expr_run(handle, Expr(source).get(), static_cast<int>(args.size()), args.data());
  };
}

}  // namespace

const std::vector<OperationCase>& catalogue() {
  static const std::vector<OperationCase> operations{
      {FORMS(relu), kNumbers, kExact},
      {FORMS(gelu), kFloats, {4}},
      {FORMS(sigmoid), kFloats, {4}},
      {FORMS(silu), kFloats, {4}},
      {FORMS(tanh), kFloats, {2}},
      {FORMS(scale), kNumbers, kOneStep, {{-1.3}}},
      {FORMS(add), kNumbers, kExact},
      {FORMS(sub), kNumbers, kExact},
      {FORMS(mul), kNumbers, kExact},
      {FORMS(div), kNumbers, kExact},
      {FORMS(fill), kNumbers, kExact, {{0.1}, {65519.999}, {1 + 0x1p-8 + 0x1p-30}}},
      {FORMS(neg), kNumbers, kExact},
      {FORMS(abs), kNumbers, kExact},
      {FORMS(sign), kNumbers, kExact},
      {FORMS(square), kNumbers, kExact},
      {FORMS(reciprocal), kFloats, kExact},
      {FORMS(sqrt), kFloats, kExact},
      {FORMS(rsqrt), kFloats, {2}},
      {FORMS(exp), kFloats, {1}},
      {FORMS(exp2), kFloats, {1}},
      {FORMS(expm1), kFloats, {2}},
      {FORMS(log), kFloats, {1}},
      {FORMS(log2), kFloats, {2}},
      {FORMS(log1p), kFloats, {2}},
      {FORMS(sin), kFloats, {2}},
      {FORMS(cos), kFloats, {2}},
      {FORMS(tan), kFloats, {4}},
      {FORMS(erf), kFloats, {2}},
      {FORMS(erfc), kFloats, {4}},
      {FORMS(floor), kFloats, kExact},
      {FORMS(ceil), kFloats, kExact},
      {FORMS(round), kFloats, kExact},
      {FORMS(trunc), kFloats, kExact},
      {FORMS(add_scalar), kNumbers, kOneStep, {{0.7}}},
      {FORMS(pow_scalar), kFloats, {1}, {{2.7}, {-3}, {1000.5}, {1}, {0.5}, {-255.9}}},
      {FORMS(powi), kFloats, {1}, {{7}, {-2}, {0}, {1'000'000'007}, {3}, {-149}, {255}}},
      {FORMS(clamp), kNumbers, kExact, {{-0.3, 1.7}}},
      {FORMS(gelu_erf), kFloats, {4}},
      {FORMS(leaky_relu), kFloats, kOneStep, {{0.01}, {0}}},
      {FORMS(elu), kFloats, {4}, {{1.67}}},
      {FORMS(softplus), kFloats, {4}},
      {FORMS(mish), kFloats, {4}},
      {FORMS(hard_sigmoid), kFloats, {4}},
      {FORMS(hard_swish), kFloats, {4}},
      {FORMS(pow), kFloats, {1}},
      {FORMS(max), kNumbers, kExact},
      {FORMS(min), kNumbers, kExact},
      {FORMS(fmax), kFloats, kExact},
      {FORMS(fmin), kFloats, kExact},
      {FORMS(axpby), kFloats, kOneStep, {{1.3, -0.7}, {0, -0.7}, {1.3, 0}, {0, 0}}},
      {FORMS(swiglu), kFloats, {4}},
      {FORMS(geglu), kFloats, {4}},
      {FORMS(greater), kNumbers, kExact},
      {FORMS(less), kNumbers, kExact},
      {FORMS(greater_equal), kNumbers, kExact},
      {FORMS(less_equal), kNumbers, kExact},
      {FORMS(equal), kNumbers, kExact},
      {FORMS(not_equal), kNumbers, kExact},
      {FORMS(close), kFloats, kExact, {{0.3}, {0.5}}},
      {FORMS(fma), kFloats, kOneStep},
      {FORMS(where), kNumbers, kExact},
      {FORMS(safe_div), kFloats, kExact, {{1e-3}, {0.5}}},
      {FORMS(safe_log), kFloats, {1}, {{1e-30}, {0.5}}},
      {FORMS(safe_sqrt), kFloats, kExact},
      {FORMS(relu_backward), kFloats, kExact},
      {FORMS(leaky_relu_backward), kFloats, kOneStep, {{0.01}}},
      {FORMS(gelu_backward), kFloats, {4}},
      {FORMS(gelu_erf_backward), kFloats, {4}},
      {FORMS(silu_backward), kFloats, {4}},
      {FORMS(sigmoid_backward), kFloats, {4}},
      {FORMS(tanh_backward), kFloats, {4}},
      {"cast", Op::cast, 1, caller(ocblas_cast), caller(ocblas_cast), Takes::everything, kExact},
  };
  return operations;
}

const std::vector<OperationCase>& narrowing_catalogue() {
  static const auto operations = [] {
    std::vector<OperationCase> rows;
    for (OperationCase row : catalogue()) {
      if (row.bounds.full < 1) continue;
      row.narrows = true;
      row.call = expression_caller(row);
      rows.push_back(row);
    }
    return rows;
  }();
  return operations;
}

const OperationCase& operation_named(std::string_view name) {
  const auto found = std::find_if(catalogue().begin(), catalogue().end(),
                                  [&](const OperationCase& row) { return row.name == name; });
  if (found == catalogue().end()) throw std::invalid_argument("no operation " + std::string(name));
  return *found;
}

Problem OperationCase::problem(const Format& from, const Format& to) const {
  const auto [s, t] = from.is_float() ? scalars[0] : Scalars{3, 100};
  return {op, from, to, s, t, to.is_float() && to.bytes < 4 ? bounds.half : bounds.full};
}

std::vector<Problem> OperationCase::problems(bool all_scalars) const {
  std::vector<Problem> all;
  for (const Format& from : kAllFormats) {
    if (!takes(from)) continue;
    for (const Format& to : kAllFormats) {
      const bool is_wanted = narrows ? from.dtype == OCBLAS_F32 && to.is_float() && to.bytes < 4
                                     : op == Op::cast || to.dtype == from.dtype;
      if (!is_wanted) continue;
      all.push_back(problem(from, to));
      for (size_t i = 1; all_scalars && from.is_float() && i < scalars.size(); ++i) {
        all.push_back({op, from, to, scalars[i][0], scalars[i][1], all.back().bound});
      }
    }
  }
  return all;
}

std::string OperationCase::describe(const Problem& problem) const {
  return name + " " + problem.from.name +
         (op == Op::cast || narrows ? std::string(" to ") + problem.to.name : "");
}

Bits evaluate(const Handle& handle, const Problem& problem, const OperationCase::Caller& call,
              const std::vector<Bits>& inputs, size_t n) {
  Buffer<uint8_t> out(handle, static_cast<int64_t>(n) * problem.to.bytes);
  CallArguments arguments{problem, static_cast<int64_t>(n), {}, out.data()};
  std::vector<Buffer<uint8_t>> buffers;
  for (const Bits& input : inputs) {
    arguments.inputs.push_back(
        buffers.emplace_back(handle, to_bytes(problem.from.bytes, input)).data());
  }
  check(call(handle.get(), arguments));
  return from_bytes(problem.to.bytes, out.to_host());
}

}  // namespace ocblas::test
