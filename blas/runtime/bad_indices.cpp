#include "blas/runtime/bad_indices.hpp"

#include <algorithm>
#include <map>

#include "blas/checks/error.hpp"
#include "driver/host_slots.hpp"
#include "ptxgen/text.hpp"

namespace ocblas::blas {
namespace {

/// A graph may report a name long after its expression has gone, so the names stay.
struct ReportedNames {
  std::mutex mutex;
  std::map<std::string, uint32_t> codes;
};

ReportedNames& reported_names() {
  static auto& names = *new ReportedNames;
  return names;
}

}  // namespace

BadIndices::~BadIndices() {
  if (word_ != nullptr) device_->host_slots().give_back(word_, driver::HostSlots::Use::report);
}

uint32_t BadIndices::code_of(const std::string& name) {
  auto& [mutex, codes] = reported_names();
  const std::lock_guard lock(mutex);
  return codes.try_emplace(name, static_cast<uint32_t>(codes.size() + 1)).first->second;
}

uint64_t BadIndices::address(const std::shared_ptr<driver::Device>& device) {
  if (word_ == nullptr) {
    const std::lock_guard lock(mutex_);
    if (word_ == nullptr) {
      auto* word = static_cast<uint32_t*>(
          device->host_slots().take(*device, driver::HostSlots::Use::report));
      std::atomic_ref(*word).store(0);
      device_ = device;
      word_ = word;
    }
  }
  return reinterpret_cast<uintptr_t>(word_.load());
}

void BadIndices::check() {
  uint32_t* word = word_;
  if (word == nullptr || std::atomic_ref(*word).load(std::memory_order_relaxed) == 0) return;
  const uint32_t code = std::atomic_ref(*word).exchange(0);
  auto& [mutex, codes] = reported_names();
  const std::lock_guard lock(mutex);
  const auto found =
      std::ranges::find(codes, code, &decltype(ReportedNames::codes)::value_type::second);
  if (found == codes.end()) return;
  throw Refusal(OCBLAS_STATUS_INVALID_VALUE,
                format_text("an earlier expression had an index into {} that was out of range; the "
                            "read gave NaN or 0, or the store was dropped",
                            found->first));
}

}  // namespace ocblas::blas
