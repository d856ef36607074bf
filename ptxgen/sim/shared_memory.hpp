// Holds one block's shared memory, and checks each access against the earlier ones. Two accesses to
// a byte race if either writes and neither happens before the other, whichever ran first.

#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "ptxgen/sim/clock.hpp"
#include "ptxgen/sim/undefined_bytes.hpp"

namespace ocblas::ptxgen::sim {

/// Names a phase of an mbarrier. The first phase has the number 1.
struct Phase {
  Agent mbarrier;
  uint32_t number;
};

/// These units read shared memory through the async proxy, after their instruction has issued.
enum class AsyncReader : uint8_t { wgmma, tile_store };

/// Every access lies within one aligned vector, and throws Trap if it is at fault.
class SharedMemory {
 public:
  SharedMemory(size_t bytes, uint32_t first_warp, uint32_t warps);

  /// Forgets every access, so that the memory can serve the next block.
  void reset();

  ByteMask read(const Accessor& by, uint64_t address, std::span<std::byte> into);
  void write(const Accessor& by, uint64_t address, std::span<const std::byte> from,
             ByteMask undefined = 0);
  /// Claims the target of a cp.async, which cannot be read until `write` fills it.
  void start_copy(const Accessor& by, uint64_t address, size_t bytes);
  /// Writes bytes that only those who have waited for `phase` may touch.
  void write_async(const Accessor& by, Phase phase, uint64_t address,
                   std::span<const std::byte> from, ByteMask undefined);
  /// Reads a vector, which stays in use until the reader's agent is known to have reached `time`.
  /// Unwritten bytes are undefined. So are stale ones, which came with an earlier phase of their
  /// mbarrier than the last that the warp has waited for.
  ByteMask read_async(const Accessor& by, AsyncReader reader, uint32_t time, uint64_t address,
                      std::span<std::byte, kVectorBytes> into);

  /// Lets the async proxy see what the thread has written so far.
  void fence_proxy(const Accessor& by);
  void pass_barrier() { ++barriers_; }

 private:
  /// Describes the last write. An async one has an mbarrier and a phase for its thread and time.
  struct Write {
    enum class Kind : uint8_t { none, thread, pending_copy, async };
    bool operator==(const Write&) const = default;

    uint32_t time = 0;
    uint16_t who = 0;
    Kind kind = Kind::none;
    bool is_undefined = false;
  };

  /// Describes the threads' reads since that write. If several warps have read, their times are in
  /// `warp_reads_`, and `time` counts the block's barriers.
  struct Reads {
    enum class Kind : uint16_t { none, thread, several_lanes, several_warps };
    bool operator==(const Reads&) const = default;

    uint32_t time = 0;
    uint16_t thread = 0;
    Kind kind = Kind::none;
  };

  struct History {
    bool operator==(const History&) const = default;

    Write write{};
    Reads reads{};
  };

  /// Most accesses take a whole vector, so its bytes share one history until one does not.
  struct Vector {
    History whole{};
    uint32_t split_index = UINT32_MAX;
    bool is_split = false;
    bool has_async_reads = false;
  };

  Vector& vector_at(uint64_t address, size_t bytes);
  std::span<History> histories(Vector& vector, uint64_t address, size_t bytes);
  std::span<uint32_t> row_of(std::vector<uint32_t>& table, uint32_t columns, uint64_t address);

  void check_write_is_over(const Accessor& by, const Write& write, uint64_t address,
                           bool is_reading) const;
  void check_proxy_fence(const Accessor& by, const Write& write, uint64_t address) const;
  bool has_fenced_since(const Accessor& by, uint32_t thread, uint32_t time) const;
  void check_reads_are_fenced(const Accessor& by, uint64_t address, size_t bytes);
  void check_async_reads_are_over(const Accessor& by, uint64_t address);
  bool follows(const Accessor& by, const Reads& reads, uint64_t address);
  Reads with_read(const Accessor& by, const Reads& reads, uint64_t address);
  void overwrite(const Accessor& by, uint64_t address, size_t bytes, Write write,
                 ByteMask undefined);
  [[noreturn]] void trap_race(uint32_t other_thread, uint64_t address) const;

  uint32_t first_warp_;
  uint32_t warps_;
  uint32_t barriers_ = 0;
  std::vector<std::byte> bytes_;
  std::vector<Vector> vectors_;
  std::vector<std::array<History, kVectorBytes>> splits_;
  // These tables have a row of times for each vector, and are made when first needed.
  std::vector<uint32_t> warp_reads_;
  std::vector<uint32_t> async_reads_;
  /// Lists the times of each thread's proxy fences.
  std::vector<std::vector<uint32_t>> proxy_fences_;
};

}  // namespace ocblas::ptxgen::sim
