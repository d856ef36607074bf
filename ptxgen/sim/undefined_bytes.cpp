// Records which bytes of global memory hold undefined values.

#include "ptxgen/sim/undefined_bytes.hpp"

#include <bit>

#include "ptxgen/sim/trap.hpp"
#include "ptxgen/text.hpp"

namespace ocblas::ptxgen::sim {

void UndefinedBytes::store(uint64_t address, size_t bytes, ByteMask undefined) {
  if (undefined == 0 && !vectors_.contains(address / kVectorBytes)) return;
  Vector& vector = vectors_[address / kVectorBytes];
  const uint64_t offset = address % kVectorBytes;
  for (ByteMask* mask : {&vector.undefined, &vector.never_loaded})
    *mask = (*mask & ~(all_of(bytes) << offset)) | undefined << offset;
}

ByteMask UndefinedBytes::load(uint64_t address, size_t bytes) {
  const auto found = vectors_.find(address / kVectorBytes);
  if (found == vectors_.end()) return 0;
  const uint64_t offset = address % kVectorBytes;
  found->second.never_loaded &= ~(all_of(bytes) << offset);
  return found->second.undefined >> offset & all_of(bytes);
}

void UndefinedBytes::check_results() const {
  for (const auto& [index, vector] : vectors_) {
    if (vector.never_loaded == 0) continue;
    const auto offset = static_cast<uint64_t>(std::countr_zero(vector.never_loaded));
    throw Trap(TrapKind::unwritten_read,
               format_text("the value stored to global memory at {:#x} comes from stale or "
                           "unwritten shared memory",
                           index * kVectorBytes + offset));
  }
}

}  // namespace ocblas::ptxgen::sim
