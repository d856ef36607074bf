#pragma once

#include <map>
#include <vector>

#include "ptxgen/sim/shared_memory.hpp"

namespace ocblas::ptxgen::sim {

/// The shared memories of a cluster's blocks, and what they send each other. All its blocks must
/// wait for an mbarrier together, and only once. Faults throw Trap.
class Cluster {
 public:
  Cluster(size_t blocks, size_t shared_bytes) : shared_(blocks, SharedMemory(shared_bytes)) {}

  static uint64_t address_in(uint64_t rank, uint64_t address) {
    return rank << kRankShift | address;
  }

  SharedMemory& shared(uint32_t rank) { return shared_[rank]; }

  void init_mbarrier(uint32_t rank, uint32_t mbarrier, uint32_t arrivals);
  void expect_bytes(uint32_t rank, uint32_t mbarrier, uint32_t bytes);
  /// Both addresses are from `address_in`. The bytes arrive only when they are waited for.
  void send(uint32_t address, std::span<const std::byte> bytes, uint32_t mbarrier);

  // Once every block has come so far.
  void meet();
  void deliver(uint32_t mbarrier);
  void end() const;

 private:
  static constexpr int kRankShift = 24;

  struct Mbarrier {
    int64_t arrivals;
    int64_t bytes = 0;
    bool is_published = false;
    std::vector<std::pair<uint32_t, std::vector<std::byte>>> sent{};
  };

  Mbarrier& find(uint64_t mbarrier);

  std::vector<SharedMemory> shared_;
  std::map<uint64_t, Mbarrier> mbarriers_;
};

}  // namespace ocblas::ptxgen::sim
