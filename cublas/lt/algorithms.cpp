// ocblas plans each product when it is called. So there is one algorithm, which takes every
// problem.

#include "cublas/lt/attributes.hpp"
#include "cublas/lt/problem.hpp"

namespace ocblas::cublas {

struct HeuristicResult {
  Algorithm algorithm;
  size_t workspace_bytes = 0;
  Status state = Status::success;
  float waves = 1;
  std::array<int, 4> reserved{};
};

namespace {

static_assert(sizeof(Algorithm) == Algorithm::kRoom);

// These are among cuBLAS's flags for the methods of an algorithm.
constexpr uint64_t kFma = 0x1;
constexpr uint64_t kHalfTensorCores = 0x2;
constexpr uint64_t kIntegerTensorCores = 0x4;
constexpr uint64_t kDoubleTensorCores = 0x8;
constexpr uint64_t kSumsInF32 = 0x200;
constexpr uint64_t kSumsInF64 = 0x400;
constexpr uint64_t kSumsInI32 = 0x800;
constexpr uint64_t kF16Inputs = 0x1'0000;
constexpr uint64_t kBf16Inputs = 0x2'0000;
constexpr uint64_t kTf32Inputs = 0x4'0000;
constexpr uint64_t kF32Inputs = 0x8'0000;
constexpr uint64_t kF64Inputs = 0x10'0000;
constexpr uint64_t kI8Inputs = 0x20'0000;
constexpr uint64_t kE4m3Inputs = 0x40'0000;
constexpr uint64_t kE5m2Inputs = 0x80'0000;

Algorithm algorithm_for(const ProductTypes& types, uint64_t allowed = ~uint64_t{0}) {
  Algorithm algorithm;
  algorithm.mark = Algorithm::kOurs;
  algorithm.element_bytes = static_cast<uint8_t>(bytes_of(types.output));
  algorithm.shuns_tensor_cores = (allowed & kHalfTensorCores) == 0;
  algorithm.shuns_tf32 = algorithm.shuns_tensor_cores || (allowed & kTf32Inputs) == 0;
  if (is_double(types.factors)) {
    algorithm.methods = kDoubleTensorCores | kSumsInF64 | kF64Inputs;
  } else if (types.factors == OCBLAS_I8) {
    algorithm.methods = kIntegerTensorCores | kSumsInI32 | kI8Inputs;
  } else if (is_fp8(types.factors)) {
    algorithm.methods =
        kHalfTensorCores | kSumsInF32 | (types.factors == OCBLAS_E4M3 ? kE4m3Inputs : kE5m2Inputs);
  } else if (is_16_bits(types.factors)) {
    algorithm.methods =
        kHalfTensorCores | kSumsInF32 | (types.factors == OCBLAS_F16 ? kF16Inputs : kBf16Inputs);
  } else if (types.math_mode == OCBLAS_MATH_TF32 && !algorithm.shuns_tf32) {
    algorithm.methods = kHalfTensorCores | kSumsInF32 | kTf32Inputs;
  } else {
    const bool is_fma = types.math_mode == OCBLAS_MATH_FMA || algorithm.shuns_tensor_cores;
    algorithm.methods = (is_fma ? kFma : kHalfTensorCores) | kSumsInF32 | kF32Inputs;
  }
  return algorithm;
}

constexpr std::array kSettings{
    OCBLAS_ELEMENT(0, Algorithm, settings, 0), OCBLAS_ELEMENT(1, Algorithm, settings, 1),
    OCBLAS_ELEMENT(2, Algorithm, settings, 2), OCBLAS_ELEMENT(3, Algorithm, settings, 3),
    OCBLAS_ELEMENT(4, Algorithm, settings, 4), OCBLAS_ELEMENT(5, Algorithm, settings, 5),
    OCBLAS_ELEMENT(6, Algorithm, settings, 6), OCBLAS_ELEMENT(7, Algorithm, shapes, 0),
    OCBLAS_ELEMENT(8, Algorithm, shapes, 1)};

struct Abilities {
  uint64_t methods = 0;
  uint32_t no = 0;
  uint32_t yes = 1;
  uint32_t scalar_modes = 31;
  uint32_t epilogues = 1023;
  uint32_t alignment = 0;
};

constexpr std::array kAbilities{OCBLAS_ATTRIBUTE(0, Abilities, no),
                                OCBLAS_ATTRIBUTE(1, Abilities, no),
                                OCBLAS_ATTRIBUTE(2, Abilities, no),
                                OCBLAS_ATTRIBUTE(3, Abilities, yes),
                                OCBLAS_ATTRIBUTE(4, Abilities, yes),
                                OCBLAS_ATTRIBUTE(5, Abilities, no),
                                Attribute{6, 0, 0},
                                OCBLAS_ATTRIBUTE(7, Abilities, no),
                                OCBLAS_ATTRIBUTE(10, Abilities, no),
                                OCBLAS_ATTRIBUTE(11, Abilities, scalar_modes),
                                OCBLAS_ATTRIBUTE(12, Abilities, epilogues),
                                Attribute{13, 0, 0},
                                OCBLAS_ATTRIBUTE(14, Abilities, no),
                                OCBLAS_ATTRIBUTE(15, Abilities, methods),
                                OCBLAS_ATTRIBUTE(16, Abilities, alignment),
                                OCBLAS_ATTRIBUTE(17, Abilities, alignment),
                                OCBLAS_ATTRIBUTE(18, Abilities, alignment),
                                OCBLAS_ATTRIBUTE(19, Abilities, alignment),
                                OCBLAS_ATTRIBUTE(20, Abilities, no),
                                OCBLAS_ATTRIBUTE(21, Abilities, yes),
                                OCBLAS_ATTRIBUTE(22, Abilities, no)};

Status suggest(const char* function, Context* handle, const Matmul* descriptor, const Layout* a,
               const Layout* b, const Layout* d, const Preference* preference, int wanted,
               HeuristicResult* results, int* count) {
  return guarded(function, [&] {
    Context::live(handle);
    required(count, "the count") = 0;
    if (wanted < 1) refuse_value(wanted, " algorithms are asked for; it must be at least 1");
    const Problem problem(descriptor, a, b, d);
    const uint64_t allowed = required(preference, "the preference").allowed_methods;
    required(results, "the array of results") = {algorithm_for(problem.types, allowed)};
    for (int i = 1; i < wanted; ++i) results[i].state = Status::not_supported;
    *count = 1;
  });
}

Status approve(const char* function, Context* handle, const Matmul* descriptor, const Layout* a,
               const Layout* b, const Layout* d, const Algorithm* algorithm,
               HeuristicResult* result) {
  return guarded(function, [&] {
    Context::live(handle);
    const Problem problem(descriptor, a, b, d);
    required(algorithm, "the algorithm");
    // The result's own algorithm stays, since it may be the one that was passed.
    HeuristicResult& verdict = required(result, "the result");
    verdict = {verdict.algorithm};
  });
}

}  // namespace

OCBLAS_CUBLAS_EXPORT Status cublasLtMatmulAlgoGetHeuristic(Context* handle,
                                                           const Matmul* descriptor,
                                                           const Layout* a, const Layout* b,
                                                           const Layout* /*c*/, const Layout* d,
                                                           const Preference* preference, int wanted,
                                                           HeuristicResult* results, int* count) {
  return suggest(__func__, handle, descriptor, a, b, d, preference, wanted, results, count);
}

OCBLAS_CUBLAS_EXPORT Status cublasLtMatmulAlgoGetHeuristicForStream(
    Context* handle, const Matmul* descriptor, const Layout* a, const Layout* b,
    const Layout* /*c*/, const Layout* d, const Preference* preference, int wanted,
    HeuristicResult* results, int* count, Stream /*stream*/) {
  return suggest(__func__, handle, descriptor, a, b, d, preference, wanted, results, count);
}

OCBLAS_CUBLAS_EXPORT Status cublasLtMatmulAlgoCheck(Context* handle, const Matmul* descriptor,
                                                    const Layout* a, const Layout* b,
                                                    const Layout* /*c*/, const Layout* d,
                                                    const Algorithm* algorithm,
                                                    HeuristicResult* result) {
  return approve(__func__, handle, descriptor, a, b, d, algorithm, result);
}

OCBLAS_CUBLAS_EXPORT Status cublasLtMatmulAlgoCheckForStream(
    Context* handle, const Matmul* descriptor, const Layout* a, const Layout* b,
    const Layout* /*c*/, const Layout* d, const Algorithm* algorithm, HeuristicResult* result,
    Stream /*stream*/) {
  return approve(__func__, handle, descriptor, a, b, d, algorithm, result);
}

OCBLAS_CUBLAS_EXPORT Status cublasLtMatmulAlgoGetIds(Context* handle, ComputeType compute,
                                                     DataType /*scale*/, DataType a, DataType b,
                                                     DataType /*c*/, DataType d, int wanted,
                                                     int* ids, int* count) {
  return guarded(__func__, [&] {
    Context::live(handle);
    required(count, "the count") = 0;
    if (wanted < 1) refuse_value(wanted, " algorithms are asked for; it must be at least 1");
    product_types(compute, a, b, d);
    required(ids, "the array of ids") = 0;
    *count = 1;
  });
}

/// Any id will do, since programs keep those that they once found with cuBLAS.
OCBLAS_CUBLAS_EXPORT Status cublasLtMatmulAlgoInit(Context* handle, ComputeType compute,
                                                   DataType /*scale*/, DataType a, DataType b,
                                                   DataType /*c*/, DataType d, int id,
                                                   Algorithm* algorithm) {
  return guarded(__func__, [&] {
    Context::live(handle);
    required(algorithm, "the algorithm") = algorithm_for(product_types(compute, a, b, d));
    algorithm->settings[0] = id;
  });
}

OCBLAS_CUBLAS_EXPORT Status cublasLtMatmulAlgoCapGetAttribute(const Algorithm* algorithm,
                                                              int attribute, void* buffer,
                                                              size_t bytes, size_t* written) {
  return guarded(__func__, [&] {
    Abilities abilities;
    abilities.methods = required(algorithm, "the algorithm").methods;
    abilities.alignment = algorithm->element_bytes;
    get_attribute(kAbilities, &abilities, attribute, buffer, bytes, written);
  });
}

OCBLAS_ACCESSORS(MatmulAlgoConfig, Algorithm, kSettings)

}  // namespace ocblas::cublas
