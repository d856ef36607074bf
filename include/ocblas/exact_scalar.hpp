// This part of ocblas.hpp defines the scalar of an operation that takes integer types.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "ocblas/ocblas.h"

namespace ocblas::detail {

/// Takes whatever converts to a double, but keeps an integer that fits int64_t as it is.
class ExactScalar {
  template <class T>
  static constexpr bool kIsNumber = std::is_convertible_v<T, double>;
  template <class T>
  static constexpr bool kIsBuiltIn = std::is_scalar_v<std::decay_t<T>>;

 public:
  ExactScalar() = default;

  template <class T, std::enable_if_t<kIsNumber<T> && kIsBuiltIn<T>, int> = 0>
  ExactScalar(T value) {
    using Promoted = decltype(+value);
    if constexpr (std::is_integral_v<Promoted> && sizeof(Promoted) <= sizeof(int64_t)) {
      const auto integer = static_cast<int64_t>(+value);
      if (std::is_signed_v<Promoted> || integer >= 0) {
        scalar_ = {OCBLAS_ARG_INTEGER, 0, integer};
        return;
      }
    }
    scalar_.real = static_cast<double>(value);
  }

  /// A class, such as __half, need not be copyable.
  template <class T, std::enable_if_t<kIsNumber<T> && !kIsBuiltIn<T>, int> = 0>
  ExactScalar(T&& value)
      : scalar_{OCBLAS_ARG_REAL, static_cast<double>(std::forward<T>(value)), 0} {}

  ocblas_scalar_t get() const { return scalar_; }

 private:
  ocblas_scalar_t scalar_{OCBLAS_ARG_REAL, 0, 0};
};

}  // namespace ocblas::detail
