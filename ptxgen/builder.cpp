#include "ptxgen/builder.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "ptxgen/canonical.hpp"
#include "ptxgen/error.hpp"
#include "ptxgen/text.hpp"
#include "ptxgen/verifier.hpp"

namespace ocblas::ptxgen {
namespace {

/// PTX has no literals for predicates and 16-bit floats, nor in addresses and register lists.
bool takes_constant(Opcode opcode, Type type) {
  if (opcode == Opcode::copy) return true;
  const Signature signature = info_of(opcode).signature;
  return kNumbers.has(type) && signature != Signature::split &&
         (signature < Signature::load || signature == Signature::effect);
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

Value Builder::block_index() { return compute(Opcode::block_index, Type::u32, {}); }

Value Builder::shared_memory(uint32_t bytes) {
  const uint32_t start = (kernel_.shared_bytes + 15) / 16 * 16;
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

Value Builder::shuffle(Value value, Value lane) {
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

Value Builder::look_up(Type type, std::span<const uint32_t> table_words, Value index) {
  std::vector<uint32_t>& words = kernel_.constant_words;
  auto table = std::search(words.begin(), words.end(), table_words.begin(), table_words.end());
  if (table == words.end()) {
    words.resize((words.size() + 1) / 2 * 2);  // aligned for 8-byte elements
    table = words.insert(words.end(), table_words.begin(), table_words.end());
  }
  const auto offset = static_cast<int32_t>(4 * (table - words.begin()));
  const Value address = compute(Opcode::constant_base, Type::u32, {}) + index * bytes_of(type);
  return append(Opcode::load_constant, type, 1, {&address, 1}, offset)[0];
}

Value Builder::call(const std::string& function, Type result, std::span<const Value> arguments) {
  std::vector<std::string>& names = kernel_.functions;
  const auto position = std::ranges::find(names, function) - names.begin();
  if (position == std::ssize(names)) names.push_back(function);
  return append(Opcode::call, result, 1, arguments, static_cast<int32_t>(position))[0];
}

void Builder::if_(Value condition, const std::function<void()>& body) {
  record(Opcode::if_, {}, 0, {&condition, 1}, 0);
  body();
  record(Opcode::end_if, {}, 0, {}, 0);
}

// Only such fresh copies are ever assigned to.
std::vector<Value> Builder::copies(std::span<const Value> values) {
  std::vector<Value> result;
  for (const Value& value : values)
    result.push_back(compute(Opcode::copy, value.type(), {&value, 1}));
  return result;
}

void Builder::assign(std::span<const Value> variables, const std::vector<Value>& values) {
  for (size_t i = 0; i < variables.size(); ++i) {
    record(Opcode::assign, {}, 0, std::array{variables[i], values.at(i)}, 0);
  }
}

std::vector<Value> Builder::replace_if(Value condition, std::span<const Value> usual,
                                       const std::function<std::vector<Value>()>& rare) {
  std::vector<Value> merged = copies(usual);
  if_(condition, [&] { assign(merged, rare()); });
  return merged;
}

std::vector<Value> Builder::loop(std::span<const Value> initial,
                                 const std::function<Pass(const std::vector<Value>&)>& body) {
  std::vector<Value> state = copies(initial);
  record(Opcode::loop, {}, 0, {}, 0);
  const Pass pass = body(state);
  // The new state may hold parts of the old one, which the assignments overwrite.
  const std::vector<Value> goes_on = copies({&pass.goes_on, 1});
  assign(state, copies(pass.state));
  record(Opcode::repeat_if, {}, 0, goes_on, 0);
  return state;
}

void Builder::prefetch(Value address) { record(Opcode::prefetch, {}, 0, {&address, 1}, 0); }

void Builder::barrier() { record(Opcode::barrier, {}, 0, {}, 0); }

void Builder::init_mbarrier(Value mbarrier, int arrivals) {
  record(Opcode::init_mbarrier, {}, 0, std::array{mbarrier, integer(Type::u32, arrivals)}, 0);
}

void Builder::publish_mbarriers() { record(Opcode::publish_mbarriers, {}, 0, {}, 0); }

void Builder::expect_bytes(Value mbarrier, int bytes) {
  record(Opcode::expect_bytes, {}, 0, std::array{mbarrier, integer(Type::u32, bytes)}, 0);
}

void Builder::wait_for_mbarrier(Value mbarrier, Value parity) {
  record(Opcode::wait_for_mbarrier, {}, 0, std::array{mbarrier, parity}, 0);
}

void Builder::cluster_arrive() { record(Opcode::cluster_arrive, {}, 0, {}, 0); }

void Builder::cluster_wait() { record(Opcode::cluster_wait, {}, 0, {}, 0); }

void Builder::wait_for_previous_grid() { record(Opcode::wait_for_previous_grid, {}, 0, {}, 0); }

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
