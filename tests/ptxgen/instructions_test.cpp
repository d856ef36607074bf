// Every instruction that the verifier accepts is judged by ptxas, and by a GPU against the
// simulator. The forms are found by trying all types, so a new opcode is covered at once.

#include <algorithm>
#include <random>

#include "driver/sim/sim_device.hpp"
#include "oracle/inputs.hpp"
#include "ptxgen/ir/builder.hpp"
#include "ptxgen/ir/error.hpp"
#include "ptxgen/ir/verifier.hpp"
#include "support/environment.hpp"
#include "support/kernel_runner.hpp"
#include "support/ptxas.hpp"

namespace ocblas::test::instructions_test {
namespace {

using namespace ptxgen;

constexpr int kThreads = 1024;
constexpr int kSlotBytes = 8;

std::vector<Type> operand_types(const OpcodeInfo& info, Type type) {
  std::vector<Type> types(static_cast<size_t>(info.arity), type);
  if (info.signature == Signature::shift) types.back() = Type::u32;
  if (info.signature == Signature::select) types.back() = Type::pred;
  return types;
}

/// The valid forms of the instructions that compute from operands.
std::vector<Instruction> computing_forms(const Target& target) {
  std::vector<Instruction> forms;
  for (const OpcodeInfo& info : all_opcodes()) {
    if (!is_pure(info.opcode) || info.arity == 0) continue;
    for (const Type from : kAllTypes) {
      for (const Type to : kAllTypes) {
        Instruction form{info.opcode};
        for (const Type type : operand_types(info, from)) form.operands.push_back({type, false, 0});
        form.results.assign(info.signature == Signature::split ? 2 : 1, {to, false, 0});
        try {
          verify(form, target);
          forms.push_back(form);
        } catch (const InvalidIr&) {
          continue;
        }
      }
    }
  }
  return forms;
}

/// Applies the form to three arrays, or to constants, and stores its last result.
Kernel kernel_of(const Instruction& form, const Target& target, bool constants) {
  std::string name(info_of(form.opcode).name);
  name.append("_").append(name_of(form.operands[0].type));
  name.append("_").append(name_of(form.results[0].type)).append(constants ? "_constants" : "");
  Builder b(name, target, kThreads);
  const Value offset = convert(Type::u64, b.thread_index()) * kSlotBytes;
  std::vector<Value> operands;
  for (const Operand& operand : form.operands) {
    const Value address = b.parameter("in" + std::to_string(operands.size()), Type::u64) + offset;
    if (constants) {
      operands.push_back(b.from_bits(operand.type, ~uint64_t{0}));
    } else if (operand.type == Type::pred) {
      operands.push_back((b.load(Type::u32, 1, address)[0] & 1) == 1);
    } else {
      operands.push_back(b.load(operand.type, 1, address)[0]);
    }
  }
  const auto results = static_cast<int>(form.results.size());
  Value result = b.append(form.opcode, form.results[0].type, results, operands).back();
  if (result.type() == Type::pred) result = select(result, b.integer(Type::u32, 1), 0);
  b.store(b.parameter("out", Type::u64) + offset, {&result, 1});
  return std::move(b).finish();
}

/// Copies through shared memory with accesses of every type and width.
Kernel memory_kernel(const Target& target) {
  Builder b("memory", target, 1);
  const Value in = b.parameter("in", Type::u64);
  const Value out = b.parameter("out", Type::u64);
  const Value shared = b.shared_memory(16);
  int offset = 0;
  for (const Type type : kAllTypes) {
    for (int count = 1; kStorable.has(type) && count <= 4 && count * bytes_of(type) <= 16;
         count *= 2) {
      b.store(shared, b.load(type, count, in, offset));
      b.barrier();
      b.store(out, b.load(type, count, shared), offset);
      offset += 16;
    }
  }
  return std::move(b).finish();
}

/// The instructions by which threads and blocks work together, as far as the target has them.
Kernel exchange_kernel(const Target& target) {
  Builder b("exchange", target, kWarpSize);
  const Value global = b.parameter("global", Type::u64);
  b.prefetch(global);
  const Value word = b.shuffle(b.take_ticket(global, b.block_index()), b.thread_index());
  b.store(global, {&word, 1}, 4);
  if (!target.has(kClusters)) return std::move(b).finish();

  b.set_cluster_blocks(2);
  const Value mbarrier = b.shared_memory(8);
  b.init_mbarrier(mbarrier, 1);
  b.publish_mbarriers();
  b.cluster_arrive();
  b.cluster_wait();
  for (const size_t words : {1U, 2U, 4U})
    b.send_to_peer(word, b.shared_memory(16), std::vector(words, word), mbarrier);
  b.expect_bytes(mbarrier, 28);
  b.wait_for_mbarrier(mbarrier, b.integer(Type::u32, 0));
  return std::move(b).finish();
}

using Instructions = WithPtxas;

TEST_P(Instructions, AllAssemble) {
  std::vector<Kernel> kernels{memory_kernel(GetParam())};
  for (const Instruction& form : computing_forms(GetParam())) {
    for (const bool constants : {false, true})
      kernels.push_back(kernel_of(form, GetParam(), constants));
  }
  ASSERT_GT(kernels.size(), 200U);
  expect_assembles(kernels);
  // Apart, since a cluster raises the PTX version of its whole module.
  expect_assembles(std::array{exchange_kernel(GetParam())});
}
INSTANTIATE_TEST_SUITE_P(Ptxas, Instructions, testing::ValuesIn(kTargets), target_name);

const Format* float_format(Type type) {
  for (const Format& format : kFloatFormats) {
    if (name_of(type) == format.name) return &format;
  }
  return nullptr;
}

Bytes operand_values(Opcode opcode, Type type, uint64_t seed) {
  const Format* real = float_format(type);
  const Format& format = real != nullptr ? *real : bits_of(type) == 64 ? kF64 : kF32;
  Bits values = random_values(format, kThreads, seed);
  const Bits special = special_values(format);
  std::mt19937_64 engine(seed);
  for (uint64_t& value : values) {
    if (engine() % 2 == 0) value = special[engine() % special.size()];
    if (real == nullptr && engine() % 4 == 0) value = engine() % 70;
    // PTX does not say what x / 0 is, nor the lowest integer over -1.
    if (real == nullptr && opcode == Opcode::div) value = (value & ~uint64_t{3}) | 2;
  }
  return to_bytes(kSlotBytes, values);
}

bool agree(const Instruction& form, uint64_t gpu, uint64_t simulated) {
  const Format* format = float_format(form.results[0].type);
  if (gpu == simulated || format == nullptr) return gpu == simulated;
  const double a = format->decode(gpu);
  const double b = format->decode(simulated);
  if (std::isnan(a) || std::isnan(b)) return std::isnan(a) && std::isnan(b);
  const double tolerance = format->bytes == 8 ? 0x1p-19 : 0x1p-21;
  const double scale = form.opcode == Opcode::lg2_approx ? std::max(std::abs(b), 1.0) : std::abs(b);
  return info_of(form.opcode).name.ends_with("approx") && std::abs(a - b) < tolerance * scale;
}

TEST(EveryInstruction, IsTheSameOnTheGpuAndTheSimulator) {
  SKIP_WITHOUT_GPU();
  const auto gpu = driver::open_device(std::nullopt);
  const auto simulator = driver::open_sim_device(std::nullopt);
  for (const Instruction& form : computing_forms(gpu->facts().target)) {
    const Kernel kernel = kernel_of(form, gpu->facts().target, false);
    std::vector<Bytes> arrays;
    arrays.reserve(form.operands.size());
    for (const Operand& operand : form.operands) {
      arrays.push_back(operand_values(form.opcode, operand.type, arrays.size()));
    }
    arrays.emplace_back(kThreads * kSlotBytes);
    const Bits real = from_bytes(kSlotBytes, run_kernel(*gpu, kernel, 1, {}, arrays));
    const Bits simulated = from_bytes(kSlotBytes, run_kernel(*simulator, kernel, 1, {}, arrays));
    for (size_t i = 0; i < real.size(); ++i) {
      if (agree(form, real[i], simulated[i])) continue;
      ADD_FAILURE() << kernel.name << std::hex << " of " << from_bytes(kSlotBytes, arrays[0])[i]
                    << ", " << from_bytes(kSlotBytes, arrays[1])[i] << ": the GPU gives " << real[i]
                    << ", the simulator " << simulated[i];
      break;
    }
  }
}

TEST(Memory, MovesEveryTypeAndWidthThroughSharedMemory) {
  const auto device = driver::open_device(std::nullopt);
  const Bytes out = run_kernel(*device, memory_kernel(device->facts().target), 1, {},
                               {Bytes(512, 7), Bytes(512, 0)});
  // 1, 2 and 4 elements of one 1-byte, three 2-byte and three 4-byte types; 1 and 2 of three more.
  EXPECT_EQ(std::count(out.begin(), out.end(), 7), 7 * (1 + 3 * 2 + 3 * 4) + 3 * 3 * 8);
}

}  // namespace
}  // namespace ocblas::test::instructions_test
