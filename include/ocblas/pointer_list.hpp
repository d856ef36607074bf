// This part of ocblas.hpp defines an owned list of pointers in device memory.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "ocblas/buffer.hpp"
#include "ocblas/list_layout.hpp"

namespace ocblas {

/// A PointerList owns its pointers, but not the entries that they lead to. It remembers the size of
/// the shortest entry, so calls check the entries too.
template <class T>
class PointerList {
 public:
  /// The copy to the device follows the handle's stream, and blocks.
  PointerList(const Handle& handle, const std::vector<Span<T>>& entries)
      : addresses_(handle, static_cast<int64_t>(entries.size())),
        entry_size_(entries.empty() ? 0 : entries[0].size()) {
    std::vector<int64_t> addresses;
    addresses.reserve(entries.size());
    for (const Span<T>& entry : entries) {
      addresses.push_back(reinterpret_cast<int64_t>(entry.data()));
      entry_size_ = std::min(entry_size_, entry.size());
    }
    addresses_.from_host(addresses);
  }

  T* const* data() const { return reinterpret_cast<T* const*>(addresses_.data()); }
  int64_t size() const { return addresses_.size(); }
  operator PointerSpan<T>() const { return {data(), size(), entry_size_}; }

 private:
  Buffer<int64_t> addresses_;
  int64_t entry_size_;
};

}  // namespace ocblas
