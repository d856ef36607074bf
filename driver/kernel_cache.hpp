#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <memory>
#include <mutex>
#include <type_traits>
#include <unordered_map>

namespace ocblas::driver {

/// A kernel that is ready to launch on the kind of device that loaded it. Destroying it is safe
/// while launches are in flight.
class LoadedKernel {
 public:
  virtual ~LoadedKernel() = default;

  /// What its spec points at, so that the address stands for nothing else while the kernel lives.
  std::shared_ptr<const void> subject;
};

/// A context's kernels, by spec. Safe under threads: each kernel is made once, and making one
/// holds up only the callers that want the same. `make()` runs on a miss; if it throws, the next
/// call tries again.
class KernelCache {
 public:
  /// Of the kernels that were only ever borrowed.
  static constexpr size_t kCapacity = 1024;

  /// The kernel then stays until the cache goes. This is for the fixed set of named kernels, and
  /// for those that are captured in a graph.
  template <class Spec, class Make>
  const LoadedKernel& get(const Spec& spec, const Make& make) {
    const Key key = key_of(spec);
    std::atomic<const Entry*>& slot = kept_[Hash()(key) >> (64 - kSlotBits)];
    const Entry* recent = slot.load(std::memory_order_acquire);
    if (recent != nullptr && are_equal(recent->key, key)) return *recent->kernel;

    const std::shared_ptr<Entry> entry = made(entry_for(key, true), make);
    slot.store(entry.get(), std::memory_order_release);
    return *entry->kernel;
  }

  /// The kernel may be dropped once the pointer has been, and newer ones need its place.
  template <class Spec, class Make>
  std::shared_ptr<const LoadedKernel> borrow(const Spec& spec, const Make& make) {
    std::shared_ptr<Entry> entry = made(entry_for(key_of(spec), false), make);
    const LoadedKernel* kernel = entry->kernel.get();
    return {std::move(entry), kernel};
  }

 private:
  using Key = std::array<uint64_t, 5>;

  struct Hash {
    size_t operator()(const Key& key) const noexcept {
      constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
      uint64_t hash = 0;
      for (const uint64_t word : key) hash = (hash + word) * kGoldenRatio;
      return hash;
    }
  };

  struct Entry {
    explicit Entry(const Key& its_key) : key(its_key) {}

    Key key;
    std::mutex making;
    std::atomic<bool> is_made = false;
    std::unique_ptr<LoadedKernel> kernel;
    // These two are under the cache's mutex.
    bool is_kept = false;
    uint64_t last_use = 0;
  };

  static constexpr int kSlotBits = 10;

  template <class Spec>
  static Key key_of(const Spec& spec) {
    static_assert(std::has_unique_object_representations_v<Spec> && sizeof(Spec) <= sizeof(Key));
    Key key{};
    std::memcpy(key.data(), &spec, sizeof(Spec));
    return key;
  }

  /// Word by word: memcmp's wide loads would stall on a key that has just been written.
  static bool are_equal(const Key& a, const Key& b) {
    uint64_t difference = 0;
    for (size_t i = 0; i < a.size(); ++i) difference |= a[i] ^ b[i];
    return difference == 0;
  }

  template <class Make>
  static std::shared_ptr<Entry> made(std::shared_ptr<Entry> entry, const Make& make) {
    if (entry->is_made.load(std::memory_order_acquire)) return entry;
    const std::lock_guard lock(entry->making);
    if (!entry->kernel) entry->kernel = make();
    entry->is_made.store(true, std::memory_order_release);
    return entry;
  }

  std::shared_ptr<Entry> entry_for(const Key& key, bool keep);

  /// Kept entries by hash, so that a warm `get` takes no lock.
  std::array<std::atomic<const Entry*>, size_t{1} << kSlotBits> kept_{};
  std::mutex mutex_;
  std::unordered_map<Key, std::shared_ptr<Entry>, Hash> entries_;
  size_t kept_count_ = 0;
  uint64_t uses_ = 0;
};

}  // namespace ocblas::driver
