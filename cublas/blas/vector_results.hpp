#pragma once

#include "cublas/core/formula.hpp"

/// This file has the results of level 1 that cuBLAS gives otherwise than ocblas.
namespace ocblas::cublas {

/// cuBLAS gives 0 for an increment that is not positive.
template <auto kNorm>
inline constexpr auto norm_by = [](Call& call, int64_t n, auto* x, int64_t incx, auto* result) {
  return kNorm(call, incx > 0 ? n : 0, x, incx, result);
};

/// `find` stores an int64_t where the pointer mode says.
template <class Index, class Find>
void store_index(Call& call, Index* result, const Find& find) {
  if constexpr (std::is_same_v<Index, int64_t>) {
    find(result);
  } else if (call.has_device_scalars()) {
    auto* wide = static_cast<int64_t*>(call.temporary(sizeof(int64_t)));
    find(wide);
    convert(call, result, OCBLAS_I32, wide, OCBLAS_I64);
  } else {
    int& narrow = required(result, "result");
    int64_t wide = 0;
    find(&wide);
    narrow = static_cast<int>(wide);
  }
}

template <auto kFind>
inline constexpr auto index_by = [](Call& call, int64_t n, auto* x, int64_t incx, auto* result) {
  store_index(call, result, [&](int64_t* wide) { check(kFind(call, n, x, incx, wide)); });
};

}  // namespace ocblas::cublas
