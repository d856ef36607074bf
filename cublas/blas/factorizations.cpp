#include <algorithm>
#include <bit>

#include "cublas/blas/entry.hpp"
#include "cublas/core/formula.hpp"
#include "cublas/core/types.hpp"

namespace ocblas::cublas {
namespace {

/// As in LAPACK, `info` on the host gets minus the position of a bad argument.
void blame_argument(std::string_view parameters, std::string_view cause, int* info) {
  const std::string_view blamed = cause.substr(0, cause.find(' '));
  const size_t at = join(" ", parameters).find(join(" ", blamed, " "));
  if (info == nullptr || at == std::string::npos) return;
  *info = -1 - static_cast<int>(std::ranges::count(parameters.substr(0, at), ' '));
}

template <class Routine>
auto with_host_info(Routine routine, const char* parameters, int* info) {
  return [=](Call& call, const auto&... arguments) {
    try {
      check(routine(call, arguments...));
    } catch (const Refusal& refusal) {
      if (refusal.status == Status::invalid_value) blame_argument(parameters, refusal.what(), info);
      throw;
    }
  };
}

/// Returns a list, on the device, of `count` pointers that lie `step` bytes apart. The device makes
/// it by doubling, since a captured copy would read the host's memory at each replay.
void* list_of(Call& call, void* first, int64_t step, int64_t count) {
  auto* list = static_cast<int64_t*>(call.temporary(static_cast<size_t>(count) * sizeof(void*)));
  const auto entries = [&](int64_t start, int64_t n) {
    return tensor_of(list + start, OCBLAS_I64, {{n, 1}});
  };
  Formula("list = first")
      .bind("list", entries(0, step == 0 ? count : 1))
      .bind("first", std::bit_cast<int64_t>(first))
      .run(call);
  for (int64_t made = 1; step != 0 && made < count; made *= 2) {
    const int64_t n = std::min(made, count - made);
    Formula("later = earlier + distance")
        .bind("later", entries(made, n))
        .bind("earlier", entries(0, n))
        .bind("distance", made * step)
        .run(call);
  }
  return list;
}

/// A must keep its values, so a product with the identity copies it to where it can be factored.
template <class T, ocblas_dtype_t kDType, auto kGetrf, auto kGetri>
void matinv(Call& call, int n, const typename T::Element* const* a, int lda,
            typename T::Element* const* inverse, int ldc, int* info, int batch) {
  using Element = typename T::Element;
  // An empty batch checks the sizes.
  check(kGetri(call, n, a, lda, nullptr, inverse, ldc, info, std::min(batch, 0)));
  if (n > 32) refuse_value("n is ", n, "; above 32, use getrfBatched and getriBatched");
  if (n == 0 || batch == 0) return;

  const size_t matrix_bytes = static_cast<size_t>(n * n) * bytes_of(kDType);
  const auto count = static_cast<size_t>(batch);
  void* identity = call.temporary(matrix_bytes);
  Formula("all = 0").bind("all", tensor_of(identity, kDType, {{n * n, 1}})).run(call);
  Formula("diagonal = 1").bind("diagonal", tensor_of(identity, kDType, {{n, n + 1}})).run(call);
  const void* identities = list_of(call, identity, 0, batch);
  void* factors = list_of(call, call.temporary(count * matrix_bytes),
                          static_cast<int64_t>(matrix_bytes), batch);
  auto* pivots =
      static_cast<int*>(call.temporary(count * static_cast<size_t>(n + 1) * sizeof(int)));

  call.set_pointer_mode(OCBLAS_POINTER_MODE_HOST);
  call.set_math_mode(OCBLAS_MATH_FMA);
  const std::array<typename T::Real, 2> one{1, 0};
  const std::array<typename T::Real, 2> zero{};
  check(ocblas_gemm_batched_ex(call, OCBLAS_OP_N, OCBLAS_OP_N, n, n, n, one.data(),
                               reinterpret_cast<const void* const*>(a), kDType, lda,
                               static_cast<const void* const*>(identities), kDType, n, zero.data(),
                               static_cast<void* const*>(factors), kDType, n, batch));
  // The caller's info is written only by the last step, once that has passed its checks.
  int* first_info = pivots + count * static_cast<size_t>(n);
  check(kGetrf(call, n, static_cast<Element* const*>(factors), n, pivots, first_info, batch));
  check(kGetri(call, n, static_cast<const Element* const*>(factors), n, pivots, inverse, ldc, info,
               batch));
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): these are types and lists
// clang-format off
#define GETRF(P, F, T) P(int, n) OCBLAS_OUTPUTS(P, F, T, A, lda) P(int*, pivots) P(int*, info) P(int, batch)
#define GETRI(P, F, T) P(int, n) OCBLAS_INPUTS(P, F, T, A, lda) P(const int*, pivots) OCBLAS_OUTPUTS(P, F, T, C, ldc) P(int*, info) P(int, batch)
#define MATINV(P, F, T) P(int, n) OCBLAS_INPUTS(P, F, T, A, lda) OCBLAS_OUTPUTS(P, F, T, C, ldc) P(int*, info) P(int, batch)
#define GETRS(P, F, T) \
  P(Operation, op) P(int, n) P(int, nrhs) OCBLAS_INPUTS(P, F, T, A, lda) P(const int*, pivots) OCBLAS_OUTPUTS(P, F, T, B, ldb) P(int*, info) P(int, batch)
#define GEQRF(P, F, T) P(int, m) P(int, n) OCBLAS_OUTPUTS(P, F, T, A, lda) P(T::Element* const*, tau) P(int*, info) P(int, batch)
#define GELS(P, F, T) \
  P(Operation, op) P(int, m) P(int, n) P(int, nrhs) OCBLAS_OUTPUTS(P, F, T, A, lda) OCBLAS_OUTPUTS(P, F, T, C, ldc) P(int*, info) P(int*, device_info) P(int, batch)

#define WITH_HOST_INFO(name, routine, LIST, T) OCBLAS_NARROW(name, with_host_info(routine, LIST(OCBLAS_NAME, Narrow, T), info), LIST, T)
#define INVERSE(Type, type, T, dtype) \
  OCBLAS_NARROW(Type##matinvBatched, (matinv<T, dtype, ocblas_##type##getrf_batched, ocblas_##type##getri_batched>), MATINV, T)
// NOLINTEND(bugprone-macro-parentheses)

OCBLAS_ALL_TYPES(OCBLAS_NARROW, getrfBatched, getrf_batched, GETRF)
OCBLAS_ALL_TYPES(OCBLAS_NARROW, getriBatched, getri_batched, GETRI)
OCBLAS_ALL_TYPES(WITH_HOST_INFO, getrsBatched, getrs_batched, GETRS)
OCBLAS_ALL_TYPES(WITH_HOST_INFO, geqrfBatched, geqrf_batched, GEQRF)
OCBLAS_ALL_TYPES(WITH_HOST_INFO, gelsBatched, gels_batched, GELS)
INVERSE(S, s, Single, OCBLAS_F32)
INVERSE(D, d, Double, OCBLAS_F64)
INVERSE(C, c, SingleComplex, OCBLAS_CF32)
INVERSE(Z, z, DoubleComplex, OCBLAS_CF64)
// clang-format on

}  // namespace ocblas::cublas
