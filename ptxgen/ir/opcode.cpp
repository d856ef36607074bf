// Holds each opcode's name, signature and types.

#include "ptxgen/ir/opcode.hpp"

#include <array>

namespace ocblas::ptxgen {
namespace {

constexpr TypeSet kLogical = kIntegers | TypeSet{Type::pred};
constexpr TypeSet kUnsigned{Type::u32, Type::u64};

constexpr auto kOpcodes = [] {
  using enum Signature;
  return std::to_array<OpcodeInfo>({
      {Opcode::copy, "copy", uniform, 1, kStorable | kLogical},
      {Opcode::add, "add", uniform, 2, kNumbers},
      {Opcode::sub, "sub", uniform, 2, kNumbers},
      {Opcode::mul, "mul", uniform, 2, kNumbers},
      {Opcode::mul_high, "mul_high", uniform, 2, kUnsigned},
      {Opcode::div, "div", uniform, 2, kFloats | kSigned},
      {Opcode::fma, "fma", uniform, 3, kFloats},
      {Opcode::sqrt, "sqrt", uniform, 1, kFloats},
      {Opcode::neg, "neg", uniform, 1, kFloats | kSigned},
      {Opcode::abs, "abs", uniform, 1, kFloats | kSigned},
      {Opcode::min, "min", uniform, 2, kNumbers},
      {Opcode::max, "max", uniform, 2, kNumbers},
      {Opcode::min_nan, "min_nan", uniform, 2, {Type::f32}},
      {Opcode::max_nan, "max_nan", uniform, 2, {Type::f32}},
      {Opcode::copysign, "copysign", uniform, 2, kFloats},
      {Opcode::floor, "floor", uniform, 1, kFloats},
      {Opcode::ceil, "ceil", uniform, 1, kFloats},
      {Opcode::round, "round", uniform, 1, kFloats},
      {Opcode::trunc, "trunc", uniform, 1, kFloats},
      {Opcode::rcp_approx, "rcp_approx", uniform, 1, kFloats},
      {Opcode::rsqrt_approx, "rsqrt_approx", uniform, 1, kFloats},
      {Opcode::ex2_approx, "ex2_approx", uniform, 1, {Type::f32}},
      {Opcode::lg2_approx, "lg2_approx", uniform, 1, {Type::f32}},
      {Opcode::bit_and, "and", uniform, 2, kLogical},
      {Opcode::bit_or, "or", uniform, 2, kLogical},
      {Opcode::bit_xor, "xor", uniform, 2, kLogical},
      {Opcode::bit_not, "not", uniform, 1, kLogical},
      {Opcode::shl, "shl", shift, 2, kIntegers},
      {Opcode::shr, "shr", shift, 2, kIntegers},
      {Opcode::funnel_shr, "funnel_shr", uniform, 3, {Type::u32}},
      {Opcode::permute, "permute", uniform, 3, {Type::u32}},
      {Opcode::mask_and_flip, "mask_and_flip", uniform, 3, {Type::u32}},
      {Opcode::eq, "eq", compare, 2, kNumbers},
      {Opcode::ne, "ne", compare, 2, kNumbers},
      {Opcode::lt, "lt", compare, 2, kNumbers},
      {Opcode::le, "le", compare, 2, kNumbers},
      {Opcode::select, "select", select, 3, kNumbers},
      {Opcode::convert, "convert", convert, 1, kStorable},
      {Opcode::convert_toward_zero, "convert_toward_zero", convert, 1, kNumbers},
      {Opcode::to_tf32, "to_tf32", uniform, 1, {Type::u32}},
      {Opcode::pair_to_f16, "pair_to_f16", convert_pair, 2, {Type::f32}},
      {Opcode::pair_to_bf16, "pair_to_bf16", convert_pair, 2, {Type::f32}},
      {Opcode::pair_to_e4m3, "pair_to_e4m3", convert_pair, 2, {Type::f32}},
      {Opcode::pair_to_e5m2, "pair_to_e5m2", convert_pair, 2, {Type::f32}},
      {Opcode::e4m3_pair_to_f16, "e4m3_pair_to_f16", widen_pair, 1, {Type::u16}},
      {Opcode::fma_f16_pair, "fma_f16_pair", uniform, 3, {Type::u32}},
      {Opcode::fma_bf16_pair, "fma_bf16_pair", uniform, 3, {Type::u32}},
      {Opcode::mul_wide, "mul_wide", join, 2, {Type::u64}},
      {Opcode::join, "join", join, 2, kUnsigned},
      {Opcode::split, "split", split, 1, kUnsigned},
      {Opcode::thread_index, "thread_index", source, 0, {Type::u32}},
      {Opcode::block_index, "block_index", source, 0, {Type::u32}},
      {Opcode::shared_base, "shared_base", source, 0, {Type::u32}},
      {Opcode::constant_base, "constant_base", source, 0, {Type::u32}},
      {Opcode::parameter, "parameter", source, 0, kNumbers},
      {Opcode::tensor_map, "tensor_map", source, 0, {Type::u64}},
      {Opcode::load_global, "load_global", load, 1, kStorable},
      {Opcode::load_streamed, "load_streamed", load, 1, {Type::u32}},
      {Opcode::load_shared, "load_shared", load, 1, kStorable},
      {Opcode::load_constant, "load_constant", load, 1, kStorable},
      {Opcode::store_global, "store_global", store, 1, kStorable},
      {Opcode::store_shared, "store_shared", store, 1, kStorable},
      {Opcode::send_to_peer, "send_to_peer", send, 3, {Type::u32}},
      {Opcode::shuffle, "shuffle", exchange, 2, {Type::u32}},
      {Opcode::warp_max, "warp_max", exchange, 2, {Type::u32}},
      {Opcode::elect, "elect", vote},
      {Opcode::peer_address, "peer_address", exchange, 2, {Type::u32}},
      {Opcode::take_ticket, "take_ticket", exchange, 2, {Type::u64}},
      {Opcode::read_ticket, "read_ticket", load, 1, {Type::u32}},
      {Opcode::poll, "poll", load, 1, {Type::u64}},
      {Opcode::post, "post", store, 1, {Type::u64}},
      {Opcode::call, "call", call, 0, kFloats | kSigned | TypeSet{Type::pred}},
      {Opcode::load_matrices, "load_matrices", matrix},
      {Opcode::load_transposed_matrices, "load_transposed_matrices", matrix},
      {Opcode::mma, "mma", matrix},
      {Opcode::wgmma, "wgmma", matrix},
      {Opcode::prefetch, "prefetch", fixed},
      {Opcode::barrier, "barrier", fixed},
      {Opcode::warp_barrier, "warp_barrier", fixed},
      {Opcode::wait_for_previous_grid, "wait_for_previous_grid", fixed},
      {Opcode::copy_element, "copy_element", fixed},
      {Opcode::copy_vector, "copy_vector", fixed},
      {Opcode::commit_copies, "commit_copies", fixed},
      {Opcode::wait_for_copies, "wait_for_copies", fixed},
      {Opcode::cluster_arrive, "cluster_arrive", fixed},
      {Opcode::cluster_wait, "cluster_wait", fixed},
      {Opcode::init_mbarrier, "init_mbarrier", fixed},
      {Opcode::publish_mbarriers, "publish_mbarriers", fixed},
      {Opcode::expect_bytes, "expect_bytes", fixed},
      {Opcode::arrive, "arrive", fixed},
      {Opcode::wait_for_mbarrier, "wait_for_mbarrier", fixed},
      {Opcode::prefetch_tensor_map, "prefetch_tensor_map", fixed},
      {Opcode::load_tile, "load_tile", fixed},
      {Opcode::load_tile_to_all, "load_tile_to_all", fixed},
      {Opcode::load_far_tile, "load_far_tile", fixed},
      {Opcode::store_far_tile, "store_far_tile", fixed},
      {Opcode::store_tile, "store_tile", fixed},
      {Opcode::commit_tiles, "commit_tiles", fixed},
      {Opcode::wait_for_tiles, "wait_for_tiles", fixed},
      {Opcode::publish_shared, "publish_shared", fixed},
      {Opcode::wgmma_fence, "wgmma_fence", fixed},
      {Opcode::commit_wgmmas, "commit_wgmmas", fixed},
      {Opcode::wait_for_wgmmas, "wait_for_wgmmas", fixed},
      {Opcode::take_registers, "take_registers", fixed},
      {Opcode::yield_registers, "yield_registers", fixed},
      {Opcode::assign, "assign", effect, 2, kNumbers | kLogical},
      {Opcode::loop, "loop", effect, 0, {}},
      {Opcode::repeat_if, "repeat_if", effect, 1, {Type::pred}},
      {Opcode::if_, "if", effect, 1, {Type::pred}},
      {Opcode::else_, "else", effect, 0, {}},
      {Opcode::end_if, "end_if", effect, 0, {}},
  });
}();

constexpr bool in_enum_order() {
  for (size_t i = 0; i < kOpcodes.size(); ++i) {
    if (static_cast<size_t>(kOpcodes[i].opcode) != i) return false;
  }
  return kOpcodes.back().opcode == Opcode::end_if;
}
static_assert(in_enum_order());

}  // namespace

std::span<const OpcodeInfo> all_opcodes() { return kOpcodes; }

const OpcodeInfo& info_of(Opcode opcode) { return kOpcodes[static_cast<size_t>(opcode)]; }

bool is_pure(Opcode opcode) {
  const Signature signature = info_of(opcode).signature;
  return signature < Signature::load;
}

}  // namespace ocblas::ptxgen
