#include "blas/runtime/registry.hpp"

#include "ptxgen/text.hpp"

namespace ocblas::blas {

uint64_t next_serial() {
  static constinit std::atomic<uint64_t> last = 0;
  return ++last;
}

void refuse_stale(std::string_view kind, const void* id) {
  throw Refusal(OCBLAS_STATUS_INVALID_VALUE,
                format_text("{} {} has been destroyed, or ocblas did not make it", kind, id));
}

void refuse_too_many(std::string_view kind, uint64_t limit) {
  throw Refusal(OCBLAS_STATUS_LIMIT_EXCEEDED,
                format_text("{} {}s exist, which is the limit; destroy some", limit, kind));
}

}  // namespace ocblas::blas
