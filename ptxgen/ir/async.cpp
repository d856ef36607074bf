// Appends the instructions for cp.async, TMA, wgmma and setmaxnreg.

#include "ptxgen/ir/async.hpp"
#include "ptxgen/ir/error.hpp"

namespace ocblas::ptxgen {
namespace {

void with_count(Builder& builder, Opcode opcode, int count) {
  builder.effect(opcode, {builder.integer(Type::u32, count)});
}

}  // namespace

// Only a copy of a whole 16-byte vector can bypass the L1 cache.
void copy_async(Value to, Value from, int bytes, Value valid) {
  Builder& builder = to.builder();
  builder.effect(bytes == 16 ? Opcode::copy_vector : Opcode::copy_element,
                 {to, from, builder.integer(Type::u32, bytes), valid});
}

void commit_copies(Builder& builder) { builder.effect(Opcode::commit_copies); }

void wait_for_copies(Builder& builder, int pending) {
  with_count(builder, Opcode::wait_for_copies, pending);
}

Value elect(Builder& builder) { return builder.append(Opcode::elect, Type::pred, 1, {})[0]; }

void prefetch_tensor_map(Value map) { map.builder().effect(Opcode::prefetch_tensor_map, {map}); }

void load_tile(Value to, Value mbarrier, const Box& box, int blocks) {
  Builder& builder = to.builder();
  const auto [x, y, z] = box.corner;
  if (box.far && blocks > 1) throw InvalidIr("a box with a fourth index cannot be multicast");
  if (box.far)
    return builder.effect(Opcode::load_far_tile, {to, mbarrier, box.map, x, y, z, *box.far});
  if (blocks == 1) return builder.effect(Opcode::load_tile, {to, mbarrier, box.map, x, y, z});
  builder.effect(Opcode::load_tile_to_all,
                 {to, mbarrier, box.map, x, y, z, builder.integer(Type::u16, (1 << blocks) - 1)});
}

void store_tile(Value from, const Box& box) {
  const auto [x, y, z] = box.corner;
  if (box.far)
    return from.builder().effect(Opcode::store_far_tile, {from, box.map, x, y, z, *box.far});
  from.builder().effect(Opcode::store_tile, {from, box.map, x, y, z});
}

void commit_tiles(Builder& builder) { builder.effect(Opcode::commit_tiles); }

void wait_for_tiles(Builder& builder, int pending) {
  with_count(builder, Opcode::wait_for_tiles, pending);
}

void publish_shared(Builder& builder) { builder.effect(Opcode::publish_shared); }

void wgmma_fence(Builder& builder) { builder.effect(Opcode::wgmma_fence); }

void wgmma(Wgmma product, std::span<const Value> accumulators, Value a, Value b) {
  wgmma(product, accumulators, {&a, 1}, b);
}

void wgmma(Wgmma product, std::span<const Value> accumulators, std::span<const Value> a, Value b) {
  std::vector<Value> operands(a.begin(), a.end());
  operands.push_back(b);
  operands.insert(operands.end(), accumulators.begin(), accumulators.end());
  b.builder().append(Opcode::wgmma, {}, 0, operands, product.bits());
}

void commit_wgmmas(Builder& builder) { builder.effect(Opcode::commit_wgmmas); }

void wait_for_wgmmas(Builder& builder, int pending) {
  with_count(builder, Opcode::wait_for_wgmmas, pending);
}

void take_registers(Builder& builder, int count) {
  with_count(builder, Opcode::take_registers, count);
}

void yield_registers(Builder& builder, int count) {
  with_count(builder, Opcode::yield_registers, count);
}

}  // namespace ocblas::ptxgen
