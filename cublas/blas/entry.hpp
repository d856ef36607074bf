#pragma once

#include <array>
#include <span>
#include <type_traits>

#include "cublas/core/call.hpp"

/// This file makes a routine's exported functions from one list of its parameters.
namespace ocblas::cublas {

// A routine has up to three forms, which differ in these types.

struct Narrow {
  using Int = int;
  template <class Enum>
  using Flag = Enum;
  template <class T>
  using Scalar = const T*;
};

struct Wide : Narrow {
  using Int = int64_t;
};

/// This is the form of cublas.h, which has no handle.
struct Legacy {
  using Int = int;

  template <class Enum>
  struct Flag {
    static constexpr std::string_view kLetters = std::is_same_v<Enum, Operation> ? "NTC"
                                                 : std::is_same_v<Enum, Fill>    ? "LU"
                                                 : std::is_same_v<Enum, Side>    ? "LR"
                                                                                 : "NU";

    /// An unknown letter gives -1.
    Enum value() const {
      return static_cast<Enum>(kLetters.find(static_cast<char>(letter & ~' ')));
    }
    operator Enum() const {
      if (value() < 0)
        refuse_value("'", std::string_view(&letter, 1), "' is none of the letters ", kLetters);
      return value();
    }

    char letter;
  };

  template <class T>
  struct Scalar {
    operator const T*() const { return &value; }
    T value;
  };
};

template <class Part, bool kIsComplex>
struct Precision {
  using Real = Part;
  using Number = std::conditional_t<kIsComplex, Complex<Part>, Part>;
  /// ocblas takes complex arrays without a type.
  using Element = std::conditional_t<kIsComplex, void, Part>;
};

using Single = Precision<float, false>;
using Double = Precision<double, false>;
using SingleComplex = Precision<float, true>;
using DoubleComplex = Precision<double, true>;

/// This is an argument as a report would show it.
struct Shown {
  enum class Kind : uint8_t { hidden, number, operation, fill, side, diagonal, type, compute_type };

  Shown(const void* /*pointer*/) {}
  Shown(int64_t number) : kind(Kind::number), value(number) {}
  Shown(Operation flag) : kind(Kind::operation), value(flag) {}
  Shown(Fill flag) : kind(Kind::fill), value(flag) {}
  Shown(Side flag) : kind(Kind::side), value(flag) {}
  Shown(Diagonal flag) : kind(Kind::diagonal), value(flag) {}
  Shown(DataType type) : kind(Kind::type), value(static_cast<int>(type)) {}
  Shown(ComputeType type) : kind(Kind::compute_type), value(static_cast<int>(type)) {}
  template <class Enum>
  Shown(Legacy::Flag<Enum> flag) : Shown(flag.value()) {}
  template <class T>
  Shown(const Legacy::Scalar<T>& /*scalar*/) {}

  Kind kind = Kind::hidden;
  int64_t value = 0;
};

struct Site {
  const char* function;
  /// A space follows each name.
  const char* parameters;
  /// A function without a handle works in the current context.
  bool has_handle = true;
};

struct Work {
  const void* closure;
  void (*run)(const void* closure, Call& call);
};

Status serve_work(const Site& site, Context* context, std::span<const Shown> arguments,
                  Work work) noexcept;

/// `routine` is one of ocblas's, or takes a Call in place of the handle and throws.
template <class Routine, class... Arguments>
Status serve(const Site& site, Context* context, Routine routine, const Arguments&... arguments) {
  const auto body = [&](Call& call) {
    if constexpr (std::is_void_v<decltype(routine(call, arguments...))>) {
      routine(call, arguments...);
    } else {
      check(routine(call, arguments...));
    }
  };
  const auto run = [](const void* closure, Call& call) {
    (*static_cast<decltype(&body)>(closure))(call);
  };
  const std::array<Shown, sizeof...(Arguments)> shown{Shown(arguments)...};
  return serve_work(site, context, shown, {&body, run});
}

/// The functions of cublas.h return no status, and leave a failure here for cublasGetError.
inline constinit thread_local Status legacy_failure = Status::success;

template <class Routine, class... Arguments>
Status serve_legacy(const char* function, const char* parameters, Routine routine,
                    const Arguments&... arguments) {
  const Status status = serve({function, parameters, false}, nullptr, routine, arguments...);
  if (status != Status::success) legacy_failure = status;
  return status;
}

}  // namespace ocblas::cublas

