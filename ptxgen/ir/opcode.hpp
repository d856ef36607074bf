// Lists the IR's opcodes, and the types that each takes.

#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "ptxgen/ir/type.hpp"

namespace ocblas::ptxgen {

// clang-format off
enum class Opcode : uint8_t {
  copy, add, sub, mul, mul_high, div, fma, sqrt, neg, abs, min, max, min_nan, max_nan, copysign,
  floor, ceil, round, trunc, rcp_approx, rsqrt_approx, ex2_approx, lg2_approx,
  bit_and, bit_or, bit_xor, bit_not, shl, shr, funnel_shr, permute, mask_and_flip,
  eq, ne, lt, le, select,
  convert, convert_toward_zero, to_tf32, pair_to_f16, pair_to_bf16, pair_to_e4m3, pair_to_e5m2, e4m3_pair_to_f16,
  fma_f16_pair, fma_bf16_pair, mul_wide, join, split,
  thread_index, block_index, shared_base, constant_base, parameter, tensor_map,
  load_global, load_streamed, load_shared, load_constant, store_global, store_shared, send_to_peer,
  shuffle, warp_max, elect, peer_address, take_ticket, read_ticket, poll, post, call,
  load_matrices, load_transposed_matrices, mma, wgmma,
  prefetch, barrier, warp_barrier, wait_for_previous_grid,
  copy_element, copy_vector, commit_copies, wait_for_copies,
  cluster_arrive, cluster_wait, init_mbarrier, publish_mbarriers, expect_bytes, arrive, wait_for_mbarrier,
  prefetch_tensor_map, load_tile, load_tile_to_all, load_far_tile, store_far_tile, store_tile, commit_tiles, wait_for_tiles, publish_shared,
  wgmma_fence, commit_wgmmas, wait_for_wgmmas, take_registers, yield_registers,
  assign, loop, repeat_if, if_, else_, end_if,
};
// clang-format on

/// Says how an instruction's operand and result types relate. T is one of the opcode's `types`.
/// Those before `load` are pure.
enum class Signature : uint8_t {
  uniform,       ///< T... -> T
  shift,         ///< T, u32 -> T
  compare,       ///< T, T -> pred
  select,        ///< T, T, pred -> T
  convert,       ///< T -> another type
  convert_pair,  ///< T high, T low -> a u32 or a u16 that holds both as narrower floats
  widen_pair,    ///< T -> u32
  join,          ///< two of half the width -> T
  split,         ///< T -> low, high
  source,        ///< -> T
  load,          ///< address -> 1, 2 or 4 of T
  store,         ///< address, 1, 2 or 4 of T ->
  send,          ///< address, 1, 2 or 4 of T, an mbarrier ->
  exchange,      ///< T, u32 -> u32, with other threads or memory
  vote,          ///< -> pred, with other threads
  call,          ///< any number of any of the types -> T
  matrix,        ///< matrix.hpp gives the types.
  fixed,         ///< fixed_forms.hpp gives the types.
  effect,        ///< T... ->
};

struct OpcodeInfo {
  Opcode opcode;
  std::string_view name;
  Signature signature;
  int arity = 0;
  TypeSet types{};
};

std::span<const OpcodeInfo> all_opcodes();
const OpcodeInfo& info_of(Opcode opcode);

/// Returns true if the instruction only computes its results, so that it may be moved or dropped.
bool is_pure(Opcode opcode);

constexpr bool opens_scope(Opcode opcode) {
  return opcode == Opcode::if_ || opcode == Opcode::else_ || opcode == Opcode::loop;
}

constexpr bool closes_scope(Opcode opcode) {
  return opcode == Opcode::else_ || opcode == Opcode::end_if || opcode == Opcode::repeat_if;
}

constexpr bool accesses_global(Opcode opcode) {
  return opcode == Opcode::load_global || opcode == Opcode::load_streamed ||
         opcode == Opcode::store_global ||
         (opcode >= Opcode::take_ticket && opcode <= Opcode::post) ||
         opcode == Opcode::copy_element || opcode == Opcode::copy_vector ||
         (opcode >= Opcode::load_tile && opcode <= Opcode::store_tile);
}

}  // namespace ocblas::ptxgen
