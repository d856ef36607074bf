// Checks each instruction's types and features, and each kernel's limits and scopes.

#include "ptxgen/ir/verifier.hpp"

#include <algorithm>
#include <span>

#include "ptxgen/ir/error.hpp"
#include "ptxgen/ir/fixed_forms.hpp"
#include "ptxgen/ir/matrix.hpp"
#include "ptxgen/text.hpp"

namespace ocblas::ptxgen {
namespace {

using Operands = std::span<const Operand>;

bool all_are(Operands operands, Type type) {
  return std::all_of(operands.begin(), operands.end(),
                     [&](const Operand& operand) { return operand.type == type; });
}

bool is_one(Operands operands, Type type) {
  return operands.size() == 1 && all_are(operands, type);
}

/// A vector has at most four elements, which also keeps out `ld.v8.b16`: it crashes the driver's
/// compiler.
bool is_memory_vector(Operands values, TypeSet types) {
  const size_t count = values.size();
  if (count != 1 && count != 2 && count != 4) return false;
  const Type type = values[0].type;
  return types.has(type) && all_are(values, type) && static_cast<int>(count) * bytes_of(type) <= 16;
}

bool are_halves_of(Operands halves, Operands whole, TypeSet types) {
  return whole.size() == 1 && types.has(whole[0].type) && halves.size() == 2 &&
         all_are(halves, whole[0].type == Type::u64 ? Type::u32 : Type::u16);
}

bool can_convert(Opcode opcode, Type from, Type to) {
  constexpr TypeSet kAnyInteger = kIntegers | kNarrowIntegers;
  if (from == to) return false;
  const bool can_round =
      (kIntegers.has(from) && kFloats.has(to)) || (from == Type::f64 && to == Type::f32);
  if (opcode == Opcode::convert_toward_zero)
    return can_round || (kFloats.has(from) && kSigned.has(to));
  if (can_round || (kAnyInteger.has(from) && kAnyInteger.has(to))) return true;
  return (from == Type::f32 && (kHalves.has(to) || to == Type::f64)) ||
         (from == Type::f16 && to == Type::f32);
}

bool fits_matrix_form(const Instruction& instruction) {
  const Operands in = instruction.operands;
  const Operands out = instruction.results;
  if (instruction.opcode == Opcode::mma) {
    const Mma& product = kMmas.at(static_cast<size_t>(instruction.offset));
    const int factors = product.a_registers() + product.b_registers();
    return std::ssize(in) == factors + product.accumulators() &&
           std::ssize(out) == product.accumulators() &&
           all_are(in.first(static_cast<size_t>(factors)), product.factor_type()) &&
           all_are(in.last(out.size()), product.accumulator_type()) &&
           all_are(out, product.accumulator_type());
  }
  if (instruction.opcode != Opcode::wgmma)
    return is_one(in, Type::u32) && out.size() == 4 && all_are(out, Type::u32);
  const Wgmma product = Wgmma::from_bits(instruction.offset);
  const bool is_transposed = product.is_a_transposed || product.is_b_transposed;
  const size_t b = product.a_operands();
  if (in.size() <= b + 1 || (product.has_a_in_registers && product.is_a_transposed)) return false;
  const Operands accumulators = in.subspan(b + 1);
  const int bytes = bytes_of(product.factor);
  const Type sum = accumulator_type_of(product.factor);
  // Past 24 columns, integers come only in multiples of 16.
  const size_t multiple = sum == Type::s32 && accumulators.size() > 12 ? 8 : 4;
  return (is_transposed ? bytes == 2 : bytes <= 4) &&
         can_multiply(product.factor, product.b_factor) && out.empty() &&
         all_are(in.first(b), product.has_a_in_registers ? Type::u32 : Type::u64) &&
         in[b].type == Type::u64 && accumulators.size() <= 128 &&
         accumulators.size() % multiple == 0 && all_are(accumulators, sum);
}

Type pair_type(Opcode opcode) { return opcode >= Opcode::pair_to_e4m3 ? Type::u16 : Type::u32; }

bool fits_signature(const Instruction& instruction) {
  const OpcodeInfo& info = info_of(instruction.opcode);
  if (info.signature == Signature::matrix) return fits_matrix_form(instruction);
  if (info.signature == Signature::fixed) {
    return instruction.results.empty() &&
           std::ranges::equal(instruction.operands, form_of(instruction.opcode).operands, {},
                              &Operand::type);
  }
  const Operands in = instruction.operands;
  const Operands out = instruction.results;
  const auto arity = static_cast<size_t>(info.arity);
  const bool may_have_more = info.signature == Signature::store ||
                             info.signature == Signature::send || info.signature == Signature::call;
  if (may_have_more ? in.size() < arity : in.size() != arity) return false;

  const Type first = in.empty() ? Type::pred : in[0].type;
  const bool allowed = info.types.has(first);
  const Type address = accesses_global(instruction.opcode) ? Type::u64 : Type::u32;
  switch (info.signature) {
    case Signature::uniform: return allowed && all_are(in, first) && is_one(out, first);
    case Signature::shift: return allowed && in[1].type == Type::u32 && is_one(out, first);
    case Signature::compare: return allowed && all_are(in, first) && is_one(out, Type::pred);
    case Signature::select:
      return allowed && in[1].type == first && in[2].type == Type::pred && is_one(out, first);
    case Signature::convert:
      return out.size() == 1 && can_convert(instruction.opcode, first, out[0].type);
    case Signature::convert_pair:
      return allowed && all_are(in, first) && is_one(out, pair_type(instruction.opcode));
    case Signature::widen_pair: return allowed && is_one(out, Type::u32);
    case Signature::join: return are_halves_of(in, out, info.types);
    case Signature::split: return are_halves_of(out, in, info.types);
    case Signature::source: return out.size() == 1 && info.types.has(out[0].type);
    case Signature::vote: return is_one(out, Type::pred);
    case Signature::load: return first == address && is_memory_vector(out, info.types);
    case Signature::store:
      return first == address && out.empty() && is_memory_vector(in.subspan(1), info.types);
    case Signature::send:
      return all_are(in, Type::u32) && out.empty() && is_memory_vector(in.subspan(2), info.types);
    case Signature::exchange: return allowed && in[1].type == Type::u32 && is_one(out, Type::u32);
    case Signature::call:
      return out.size() == 1 && info.types.has(out[0].type) &&
             std::ranges::all_of(in, [&](const Operand& x) { return info.types.has(x.type); });
    case Signature::effect: return out.empty() && (in.empty() || allowed) && all_are(in, first);
    default: return false;
  }
}

std::string describe(const Instruction& instruction) {
  const auto types = [](Operands operands) {
    std::string text;
    for (const Operand& operand : operands) {
      text.append(text.empty() ? "" : ", ").append(name_of(operand.type));
    }
    return text;
  };
  return format_text("{}({}) -> ({})", info_of(instruction.opcode).name,
                     types(instruction.operands), types(instruction.results));
}

/// Names are the only free text in the PTX, where one stray byte is fatal.
void verify_name(const std::string& name) {
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  const auto may_follow = [&](char c) {
    return is_letter(c) || c == '_' || (c >= '0' && c <= '9');
  };
  if (name.empty() || !is_letter(name[0]) || !std::all_of(name.begin(), name.end(), may_follow)) {
    throw InvalidIr(format_text("'{}' is not an identifier", name));
  }
}

void verify_header(const Kernel& kernel) {
  verify_name(kernel.name);
  // Unlike PTX, C++ lets a name start with an underscore.
  for (const std::string& function : kernel.functions) {
    verify_name(function.starts_with('_') ? "f" + function : function);
  }
  for (const Parameter& parameter : kernel.parameters) {
    verify_name(parameter.name);
    const auto same_name = [&](const Parameter& other) { return other.name == parameter.name; };
    if (std::count_if(kernel.parameters.begin(), kernel.parameters.end(), same_name) > 1) {
      throw InvalidIr(format_text("two parameters are named '{}'", parameter.name));
    }
  }
  if (kernel.block_threads < 1 || kernel.block_threads > kMaxBlockThreads) {
    throw InvalidIr(
        format_text("a block has 1 to {} threads, not {}", kMaxBlockThreads, kernel.block_threads));
  }
  const int most_blocks = kernel.target.has(kClusters) ? kMaxClusterBlocks : 1;
  if (kernel.cluster_blocks < 1 || kernel.cluster_blocks > most_blocks) {
    throw InvalidIr(format_text("a cluster on sm_{} has 1 to {} blocks, not {}", kernel.target.sm,
                                most_blocks, kernel.cluster_blocks));
  }
  if (kernel.shared_bytes > static_cast<uint32_t>(kernel.target.shared_kib) * 1024) {
    throw InvalidIr(format_text("{} bytes of shared memory exceed sm_{}'s limit of {} KiB",
                                kernel.shared_bytes, kernel.target.sm, kernel.target.shared_kib));
  }
}

/// Follows which registers may be read: those written in this scope or one around it.
class Scopes {
 public:
  explicit Scopes(uint32_t registers) : states_(registers, State::unwritten) {}

