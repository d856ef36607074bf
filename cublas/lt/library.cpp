// This file has Lt's handles, and the functions that speak of the whole library.

#include <atomic>
#include <cstdio>

#include "cublas/core/context.hpp"
#include "cublas/core/release.hpp"

namespace ocblas::cublas {
namespace {

// These two are hints.
std::atomic<size_t> cache_capacity = 8192;
std::atomic<unsigned> shunned_cpu_instructions = 0;

}  // namespace

OCBLAS_CUBLAS_EXPORT Status cublasLtCreate(Context** handle) {
  return guarded(__func__, [&] {
    Context*& result = required(handle, "handle");
    result = Context::create();
  });
}

OCBLAS_CUBLAS_EXPORT Status cublasLtDestroy(Context* handle) {
  return guarded(__func__, [&] { Context::destroy(&required(handle, "handle")); });
}

OCBLAS_CUBLAS_EXPORT size_t cublasLtGetVersion() {
  record_call(__func__);
  return static_cast<size_t>(kRelease.version());
}

OCBLAS_CUBLAS_EXPORT size_t cublasLtGetCudartVersion() {
  record_call(__func__);
  return static_cast<size_t>(kRelease.runtime_version);
}

OCBLAS_CUBLAS_EXPORT Status cublasLtGetProperty(int type, int* value) {
  return guarded(__func__, [&] { required(value, "value") = kRelease.property(type); });
}

OCBLAS_CUBLAS_EXPORT const char* cublasLtGetStatusName(Status status) {
  return text_of(status).name;
}

OCBLAS_CUBLAS_EXPORT const char* cublasLtGetStatusString(Status status) {
  return text_of(status).meaning;
}

OCBLAS_CUBLAS_EXPORT Status cublasLtHeuristicsCacheGetCapacity(size_t* capacity) {
  return guarded(__func__, [&] { required(capacity, "capacity") = cache_capacity; });
}

OCBLAS_CUBLAS_EXPORT Status cublasLtHeuristicsCacheSetCapacity(size_t capacity) {
  return guarded(__func__, [&] { cache_capacity = capacity; });
}

OCBLAS_CUBLAS_EXPORT unsigned cublasLtDisableCpuInstructionsSetMask(unsigned mask) {
  return shunned_cpu_instructions.exchange(mask);
}

OCBLAS_CUBLAS_EXPORT Status cublasLtLoggerSetCallback(void (*logger)(int, const char*,
                                                                     const char*)) {
  return keep_logging_off(__func__, logger != nullptr);
}

OCBLAS_CUBLAS_EXPORT Status cublasLtLoggerSetFile(FILE* file) {
  return keep_logging_off(__func__, file != nullptr);
}

OCBLAS_CUBLAS_EXPORT Status cublasLtLoggerOpenFile(const char* path) {
  return keep_logging_off(__func__, path != nullptr);
}

OCBLAS_CUBLAS_EXPORT Status cublasLtLoggerSetLevel(int level) {
  return keep_logging_off(__func__, level != 0);
}

OCBLAS_CUBLAS_EXPORT Status cublasLtLoggerSetMask(int mask) {
  return keep_logging_off(__func__, mask != 0);
}

OCBLAS_CUBLAS_EXPORT Status cublasLtLoggerForceDisable() {
  return keep_logging_off(__func__, false);
}

}  // namespace ocblas::cublas
