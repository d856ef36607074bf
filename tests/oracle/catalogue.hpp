#pragma once

#include <functional>
#include <string>
#include <vector>

#include "ocblas/ocblas.hpp"
#include "oracle/judge.hpp"

/// The catalogue lists every operation as a user sees it: its C functions, its types and its
/// promised error.
namespace ocblas::test {

struct CallArguments {
  Problem problem;
  int64_t n;
  std::vector<const void*> inputs;
  void* out;
};

/// The bounds are in ULP.
struct Bounds {
  double full;
  double half = 0.55;
};

/// This says which types an operation takes.
enum class Takes : uint8_t { floats, numbers, everything };

struct OperationCase {
  using Caller = std::function<ocblas_status_t(ocblas_handle_t, const CallArguments&)>;
  using Scalars = std::array<double, 2>;

  std::string name;
  Op op;
  size_t inputs;
  /// This calls the _ex form.
  Caller call;
  /// This calls the f32 form.
  Caller call_plain;
  Takes types;
  Bounds bounds;
  /// These are the scalars to try on floats.
  std::vector<Scalars> scalars{Scalars{}};
  /// If this is set, the operation goes from f32 to the 16-bit types.
  bool narrows = false;

  /// Returns the problem with the first scalars.
  Problem problem(const Format& from, const Format& to) const;
  bool takes(const Format& format) const {
    return format.is_float() || types == Takes::everything ||
           (types == Takes::numbers && format.dtype != OCBLAS_BOOL);
  }
  Problem problem(const Format& format) const { return problem(format, format); }
  /// Returns the problems in every type, and for a cast between every two types.
  std::vector<Problem> problems(bool all_scalars = false) const;
  /// Returns text such as "add f16" or "cast f32 to i8".
  std::string describe(const Problem& problem) const;
};

const std::vector<OperationCase>& catalogue();
/// Returns the inexact operations as expressions that read f32 and store 16 bits, which takes their
/// cheap forms over inputs that no named call gives them.
const std::vector<OperationCase>& narrowing_catalogue();
const OperationCase& operation_named(std::string_view name);

inline double ulp_error(const Format& format, uint64_t bits, Wide exact) {
  return static_cast<double>(distance<Wide>(format, format.decode(bits), exact, true) /
                             format.ulp(exact));
}

/// Returns n results for these inputs, from freshly allocated arrays.
Bits evaluate(const Handle& handle, const Problem& problem, const OperationCase::Caller& call,
              const std::vector<Bits>& inputs, size_t n);

}  // namespace ocblas::test
