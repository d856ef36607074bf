#include "driver/kernel_cache.hpp"

namespace ocblas::driver {

KernelCache::Entry& KernelCache::entry_for(const Key& key) {
  {
    const std::shared_lock lock(mutex_);
    const auto found = entries_.find(key);
    if (found != entries_.end()) return found->second;
  }
  const std::unique_lock lock(mutex_);
  return entries_[key];
}

}  // namespace ocblas::driver
