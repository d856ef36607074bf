#include "cublas/core/refusal.hpp"

#include <cstdio>
#include <mutex>
#include <set>

namespace ocblas::cublas {
namespace {

Status status_for(ocblas_status_t status) {
  switch (status) {
    case OCBLAS_STATUS_INVALID_VALUE:
    case OCBLAS_STATUS_BUFFER_TOO_SMALL:
    case OCBLAS_STATUS_INVALID_POINTER:
    case OCBLAS_STATUS_OVERLAP: return Status::invalid_value;
    case OCBLAS_STATUS_NO_DEVICE: return Status::not_initialized;
    case OCBLAS_STATUS_NOT_SUPPORTED:
    case OCBLAS_STATUS_LIMIT_EXCEEDED: return Status::not_supported;
    case OCBLAS_STATUS_ALLOC_FAILED: return Status::alloc_failed;
    case OCBLAS_STATUS_EXECUTION_FAILED: return Status::execution_failed;
    default: return Status::internal_error;
  }
}

/// The program has seen neither ocblas's function, nor its names, nor the text of a formula.
std::string in_words_of_cublas(std::string_view sentence) {
  sentence.remove_prefix(sentence.find(' ') + 1);
  if (sentence.starts_with("line ")) sentence.remove_prefix(sentence.find(": ") + 2);
  constexpr std::array<std::array<std::string_view, 2>, 7> kWords{{
      {"OCBLAS_OP_", "CUBLAS_OP_"},
      {"OCBLAS_POINTER_MODE_", "CUBLAS_POINTER_MODE_"},
      {"an ocblas_operation_t", "a cublasOperation_t"},
      {"an ocblas_fill_mode_t", "a cublasFillMode_t"},
      {"an ocblas_side_mode_t", "a cublasSideMode_t"},
      {"an ocblas_diag_type_t", "a cublasDiagType_t"},
      {"'@'", "the product"},
  }};
  std::string text(sentence);
  for (const auto& [ours, theirs] : kWords) {
    for (size_t at = 0; (at = text.find(ours, at)) != std::string::npos;)
      text.replace(at, ours.size(), theirs);
  }
  return text;
}

/// Programs try what may be missing over and over, and fall back each time.
bool is_first_time(const std::string& line) {
  static std::mutex mutex;
  static auto& printed = *new std::set<std::string>;
  const std::lock_guard lock(mutex);
  return printed.insert(line).second;
}

Status report(const char* function, std::string_view shape, Status status,
              const char* cause) noexcept try {
  record_call(function, shape, status, cause);
  const std::string line = join("ocblas: ", function, ": ", cause, "\n");
  if (status != Status::not_supported || is_first_time(line)) std::fputs(line.c_str(), stderr);
  return status;
} catch (const std::bad_alloc&) {
  return status;
}

}  // namespace

void pass_on_failure(ocblas_status_t status) {
  throw Refusal(status_for(status), in_words_of_cublas(ocblas_last_error()));
}

Status report_failure(const char* function, std::string_view shape) noexcept {
  try {
    throw;
  } catch (const Refusal& refusal) {
    return report(function, shape, refusal.status, refusal.what());
  } catch (const std::bad_alloc&) {
    return report(function, shape, Status::alloc_failed, "the host is out of memory");
  } catch (const std::exception& error) {
    return report(function, shape, Status::internal_error, error.what());
  }
}

Status keep_logging_off(const char* function, bool is_asked_for) noexcept {
  return guarded(function, [&] {
    if (is_asked_for) refuse_feature("logging is not supported; use ocblas-run --report");
  });
}

Status unsupported(const char* function) noexcept {
  return report(function, {}, Status::not_supported, "this function is not supported");
}

}  // namespace ocblas::cublas
