#include "driver/cuda/extent.hpp"

#include <array>

namespace ocblas::driver::cuda {
namespace {

/// A chunk is an allocation, or one range of memory from cuMemMap.
struct Chunk {
  Extent::Kind kind;
  Address end = 0;
  bool is_mapped = false;
};

Extent::Kind why_unusable(const Api& api, Address address, unsigned flags) {
  if (flags == kAccessRead) return Extent::Kind::read_only;
  int name = kPointerMemoryType;
  unsigned memory_type = 0;
  void* value = &memory_type;
  api.call(api.pointer_attributes, 1U, &name, &value, address);
  return memory_type == 0 ? Extent::Kind::unknown : Extent::Kind::unreachable;
}

// Each attribute adds to the time of every call, so this asks for no more than the usual case
// needs.
Chunk query(const Api& api, Address address, Access access) {
  unsigned flags = 0;
  void* context = nullptr;
  void* pool = nullptr;
  Address start = 0;
  size_t size = 0;
  static std::array<int, 5> names{kPointerAccessFlags, kPointerContext, kPointerPool,
                                  kPointerRangeStart, kPointerRangeSize};
  std::array<void*, 5> values{&flags, &context, &pool, &start, &size};
  api.call(api.pointer_attributes, unsigned{names.size()}, names.data(), values.data(), address);
  const unsigned needed = access == Access::write ? kAccessReadWrite : kAccessRead;
  if ((flags & needed) != needed) return {why_unusable(api, address, flags)};

  // Mapped memory has neither a context nor a pool. Its range is the whole reservation, holes and
  // all, while cuMemGetAddressRange gives the one chunk.
  const bool is_mapped = context == nullptr && pool == nullptr;
  if (is_mapped) api.call(api.address_range, &start, &size, address);
  return {Extent::Kind::usable, start + size, is_mapped};
}

/// This is out of line, which keeps the usual path short.
[[gnu::noinline]] Address end_of_mapped(const Api& api, Address address, Address end,
                                        size_t wanted_bytes, Access access) {
  while (end - address < wanted_bytes) {
    const Chunk next = query(api, end, access);
    if (!next.is_mapped) break;
    end = next.end;
  }
  return end;
}

}  // namespace

Extent find_extent(const Api& api, Address address, size_t wanted_bytes, Access access) {
  const Chunk chunk = query(api, address, access);
  if (chunk.kind != Extent::Kind::usable) return {chunk.kind};
  const Address end =
      chunk.is_mapped ? end_of_mapped(api, address, chunk.end, wanted_bytes, access) : chunk.end;
  return {Extent::Kind::usable, end - address};
}

bool is_aliased(const Api& api, Address address) {
  unsigned memory_type = 0;
  Address on_device = 0;
  std::array<int, 2> names{kPointerMemoryType, kPointerDeviceAddress};
  std::array<void*, 2> values{&memory_type, &on_device};
  api.call(api.pointer_attributes, unsigned{names.size()}, names.data(), values.data(), address);
  return memory_type == kMemoryHost && on_device != address;
}

}  // namespace ocblas::driver::cuda
