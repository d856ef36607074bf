#pragma once

#include "ptxgen/ir/builder.hpp"

/// Work that goes on beside the threads: copies to and from shared memory, and the warpgroups'
/// products. Each kind is gathered into groups by a commit, and a wait lets `pending` groups go on.
namespace ocblas::ptxgen {

/// Fills `bytes` (4, 8 or 16) of shared memory with `valid` bytes from global memory, and zeros.
void copy_async(Value to, Value from, int bytes, Value valid);
void commit_copies(Builder& builder);
void wait_for_copies(Builder& builder, int pending);

/// A box of the tensor that a map describes, from its first element's indices, fastest first.
struct Box {
  Value map;
  std::array<Value, 3> corner;
};

/// True in one lane of a whole warp, always the same. Under it ptxas knows that one thread runs.
Value elect(Builder& builder);

void prefetch_tensor_map(Value map);
/// Counts its bytes off the mbarrier, in each of the cluster's first `blocks` if those are several.
/// What lies outside the tensor is zero.
void load_tile(Value to, Value mbarrier, const Box& box, int blocks = 1);
/// What lies outside the tensor is dropped. The writers must have called `publish_shared`.
void store_tile(Value from, const Box& box);
void commit_tiles(Builder& builder);
/// Only until their shared memory has been read.
void wait_for_tiles(Builder& builder, int pending);
void publish_shared(Builder& builder);

/// Comes before the first product, and after anything else has touched the sums.
void wgmma_fence(Builder& builder);
/// `sums` are a builder's variables. `a` and `b` are descriptors of shared memory.
void wgmma(Wgmma product, std::span<const Value> sums, Value a, Value b);
void commit_wgmmas(Builder& builder);
void wait_for_wgmmas(Builder& builder, int pending);

// For each thread of a warpgroup. Taking waits until others have yielded enough.
void take_registers(Builder& builder, int count);
void yield_registers(Builder& builder, int count);

}  // namespace ocblas::ptxgen
