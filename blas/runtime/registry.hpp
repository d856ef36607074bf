// This file maps the ids that C callers hold to handles, expressions and graphs. An id is not an
// address. It names a slot in a table that is never freed, and has a serial number that tells its
// object from the slot's later ones. So a stale id is recognised without touching freed memory, and
// without a lock.
#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string_view>
#include <utility>

#include "blas/checks/error.hpp"

namespace ocblas::blas {

/// Returns a number that differs from every earlier one, whatever kind of object that went to.
uint64_t next_serial();

[[noreturn]] void refuse_stale(std::string_view kind, const void* id);
[[noreturn]] void refuse_too_many(std::string_view kind, uint64_t limit);

/// Owns the objects of one kind that were handed to C callers. T names its `kKind` and its `Id`,
/// which is the C type. Nothing here has a destructor, since users free their objects in theirs.
template <class T>
class Registry {
  struct Slot;

 public:
  using Id = typename T::Id;

  /// Keeps an object alive for a scope, even if another thread destroys it meanwhile.
  class Pin {
   public:
    Pin(const Pin&) = delete;
    Pin& operator=(const Pin&) = delete;
    ~Pin() {
      if ((slot_.state.fetch_sub(1, std::memory_order_acq_rel) & kLowBits) == 1) release(slot_);
    }

    T& operator*() const { return *slot_.object; }
    T* operator->() const { return slot_.object; }

   private:
    friend Registry;
    explicit Pin(Slot& slot) : slot_(slot) {}

    Slot& slot_;
  };

  static Id add(std::unique_ptr<T> object) {
    const uint64_t serial = next_serial() << kIndexBits;
    Slot& slot = take_slot();
    slot.object = object.release();
    slot.state.store(serial | kLive, std::memory_order_release);
    return std::bit_cast<Id>(serial | slot.index);
  }

  /// Throws Refusal unless the object is live. `name` is that of the C argument.
  static Pin find(Id id, std::string_view name = T::kKind) {
    if (id == nullptr) refuse_null(name);
    const auto bits = std::bit_cast<uint64_t>(id);
    Slot* const slot = slot_at(bits & kLowBits);
    if (slot == nullptr || !try_pin(*slot, bits)) refuse_stale(T::kKind, id);
    return Pin(*slot);
  }

  /// Makes the id stale. The object is deleted with its last pin.
  static void remove(Id id) {
    const Pin pin = find(id);
    if ((pin.slot_.state.fetch_and(~kLive) & kLive) == 0) refuse_stale(T::kKind, id);
  }

  template <class Visit>
  static void for_each(const Visit& visit) {
    for (uint64_t index = 0, count = slot_count_; index < count; ++index) {
      Slot& slot = *slot_at(index);
      if (try_pin(slot, slot.state)) visit(*Pin(slot));
    }
  }

 private:
  // The high bits of an id and of a slot's state are the serial number. The low bits are the slot's
  // index in an id, and kLive plus the number of pins in a state.
  static constexpr int kIndexBits = 24;
  static constexpr uint64_t kLowBits = (uint64_t{1} << kIndexBits) - 1;
  static constexpr uint64_t kLive = uint64_t{1} << (kIndexBits - 1);
  static constexpr uint64_t kChunkSlots = 1024;

  /// Each slot has its own cache line, so that threads with a handle each do not slow one another.
  struct alignas(64) Slot {
    std::atomic<uint64_t> state = 0;
    T* object = nullptr;
    Slot* next_free = nullptr;
    uint64_t index = 0;
  };
  using Chunk = std::array<Slot, kChunkSlots>;

  static Slot* slot_at(uint64_t index) {
    Chunk* const chunk = chunks_[index / kChunkSlots].load(std::memory_order_acquire);
    return chunk == nullptr ? nullptr : &(*chunk)[index % kChunkSlots];
  }

  static bool try_pin(Slot& slot, uint64_t id) {
    const uint64_t wanted = (id & ~kLowBits) | kLive;
    uint64_t state = slot.state.load(std::memory_order_relaxed);
    while ((state & ~(kLive - 1)) == wanted) {
      if (slot.state.compare_exchange_weak(state, state + 1, std::memory_order_acquire))
        return true;
    }
    return false;
  }

  static Slot& take_slot() {
    const std::lock_guard lock(mutex_);
    if (first_free_ != nullptr) return *std::exchange(first_free_, first_free_->next_free);
    const uint64_t index = slot_count_;
    if (index > kLowBits) refuse_too_many(T::kKind, index);
    if (index % kChunkSlots == 0) chunks_[index / kChunkSlots] = new Chunk;
    Slot& slot = *slot_at(index);
    slot.index = index;
    slot_count_ = index + 1;
    return slot;
  }

  [[gnu::noinline]] static void release(Slot& slot) {
    delete std::exchange(slot.object, nullptr);
    const std::lock_guard lock(mutex_);
    slot.next_free = std::exchange(first_free_, &slot);
  }

  static inline constinit std::array<std::atomic<Chunk*>, (kLowBits + 1) / kChunkSlots> chunks_{};
  static inline constinit std::atomic<uint64_t> slot_count_ = 0;
  static inline constinit std::mutex mutex_;
  static inline constinit Slot* first_free_ = nullptr;
};

}  // namespace ocblas::blas
