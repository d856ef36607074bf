// This file creates and destroys handles, and reads or changes their settings.

#include <climits>

#include "cublas/core/context.hpp"
#include "cublas/core/refusal.hpp"
#include "cublas/core/types.hpp"

namespace ocblas::cublas {
namespace {

ocblas_math_t math_mode_for(int mode) {
  // The higher bits allow emulation, or forbid a rounding that ocblas never makes.
  if (mode < 0 || mode > 31) refuse_value("mode is ", mode, ", which is no math mode");
  switch (mode & 3) {
    case 0: return OCBLAS_MATH_DEFAULT;
    case 2: return OCBLAS_MATH_FMA;
    default: return fast_math_mode();
  }
}

int within(int value, int least, int greatest) {
  if (value < least || value > greatest)
    refuse_value("the value is ", value, "; it must be from ", least, " to ", greatest);
  return value;
}

}  // namespace

OCBLAS_CUBLAS_EXPORT Status cublasCreate_v2(Context** handle) {
  return guarded(__func__, [&] {
    Context*& result = required(handle, "handle");
    result = Context::create();
  });
}

OCBLAS_CUBLAS_EXPORT Status cublasDestroy_v2(Context* handle) {
  return guarded(__func__, [&] { Context::destroy(handle); });
}

OCBLAS_CUBLAS_EXPORT Status cublasSetStream_v2(Context* handle, Stream stream) {
  return guarded(__func__, [&] {
    ocblas_settings_t& settings = Context::live(handle).settings;
    settings.stream = stream;
    settings.workspace = nullptr;
    settings.workspace_bytes = 0;
  });
}

OCBLAS_CUBLAS_EXPORT Status cublasSetWorkspace_v2(Context* handle, void* workspace, size_t bytes) {
  return guarded(__func__, [&] {
    ocblas_settings_t& settings = Context::live(handle).settings;
    settings.workspace = workspace;
    settings.workspace_bytes = workspace == nullptr ? 0 : bytes;
  });
}

OCBLAS_CUBLAS_EXPORT Status cublasSetPointerMode_v2(Context* handle, ocblas_pointer_mode_t mode) {
  return guarded(__func__, [&] {
    Context& context = Context::live(handle);
    context.settings.pointer_mode = static_cast<ocblas_pointer_mode_t>(within(mode, 0, 1));
  });
}

OCBLAS_CUBLAS_EXPORT Status cublasSetMathMode(Context* handle, int mode) {
  return guarded(__func__, [&] {
    Context& context = Context::live(handle);
    context.settings.math_mode = math_mode_for(mode);
    context.math_mode = mode;
  });
}

OCBLAS_CUBLAS_EXPORT Status cublasSetFixedPointEmulationMantissaBitCountPointer(Context* handle,
                                                                                int* count) {
  return guarded(__func__, [&] { Context::live(handle).emulation.mantissa_bits = count; });
}

/// cuSOLVER calls this, and no header declares it.
OCBLAS_CUBLAS_EXPORT Status cublasSetEnvironmentMode() {
  return guarded(__func__, [] {});
}

// NOLINTBEGIN(bugprone-macro-parentheses): these are types and members
#define GETTER(name, Type, member)                                                         \
  OCBLAS_CUBLAS_EXPORT Status cublasGet##name(Context* handle, Type* value) {              \
    return guarded(__func__,                                                               \
                   [&] { required(value, "the result") = Context::live(handle).member; }); \
  }
#define HINT(name, member, least, greatest)                                 \
  GETTER(name, int, member)                                                 \
  OCBLAS_CUBLAS_EXPORT Status cublasSet##name(Context* handle, int value) { \
    return guarded(__func__, [&] {                                          \
      Context& context = Context::live(handle);                             \
      context.member = within(value, least, greatest);                      \
    });                                                                     \
  }
// NOLINTEND(bugprone-macro-parentheses)

GETTER(Stream_v2, Stream, settings.stream)
GETTER(PointerMode_v2, ocblas_pointer_mode_t, settings.pointer_mode)
GETTER(MathMode, int, math_mode)
GETTER(FixedPointEmulationMantissaBitCountPointer, int*, emulation.mantissa_bits)
HINT(AtomicsMode, atomics, 0, 1)
HINT(SmCountTarget, multiprocessors, 0, INT_MAX)
HINT(EmulationStrategy, emulation.strategy, 0, 2)
HINT(EmulationSpecialValuesSupport, emulation.special_values, 0, 0xFFFF)
HINT(FixedPointEmulationMantissaControl, emulation.mantissa_control, 0, 1)
HINT(FixedPointEmulationMaxMantissaBitCount, emulation.max_mantissa_bits, 0, INT_MAX)
HINT(FixedPointEmulationMantissaBitOffset, emulation.mantissa_bit_offset, INT_MIN, INT_MAX)

}  // namespace ocblas::cublas
