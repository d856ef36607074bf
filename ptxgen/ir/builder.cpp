// Records a kernel's instructions, and verifies each as it comes.

#include "ptxgen/ir/builder.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "ptxgen/ir/canonical.hpp"
#include "ptxgen/ir/error.hpp"
#include "ptxgen/ir/verifier.hpp"
#include "ptxgen/text.hpp"

namespace ocblas::ptxgen {
namespace {

/// PTX has no literals for predicates and 16-bit floats, nor in addresses and register lists.
bool takes_constant(Opcode opcode, Type type) {
  if (opcode == Opcode::copy) return true;
  if (opcode == Opcode::fma_f16_pair || opcode == Opcode::fma_bf16_pair) return false;
  const Signature signature = info_of(opcode).signature;
  return kNumbers.has(type) && signature != Signature::split &&
         (signature < Signature::load || signature >= Signature::fixed);
}

bool can_hold(Type type, int64_t number) {
  if (bits_of(type) == 64) return true;
  if (type == Type::s32) return std::in_range<int32_t>(number);
  return number >= 0 && static_cast<uint64_t>(number) <= mask_of(type);
}

}  // namespace

Builder::Builder(std::string name, Target target, int block_threads)
    : kernel_{.name = std::move(name), .target = target, .block_threads = block_threads} {}

Value Builder::parameter(std::string name, Type type) {
  const auto position = static_cast<int32_t>(kernel_.parameters.size());
  const Value value = append(Opcode::parameter, type, 1, {}, position)[0];
  kernel_.parameters.push_back({std::move(name), type});
  return value;
}

Value Builder::thread_index() { return compute(Opcode::thread_index, Type::u32, {}); }

Value Builder::lane_index() { return thread_index() & (kWarpSize - 1); }
Value Builder::block_index() { return compute(Opcode::block_index, Type::u32, {}); }

Value Builder::tensor_map(std::string name) {
  const auto position = static_cast<int32_t>(kernel_.parameters.size());
  kernel_.parameters.push_back({std::move(name), Type::u64, true});
  return append(Opcode::tensor_map, Type::u64, 1, {}, position)[0];
}

Value Builder::shared_memory(uint32_t bytes, uint32_t alignment) {
  const uint32_t start = (kernel_.shared_bytes + alignment - 1) / alignment * alignment;
  kernel_.shared_alignment = std::max(kernel_.shared_alignment, alignment);
  kernel_.shared_bytes = start + bytes;
  return compute(Opcode::shared_base, Type::u32, {}) + start;
}

Value Builder::real(Type type, double number) {
  if (type == Type::f64) return from_bits(type, std::bit_cast<uint64_t>(number));
  if (type == Type::f32)
    return from_bits(type, std::bit_cast<uint32_t>(static_cast<float>(number)));
  throw InvalidIr(format_text("the real number {} cannot be a {} constant", number, name_of(type)));
}

Value Builder::integer(Type type, int64_t number) {
  if (kFloats.has(type)) return real(type, static_cast<double>(number));
  if (kHalves.has(type) || !can_hold(type, number)) {
    throw InvalidIr(format_text("{} cannot be a {} constant", number, name_of(type)));
  }
  return from_bits(type, static_cast<uint64_t>(number));
}

Value Builder::from_bits(Type type, uint64_t bits) {
  return {*this, {.type = type, .is_constant = true, .payload = bits & mask_of(type)}};
}

std::vector<Value> Builder::load(Type type, int count, Value address, int32_t offset) {
  const Opcode opcode = address.type() == Type::u64 ? Opcode::load_global : Opcode::load_shared;
  return append(opcode, type, count, {&address, 1}, offset);
}

void Builder::store(Value address, std::span<const Value> values, int32_t offset) {
  const Opcode opcode = address.type() == Type::u64 ? Opcode::store_global : Opcode::store_shared;
  std::vector<Value> operands{address};
  operands.insert(operands.end(), values.begin(), values.end());
  record(opcode, {}, 0, operands, offset);
}

void Builder::send_to_peer(Value rank, Value address, std::span<const Value> words,
                           Value mbarrier) {
  const auto in_peer = [&](Value own) {
    return compute(Opcode::peer_address, Type::u32, std::array{own, rank});
  };
  std::vector<Value> operands{in_peer(address)};
  operands.insert(operands.end(), words.begin(), words.end());
  operands.push_back(in_peer(mbarrier));
  record(Opcode::send_to_peer, {}, 0, operands, 0);
}

Value Builder::warp_max(Value value) {
  return compute(Opcode::warp_max, Type::u32, std::array{value, from_bits(Type::u32, UINT32_MAX)});
}

// The shuffle tells ptxas that the warp's number is uniform.
Value Builder::warp_index() { return shuffle(thread_index(), integer(Type::u32, 0)) >> 5; }

Value Builder::shuffle(Value value, Value lane) {
  if (value.type() == Type::pred)
    return shuffle(select(value, integer(Type::u32, 1), 0), lane) != 0;
  if (value.is_complex()) {
    const Value first = shuffle(ptxgen::real(value), lane);
    return complex(first, shuffle(imag(value), lane));
  }
  const auto moved = [&](Value word) {
    return compute(Opcode::shuffle, Type::u32, std::array{bitcast(Type::u32, word), lane});
  };
  if (bits_of(value.type()) != 64) return bitcast(value.type(), moved(value));
  const auto [low, high] = split(bitcast(Type::u64, value));
  const Value moved_low = moved(low);
  return bitcast(value.type(), join(moved_low, moved(high)));
}

Value Builder::take_ticket(Value address, Value last) {
  return compute(Opcode::take_ticket, Type::u32, std::array{address, last});
}

Value Builder::read_ticket(Value address) {
  return append(Opcode::read_ticket, Type::u32, 1, {&address, 1})[0];
}

Value Builder::poll(Value address) { return append(Opcode::poll, Type::u64, 1, {&address, 1})[0]; }

void Builder::post(Value address, Value word) { effect(Opcode::post, {address, word}); }

Value Builder::look_up(Type type, std::span<const uint32_t> table_words, Value index) {
  std::vector<uint32_t>& words = kernel_.constant_words;
  auto table = std::search(words.begin(), words.end(), table_words.begin(), table_words.end());
  if (table == words.end()) {
    words.resize((words.size() + 1) / 2 * 2);  // This aligns 8-byte elements.
    table = words.insert(words.end(), table_words.begin(), table_words.end());
  }
  const auto offset = static_cast<int32_t>(4 * (table - words.begin()));
  const Value address = compute(Opcode::constant_base, Type::u32, {}) + index * bytes_of(type);
  return append(Opcode::load_constant, type, 1, {&address, 1}, offset)[0];
}

std::vector<Value> Builder::load_matrices(Value address, int32_t offset, bool is_transposed) {
  return append(is_transposed ? Opcode::load_transposed_matrices : Opcode::load_matrices, Type::u32,
                4, {&address, 1}, offset);
}

std::vector<Value> Builder::multiply(const Mma& product, std::span<const Value> a,
                                     std::span<const Value> b,
                                     std::span<const Value> accumulators) {
  std::vector<Value> operands;
  for (const std::span<const Value> part : {a, b, accumulators})
    operands.insert(operands.end(), part.begin(), part.end());
  return append(Opcode::mma, product.accumulator_type(), product.accumulators(), operands,
                static_cast<int32_t>(&product - kMmas.data()));
}

Value Builder::call(const std::string& function, Type result, std::span<const Value> arguments) {
  std::vector<std::string>& names = kernel_.functions;
  const auto position = std::ranges::find(names, function) - names.begin();
  if (position == std::ssize(names)) names.push_back(function);
  return append(Opcode::call, result, 1, arguments, static_cast<int32_t>(position))[0];
}

void Builder::if_(Value condition, const std::function<void()>& body) {
  effect(Opcode::if_, {condition});
  body();
  effect(Opcode::end_if);
}

void Builder::if_else(Value condition, const std::function<void()>& body,
                      const std::function<void()>& otherwise) {
  if_(condition, [&] {
    body();
    effect(Opcode::else_);
    otherwise();
  });
}

std::vector<Value> Builder::variables(std::span<const Value> values) {
  const auto copy = [&](Value value) { return compute(Opcode::copy, value.type(), {&value, 1}); };
  std::vector<Value> result;
  for (const Value& value : values) {
    const Value first = copy(ptxgen::real(value));
    result.push_back(value.is_complex() ? complex(first, copy(imag(value))) : first);
  }
  return result;
}

void Builder::assign(std::span<const Value> targets, const std::vector<Value>& values) {
  for (size_t i = 0; i < targets.size(); ++i) {
    if (targets[i].is_complex()) {
      effect(Opcode::assign, {ptxgen::real(targets[i]), ptxgen::real(values.at(i))});
      effect(Opcode::assign, {imag(targets[i]), imag(values[i])});
    } else {
      effect(Opcode::assign, {targets[i], values.at(i)});
    }
  }
}

std::vector<Value> Builder::replace_if(Value condition, std::span<const Value> usual,
                                       const std::function<std::vector<Value>()>& rare) {
  std::vector<Value> merged = variables(usual);
  if_(condition, [&] { assign(merged, rare()); });
  return merged;
}

std::vector<Value> Builder::loop(std::span<const Value> initial,
                                 const std::function<Iteration(const std::vector<Value>&)>& body) {
  std::vector<Value> state = variables(initial);
  effect(Opcode::loop);
  const Iteration iteration = body(state);
  // The new state may hold parts of the old one, which the assignments overwrite.
  const std::vector<Value> goes_on = variables({&iteration.goes_on, 1});
  assign(state, variables(iteration.state));
  record(Opcode::repeat_if, {}, 0, goes_on, 0);
  return state;
}

void Builder::prefetch(Value address) { effect(Opcode::prefetch, {address}); }

void Builder::barrier() { effect(Opcode::barrier); }

void Builder::init_mbarrier(Value mbarrier, int arrivals) {
  effect(Opcode::init_mbarrier, {mbarrier, integer(Type::u32, arrivals)});
}

void Builder::publish_mbarriers() { effect(Opcode::publish_mbarriers); }

void Builder::expect_bytes(Value mbarrier, Input bytes) {
  effect(Opcode::expect_bytes, {mbarrier, bytes.as(*this, Type::u32)});
}

void Builder::arrive(Value mbarrier, Value rank) {
  effect(Opcode::arrive, {compute(Opcode::peer_address, Type::u32, std::array{mbarrier, rank})});
}

void Builder::warp_barrier() { effect(Opcode::warp_barrier); }

void Builder::effect(Opcode opcode, std::initializer_list<Value> operands) {
  record(opcode, {}, 0, {operands.begin(), operands.size()}, 0);
}

void Builder::wait_for_mbarrier(Value mbarrier, Value parity) {
  effect(Opcode::wait_for_mbarrier, {mbarrier, parity});
}

void Builder::cluster_arrive() { effect(Opcode::cluster_arrive); }

void Builder::cluster_wait() { effect(Opcode::cluster_wait); }

void Builder::wait_for_previous_grid() { effect(Opcode::wait_for_previous_grid); }

std::vector<Value> Builder::append(Opcode opcode, Type type, int count,
                                   std::span<const Value> operands, int32_t offset) {
  std::vector<Value> values;
  for (const Operand& result : record(opcode, type, count, operands, offset).results) {
    values.emplace_back(*this, result);
  }
  return values;
}

Value Builder::compute(Opcode opcode, Type type, std::span<const Value> operands) {
  return {*this, record(opcode, type, 1, operands, 0).results[0]};
}

const Instruction& Builder::record(Opcode opcode, Type type, int count,
                                   std::span<const Value> operands, int32_t offset) {
  Instruction instruction{.opcode = opcode, .offset = offset};
  instruction.operands.reserve(operands.size());
  for (Value value : operands) {
    if (&value.builder() != this) throw InvalidIr("an operand belongs to another kernel");
    if (value.is_complex())
      throw InvalidIr(format_text("{} does not take a complex value", info_of(opcode).name));
    if (value.operand().is_constant && !takes_constant(opcode, value.type())) {
      value = compute(Opcode::copy, value.type(), {&value, 1});
    }
    instruction.operands.push_back(value.operand());
  }
  for (int i = 0; i < count; ++i) {
    instruction.results.push_back(
        {.type = type, .is_constant = false, .payload = kernel_.registers++});
  }
  verify(instruction, kernel_.target);
  return kernel_.body.emplace_back(std::move(instruction));
}

Kernel Builder::finish() && {
  verify(kernel_);
  canonicalize(kernel_);
  return std::move(kernel_);
}

}  // namespace ocblas::ptxgen
