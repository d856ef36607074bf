#pragma once

#include <array>
#include <deque>
#include <vector>

#include "ptxgen/sim/shared_memory.hpp"

namespace ocblas::ptxgen::sim {

/// A warp's asynchronous copies. Each spoils its target at once and fills it as late as it may, so
/// that a missing wait or barrier traps.
class Copies {
 public:
  struct Copy {
    int thread;
    uint64_t address;
    size_t size;
    std::array<std::byte, 16> bytes{};
  };

  void start(const Copy& copy, SharedMemory& shared) {
    shared.spoil(copy.thread, copy.address, copy.size);
    open_.push_back(copy);
  }

  void commit() { groups_.emplace_back().swap(open_); }

  void wait(size_t pending, SharedMemory& shared) {
    for (; groups_.size() > pending; groups_.pop_front()) {
      for (const Copy& copy : groups_.front())
        shared.write(copy.thread, copy.address, {copy.bytes.data(), copy.size});
    }
  }

 private:
  std::vector<Copy> open_;
  std::deque<std::vector<Copy>> groups_;
};

}  // namespace ocblas::ptxgen::sim
