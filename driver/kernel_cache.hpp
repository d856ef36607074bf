#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <map>
#include <memory>
#include <mutex>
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
    std::atomic<const Entry*>& slot = recent_[slot_of(key)];
    const Entry* recent = slot.load(std::memory_order_acquire);
    if (recent != nullptr && recent->key == key) return *recent->kernel;

    Entry& entry = entry_for(key);
    const std::lock_guard lock(entry.making);
    if (!entry.kernel) entry.kernel = make();
    slot.store(&entry, std::memory_order_release);
    return *entry.kernel;
  }

 private:
  using Key = std::array<uint64_t, 2>;

  struct Entry {
    explicit Entry(const Key& its_key) : key(its_key) {}

    Key key;
    std::unique_ptr<LoadedKernel> kernel;
    std::mutex making;
  };

  static constexpr int kSlotBits = 10;

  static size_t slot_of(const Key& key) {
    constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
    return (key[0] * kGoldenRatio + key[1]) * kGoldenRatio >> (64 - kSlotBits);
  }

  Entry& entry_for(const Key& key);

  /// Finished entries by hash, so that a warm call takes no lock.
  std::array<std::atomic<const Entry*>, size_t{1} << kSlotBits> recent_{};
  std::mutex mutex_;
  std::map<Key, Entry> entries_;
};

}  // namespace ocblas::driver
