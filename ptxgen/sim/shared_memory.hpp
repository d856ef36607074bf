#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace ocblas::ptxgen::sim {

/// One block's shared memory. Two threads race if they touch one byte with no barrier between
/// them and either of them writes, whichever happened to run first. Accesses throw Trap.
class SharedMemory {
 public:
  explicit SharedMemory(size_t bytes) : cells_(bytes) {}

  void read(int thread, uint64_t address, std::span<std::byte> into);
  void write(int thread, uint64_t address, std::span<const std::byte> from);
  /// As a write whose bytes have yet to come.
  void spoil(int thread, uint64_t address, size_t bytes);
  /// From another block, which no barrier of this one holds back: nothing may have written there.
  void receive(uint64_t address, std::span<const std::byte> from);
  void pass_barrier();

 private:
  static constexpr int kNobody = -1;
  static constexpr int kSeveral = -2;

  struct Cell {
    std::byte value{};
    bool written = false;
    int writer = kNobody;  ///< since the last barrier
    int reader = kNobody;
  };

  std::span<Cell> cells(uint64_t address, size_t bytes);
  static void require_alone(int thread, int other, uint64_t address);

  std::vector<Cell> cells_;
};

}  // namespace ocblas::ptxgen::sim
