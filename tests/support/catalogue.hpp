#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "ocblas/ocblas.hpp"
#include "support/formats.hpp"

/// Every operation as a user sees it: its C functions, its exact result and its promised error.
namespace ocblas::test {

struct CallArguments {
  ocblas_dtype_t dtype;
  int64_t n;
  std::vector<const void*> inputs;
  void* out;
};

struct OperationCase {
  using Caller = std::function<ocblas_status_t(ocblas_handle_t, const CallArguments&)>;

  std::string name;
  size_t inputs;
  Caller call;        ///< the _ex form
  Caller call_plain;  ///< the f32 form
  Wide (*exact)(std::span<const Wide> inputs);
  double bound;  ///< in ULP of f32 and f64; 0.5 stands for "correctly rounded"

  double bound_for(const Format& format) const {
    return format.bytes == 2 && bound > 0.5 ? 0.55 : bound;
  }
};

const std::vector<OperationCase>& catalogue();
const OperationCase& operation_named(std::string_view name);

/// The operation's results for these inputs, from freshly allocated arrays.
Bits evaluate(const Handle& handle, const OperationCase& operation, const Format& format,
              const std::vector<Bits>& inputs);

}  // namespace ocblas::test
