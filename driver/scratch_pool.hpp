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

/// A context's scratch memory: an arena for each stream, and one for each stream of each capture.
/// Safe under threads. The methods need the device's context current.
class ScratchPool {
  struct Arena;

 public:
  static constexpr size_t kTicketBytes = size_t{16} << 10;
  static constexpr size_t kAlignment = 256;
  /// Of the streams that have an arena, since nobody tells us when a foreign one dies.
  static constexpr size_t kMaxStreams = 128;
  /// What is kept of dead graphs' memory, for the next ones.
  static constexpr size_t kSpareBytes = size_t{4} << 20;

  /// Sole use of an arena, by launches on its stream.
  class Lease {
   public:
    /// Zero, and to be left so.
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

  /// For a stream that is about to be destroyed. Unless it is being captured, it must have
  /// finished.
  void forget(Stream stream, bool is_capturing);

  /// Frees what dead graphs have left, but for kSpareBytes. Not for use during a capture.
  void trim();

 private:
  struct Block {
    OwnedMemory memory;
    size_t bytes = 0;
  };

  struct Arena {
    std::mutex mutex;
    Block tickets;
    std::vector<Block> data;  ///< the last is in use; earlier launches may still use the others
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
    std::thread::id thread;  ///< for the per-thread stream alone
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

  /// Shared with the graphs, which may outlive the pool.
  std::shared_ptr<std::atomic<bool>> a_graph_has_died_ = std::make_shared<std::atomic<bool>>();
  std::mutex mutex_;
  std::unordered_map<uint64_t, OfStream> streams_;  ///< by id, as addresses are used again
  std::list<OfCapture> captures_;
  std::vector<Block> spares_;  ///< no work uses them
  uint64_t uses_ = 0;
};

}  // namespace ocblas::driver
