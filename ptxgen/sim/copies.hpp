// Queues a warp's cp.async copies. Each claims its target at once and fills it as late as it may,
// so that a missing wait or barrier traps.

#pragma once

#include <array>
#include <deque>
#include <vector>

#include "ptxgen/sim/shared_memory.hpp"

namespace ocblas::ptxgen::sim {

class Copies {
 public:
  struct Copy {
    uint32_t thread;
    uint64_t address;
    size_t size;
    ByteMask undefined = 0;
    std::array<std::byte, kVectorBytes> bytes{};
  };

  void start(const Copy& copy, const Timeline& timeline, SharedMemory& shared) {
    shared.start_copy({timeline, copy.thread}, copy.address, copy.size);
    open_.push_back(copy);
  }

  void commit() { groups_.emplace_back().swap(open_); }

  void wait(size_t pending, const Timeline& timeline, SharedMemory& shared) {
    for (; groups_.size() > pending; groups_.pop_front()) {
      for (const Copy& copy : groups_.front()) {
        shared.write({timeline, copy.thread}, copy.address, {copy.bytes.data(), copy.size},
                     copy.undefined);
      }
    }
  }

  void clear() {
    open_.clear();
    groups_.clear();
  }

 private:
  std::vector<Copy> open_;
  std::deque<std::vector<Copy>> groups_;
};

}  // namespace ocblas::ptxgen::sim