  void visit(const Instruction& instruction) {
    for (const Operand& operand : instruction.operands) {
      if (!operand.is_constant && states_.at(operand.payload) != State::visible) {
        throw InvalidIr(describe(instruction) + " reads a value that is not in scope");
      }
    }
    for (const Operand& result : instruction.results) {
      if (states_.at(result.payload) != State::unwritten) {
        throw InvalidIr(describe(instruction) + " writes a register a second time");
      }
      states_[result.payload] = State::visible;
      visible_.push_back(result.payload);
    }
    if (instruction.opcode == Opcode::else_) close(Opcode::if_, "an else has no if");
    if (opens_scope(instruction.opcode))
      open_.push_back(
          {instruction.opcode == Opcode::loop ? Opcode::loop : Opcode::if_, visible_.size()});
    if (instruction.opcode == Opcode::end_if) close(Opcode::if_, "an end_if has no if");
    if (instruction.opcode == Opcode::repeat_if) close(Opcode::loop, "a repeat_if has no loop");
  }

  bool all_closed() const { return open_.empty(); }

 private:
  enum class State : uint8_t { unwritten, visible, out_of_scope };

  struct Scope {
    Opcode opening;
    size_t start;  ///< in visible_
  };

  void close(Opcode opening, const char* fault) {
    if (all_closed() || open_.back().opening != opening) throw InvalidIr(fault);
    for (; visible_.size() > open_.back().start; visible_.pop_back()) {
      states_[visible_.back()] = State::out_of_scope;
    }
    open_.pop_back();
  }

