// declarations.sh uses this file to hold the drop-in's declarations against NVIDIA's.
#pragma once

#include <cublas.h>
#include <cublasLt.h>

#include <type_traits>

#include "cublas/blas/entry.hpp"
#include "cublas/lt/descriptors.hpp"

namespace ocblas::cublas {

/// This gives the type that a wrapper of cublas.h's form is passed as.
template <class T>
struct Passed : std::type_identity<T> {};
template <class Enum>
struct Passed<Legacy::Flag<Enum>> : std::type_identity<char> {};
template <class T>
struct Passed<Legacy::Scalar<T>> : std::type_identity<T> {};

template <class T>
constexpr bool kIsWhole = std::is_integral_v<T> || std::is_enum_v<T>;

/// What a pointer leads to may be left untyped, or be a descriptor of our own.
template <class Ours, class Theirs>
constexpr bool agrees(bool is_behind_pointer = false) {
  using A = typename Passed<std::remove_cv_t<Ours>>::type;
  using B = std::remove_cv_t<Theirs>;
  if constexpr (std::is_void_v<A> || std::is_void_v<B>) {
    return std::is_void_v<A> && (is_behind_pointer || std::is_void_v<B>);
  } else if constexpr (std::is_pointer_v<A> && std::is_pointer_v<B>) {
    using To = std::remove_pointer_t<A>;
    using TheirTo = std::remove_pointer_t<B>;
    if constexpr (std::is_class_v<To> && std::is_class_v<TheirTo>) {
      return std::is_const_v<To> || !std::is_const_v<TheirTo>;
    } else if constexpr (std::is_function_v<To>) {
      return std::is_same_v<To, TheirTo>;
    } else {
      return std::is_const_v<To> == std::is_const_v<TheirTo> && agrees<To, TheirTo>(true);
    }
  } else {
    return sizeof(A) == sizeof(B) && alignof(A) == alignof(B) && kIsWhole<A> == kIsWhole<B> &&
           std::is_class_v<A> == std::is_class_v<B>;
  }
}

template <class Result, class... Ours, class TheirResult, class... Theirs>
constexpr bool same_types(Result (*ours)(Ours...), TheirResult (*)(Theirs...), bool is_stub) {
  if constexpr (sizeof...(Ours) != sizeof...(Theirs)) {
    return ours != nullptr && is_stub && sizeof...(Ours) == 0;
  } else {
    return agrees<Result, TheirResult>() && (agrees<Ours, Theirs>() && ...);
  }
}

constexpr bool is_stub(std::string_view name) {
  return name.starts_with("cublasLtGrouped") || name == "cublasUint8gemmBias";
}

template <auto kOurs, auto kTheirs>
constexpr bool kIsSameNumber = static_cast<int>(kOurs) == static_cast<int>(kTheirs);

static_assert(kIsSameNumber<OCBLAS_OP_T, CUBLAS_OP_T> && kIsSameNumber<OCBLAS_OP_C, CUBLAS_OP_C>);
static_assert(kIsSameNumber<OCBLAS_FILL_MODE_UPPER, CUBLAS_FILL_MODE_UPPER>);
static_assert(kIsSameNumber<OCBLAS_SIDE_RIGHT, CUBLAS_SIDE_RIGHT>);
static_assert(kIsSameNumber<OCBLAS_DIAG_UNIT, CUBLAS_DIAG_UNIT>);
static_assert(kIsSameNumber<OCBLAS_POINTER_MODE_DEVICE, CUBLAS_POINTER_MODE_DEVICE>);

static_assert(sizeof(Layout) <= sizeof(cublasLtMatrixLayoutOpaque_t));
static_assert(sizeof(Matmul) <= sizeof(cublasLtMatmulDescOpaque_t));
static_assert(sizeof(Transform) <= sizeof(cublasLtMatrixTransformDescOpaque_t));
static_assert(sizeof(Preference) <= sizeof(cublasLtMatmulPreferenceOpaque_t));
static_assert(sizeof(Algorithm) == sizeof(cublasLtMatmulAlgo_t));
static_assert(sizeof(HeuristicResult) == sizeof(cublasLtMatmulHeuristicResult_t));
static_assert(offsetof(HeuristicResult, state) == offsetof(cublasLtMatmulHeuristicResult_t, state));

}  // namespace ocblas::cublas

#define SAME_TYPES(name)                                                                          \
  static_assert(                                                                                  \
      ocblas::cublas::same_types(&ocblas::cublas::name, &::name, ocblas::cublas::is_stub(#name)), \
      #name);