// A list of parameters is a macro LIST(P, F, T) that gives each type and name to P. F is the form,
// and T the precision.

// NOLINTBEGIN(bugprone-macro-parentheses): these are types and lists
#define OCBLAS_DECLARE(type, name) , type name
#define OCBLAS_PASS(type, name) , name
#define OCBLAS_NAME(type, name) #name " "
#define OCBLAS_BUT_FIRST(first, ...) __VA_ARGS__
#define OCBLAS_EXPAND_BUT_FIRST(...) OCBLAS_BUT_FIRST(__VA_ARGS__)
#define OCBLAS_DECLARE_ALL(LIST, F, T) OCBLAS_EXPAND_BUT_FIRST(none LIST(OCBLAS_DECLARE, F, T))

#define OCBLAS_ENTRY(name, routine, LIST, F, T)                                                 \
  OCBLAS_CUBLAS_EXPORT Status cublas##name(Context* handle LIST(OCBLAS_DECLARE, F, T)) {        \
    return serve({__func__, LIST(OCBLAS_NAME, F, T)}, handle, routine LIST(OCBLAS_PASS, F, T)); \
  }

#define OCBLAS_NARROW(name, routine, LIST, T) OCBLAS_ENTRY(name, routine, LIST, Narrow, T)
#define OCBLAS_BOTH_WIDTHS(name, routine, LIST, T) \
  OCBLAS_NARROW(name, routine, LIST, T) OCBLAS_ENTRY(name##_64, routine, LIST, Wide, T)
#define OCBLAS_V2(name, routine, LIST, T) OCBLAS_BOTH_WIDTHS(name##_v2, routine, LIST, T)

#define OCBLAS_LEGACY(name, routine, LIST, T)                                                   \
  OCBLAS_CUBLAS_EXPORT void cublas##name(OCBLAS_DECLARE_ALL(LIST, Legacy, T)) {                 \
    serve_legacy(__func__, LIST(OCBLAS_NAME, Legacy, T), routine LIST(OCBLAS_PASS, Legacy, T)); \
  }
#define OCBLAS_ALL_FORMS(name, routine, LIST, T) \
  OCBLAS_V2(name, routine, LIST, T) OCBLAS_LEGACY(name, routine, LIST, T)

// These give FORMS a routine's precisions. `name` is cuBLAS's, and `stem` is ocblas's.
#define OCBLAS_REAL_TYPES(FORMS, name, stem, LIST) \
  FORMS(S##name, ocblas_s##stem, LIST, Single) FORMS(D##name, ocblas_d##stem, LIST, Double)
#define OCBLAS_COMPLEX_TYPES(FORMS, name, stem, LIST) \
  FORMS(C##name, ocblas_c##stem, LIST, SingleComplex) \
  FORMS(Z##name, ocblas_z##stem, LIST, DoubleComplex)
#define OCBLAS_ALL_TYPES(FORMS, name, stem, LIST) \
  OCBLAS_REAL_TYPES(FORMS, name, stem, LIST) OCBLAS_COMPLEX_TYPES(FORMS, name, stem, LIST)

// These are parts of many lists.
#define OCBLAS_SIZE(P, F, name) P(F::Int, name)
#define OCBLAS_FLAG(P, F, Enum, name) P(F::Flag<Enum>, name)
#define OCBLAS_NUMBER(P, F, T, name) P(F::Scalar<T::Number>, name)
#define OCBLAS_REAL_NUMBER(P, F, T, name) P(F::Scalar<T::Real>, name)
#define OCBLAS_INPUT(P, F, T, name, step) P(const T::Element*, name) P(F::Int, step)
#define OCBLAS_OUTPUT(P, F, T, name, step) P(T::Element*, name) P(F::Int, step)
#define OCBLAS_INPUTS(P, F, T, name, step) P(const T::Element* const*, name) P(F::Int, step)
#define OCBLAS_OUTPUTS(P, F, T, name, step) P(T::Element* const*, name) P(F::Int, step)
// NOLINTEND(bugprone-macro-parentheses)
