#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>

namespace ocblas::ptxgen::sim {

/// The simulated device's memory. Its addresses are host addresses, it knows for each byte
/// whether anything wrote it, and untouched pages cost nothing. Not thread-safe.
class GlobalMemory {
 public:
  static constexpr size_t kCapacity = size_t{64} << 30;

  GlobalMemory() = default;
  GlobalMemory(const GlobalMemory&) = delete;
  GlobalMemory& operator=(const GlobalMemory&) = delete;
  ~GlobalMemory();

  /// Nothing if the memory is full.
  std::optional<uint64_t> allocate(size_t bytes);
  /// False if no live allocation starts there.
  bool release(uint64_t address);

  /// From `address` to the end of its live allocation, or 0 if it is in none.
  size_t bytes_from(uint64_t address) const;
  /// Whether the address is in or just beside an allocation, live or lately freed.
  bool owns(uint64_t address) const;

  /// Copies between any host and device addresses. Unwritten bytes stay so at their destination.
  void copy(uint64_t to, uint64_t from, size_t bytes);

  // A kernel's accesses. They throw Trap, also for host memory unless that is allowed.
  void read(uint64_t address, void* into, size_t bytes, bool host_allowed) const;
  void write(uint64_t address, const void* from, size_t bytes, bool host_allowed);

 private:
  /// One mapping: a guard zone, the data, a guard zone, and a flag for each byte of data.
  struct Allocation {
    std::byte* mapping;
    size_t size;
    bool live;

    size_t mapped_bytes() const;
    uint64_t begin() const;
  };

  const Allocation* find(uint64_t address) const;
  /// The range's "written" flags, or null for host memory.
  std::byte* flags(uint64_t address, size_t bytes, bool host_allowed) const;

  std::map<uint64_t, Allocation> allocations_;  ///< by the mapping's address
  std::deque<uint64_t> freed_;  ///< still reserved, so that a stale pointer is recognised
  size_t used_ = 0;
};

}  // namespace ocblas::ptxgen::sim
