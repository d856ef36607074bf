// Maps each allocation between guard zones, with a flag for each byte that has been written.

#include "ptxgen/sim/global_memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "ptxgen/sim/trap.hpp"
#include "ptxgen/text.hpp"

namespace ocblas::ptxgen::sim {
namespace {

constexpr size_t kGuardBytes = size_t{64} << 10;
constexpr size_t kFreedKept = 256;
constexpr int kMapFlags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
constexpr std::byte kWritten{1};

void* pointer(uint64_t address) { return std::bit_cast<void*>(address); }

}  // namespace

size_t GlobalMemory::Allocation::mapped_bytes() const { return 2 * (kGuardBytes + size); }

uint64_t GlobalMemory::Allocation::begin() const {
  return std::bit_cast<uint64_t>(mapping) + kGuardBytes;
}

GlobalMemory::~GlobalMemory() {
  for (const auto& [address, allocation] : allocations_) {
    munmap(allocation.mapping, allocation.mapped_bytes());
  }
}

std::optional<uint64_t> GlobalMemory::allocate(size_t bytes) {
  if (bytes > kCapacity - used_) return std::nullopt;
  Allocation allocation{.mapping = nullptr, .size = bytes, .live = true};
  void* mapping =
      mmap(nullptr, allocation.mapped_bytes(), PROT_READ | PROT_WRITE, kMapFlags, -1, 0);
  if (mapping == MAP_FAILED) return std::nullopt;
  allocation.mapping = static_cast<std::byte*>(mapping);
  allocations_.emplace(std::bit_cast<uint64_t>(mapping), allocation);
  used_ += bytes;
  return allocation.begin();
}

bool GlobalMemory::release(uint64_t address) {
  const auto found = allocations_.find(address - kGuardBytes);
  if (found == allocations_.end() || !found->second.live) return false;
  Allocation& allocation = found->second;
  allocation.live = false;
  used_ -= allocation.size;
  // This gives the pages back and keeps the addresses.
  madvise(allocation.mapping, allocation.mapped_bytes(), MADV_DONTNEED);
  mprotect(allocation.mapping, allocation.mapped_bytes(), PROT_NONE);

  freed_.push_back(found->first);
  if (freed_.size() > kFreedKept) {
    const Allocation oldest = allocations_.extract(freed_.front()).mapped();
    freed_.pop_front();
    munmap(oldest.mapping, oldest.mapped_bytes());
  }
  return true;
}

const GlobalMemory::Allocation* GlobalMemory::find(uint64_t address) const {
  auto after = allocations_.upper_bound(address);
  if (after == allocations_.begin()) return nullptr;
  const auto& [start, allocation] = *--after;
  return address - start < allocation.mapped_bytes() ? &allocation : nullptr;
}

size_t GlobalMemory::bytes_from(uint64_t address) const {
  const Allocation* allocation = find(address);
  if (allocation == nullptr || !allocation->live) return 0;
  const uint64_t offset = address - allocation->begin();
  return offset < allocation->size ? allocation->size - offset : 0;
}

bool GlobalMemory::owns(uint64_t address) const { return find(address) != nullptr; }

std::byte* GlobalMemory::flags(uint64_t address, size_t bytes, bool host_allowed) const {
  const Allocation* allocation = find(address);
  if (allocation == nullptr) {
    if (host_allowed) return nullptr;
    throw Trap(TrapKind::out_of_bounds, format_text("{:#x} is in no allocation", address));
  }
  const uint64_t offset = address - allocation->begin();
  if (!allocation->live || offset > allocation->size || bytes > allocation->size - offset) {
    throw Trap(TrapKind::out_of_bounds,
               format_text("access of {} bytes at offset {} of {} allocation of {} bytes", bytes,
                           static_cast<int64_t>(offset), allocation->live ? "an" : "a freed",
                           allocation->size));
  }
  return allocation->mapping + 2 * kGuardBytes + allocation->size + offset;
}

void GlobalMemory::copy(uint64_t to, uint64_t from, size_t bytes) {
  const std::byte* from_flags = flags(from, bytes, true);
  std::byte* to_flags = flags(to, bytes, true);
  std::memmove(pointer(to), pointer(from), bytes);
  if (to_flags == nullptr) return;
  if (from_flags == nullptr) {
    std::fill_n(to_flags, bytes, kWritten);
  } else {
    std::memmove(to_flags, from_flags, bytes);
  }
}

void GlobalMemory::read(uint64_t address, void* into, size_t bytes, bool host_allowed) const {
  const std::byte* written = flags(address, bytes, host_allowed);
  if (written != nullptr && std::memchr(written, 0, bytes) != nullptr) {
    throw Trap(TrapKind::unwritten_read,
               format_text("read of global memory at {:#x} that nothing wrote", address));
  }
  std::memcpy(into, pointer(address), bytes);
}

void GlobalMemory::write(uint64_t address, const void* from, size_t bytes, bool host_allowed) {
  std::byte* written = flags(address, bytes, host_allowed);
  if (written != nullptr) std::fill_n(written, bytes, kWritten);
  std::memcpy(pointer(address), from, bytes);
}

}  // namespace ocblas::ptxgen::sim
