// This part of ocblas.hpp defines expressions and their named arguments.
#pragma once

#include <algorithm>
#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include "ocblas/error.hpp"
#include "ocblas/handle.hpp"
#include "ocblas/tensor.hpp"

namespace ocblas {

/// Binds a name in an expression: {"x", x} or {"scale", 0.5}. The name is not copied.
class Argument {
 public:
  /// A Buffer or Span serves too. A read-only one is refused for an assigned name.
  Argument(const char* name, const Tensor& tensor)
      : arg_(tensor.is_read_only() ? OCBLAS_CONST_TENSOR(name, nullptr)
                                   : OCBLAS_TENSOR(name, nullptr)),
        tensor_(tensor.get()) {}

  template <class Real, std::enable_if_t<std::is_floating_point_v<Real>, int> = 0>
  Argument(const char* name, Real value) : arg_(OCBLAS_REAL(name, value)) {}

  template <class Real>
  Argument(const char* name, std::complex<Real> value)
      : arg_(OCBLAS_COMPLEX(name, value.real(), static_cast<double>(value.imag()))) {}

  template <class Integer,
            std::enable_if_t<std::is_integral_v<Integer> && sizeof(Integer) <= 8, int> = 0>
  Argument(const char* name, Integer value) : arg_(OCBLAS_INTEGER(name, value)) {
    if (std::is_unsigned_v<Integer> && arg_.integer < 0) {
      throw Error(OCBLAS_STATUS_INVALID_VALUE,
                  std::string("ocblas::Argument: ") + (name == nullptr ? "the value" : name) +
                      " is " + std::to_string(value) + ", which does not fit int64_t");
    }
  }

 private:
  friend class Expr;

  ocblas_arg_t get() const {
    ocblas_arg_t arg = arg_;
    arg.tensor = &tensor_;
    return arg;
  }

  ocblas_arg_t arg_;
  ocblas_tensor_t tensor_{};
};

/// This is a copy of an ocblas_launch_t.
struct Launch {
  std::string kernel;
  std::string summary;
  std::string text;
  int64_t blocks;
  int block_threads;
};

struct Explanation {
  std::vector<Launch> launches;
  size_t scratch_bytes = 0;
};

namespace detail {

inline ocblas_status_t explain(ocblas_handle_t handle, ocblas_expr_t expr, int count,
                               const ocblas_arg_t* args, Explanation& result) {
  const auto add = [](void* context, const ocblas_launch_t* launch) {
    static_cast<Explanation*>(context)->launches.push_back(
        {launch->kernel, launch->summary, launch->text, launch->blocks, launch->block_threads});
  };
  return ocblas_expr_explain(handle, expr, count, args, add, &result, &result.scratch_bytes);
}

}  // namespace detail

/// An Expr is parsed text such as "y = gelu(x + bias) * scale". It needs no device, and any number
/// of handles and threads may run it at once.
class Expr {
 public:
  explicit Expr(const std::string& source) {
    ocblas_expr_t expr = nullptr;
    check(ocblas_expr_create(whole("source", source), &expr));
    expr_.reset(expr);
  }
  /// The source may also call the __device__ functions in `cuda_functions`. This needs NVRTC.
  Expr(const std::string& source, const std::string& cuda_functions) {
    ocblas_expr_t expr = nullptr;
    check(ocblas_expr_create_with_cuda(whole("source", source),
                                       whole("cuda_functions", cuda_functions), &expr));
    expr_.reset(expr);
  }

  ocblas_expr_t get() const { return expr_.get(); }

  void run(const Handle& handle, std::initializer_list<Argument> arguments) const {
    call(ocblas_expr_run, handle, arguments);
  }
  void run(const Handle& handle, const std::vector<Argument>& arguments) const {
    call(ocblas_expr_run, handle, arguments);
  }

  /// Checks the arguments and loads the kernels that they need, but launches nothing.
  void prepare(const Handle& handle, std::initializer_list<Argument> arguments) const {
    call(ocblas_expr_prepare, handle, arguments);
  }
  void prepare(const Handle& handle, const std::vector<Argument>& arguments) const {
    call(ocblas_expr_prepare, handle, arguments);
  }

  /// Prepares the call, and returns the launches that a run would make.
  Explanation explain(const Handle& handle, const std::vector<Argument>& arguments) const {
    Explanation result;
    call([&](auto... given) { return detail::explain(given..., result); }, handle, arguments);
    return result;
  }

  /// Returns the PTX of each of those launches.
  std::string ptx(const Handle& handle, const std::vector<Argument>& arguments) const {
    std::string text;
    for (const Launch& launch : explain(handle, arguments).launches) text += launch.text;
    return text;
  }

  /// Returns the type and shape of an assigned name, as a row-major tensor without memory.
  ocblas_tensor_t infer(const std::vector<Argument>& inputs, const std::string& name) const {
    ocblas_tensor_t result{};
    with_args(inputs, [&](int count, const ocblas_arg_t* args) {
      return ocblas_expr_infer(get(), count, args, whole("name", name), &result);
    });
    return result;
  }

 private:
  struct Destroy {
    void operator()(ocblas_expr_t expr) const { ocblas_expr_destroy(expr); }
  };

  /// The C API would stop at a zero byte, and drop the rest unseen.
  static const char* whole(const char* name, const std::string& text) {
    const size_t zero = text.find('\0');
    if (zero == std::string::npos) return text.c_str();
    throw Error(OCBLAS_STATUS_INVALID_VALUE, std::string("ocblas::Expr: ") + name +
                                                 " has a zero byte at " + std::to_string(zero) +
                                                 "; write ASCII, or UTF-8");
  }

  template <class Function, class Arguments>
  void call(const Function& function, const Handle& handle, const Arguments& arguments) const {
    with_args(arguments, [&](int count, const ocblas_arg_t* args) {
      return function(handle.get(), get(), count, args);
    });
  }

  template <class Arguments, class Use>
  static void with_args(const Arguments& arguments, const Use& use) {
    // No expression has this many names, so a longer list is still refused.
    const size_t count = std::min<size_t>(arguments.size(), std::numeric_limits<int>::max());
    std::array<ocblas_arg_t, 64> few;
    std::vector<ocblas_arg_t> many(count > few.size() ? arguments.size() : 0);
    ocblas_arg_t* const args = many.empty() ? few.data() : many.data();
    std::transform(arguments.begin(), arguments.end(), args,
                   [](const Argument& argument) { return argument.get(); });
    check(use(static_cast<int>(count), count == 0 ? nullptr : args));
  }

  std::unique_ptr<ocblas_expr, Destroy> expr_;
};

}  // namespace ocblas
