// These exist so that programs load. Each refuses every call.

#include "cublas/core/refusal.hpp"

namespace ocblas::cublas {

#define UNSUPPORTED(name) OCBLAS_UNSUPPORTED(cublas##name)
#define COMPLEX_XT(name) UNSUPPORTED(XtC##name) UNSUPPORTED(XtZ##name)
#define XT(name) UNSUPPORTED(XtS##name) UNSUPPORTED(XtD##name) COMPLEX_XT(name)

// clang-format off
UNSUPPORTED(Uint8gemmBias)

UNSUPPORTED(XtCreate) UNSUPPORTED(XtDestroy) UNSUPPORTED(XtDeviceSelect) UNSUPPORTED(XtGetNumBoards) UNSUPPORTED(XtMaxBoards)
UNSUPPORTED(XtGetBlockDim) UNSUPPORTED(XtSetBlockDim) UNSUPPORTED(XtGetPinningMemMode) UNSUPPORTED(XtSetPinningMemMode)
UNSUPPORTED(XtSetCpuRatio) UNSUPPORTED(XtSetCpuRoutine)
XT(gemm) XT(symm) XT(spmm) XT(syrk) XT(syrkx) XT(syr2k) XT(trmm) XT(trsm)
COMPLEX_XT(hemm) COMPLEX_XT(herk) COMPLEX_XT(herkx) COMPLEX_XT(her2k)

// No header declares the rest.
UNSUPPORTED(Sbdmm) UNSUPPORTED(Dbdmm) UNSUPPORTED(Cbdmm) UNSUPPORTED(Zbdmm)
UNSUPPORTED(GetBackdoor) UNSUPPORTED(SetBackdoor) UNSUPPORTED(SetBackdoorEx) UNSUPPORTED(GetEnvironmentMode)
// clang-format on

}  // namespace ocblas::cublas
