#include "driver/cuda/extent.hpp"

#include <array>

namespace ocblas::driver::cuda {
namespace {

/// What the driver says of one address.
struct Piece {
  Extent::Kind kind;
  Address end;
  bool may_continue;  ///< mapped memory, which more may have been mapped behind
  bool is_mapped;
};

Piece query(const Api& api, Address address, Access access) {
  unsigned memory_type = 0;
  unsigned flags = 0;
  void* context = nullptr;
  void* pool = nullptr;
  Address range_start = 0;
  size_t range_size = 0;
  Address mapping_start = 0;
  size_t mapping_size = 0;
  std::array<int, 8> names{kPointerMemoryType,   kPointerAccessFlags, kPointerContext,
                           kPointerPool,         kPointerRangeStart,  kPointerRangeSize,
                           kPointerMappingStart, kPointerMappingSize};
  std::array<void*, 8> values{&memory_type, &flags,      &context,       &pool,
                              &range_start, &range_size, &mapping_start, &mapping_size};
  api.call(api.pointer_attributes, unsigned{names.size()}, names.data(), values.data(), address);

  Extent::Kind kind = Extent::Kind::usable;
  if (memory_type == 0) {
    kind = Extent::Kind::unknown;
  } else if ((flags & kAccessRead) == 0) {
    kind = Extent::Kind::unreachable;
  } else if (access == Access::write && flags != kAccessReadWrite) {
    kind = Extent::Kind::read_only;
  }

  // An allocation's range is exact. That of cuMemMap memory, which has neither a context nor a
  // pool, is the whole reservation, holes and all, so there only the mapping counts.
  const Address range_end = range_start + range_size;
  const bool is_mapped = context == nullptr && pool == nullptr;
  const Address mapping_end = mapping_start + mapping_size;
  const bool may_continue = is_mapped && mapping_end > address && mapping_end <= range_end;
  return {kind, may_continue ? mapping_end : range_end, may_continue, is_mapped};
}

}  // namespace

Extent find_extent(const Api& api, Address address, size_t wanted_bytes, Access access) {
  Piece piece = query(api, address, access);
  if (piece.kind != Extent::Kind::usable) return {piece.kind};
  while (piece.may_continue && piece.end - address < wanted_bytes) {
    const Piece next = query(api, piece.end, access);
    if (next.kind != Extent::Kind::usable || !next.is_mapped) break;
    piece = next;
  }
  return {Extent::Kind::usable, piece.end - address};
}

}  // namespace ocblas::driver::cuda
