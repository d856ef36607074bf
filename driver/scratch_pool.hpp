#pragma once

#include <atomic>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <thread>
#include <unordered_map>
#include <vector>

#include "driver/device.hpp"

namespace ocblas::driver {

/// This holds a context's scratch memory: an arena for each stream, and one for each stream of each
/// capture. It is thread-safe. The methods need the device's context current.
class ScratchPool {
  struct Arena;

 public:
  static constexpr size_t kTicketBytes = size_t{16} << 10;
  static constexpr size_t kAlignment = 256;
  /// This limits the streams that have an arena, since nobody tells us when a foreign one dies.
  static constexpr size_t kMaxStreams = 128;
  /// So much of dead graphs' memory is kept for the next ones.
  static constexpr size_t kSpareBytes = size_t{4} << 20;

  /// A lease gives launches on an arena's stream the sole use of that arena.
  class Lease {
   public:
    /// The tickets are zero, and each launch must leave them so.
    uint64_t tickets() const;
    uint64_t data() const;

   private:
    friend ScratchPool;
    explicit Lease(std::shared_ptr<Arena> arena);

    std::shared_ptr<Arena> arena_;
    std::unique_lock<std::mutex> lock_;
  };

  /// Waits for the stream's other lease, if there is one.
  Lease lease(Device& device, Stream stream, bool is_capturing, size_t bytes);

  /// Forgets a stream that is about to be destroyed. Unless it is being captured, it must have
  /// finished.
  void forget(Stream stream, bool is_capturing);

  /// Frees what dead graphs have left, but for kSpareBytes. It must not be called during a capture.
  void trim();

 private:
  struct Block {
    OwnedMemory memory;
    size_t bytes = 0;
  };

  struct Arena {
    std::mutex mutex;
    Block tickets;
    /// The last block is the current one. Earlier launches may still use the others.
    std::vector<Block> data;
  };

  struct OfStream {
    std::shared_ptr<Arena> arena;
    Stream stream;
    uint64_t last_use;
  };

  struct OfCapture {
    std::shared_ptr<Arena> arena;
    uint64_t capture;
    Stream stream;
    /// This is set only for the per-thread stream.
    std::thread::id thread;
    std::weak_ptr<void> graph;
  };

  std::shared_ptr<Arena> arena_of_stream(Device& device, Stream stream);
  std::shared_ptr<Arena> arena_of_capture(Device& device, Stream stream);
  Block new_tickets(Device& device, Stream stream, bool is_capturing);
  Block take_spare(size_t bytes);
  Block allocate(Device& device, size_t bytes);
  void free_spares_beyond(size_t kept_bytes);

  // These need the mutex.
  std::vector<std::shared_ptr<Arena>> remove_oldest_streams();
  void collect_from_dead_graphs();

  /// This is shared with the graphs, which may outlive the pool.
  std::shared_ptr<std::atomic<bool>> a_graph_has_died_ = std::make_shared<std::atomic<bool>>();
  std::mutex mutex_;
  /// The key is the stream's id, since addresses are reused.
  std::unordered_map<uint64_t, OfStream> streams_;
  std::list<OfCapture> captures_;
  /// No work uses these blocks.
  std::vector<Block> spares_;
  uint64_t uses_ = 0;
};

}  // namespace ocblas::driver
