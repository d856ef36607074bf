// These exist so that programs load. Each refuses every call.

#include "cublas/core/refusal.hpp"

namespace ocblas::cublas {

#define UNSUPPORTED(name) OCBLAS_UNSUPPORTED(cublasLt##name)

// clang-format off
UNSUPPORTED(GroupedMatrixLayoutCreate) UNSUPPORTED(GroupedMatrixLayoutInit_internal)

// No header declares the rest. NVIDIA's libcublas imports them, and PyTorch opens that by its path.
#define PRIVATE(types) \
  UNSUPPORTED(types##Matmul) UNSUPPORTED(types##MatmulAlgoInit) UNSUPPORTED(types##MatmulAlgoGetHeuristic) \
  UNSUPPORTED(types##MatmulAlgoGetHeuristicForStream) UNSUPPORTED(LegacyGemm##types)
#define PRIVATE_TOO(types) PRIVATE(types) UNSUPPORTED(_for_cublas_##types)

PRIVATE(ACC) PRIVATE_TOO(BII) PRIVATE_TOO(BSS) PRIVATE_TOO(CCC) PRIVATE_TOO(DDD) PRIVATE_TOO(HHH)
PRIVATE_TOO(HSH) PRIVATE_TOO(HSS) PRIVATE_TOO(SSS) PRIVATE_TOO(TSS) PRIVATE_TOO(TST) PRIVATE_TOO(ZZZ)
UNSUPPORTED(LegacyGemmUtilizationCCC) UNSUPPORTED(LegacyGemmUtilizationDDD) UNSUPPORTED(LegacyGemmUtilizationZZZ)
UNSUPPORTED(HeuristicsCacheCreate) UNSUPPORTED(HeuristicsCacheDestroy) UNSUPPORTED(HeuristicsCacheGet) UNSUPPORTED(HeuristicsCachePut)
UNSUPPORTED(CtxInit) UNSUPPORTED(ShutdownCtx) UNSUPPORTED(GetEnvironmentMode) UNSUPPORTED(SetEnvironmentMode)
// clang-format on

}  // namespace ocblas::cublas
