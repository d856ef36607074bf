#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <type_traits>
#include <unordered_map>
#include <vector>

#include "driver/stream.hpp"
#include "ptxgen/ir/kernel.hpp"

/// This file keeps a context's loaded kernels, and unloads those that have gone unused.
namespace ocblas::driver {

/// This is a kernel that is ready to launch on the kind of device that loaded it. Destroying it
/// need not wait for launches in flight.
class LoadedKernel {
 public:
  virtual ~LoadedKernel() = default;

  /// This keeps alive what the spec points at, so that the address stands for nothing else while
  /// the kernel lives.
  std::shared_ptr<const void> subject;
  /// This is false if the context has no room for one of the kernel's clusters.
  bool can_launch = true;
  /// Each launch must have been packed for these types.
  ptxgen::ParameterHash parameters;
};

/// This caches a context's kernels by spec. It is thread-safe: each kernel is made once, and making
/// one holds up only the callers that want the same. `make()` runs on a miss; if it throws, the
/// next call tries again.
class KernelCache {
 public:
  /// This limits the number of borrowed kernels that no graph holds.
  static constexpr size_t kCapacity = 1024;

  /// The kernel then stays until the cache goes. This is for the fixed set of named kernels.
  template <class Spec, class Make>
  const LoadedKernel& get(const Spec& spec, const Make& make) {
    const Key key = key_of(spec);
    std::atomic<const Entry*>& slot = kept_[Hash()(key) >> (64 - kSlotBits)];
    const Entry* recent = slot.load(std::memory_order_acquire);
    if (recent != nullptr && are_equal(recent->key, key)) return *recent->kernel;

    const std::shared_ptr<Entry> entry = made(kept_entry(key), make);
    slot.store(entry.get(), std::memory_order_release);
    return *entry->kernel;
  }

  /// Returns a kernel for launches on `stream`, or for no launch. It may be evicted once the
  /// pointer has been dropped and newer kernels need its place.
  template <class Spec, class Make>
  std::shared_ptr<const LoadedKernel> borrow(const Spec& spec, const Make& make,
                                             std::optional<Stream> stream = std::nullopt) {
    return kernel_of(made(borrowed_entry(key_of(spec), stream), make));
  }

  using GiveToGraph = std::function<void(std::shared_ptr<void> token)>;

  /// Returns a kernel for launches into a capture. It stays for as long as the graph holds its
  /// token.
  template <class Spec, class Make>
  std::shared_ptr<const LoadedKernel> capture(const Spec& spec, const Make& make,
                                              uint64_t capture_id, const GiveToGraph& give) {
    std::shared_ptr<Entry> entry = made(borrowed_entry(key_of(spec), std::nullopt), make);
    give_to_graph(*entry, capture_id, give);
    return kernel_of(std::move(entry));
  }

  /// Unloads the evicted kernels that no stream is running. If some were launched on `stream`, it
  /// first calls `wait` for that one. Other streams may be gone or in a capture, so their kernels
  /// stay until a call for their stream, or until kCapacity newer ones are waiting too.
  void unload_evicted(std::optional<Stream> stream, const std::function<void()>& wait);

  /// Forgets a stream that has finished and gets no more work.
  void forget(Stream stream);

 private:
  using Key = std::array<uint64_t, 14>;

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
    // The rest is under the cache's mutex.
    bool is_kept = false;
    uint64_t last_use = 0;
    /// These are the keys of the streams that may still be running it, or 0. If there are too many,
    /// the last is kSeveral.
    std::array<uintptr_t, 8> streams{};
    uint64_t last_capture = 0;
    std::vector<std::weak_ptr<void>> graphs;
  };

  using Entries = std::vector<std::shared_ptr<Entry>>;

  static constexpr int kSlotBits = 10;
  static constexpr uintptr_t kSeveral = ~uintptr_t{0};

  template <class Spec>
  static Key key_of(const Spec& spec) {
    static_assert(std::has_unique_object_representations_v<Spec> && sizeof(Spec) <= sizeof(Key));
    Key key{};
    std::memcpy(key.data(), &spec, sizeof(Spec));
    return key;
  }

  /// Compares word by word, since memcmp's wide loads would stall on a key that was just written.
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

  static std::shared_ptr<const LoadedKernel> kernel_of(std::shared_ptr<Entry> entry) {
    const LoadedKernel* kernel = entry->kernel.get();
    return {std::move(entry), kernel};
  }

  std::shared_ptr<Entry> kept_entry(const Key& key);
  std::shared_ptr<Entry> borrowed_entry(const Key& key, std::optional<Stream> stream);
  void give_to_graph(Entry& entry, uint64_t capture, const GiveToGraph& give);

  // These need the mutex.
  const std::shared_ptr<Entry>& entry_for(const Key& key);
  void evict();

  /// This holds kept entries by hash, so that a warm `get` takes no lock.
  std::array<std::atomic<const Entry*>, size_t{1} << kSlotBits> kept_{};
  std::mutex mutex_;
  std::unordered_map<Key, std::shared_ptr<Entry>, Hash> entries_;
  /// These entries are evicted but still loaded. The oldest comes first.
  Entries evicted_;
  size_t kept_count_ = 0;
  size_t evict_at_ = kCapacity;
  uint64_t uses_ = 0;
};

}  // namespace ocblas::driver
