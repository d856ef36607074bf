// Holds the simulated device's global memory, and checks each access to it.

#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>

namespace ocblas::ptxgen::sim {

/// Its addresses are host addresses, it knows for each byte
/// whether anything wrote it, and untouched pages cost nothing. It is not thread-safe.
class GlobalMemory {
 public:
  static constexpr size_t kCapacity = size_t{64} << 30;

  GlobalMemory() = default;
  GlobalMemory(const GlobalMemory&) = delete;
  GlobalMemory& operator=(const GlobalMemory&) = delete;
  ~GlobalMemory();

  /// Returns nothing if the memory is full.
  std::optional<uint64_t> allocate(size_t bytes);
  /// Returns false if no live allocation starts there.
  bool release(uint64_t address);

  /// Returns the bytes from `address` to the end of its live allocation, or 0 if it is in none.
  size_t bytes_from(uint64_t address) const;
  /// Returns true if the address is in or just beside an allocation, live or lately freed.
  bool owns(uint64_t address) const;

  /// Copies between any host and device addresses. Unwritten bytes stay so at their destination.
  void copy(uint64_t to, uint64_t from, size_t bytes);

  // These are a kernel's accesses. They throw Trap, also for host memory unless that is allowed.
  void read(uint64_t address, void* into, size_t bytes, bool host_allowed) const;
  void write(uint64_t address, const void* from, size_t bytes, bool host_allowed);

 private:
  /// One mapping holds a guard zone, the data, a guard zone, and a flag for each byte of data.
  struct Allocation {
    std::byte* mapping;
    size_t size;
    bool live;

    size_t mapped_bytes() const;
    uint64_t begin() const;
  };

  const Allocation* find(uint64_t address) const;
  /// Returns the range's "written" flags, or null for host memory.
  std::byte* flags(uint64_t address, size_t bytes, bool host_allowed) const;

  /// The key is the mapping's address.
  std::map<uint64_t, Allocation> allocations_;
  /// These stay reserved, so that a stale pointer is recognised.
  std::deque<uint64_t> freed_;
  size_t used_ = 0;
};

}  // namespace ocblas::ptxgen::sim
