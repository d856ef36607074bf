// This file copies vectors and matrices to and from the device, and packs and unpacks triangles.

#include <algorithm>
#include <utility>

#include "cublas/blas/entry.hpp"
#include "cublas/core/addresses.hpp"

namespace ocblas::cublas {
namespace {

void require_at_least(int64_t least, std::string_view name, int64_t value) {
  if (value < least) refuse_value(name, " is ", value, "; it must be at least ", least);
}

void copy_matrix(Call& call, int64_t rows, int64_t cols, int64_t element_bytes, const void* a,
                 int64_t lda, void* b, int64_t ldb, Stream stream) {
  require_at_least(0, "rows", rows);
  require_at_least(0, "cols", cols);
  require_at_least(1, "element_bytes", element_bytes);
  const int64_t least = cols > 1 ? std::max<int64_t>(rows, 1) : 1;
  require_at_least(least, "lda", lda);
  require_at_least(least, "ldb", ldb);
  call.set_stream(stream);
  check(ocblas_memcpy_2d_async(call, b, bytes_in(std::max(ldb, rows), element_bytes), a,
                               bytes_in(std::max(lda, rows), element_bytes),
                               bytes_in(rows, element_bytes), static_cast<size_t>(cols)));
}

void copy_vector(Call& call, int64_t n, int64_t element_bytes, const void* x, int64_t incx, void* y,
                 int64_t incy, Stream stream) {
  require_at_least(0, "n", n);
  require_at_least(1, "incx", incx);
  require_at_least(1, "incy", incy);
  copy_matrix(call, 1, n, element_bytes, x, incx, y, incy, stream);
}

template <auto kCopy>
constexpr auto and_wait = [](Call& call, const auto&... arguments) {
  kCopy(call, arguments..., nullptr);
  check(ocblas_synchronize(call));
};

void copy_triangle(Call& call, Fill uplo, int64_t n, const void* packed, const void* full,
                   int64_t lda, size_t element_bytes, bool packs) {
  if (uplo != OCBLAS_FILL_MODE_LOWER && uplo != OCBLAS_FILL_MODE_UPPER)
    refuse_value("uplo is ", int{uplo}, "; it must be 0 or 1");
  require_at_least(0, "n", n);
  require_at_least(std::max<int64_t>(n, 1), "lda", lda);
  if (n == 0) return;
  call.check_length("AP", packed, n * (n + 1) / 2, element_bytes);
  call.check_length("A", full, (n - 1) * lda + n, element_bytes);
  for (int64_t j = 0, start = 0; j < n; ++j) {
    const bool is_lower = uplo == OCBLAS_FILL_MODE_LOWER;
    const int64_t length = is_lower ? n - j : j + 1;
    void* in_packed = advanced(packed, std::exchange(start, start + length), 1, element_bytes);
    void* in_full = advanced(full, j, is_lower ? lda + 1 : lda, element_bytes);
    check(ocblas_memcpy_async(call, packs ? in_packed : in_full, packs ? in_full : in_packed,
                              static_cast<size_t>(length) * element_bytes));
  }
}

template <class T>
void tpttr(Call& call, Fill uplo, int n, const void* packed, void* a, int lda) {
  copy_triangle(call, uplo, n, packed, a, lda, sizeof(typename T::Number), false);
}

template <class T>
void trttp(Call& call, Fill uplo, int n, const void* a, int lda, void* packed) {
  copy_triangle(call, uplo, n, packed, a, lda, sizeof(typename T::Number), true);
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): these are types and lists
// clang-format off
#define VECTOR_COPY(P, F, T) P(F::Int, n) P(F::Int, element_bytes) P(const void*, x) P(F::Int, incx) P(void*, y) P(F::Int, incy)
#define MATRIX_COPY(P, F, T) P(F::Int, rows) P(F::Int, cols) P(F::Int, element_bytes) P(const void*, A) P(F::Int, lda) P(void*, B) P(F::Int, ldb)
#define VECTOR_COPY_ASYNC(P, F, T) VECTOR_COPY(P, F, T) P(Stream, stream)
#define MATRIX_COPY_ASYNC(P, F, T) MATRIX_COPY(P, F, T) P(Stream, stream)
#define TPTTR(P, F, T) P(Fill, uplo) P(int, n) P(const T::Element*, AP) OCBLAS_OUTPUT(P, F, T, A, lda)
#define TRTTP(P, F, T) P(Fill, uplo) P(int, n) OCBLAS_INPUT(P, F, T, A, lda) P(T::Element*, AP)

#define WITHOUT_HANDLE(name, routine, LIST, F) \
  OCBLAS_CUBLAS_EXPORT Status cublas##name(OCBLAS_DECLARE_ALL(LIST, F, void)) { \
    return serve({__func__, LIST(OCBLAS_NAME, F, void), false}, nullptr, routine LIST(OCBLAS_PASS, F, void)); \
  }
#define TRANSFER(name, routine, LIST) \
  WITHOUT_HANDLE(name, and_wait<routine>, LIST, Narrow) WITHOUT_HANDLE(name##_64, and_wait<routine>, LIST, Wide) \
  WITHOUT_HANDLE(name##Async, routine, LIST##_ASYNC, Narrow) WITHOUT_HANDLE(name##Async_64, routine, LIST##_ASYNC, Wide)
#define PACKING(Type, T) OCBLAS_NARROW(Type##tpttr, tpttr<T>, TPTTR, T) OCBLAS_NARROW(Type##trttp, trttp<T>, TRTTP, T)
// NOLINTEND(bugprone-macro-parentheses)

TRANSFER(SetVector, copy_vector, VECTOR_COPY)
TRANSFER(GetVector, copy_vector, VECTOR_COPY)
TRANSFER(SetMatrix, copy_matrix, MATRIX_COPY)
TRANSFER(GetMatrix, copy_matrix, MATRIX_COPY)
PACKING(S, Single) PACKING(D, Double) PACKING(C, SingleComplex) PACKING(Z, DoubleComplex)
// clang-format on

}  // namespace ocblas::cublas
