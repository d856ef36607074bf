// Freeing memory may wait for the whole device, so it is done rarely and never under the pool's
// mutex.

#include "driver/scratch_pool.hpp"

#include <algorithm>
#include <bit>

#include "driver/error.hpp"
#include "ptxgen/text.hpp"

namespace ocblas::driver {
namespace {

constexpr size_t kSmallestBlock = size_t{32} << 10;
/// All the sizes up to this one come to 2.7 MiB, so an arena can keep those it has outgrown.
constexpr size_t kLargestSmallBlock = size_t{2} << 20;
constexpr size_t kLargestStep = size_t{64} << 20;

static_assert(ScratchPool::kTicketBytes < kSmallestBlock, "spare tickets are known by their size");

/// Rounds up to one of a few sizes, so that growth is rare and a spare block fits again.
size_t block_size(size_t bytes) {
  if (bytes <= kLargestSmallBlock) {
    size_t size = kSmallestBlock;
    while (size < bytes) size *= 4;
    return size;
  }
  const size_t step = std::min(std::bit_floor(bytes) / 8, kLargestStep);
  // The sum may wrap.
  return std::max(bytes, (bytes + step - 1) / step * step);
}

/// Zeroes on a stream of its own, which neither joins a capture nor waits for the legacy stream.
void zero_at_once(Device& device, void* pointer, size_t bytes) {
  const auto destroy = [&](Stream stream) {
    try {
      device.destroy_stream(stream);
    } catch (const DeviceError&) {  // The launch that follows reports a broken context.
    }
  };
  const std::unique_ptr<CUstream_st, decltype(destroy)> aside(device.create_stream(), destroy);
  device.zero(pointer, bytes, aside.get());
  device.synchronize(aside.get());
}

}  // namespace

ScratchPool::Lease::Lease(std::shared_ptr<Arena> arena)
    : arena_(std::move(arena)), lock_(arena_->mutex) {}

uint64_t ScratchPool::Lease::tickets() const {
  return std::bit_cast<uint64_t>(arena_->tickets.memory.get());
}

uint64_t ScratchPool::Lease::data() const {
  if (arena_->data.empty()) return 0;
  return std::bit_cast<uint64_t>(arena_->data.back().memory.get());
}

ScratchPool::Lease ScratchPool::lease(Device& device, Stream stream, bool is_capturing,
                                      size_t bytes) {
  if (!is_capturing) trim();
  Lease lease(is_capturing ? arena_of_capture(device, stream) : arena_of_stream(device, stream));
  Arena& arena = *lease.arena_;
  if (!arena.tickets.memory) arena.tickets = new_tickets(device, stream, is_capturing);
  if (arena.data.empty() || arena.data.back().bytes < bytes) {
    if (!is_capturing && bytes > kLargestSmallBlock && !arena.data.empty()) {
      device.synchronize(stream);
      arena.data.clear();
    }
    const size_t size = block_size(bytes);
    Block spare = take_spare(size);
    arena.data.push_back(spare.memory ? std::move(spare) : allocate(device, size));
  }
  return lease;
}

void ScratchPool::forget(Stream stream, bool is_capturing) {
  std::vector<std::shared_ptr<Arena>> dropped;
  const std::lock_guard lock(mutex_);
  // The next stream at this address may be another branch of the same capture.
  for (OfCapture& entry : captures_) {
    if (entry.stream == stream) entry.stream = nullptr;
  }
  if (is_capturing) return;
  std::erase_if(streams_, [&](const auto& entry) {
    if (entry.second.stream == stream) dropped.push_back(entry.second.arena);
    return entry.second.stream == stream;
  });
}

void ScratchPool::trim() {
  if (a_graph_has_died_->load(std::memory_order_relaxed) && a_graph_has_died_->exchange(false)) {
    free_spares_beyond(kSpareBytes);
  }
}

std::shared_ptr<ScratchPool::Arena> ScratchPool::arena_of_stream(Device& device, Stream stream) {
  const uint64_t id = device.stream_id(stream);
  std::vector<std::shared_ptr<Arena>> dropped;
  const std::lock_guard lock(mutex_);
  auto found = streams_.find(id);
  if (found == streams_.end()) {
    if (streams_.size() >= kMaxStreams) dropped = remove_oldest_streams();
    found = streams_.emplace(id, OfStream{std::make_shared<Arena>(), stream, 0}).first;
  }
  found->second.last_use = ++uses_;
  return found->second.arena;
}

// A capturing stream has no id to ask for, so its address stands for it.
std::shared_ptr<ScratchPool::Arena> ScratchPool::arena_of_capture(Device& device, Stream stream) {
  const uint64_t capture = device.capture_id(stream);
  const auto thread = is_per_thread(stream) ? std::this_thread::get_id() : std::thread::id();
  const std::lock_guard lock(mutex_);
  const auto found = std::find_if(captures_.rbegin(), captures_.rend(), [&](const OfCapture& e) {
    return e.capture == capture && e.stream == stream && e.thread == thread;
  });
  if (found != captures_.rend()) return found->arena;

  collect_from_dead_graphs();
  const std::shared_ptr<void> token(nullptr, [died = a_graph_has_died_](void*) { *died = true; });
  device.give_to_graph(stream, token);
  captures_.push_back({std::make_shared<Arena>(), capture, stream, thread, token});
  return captures_.back().arena;
}

ScratchPool::Block ScratchPool::new_tickets(Device& device, Stream stream, bool is_capturing) {
  if (Block spare = take_spare(kTicketBytes); spare.memory) return spare;
  Block block = allocate(device, kTicketBytes);
  if (is_capturing) {
    zero_at_once(device, block.memory.get(), block.bytes);
  } else {
    device.zero(block.memory.get(), block.bytes, stream);
  }
  return block;
}

ScratchPool::Block ScratchPool::take_spare(size_t bytes) {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find(spares_, bytes, &Block::bytes);
  if (found == spares_.end()) return {};
  Block block = std::move(*found);
  spares_.erase(found);
  return block;
}

ScratchPool::Block ScratchPool::allocate(Device& device, size_t bytes) {
  for (bool is_last_try = false;; is_last_try = true) {
    try {
      return {device.allocate_owned(bytes), bytes};
    } catch (const DeviceError& error) {
      if (error.failure() != Failure::out_of_memory) throw;
      if (is_last_try) {
        throw DeviceError(Failure::out_of_memory, format_text("{} of scratch", error.what()));
      }
    }
    free_spares_beyond(0);
  }
}

void ScratchPool::free_spares_beyond(size_t kept_bytes) {
  std::vector<Block> dropped;
  const std::lock_guard lock(mutex_);
  collect_from_dead_graphs();
  for (Block& block : spares_) {
    if (block.bytes <= kept_bytes) {
      kept_bytes -= block.bytes;
    } else {
      dropped.push_back(std::move(block));
    }
  }
  std::erase_if(spares_, [](const Block& block) { return !block.memory; });
}

std::vector<std::shared_ptr<ScratchPool::Arena>> ScratchPool::remove_oldest_streams() {
  std::vector<std::pair<uint64_t, uint64_t>> ids_by_age;
  for (const auto& [id, entry] : streams_) {
    const bool is_leased = entry.arena.use_count() > 1;
    if (!is_leased) ids_by_age.emplace_back(entry.last_use, id);
  }
  std::ranges::sort(ids_by_age);
  ids_by_age.resize(std::min(ids_by_age.size(), kMaxStreams / 4));
  std::vector<std::shared_ptr<Arena>> removed;
  removed.reserve(ids_by_age.size());
  for (const auto& [last_use, id] : ids_by_age) {
    removed.push_back(std::move(streams_.extract(id).mapped().arena));
  }
  return removed;
}

void ScratchPool::collect_from_dead_graphs() {
  captures_.remove_if([this](const OfCapture& entry) {
    if (!entry.graph.expired()) return false;
    Arena& arena = *entry.arena;
    // A capture that fails may lose its graph while the arena is leased.
    const std::unique_lock lock(arena.mutex, std::try_to_lock);
    if (!lock) return false;
    if (arena.tickets.memory) spares_.push_back(std::move(arena.tickets));
    for (; !arena.data.empty(); arena.data.pop_back()) {
      spares_.push_back(std::move(arena.data.back()));
    }
    return true;
  });
}

}  // namespace ocblas::driver
