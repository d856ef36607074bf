#include "ptxgen/print/ptx_writer.hpp"

#include <fmt/ranges.h>

#include <array>
#include <span>
#include <utility>

#include "ptxgen/ir/fixed_forms.hpp"
#include "ptxgen/ir/matrix.hpp"
#include "ptxgen/text.hpp"

namespace ocblas::ptxgen {
namespace {

/// Registers are declared by width alone, which is what makes a bitcast free.
struct RegisterClass {
  std::string_view type;
  std::string_view letter;
};
constexpr std::array<RegisterClass, 4> kRegisterClasses{
    {{"pred", "p"}, {"b16", "h"}, {"b32", "r"}, {"b64", "d"}}};

size_t class_of(Type type) {
  switch (bits_of(type)) {
    case 1: return 0;
    case 32: return 2;
    case 64: return 3;
    default: return 1;
  }
}

std::string_view untyped(Type type) { return kRegisterClasses[class_of(type)].type; }

std::string_view memory_type(Type type) { return type == Type::u8 ? "u8" : untyped(type); }

/// A mnemonic is an instruction's name and suffixes. Empty parts are left out.
using Mnemonic = std::array<std::string_view, 4>;

Mnemonic conversion(Type from, Type to) {
  const bool rounds =
      kIntegers.has(from) ? kFloats.has(to) : kFloats.has(from) && bits_of(to) < bits_of(from);
  return {"cvt", rounds ? "rn" : "", name_of(to), name_of(from)};
}

constexpr std::array<std::string_view, 5> kVector{"", "", "v2", "", "v4"};

Mnemonic access(std::string_view verb, Opcode opcode, std::span<const Operand> values) {
  const std::string_view space = opcode == Opcode::load_constant ? "const" : "shared";
  return {verb, accesses_global(opcode) ? "global" : space, kVector[values.size()],
          memory_type(values[0].type)};
}

Mnemonic mnemonic(const Instruction& instruction) {
  const Opcode opcode = instruction.opcode;
  const std::span<const Operand> operands = instruction.operands;
  const Type result = instruction.results.empty() ? Type::pred : instruction.results[0].type;
  const Type type = operands.empty() ? result : operands[0].type;
  const bool real = kFloats.has(type);
  const std::string_view name = info_of(opcode).name;
  const std::string_view typed = name_of(type);
  switch (opcode) {
    // Without .rn, ptxas would fuse a multiplication with an addition.
    case Opcode::add:
    case Opcode::sub:
    case Opcode::div:
    case Opcode::sqrt:
    case Opcode::fma: return {name, real ? "rn" : "", typed};
    case Opcode::mul: return {name, real ? "rn" : "lo", typed};
    case Opcode::mul_high: return {"mul.hi", typed};
    case Opcode::mul_wide: return {"mul.wide", typed};
    case Opcode::floor: return {"cvt.rmi", typed, typed};
    case Opcode::ceil: return {"cvt.rpi", typed, typed};
    case Opcode::round: return {"cvt.rni", typed, typed};
    case Opcode::trunc: return {"cvt.rzi", typed, typed};
    case Opcode::neg:
    case Opcode::abs:
    case Opcode::min:
    case Opcode::max:
    case Opcode::copysign:
    case Opcode::shr: return {name, typed};
    case Opcode::min_nan: return {"min.NaN", typed};
    case Opcode::max_nan: return {"max.NaN", typed};
    case Opcode::rcp_approx: return {"rcp.approx.ftz", typed};
    case Opcode::rsqrt_approx: return {"rsqrt.approx.ftz", typed};
    case Opcode::lg2_approx: return {"lg2.approx", typed};
    case Opcode::ex2_approx: return {"ex2.approx.ftz", typed};
    case Opcode::bit_and:
    case Opcode::bit_or:
    case Opcode::bit_xor:
    case Opcode::bit_not:
    case Opcode::shl: return {name, untyped(type)};
    case Opcode::funnel_shr: return {"shf.r.wrap.b32"};
    case Opcode::permute: return {"prmt.b32"};
    case Opcode::mask_and_flip: return {"lop3.b32"};
    case Opcode::eq:
    case Opcode::lt:
    case Opcode::le: return {"setp", name, typed};
    case Opcode::ne: return {"setp", real ? "neu" : "ne", typed};
    case Opcode::select: return {"selp", typed};
    case Opcode::convert: return conversion(type, result);
    case Opcode::convert_toward_zero:
      return {"cvt", kFloats.has(result) ? "rz" : "rzi", name_of(result), typed};
    case Opcode::pair_to_f16: return {"cvt.rn.f16x2.f32"};
    case Opcode::pair_to_bf16: return {"cvt.rn.bf16x2.f32"};
    case Opcode::pair_to_e4m3: return {"cvt.rn.satfinite.e4m3x2.f32"};
    case Opcode::pair_to_e5m2: return {"cvt.rn.satfinite.e5m2x2.f32"};
    case Opcode::e4m3_pair_to_f16: return {"cvt.rn.f16x2.e4m3x2"};
    case Opcode::fma_f16_pair: return {"fma.rn.f16x2"};
    case Opcode::fma_bf16_pair: return {"fma.rn.bf16x2"};
    case Opcode::poll: return {"ld.relaxed.gpu.global", kVector[instruction.results.size()], "b64"};
    case Opcode::post: return {"st.relaxed.gpu.global", kVector[operands.size() - 1], "b64"};
    case Opcode::join: return {"mov", untyped(result)};
    case Opcode::copy: return {"mov", kNumbers.has(type) ? typed : untyped(type)};
    case Opcode::split: return {"mov", untyped(type)};
    case Opcode::thread_index:
    case Opcode::block_index:
    case Opcode::constant_base:
    case Opcode::assign:
    case Opcode::shared_base: return {"mov", typed};
    case Opcode::parameter: return {"ld.param", typed};
    case Opcode::load_streamed:
      return {"ld.global.L1::evict_first.L2::256B", kVector[instruction.results.size()], "b32"};
    case Opcode::load_global:
    case Opcode::load_constant:
    case Opcode::load_shared: return access("ld", opcode, instruction.results);
    case Opcode::store_global:
    case Opcode::store_shared: return access("st", opcode, operands.subspan(1));
    case Opcode::shuffle: return {"shfl.sync.idx.b32"};
    case Opcode::warp_max: return {"redux.sync.max.u32"};
    case Opcode::elect: return {"elect.sync"};
    case Opcode::peer_address: return {"mapa.shared::cluster.u32"};
    case Opcode::take_ticket: return {"atom.acq_rel.gpu.global.inc.u32"};
    case Opcode::read_ticket: return {"ld.acquire.gpu.global.u32"};
    case Opcode::send_to_peer:
      return {"st.async.weak.shared::cluster.mbarrier::complete_tx::bytes",
              kVector[operands.size() - 2], "b32"};
    case Opcode::tensor_map: return {"cvta.param.u64"};
    case Opcode::load_matrices: return {"ldmatrix.sync.aligned.m8n8.x4.shared.b16"};
    case Opcode::load_transposed_matrices:
      return {"ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16"};
    default: return {};
  }
}

}  // namespace

PtxWriter::PtxWriter(const Kernel& kernel, std::string_view prefix)
    : kernel_(kernel), prefix_(prefix), numbers_(kernel.registers) {
  for (const Instruction& instruction : kernel.body) {
    for (const Operand& result : instruction.results) {
      numbers_[result.payload] = class_sizes_[class_of(result.type)]++;
    }
  }
}

template <class... Parts>
void PtxWriter::put(const Parts&... parts) {
  const auto put_one = [&]<class Part>(const Part& part) {
    if constexpr (std::is_integral_v<Part>) {
      const fmt::format_int digits(part);
      text_.append(digits.data(), digits.size());
    } else {
      text_.append(part);
    }
  };
  (put_one(parts), ...);
}

std::string PtxWriter::take() { return std::exchange(text_, {}); }

void PtxWriter::declarations() {
  for (size_t i = 0; i < kRegisterClasses.size(); ++i) {
    if (class_sizes_[i] == 0) continue;
    put("  .reg .", kRegisterClasses[i].type, " ", prefix_, kRegisterClasses[i].letter, "<",
        class_sizes_[i], ">;\n");
  }
  if (kernel_.shared_bytes > kernel_.dynamic_shared_bytes()) {
    put("  .shared .align ", kernel_.shared_alignment, " .b8 shared_memory[", kernel_.shared_bytes,
        "];\n");
  }
  if (!kernel_.constant_words.empty()) {
    put("  .const .align 8 .b32 constants[", kernel_.constant_words.size(), "] = {",
        format_text("{:#x}", fmt::join(kernel_.constant_words, ", ")), "};\n");
  }
}

void PtxWriter::operand(const Operand& x) {
  if (!x.is_constant) {
    put(prefix_, kRegisterClasses[class_of(x.type)].letter, numbers_[x.payload]);
  } else if (x.type == Type::f32) {
    put(format_text("0f{:08X}", x.payload));
  } else if (x.type == Type::f64) {
    put(format_text("0d{:016X}", x.payload));
  } else if (x.payload <= 4096) {
    put(x.payload);
  } else {
    put(format_text("0x{:X}", x.payload));
  }
}

void PtxWriter::list(std::span<const Operand> operands) {
  for (const Operand& x : operands) {
    if (&x != operands.data()) put(", ");
    operand(x);
  }
}

void PtxWriter::vector(std::span<const Operand> operands) {
  if (operands.size() > 1) put("{");
  list(operands);
  if (operands.size() > 1) put("}");
}

void PtxWriter::address(const Instruction& instruction) {
  put("[");
  operand(instruction.operands[0]);
  if (instruction.offset != 0) put("+", instruction.offset);
  put("]");
}

void PtxWriter::source(const Instruction& instruction) {
  switch (instruction.opcode) {
    case Opcode::thread_index: return put("%tid.x");
    case Opcode::block_index: return put("%ctaid.x");
    case Opcode::shared_base: return put("shared_memory");
    case Opcode::parameter:
      return put("[param_", kernel_.parameters[static_cast<size_t>(instruction.offset)].name, "]");
    case Opcode::tensor_map:
      return put("param_", kernel_.parameters[static_cast<size_t>(instruction.offset)].name);
    case Opcode::constant_base: return put("constants");
    case Opcode::load_matrices:
    case Opcode::load_transposed_matrices:
    case Opcode::load_global:
    case Opcode::load_streamed:
    case Opcode::read_ticket:
    case Opcode::poll:
    case Opcode::load_constant:
    case Opcode::load_shared: return address(instruction);
    case Opcode::take_ticket:
      address(instruction);
      put(", ");
      return operand(instruction.operands[1]);
    case Opcode::shuffle: list(instruction.operands); return put(", 31, 0xFFFFFFFF");
    case Opcode::mask_and_flip: list(instruction.operands); return put(", 0x6A");
    case Opcode::elect: return put("0xFFFFFFFF");
    case Opcode::join: return vector(instruction.operands);
    default: return list(instruction.operands);
  }
}

void PtxWriter::fixed(const Instruction& instruction) {
  std::string_view rest = form_of(instruction.opcode).ptx;
  for (size_t mark = 0; (mark = rest.find('$')) != std::string_view::npos;
       rest.remove_prefix(mark + 2)) {
    put(rest.substr(0, mark));
    operand(instruction.operands[static_cast<size_t>(rest[mark + 1] - '0')]);
  }
  put(rest, rest.ends_with('}') ? "\n" : ";\n");
}

void PtxWriter::product(const Instruction& instruction) {
  const std::span<const Operand> operands = instruction.operands;
  if (instruction.opcode == Opcode::wgmma) {
    const Wgmma form = Wgmma::from_bits(instruction.offset);
    const std::span<const Operand> accumulators = operands.subspan(form.a_operands() + 1);
    put("wgmma.mma_async.sync.aligned.m64n", 2 * accumulators.size(), "k",
        32 / bytes_of(form.factor), ".", name_of(accumulators[0].type), ".", name_of(form.factor),
        ".", name_of(form.b_factor), " ");
    vector(accumulators);
    put(", ");
    vector(operands.first(form.a_operands()));
    put(", ");
    list(operands.subspan(form.a_operands(), 1));
    put(form.starts_from_zero ? ", 0" : ", 1", accumulators[0].type == Type::s32 ? "" : ", 1, 1");
    if (bytes_of(form.factor) == 2) {
      if (!form.has_a_in_registers) put(form.is_a_transposed ? ", 1" : ", 0");
      put(form.is_b_transposed ? ", 1" : ", 0");
    }
    return put(";\n");
  }
  const Mma& form = kMmas[static_cast<size_t>(instruction.offset)];
  const std::string_view sum = name_of(form.accumulator_type());
  put("mma.sync.aligned.m", form.m, "n8k", form.k, ".row.col.", sum, ".", name_of(form.factor), ".",
      name_of(form.b_factor), ".", sum, " ");
  vector(instruction.results);
  size_t first = 0;
  for (const int count : {form.a_registers(), form.b_registers(), form.accumulators()}) {
    put(", {");
    list(operands.subspan(std::exchange(first, first + static_cast<size_t>(count)),
                          static_cast<size_t>(count)));
    put("}");
  }
  put(";\n");
}

// cvt.rna.tf32 turns a NaN with only low bits, and the largest numbers, into infinities. This adds
// half of TF32's last place instead, and tensor cores then ignore the low 13 bits.
void PtxWriter::to_tf32(const Instruction& instruction) {
  put("{ .reg .b32 bits, scale; mov.b32 bits, ");
  operand(instruction.operands[0]);
  put("; and.b32 scale, bits, 0xFF800000; fma.rz.f32 ");
  operand(instruction.results[0]);
  put(", scale, 0f3A000000, bits; }\n");
}

void PtxWriter::branch(const Instruction& instruction) {
  if (instruction.opcode == Opcode::else_) {
    put("  bra $skip", labels_, ";\n$skip", open_labels_.back(), ":\n");
    open_labels_.back() = labels_++;
    return;
  }
  if (opens_scope(instruction.opcode)) open_labels_.push_back(labels_++);
  const int label = open_labels_.back();
  if (closes_scope(instruction.opcode)) open_labels_.pop_back();
  if (instruction.opcode == Opcode::end_if) return put("$skip", label, ":\n");
  if (instruction.opcode == Opcode::loop)
    return put("$loop", label, ":\n  .pragma \"nounroll\";\n");
  const bool skips = instruction.opcode == Opcode::if_;
  put(skips ? "  @!" : "  @");
  operand(instruction.operands[0]);
  put(skips ? " bra $skip" : " bra $loop", label, ";\n");
}

void PtxWriter::statement(const Instruction& instruction) {
  if (opens_scope(instruction.opcode) || closes_scope(instruction.opcode))
    return branch(instruction);
  put("  ");
  if (info_of(instruction.opcode).signature == Signature::fixed) return fixed(instruction);
  if (instruction.opcode == Opcode::mma || instruction.opcode == Opcode::wgmma)
    return product(instruction);
  if (instruction.opcode == Opcode::to_tf32) return to_tf32(instruction);
  std::string_view dot;
  for (const std::string_view part : mnemonic(instruction)) {
    if (!part.empty()) put(dot, part);
    dot = ".";
  }
  if (!instruction.results.empty()) {
    put(instruction.opcode == Opcode::elect ? " _|" : " ");
    vector(instruction.results);
    put(", ");
    source(instruction);
  } else if (instruction.opcode == Opcode::assign) {
    put(" ");
    list(instruction.operands);
  } else if (!instruction.operands.empty()) {
    const bool sends = instruction.opcode == Opcode::send_to_peer;
    const std::span<const Operand> rest = std::span(instruction.operands).subspan(1);
    put(" ");
    address(instruction);
    put(", ");
    vector(rest.first(rest.size() - (sends ? 1 : 0)));
    if (sends) {
      put(", [");
      operand(rest.back());
      put("]");
    }
  }
  put(";\n");
}

}  // namespace ocblas::ptxgen
