#include "driver/kernel_cache.hpp"

#include <algorithm>
#include <vector>

namespace ocblas::driver {

std::shared_ptr<KernelCache::Entry> KernelCache::entry_for(const Key& key, bool keep) {
  // Unloading waits for the GPU, so it is done a quarter at a time, and after the lock has gone.
  std::vector<std::shared_ptr<Entry>> evicted;
  const std::lock_guard lock(mutex_);
  auto found = entries_.find(key);
  if (found == entries_.end()) {
    if (entries_.size() - kept_count_ >= kCapacity) {
      for (const auto& [its_key, entry] : entries_) {
        if (!entry->is_kept) evicted.push_back(entry);
      }
      std::ranges::sort(evicted, {}, [](const auto& entry) { return entry->last_use; });
      evicted.resize(kCapacity / 4);
      for (const std::shared_ptr<Entry>& entry : evicted) entries_.erase(entry->key);
    }
    found = entries_.emplace(key, std::make_shared<Entry>(key)).first;
  }
  Entry& entry = *found->second;
  entry.last_use = ++uses_;
  if (keep && !entry.is_kept) {
    entry.is_kept = true;
    ++kept_count_;
  }
  return found->second;
}

}  // namespace ocblas::driver