  std::vector<State> states_;
  std::vector<uint64_t> visible_;
  std::vector<Scope> open_;
};

}  // namespace

uint32_t features_of(const Instruction& instruction) {
  switch (instruction.opcode) {
    case Opcode::min_nan:
    case Opcode::max_nan: return kNanMinMax;
    case Opcode::pair_to_f16:
    case Opcode::pair_to_bf16: return kPairConvert;
    case Opcode::pair_to_e4m3:
    case Opcode::pair_to_e5m2:
    case Opcode::e4m3_pair_to_f16: return kFp8Convert;
    case Opcode::fma_bf16_pair:
    case Opcode::to_tf32: return kAmpereMma;
    case Opcode::send_to_peer:
    case Opcode::peer_address: return kClusters;
    case Opcode::warp_max: return kWarpReduce;
    case Opcode::load_streamed: return kLoadHints;
    case Opcode::elect:
    case Opcode::tensor_map: return kWgmma;
    case Opcode::wgmma: return Wgmma::from_bits(instruction.offset).features();
    case Opcode::mma: return kMmas[static_cast<size_t>(instruction.offset)].features;
    case Opcode::convert:
      return instruction.results[0].type == Type::bf16 ? uint32_t{kBf16Convert} : 0;
    default:
      return info_of(instruction.opcode).signature == Signature::fixed
                 ? form_of(instruction.opcode).features
                 : 0;
  }
}

void verify(const Instruction& instruction, const Target& target) {
  if (!fits_signature(instruction)) {
    throw InvalidIr("there is no instruction " + describe(instruction));
  }
  if ((features_of(instruction) & ~target.features) != 0) {
    throw InvalidIr(format_text("sm_{} lacks {}", target.sm, describe(instruction)));
  }
}

void verify(const Kernel& kernel) {
  verify_header(kernel);
  Scopes scopes(kernel.registers);
  for (const Instruction& instruction : kernel.body) scopes.visit(instruction);
  if (!scopes.all_closed()) throw InvalidIr("an if has no end_if, or a loop no repeat_if");
}

bool may_launch_early(const Kernel& kernel) {
  int depth = 0;
  for (const Instruction& instruction : kernel.body) {
    if (accesses_global(instruction.opcode)) return false;
    if (instruction.opcode == Opcode::wait_for_previous_grid && depth == 0) return true;
    if (opens_scope(instruction.opcode)) ++depth;
    if (closes_scope(instruction.opcode)) --depth;
  }
  return false;
}

}  // namespace ocblas::ptxgen
