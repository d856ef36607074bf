// Keeps the history of each byte of shared memory, and traps an access that conflicts with it.

#include "ptxgen/sim/shared_memory.hpp"

#include <cstring>
#include <utility>

#include "ptxgen/sim/trap.hpp"
#include "ptxgen/text.hpp"

namespace ocblas::ptxgen::sim {
namespace {

[[noreturn]] void trap_at(TrapKind kind, uint64_t address, std::string_view fault) {
  throw Trap(kind, format_text("shared memory at offset {} {}", address, fault));
}

[[noreturn]] void trap_bounds(uint64_t address, size_t bytes, size_t size) {
  throw Trap(TrapKind::out_of_bounds,
             format_text("access of {} bytes at offset {} of {} bytes of shared memory", bytes,
                         static_cast<int64_t>(address), size));
}

constexpr std::string_view kUnfinishedCopy = "is read before its cp.async has been waited for";

}  // namespace

SharedMemory::SharedMemory(size_t bytes, uint32_t first_warp, uint32_t warps)
    : first_warp_(first_warp), warps_(warps), bytes_(bytes) {}

void SharedMemory::reset() {
  vectors_.assign((bytes_.size() + kVectorBytes - 1) / kVectorBytes, {});
  splits_.clear();
  warp_reads_.clear();
  async_reads_.clear();
  proxy_fences_.clear();
}

SharedMemory::Vector& SharedMemory::vector_at(uint64_t address, size_t bytes) {
  if (address > bytes_.size() || bytes > bytes_.size() - address)
    trap_bounds(address, bytes, bytes_.size());
  return vectors_[address / kVectorBytes];
}

inline std::span<SharedMemory::History> SharedMemory::histories(Vector& vector, uint64_t address,
                                                                size_t bytes) {
  if (!vector.is_split) {
    if (bytes == kVectorBytes) return {&vector.whole, 1};
    if (vector.split_index == UINT32_MAX) {
      vector.split_index = static_cast<uint32_t>(splits_.size());
      splits_.emplace_back();
    }
    splits_[vector.split_index].fill(vector.whole);
    vector.is_split = true;
  }
  return std::span(splits_[vector.split_index]).subspan(address % kVectorBytes, bytes);
}

std::span<uint32_t> SharedMemory::row_of(std::vector<uint32_t>& table, uint32_t columns,
                                         uint64_t address) {
  if (table.empty()) table.resize(vectors_.size() * columns);
  return std::span(table).subspan(address / kVectorBytes * columns, columns);
}

void SharedMemory::trap_race(uint32_t other_thread, uint64_t address) const {
  const std::string other = other_thread == Accessor::kWholeWarp
                                ? "other threads"
                                : format_text("thread {}", other_thread - first_warp_ * kLanes);
  throw Trap(TrapKind::shared_race,
             format_text("race with {} on shared memory at offset {}: a barrier is missing", other,
                         address));
}

inline void SharedMemory::check_write_is_over(const Accessor& by, const Write& write,
                                              uint64_t address, bool is_reading) const {
  if (write.kind == Write::Kind::async) {
    if (write.time <= by.timeline.known[write.who]) return;
    if (is_reading)
      trap_at(TrapKind::unwritten_read, address, "is read before its mbarrier has been waited for");
    trap_at(TrapKind::shared_race, address, "is written while other bytes may still arrive there");
  }
  if (write.kind == Write::Kind::pending_copy && is_reading)
    trap_at(TrapKind::unwritten_read, address, kUnfinishedCopy);
  if (write.kind != Write::Kind::none && !by.follows(write.who, write.time))
    trap_race(write.who, address);
}

// The thread's first fence after that time must happen before the access.
bool SharedMemory::has_fenced_since(const Accessor& by, uint32_t thread, uint32_t time) const {
  if (proxy_fences_.empty()) return false;
  const std::vector<uint32_t>& times = proxy_fences_[thread - first_warp_ * kLanes];
  const auto fence = std::ranges::lower_bound(times, time);
  return fence != times.end() && by.follows(thread, *fence);
}

void SharedMemory::check_proxy_fence(const Accessor& by, const Write& write,
                                     uint64_t address) const {
  if (has_fenced_since(by, write.who, write.time)) return;
  trap_at(TrapKind::missing_fence, address,
          "is read by wgmma or TMA, but its writer made no proxy fence before the barrier");
}

// An arrival at an mbarrier does not wait for its thread's loads, so TMA can overtake them. Where
// several warps have read, each one's first lane stands for it.
void SharedMemory::check_reads_are_fenced(const Accessor& by, uint64_t address, size_t bytes) {
  const auto check = [&](uint32_t thread, uint32_t time) {
    if (time == 0 || has_fenced_since(by, thread, time)) return;
    trap_at(TrapKind::missing_fence, address,
            "is written by TMA, but a thread that read it made no proxy fence before the barrier");
  };
  Reads last{};
  for (const History& history : histories(vector_at(address, bytes), address, bytes)) {
    if (std::exchange(last, history.reads) == history.reads) continue;
    if (!follows(by, last, address)) return;
    if (last.kind != Reads::Kind::several_warps) {
      check(last.thread, last.time);
      continue;
    }
    const std::span<const uint32_t> times = row_of(warp_reads_, warps_, address);
    for (uint32_t i = 0; i < warps_; ++i) check((first_warp_ + i) * kLanes, times[i]);
  }
}

void SharedMemory::check_async_reads_are_over(const Accessor& by, uint64_t address) {
  const std::span<const uint32_t> times = row_of(async_reads_, 2 * warps_, address);
  const Timeline& own = by.timeline;
  for (uint32_t i = 0; i < warps_; ++i) {
    const uint32_t warp = first_warp_ + i;
    if (times[i] > own.known[wgmmas_of(warp)]) {
      trap_at(TrapKind::shared_race, address,
              format_text("is written while a wgmma of warp {} may still be reading it", i));
    }
    const bool is_own = warp == own.warp && by.thread == own.storing_thread;
    if (times[warps_ + i] > (is_own ? own.finished_stores : own.known[tile_stores_of(warp)])) {
      trap_at(TrapKind::shared_race, address,
              format_text("is written while a TMA store of warp {} may still be reading it", i));
    }
  }
}

inline bool SharedMemory::follows(const Accessor& by, const Reads& reads, uint64_t address) {
  const Clock& known = by.timeline.known;
  switch (reads.kind) {
    case Reads::Kind::none: return true;
    case Reads::Kind::thread: return by.follows(reads.thread, reads.time);
    case Reads::Kind::several_lanes: return reads.time <= known[threads_of(reads.thread / kLanes)];
    case Reads::Kind::several_warps: break;
  }
  const bool is_in_block = by.timeline.warp - first_warp_ < warps_;
  if (is_in_block && reads.time < barriers_) return true;
  const std::span<const uint32_t> times = row_of(warp_reads_, warps_, address);
  for (uint32_t i = 0; i < warps_; ++i) {
    if (times[i] > known[threads_of(first_warp_ + i)]) return false;
  }
  return true;
}

inline SharedMemory::Reads SharedMemory::with_read(const Accessor& by, const Reads& reads,
                                                   uint64_t address) {
  const Timeline& own = by.timeline;
  const auto thread = static_cast<uint16_t>(by.thread);
  if (follows(by, reads, address)) return {own.now, thread, Reads::Kind::thread};
  const bool was_one_warp = reads.kind != Reads::Kind::several_warps;
  if (was_one_warp && reads.thread / kLanes == own.warp)
    return {own.now, thread, Reads::Kind::several_lanes};
  const std::span<uint32_t> times = row_of(warp_reads_, warps_, address);
  if (was_one_warp) {
    uint32_t& earlier = times[reads.thread / kLanes - first_warp_];
    earlier = std::max(earlier, reads.time);
  }
  times[own.warp - first_warp_] = own.now;
  return {barriers_, 0, Reads::Kind::several_warps};
}

ByteMask SharedMemory::read(const Accessor& by, uint64_t address, std::span<std::byte> into) {
  Vector& vector = vector_at(address, into.size());
  // The lanes of a warp often read the same vector, and then only the first two need be checked.
  const Reads& last = vector.whole.reads;
  if (!vector.is_split && last.kind == Reads::Kind::several_lanes && last.time == by.timeline.now &&
      last.thread / kLanes == by.timeline.warp) {
    std::memcpy(into.data(), &bytes_[address], into.size());
    return vector.whole.write.is_undefined ? all_of(into.size()) : 0;
  }
  const std::span<History> all = histories(vector, address, into.size());
  ByteMask undefined = 0;
  // Neighbouring bytes mostly have the same history, which is then checked only once.
  for (size_t i = 0; i < all.size();) {
    const History old = all[i];
    check_write_is_over(by, old.write, address, true);
    if (old.write.kind == Write::Kind::none)
      trap_at(TrapKind::unwritten_read, address, "is read, but nothing wrote it");
    const Reads reads = with_read(by, old.reads, address);
    for (; i < all.size() && all[i] == old; ++i) {
      all[i].reads = reads;
      if (old.write.is_undefined) undefined |= vector.is_split ? 1U << i : all_of(kVectorBytes);
    }
  }
  std::memcpy(into.data(), &bytes_[address], into.size());
  return undefined;
}

ByteMask SharedMemory::read_async(const Accessor& by, AsyncReader reader, uint32_t time,
                                  uint64_t address, std::span<std::byte, kVectorBytes> into) {
  Vector& vector = vector_at(address, kVectorBytes);
  const std::span<const History> all = histories(vector, address, kVectorBytes);
  ByteMask undefined = 0;
  for (size_t i = 0; i < all.size(); ++i) {
    const Write& write = all[i].write;
    if (i == 0 || write != all[i - 1].write) {
      check_write_is_over(by, write, address, true);
      if (write.kind == Write::Kind::thread) check_proxy_fence(by, write, address);
    }
    const bool is_stale =
        write.kind == Write::Kind::async && write.time < by.timeline.known[write.who];
    if (is_stale || write.is_undefined || write.kind == Write::Kind::none)
      undefined |= vector.is_split ? 1U << i : all_of(kVectorBytes);
  }
  const uint32_t first_column = reader == AsyncReader::wgmma ? 0 : warps_;
  row_of(async_reads_, 2 * warps_, address)[first_column + by.timeline.warp - first_warp_] = time;
  vector.has_async_reads = true;
  std::memcpy(into.data(), &bytes_[address], kVectorBytes);
  return undefined;
}

void SharedMemory::overwrite(const Accessor& by, uint64_t address, size_t bytes, Write write,
                             ByteMask undefined) {
  Vector& vector = vector_at(address, bytes);
  if (vector.has_async_reads) check_async_reads_are_over(by, address);
  const std::span<const History> old = histories(vector, address, bytes);
  for (size_t i = 0; i < old.size(); ++i) {
    if (i > 0 && old[i] == old[i - 1]) continue;
    check_write_is_over(by, old[i].write, address, false);
    const Reads& reads = old[i].reads;
    if (!follows(by, reads, address))
      trap_race(reads.kind == Reads::Kind::thread ? reads.thread : Accessor::kWholeWarp, address);
  }
  if (bytes == kVectorBytes && (undefined == 0 || undefined == all_of(bytes))) {
    write.is_undefined = undefined != 0;
    if (vector.has_async_reads) std::ranges::fill(row_of(async_reads_, 2 * warps_, address), 0);
    vector = {.whole = {write}, .split_index = vector.split_index};
    return;
  }
  for (size_t i = 0; i < bytes; ++i) {
    write.is_undefined = (undefined >> i & 1) != 0;
    histories(vector, address + i, 1)[0] = {write};
  }
}

void SharedMemory::write(const Accessor& by, uint64_t address, std::span<const std::byte> from,
                         ByteMask undefined) {
  overwrite(by, address, from.size(),
            {by.timeline.now, static_cast<uint16_t>(by.thread), Write::Kind::thread}, undefined);
  std::memcpy(&bytes_[address], from.data(), from.size());
}

void SharedMemory::start_copy(const Accessor& by, uint64_t address, size_t bytes) {
  overwrite(by, address, bytes,
            {by.timeline.now, static_cast<uint16_t>(by.thread), Write::Kind::pending_copy}, 0);
}

void SharedMemory::write_async(const Accessor& by, Phase phase, uint64_t address,
                               std::span<const std::byte> from, ByteMask undefined) {
  check_reads_are_fenced(by, address, from.size());
  overwrite(by, address, from.size(),
            {phase.number, static_cast<uint16_t>(phase.mbarrier), Write::Kind::async}, undefined);
  std::memcpy(&bytes_[address], from.data(), from.size());
}

void SharedMemory::fence_proxy(const Accessor& by) {
  proxy_fences_.resize(size_t{warps_} * kLanes);
  proxy_fences_[by.thread - first_warp_ * kLanes].push_back(by.timeline.now);
}

}  // namespace ocblas::ptxgen::sim
