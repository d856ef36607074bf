// This part of ocblas.hpp takes a BLAS method to the C function for its element type.
#pragma once

#include <type_traits>

#include "ocblas/blas_arguments.hpp"

// Each of these is a row of functions for `pick`. A Hermitian routine of a real type is the
// symmetric one.
#define OCBLAS_DETAIL_PAIRED(real, complex) \
  ocblas_s##real, ocblas_d##real, ocblas_c##complex, ocblas_z##complex
#define OCBLAS_DETAIL_SDCZ(name) ocblas_s##name, ocblas_d##name, ocblas_c##name, ocblas_z##name
#define OCBLAS_DETAIL_SD(name) ocblas_s##name, ocblas_d##name, nullptr, nullptr

namespace ocblas::detail {

/// Returns the function that writes elements of T. Any `Inputs` are the other operands' types.
template <class T, class... Inputs, class S, class D, class C, class Z>
auto pick([[maybe_unused]] S s, [[maybe_unused]] D d, [[maybe_unused]] C c, [[maybe_unused]] Z z) {
  static_assert(!std::is_const_v<T>, "the output must be writable");
  static_assert(((kDTypeOf<Inputs> == kDTypeOf<T>)&&...), "the operands must share a type");
  if constexpr (kDTypeOf<T> == OCBLAS_F32) {
    return s;
  } else if constexpr (kDTypeOf<T> == OCBLAS_F64) {
    return d;
  } else {
    static_assert(!std::is_null_pointer_v<C>, "this routine takes float or double");
    static_assert(kHasTwoParts<T>, "this routine takes float, double or a complex type");
    if constexpr (kDTypeOf<T> == OCBLAS_CF32) {
      return c;
    } else {
      return z;
    }
  }
}

/// This is the mode of a routine that has no scalars.
inline constexpr ocblas_pointer_mode_t kNoScalars = OCBLAS_POINTER_MODE_HOST;

/// Calls a C function on the Handle that has these methods. Other threads may be using it, so its
/// own pointer mode is neither read nor changed.
template <template <class> class Methods, class Handle, class Function, class... Arguments>
void call_blas(const Methods<Handle>& methods, ocblas_pointer_mode_t mode, Function function,
               Arguments... arguments) {
  check(ocblas_push_thread_pointer_mode(mode));
  const ocblas_status_t status = function(static_cast<const Handle&>(methods).get(), arguments...);
  ocblas_pop_thread_pointer_mode();
  check(status);
}

}  // namespace ocblas::detail
