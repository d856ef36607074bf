#include "driver/kernel_cache.hpp"

namespace ocblas::driver {

KernelCache::Entry& KernelCache::entry_for(const Key& key) {
  const std::lock_guard lock(mutex_);
  return entries_.try_emplace(key, key).first->second;
}

}  // namespace ocblas::driver
