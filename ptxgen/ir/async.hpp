// Emits the work that goes on beside the threads: cp.async, TMA and wgmma. A commit gathers each
// kind into a group, and a wait lets the last `pending` groups go on.

#pragma once

#include "ptxgen/ir/builder.hpp"

namespace ocblas::ptxgen {

/// Fills `bytes` (4, 8 or 16) of shared memory with `valid` bytes from global memory, and zeros.
void copy_async(Value to, Value from, int bytes, Value valid);
void commit_copies(Builder& builder);
void wait_for_copies(Builder& builder, int pending);

/// Names a box of a mapped tensor by the indices of its first element, the contiguous axis first.
struct Box {
  Value map;
  std::array<Value, 3> corner;
  /// This is the fourth index, in a map that spans memory. Such a box is never multicast.
  std::optional<Value> far{};
};

/// Is true in one lane of a whole warp, always the same one. In a branch on it, ptxas knows that a
/// single thread runs.
Value elect(Builder& builder);

void prefetch_tensor_map(Value map);
/// Loads a box by TMA and counts its bytes off the mbarrier. With several `blocks`, it is multicast
/// to that many of the cluster's first blocks.
/// What lies outside the tensor is zero.
void load_tile(Value to, Value mbarrier, const Box& box, int blocks = 1);
/// Stores a box by TMA, and drops what lies outside the tensor. The writers must have called
/// `publish_shared`.
void store_tile(Value from, const Box& box);
void commit_tiles(Builder& builder);
/// Waits only until the stores have read their shared memory.
void wait_for_tiles(Builder& builder, int pending);
/// Orders this thread's accesses to shared memory before those of wgmma and TMA. It is the proxy
/// fence.
void publish_shared(Builder& builder);

/// Must come before the first wgmma, and after anything else has touched the accumulators.
void wgmma_fence(Builder& builder);
/// The accumulators are a builder's variables. `a` and `b` are descriptors of shared memory.
void wgmma(Wgmma product, std::span<const Value> accumulators, Value a, Value b);
/// `a` is four registers, which must have been written before the fence.
void wgmma(Wgmma product, std::span<const Value> accumulators, std::span<const Value> a, Value b);
void commit_wgmmas(Builder& builder);
void wait_for_wgmmas(Builder& builder, int pending);

// These set the register count of each thread of a warpgroup. Taking waits until others have
// yielded enough.
void take_registers(Builder& builder, int count);
void yield_registers(Builder& builder, int count);

}  // namespace ocblas::ptxgen
