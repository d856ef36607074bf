#pragma once

#include <cstdint>

struct CUstream_st;

/// This file defines a stream's handle, and tells CUDA's special streams apart.
namespace ocblas::driver {

using Stream = CUstream_st*;

/// Null and CU_STREAM_LEGACY name the one stream that cannot be captured.
inline bool is_legacy(Stream stream) { return reinterpret_cast<uintptr_t>(stream) <= 1; }

/// CU_STREAM_PER_THREAD names another stream on each thread.
inline constexpr uintptr_t kPerThreadStream = 2;
inline bool is_per_thread(Stream stream) {
  return reinterpret_cast<uintptr_t>(stream) == kPerThreadStream;
}

/// Returns a key that all names of one live stream share, and no other stream has. It asks the
/// driver nothing.
inline uintptr_t key_of_stream(Stream stream) {
  static constinit thread_local char this_thread = 0;
  if (is_per_thread(stream)) return reinterpret_cast<uintptr_t>(&this_thread);
  return is_legacy(stream) ? 1 : reinterpret_cast<uintptr_t>(stream);
}

}  // namespace ocblas::driver
