#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <map>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <type_traits>

namespace ocblas::driver {

/// A kernel that is ready to launch on the kind of device that loaded it.
class LoadedKernel {
 public:
  virtual ~LoadedKernel() = default;
};

/// A context's kernels, by spec. Safe under threads: each kernel is made once, and making one
/// holds up only the callers that want the same. Kernels stay until the cache goes, so launches
/// in flight and captured graphs need no tracking; the specs are a fixed, small set.
class KernelCache {
 public:
  /// `make()` runs on a miss. If it throws, the next call tries again.
  template <class Spec, class Make>
  const LoadedKernel& get(const Spec& spec, const Make& make) {
    static_assert(std::has_unique_object_representations_v<Spec> && sizeof(Spec) <= sizeof(Key));
    Key key{};
    std::memcpy(key.data(), &spec, sizeof(Spec));
    Entry& entry = entry_for(key);
    if (!entry.ready.load(std::memory_order_acquire)) {
      const std::lock_guard lock(entry.making);
      if (!entry.kernel) entry.kernel = make();
      entry.ready.store(true, std::memory_order_release);
    }
    return *entry.kernel;
  }

 private:
  using Key = std::array<uint64_t, 2>;

  struct Entry {
    std::atomic<bool> ready = false;
    std::mutex making;
    std::unique_ptr<LoadedKernel> kernel;
  };

  Entry& entry_for(const Key& key);

  std::shared_mutex mutex_;
  std::map<Key, Entry> entries_;
};

}  // namespace ocblas::driver
