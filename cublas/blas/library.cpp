// This file has the functions that speak of the whole library, and the state that cublas.h keeps.

#include <cstdio>
#include <utility>

#include "cublas/blas/entry.hpp"
#include "cublas/core/release.hpp"

namespace ocblas::cublas {
namespace {

using Logger = void (*)(const char*);

}  // namespace

/// Programs ask before they have a handle.
OCBLAS_CUBLAS_EXPORT Status cublasGetVersion_v2(Context* /*handle*/, int* version) {
  return guarded(__func__, [&] { required(version, "version") = kRelease.version(); });
}

OCBLAS_CUBLAS_EXPORT Status cublasGetVersion(int* version) {
  return guarded(__func__, [&] { required(version, "version") = kRelease.version(); });
}

OCBLAS_CUBLAS_EXPORT Status cublasGetProperty(int type, int* value) {
  return guarded(__func__, [&] { required(value, "value") = kRelease.property(type); });
}

OCBLAS_CUBLAS_EXPORT size_t cublasGetCudartVersion() {
  record_call(__func__);
  return static_cast<size_t>(kRelease.runtime_version);
}

OCBLAS_CUBLAS_EXPORT const char* cublasGetStatusName(Status status) { return text_of(status).name; }

OCBLAS_CUBLAS_EXPORT const char* cublasGetStatusString(Status status) {
  return text_of(status).meaning;
}

OCBLAS_CUBLAS_EXPORT void cublasXerbla(const char* routine, int position) {
  std::fprintf(stderr, "ocblas: %s: argument %d is invalid\n", routine, position);
}

OCBLAS_CUBLAS_EXPORT Status cublasLoggerConfigure(int is_on, int /*to_stdout*/, int /*to_stderr*/,
                                                  const char* /*file*/) {
  return keep_logging_off(__func__, is_on != 0);
}

OCBLAS_CUBLAS_EXPORT Status cublasSetLoggerCallback(Logger logger) {
  return keep_logging_off(__func__, logger != nullptr);
}

OCBLAS_CUBLAS_EXPORT Status cublasGetLoggerCallback(Logger* logger) {
  return guarded(__func__, [&] { required(logger, "the result") = nullptr; });
}

OCBLAS_CUBLAS_EXPORT Status cublasInit() {
  return guarded(__func__, [] { Context::shared(); });
}

OCBLAS_CUBLAS_EXPORT Status cublasShutdown() {
  return guarded(__func__, [] { Context::shared().settings = {}; });
}

OCBLAS_CUBLAS_EXPORT Status cublasSetKernelStream(Stream stream) {
  return guarded(__func__, [&] { Context::shared().settings.stream = stream; });
}

OCBLAS_CUBLAS_EXPORT Status cublasGetError() {
  return std::exchange(legacy_failure, Status::success);
}

OCBLAS_CUBLAS_EXPORT Status cublasAlloc(int n, int element_bytes, void** pointer) {
  return guarded(__func__, [&] {
    if (n <= 0 || element_bytes <= 0)
      refuse_value("n is ", n, " and element_bytes is ", element_bytes, "; both must be positive");
    const size_t bytes = static_cast<size_t>(n) * static_cast<size_t>(element_bytes);
    check(ocblas_malloc(Context::shared().handle, bytes, pointer));
  });
}

OCBLAS_CUBLAS_EXPORT Status cublasFree(void* pointer) {
  return guarded(__func__, [&] { check(ocblas_free(Context::shared().handle, pointer)); });
}

}  // namespace ocblas::cublas
