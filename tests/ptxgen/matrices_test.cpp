// The tensor cores' instructions and the asynchronous copies.

#include <gmock/gmock.h>

#include <bit>
#include <random>

#include "driver/sim/sim_device.hpp"
#include "oracle/formats.hpp"
#include "ptxgen/ir/async.hpp"
#include "ptxgen/ir/error.hpp"
#include "ptxgen/print/printer.hpp"
#include "ptxgen/sim/simulator.hpp"
#include "ptxgen/sim/trap.hpp"
#include "support/environment.hpp"
#include "support/kernel_runner.hpp"
#include "support/ptxas.hpp"

namespace ocblas::test::matrices_test {
namespace {

using namespace ptxgen;
using testing::HasSubstr;
using Values = std::vector<Value>;

Values zeros(Builder& b, Type type, int count) {
  return {static_cast<size_t>(count), b.from_bits(type, 0)};
}

Values multiply_zeros(Builder& b, const Mma& product) {
  return b.multiply(product, zeros(b, product.factor_type(), product.a_registers()),
                    zeros(b, product.factor_type(), product.b_registers()),
                    zeros(b, product.accumulator_type(), product.accumulators()));
}

void add_zeros(Builder& b, Wgmma product, int sums, Type type = Type::f32) {
  const Value descriptor = b.from_bits(Type::u64, 0);
  wgmma(product, b.variables(zeros(b, type, sums)), descriptor, descriptor);
}

/// Empty if it is accepted.
std::string refusal(int sm, const std::function<void(Builder&)>& build) try {
  Builder b("probe", find_target(sm).value(), 128);
  build(b);
  std::move(b).finish();
  return "";
} catch (const InvalidIr& error) {
  return error.what();
}

constexpr Wgmma kHalves{MmaType::f16, false, false};

TEST(MatrixVerifier, RefusesAWarpProductOfTheWrongShapeOrType) {
  const auto multiplying = [](int a, int b, int sums, Type factor = Type::u32,
                              Type sum = Type::f32) {
    return refusal(80, [&](Builder& own) {
      own.multiply(kMmas[0], zeros(own, factor, a), zeros(own, factor, b), zeros(own, sum, sums));
    });
  };
  EXPECT_EQ(multiplying(4, 2, 4), "");
  for (const std::string& message :
       {multiplying(2, 2, 4), multiplying(4, 1, 4), multiplying(4, 2, 2),
        multiplying(4, 2, 4, Type::f32), multiplying(4, 2, 4, Type::u32, Type::f64)})
    EXPECT_THAT(message, HasSubstr("no instruction mma"));
  EXPECT_THAT(
      refusal(80, [](Builder& b) { b.load_matrices(b.parameter("p", Type::u64), 0, false); }),
      HasSubstr("no instruction load_matrices"));
}

TEST(MatrixVerifier, RefusesAWarpgroupProductOfTheWrongShapeOrType) {
  const auto adding = [](Wgmma product, int sums, Type type = Type::f32) {
    return refusal(90, [&](Builder& b) { add_zeros(b, product, sums, type); });
  };
  EXPECT_EQ(adding({MmaType::bf16, true, true}, 128), "");
  EXPECT_EQ(adding({MmaType::tf32, false, false}, 4), "");
  for (const std::string& message :
       {adding(kHalves, 0), adding(kHalves, 6), adding(kHalves, 132), adding(kHalves, 4, Type::f64),
        adding({MmaType::tf32, false, true}, 4), adding({MmaType::f64, false, false}, 4)})
    EXPECT_THAT(message, HasSubstr("no instruction wgmma"));
}

TEST(MatrixVerifier, KnowsWhichTargetsHaveEachInstruction) {
  const auto expect_from = [](int first, int last, const std::function<void(Builder&)>& build) {
    for (const Target& target : kTargets) {
      const std::string message = refusal(target.sm, build);
      if (target.sm >= first && target.sm <= last) {
        EXPECT_EQ(message, "");
      } else {
        EXPECT_THAT(message, HasSubstr("sm_" + std::to_string(target.sm) + " lacks"));
      }
    }
  };
  for (const Mma& product : kMmas) {
    const auto build = [&](Builder& b) { multiply_zeros(b, product); };
    if (product.factor == MmaType::e4m3 || product.factor == MmaType::e5m2) {
      for (const Target& target : kTargets)
        EXPECT_EQ(refusal(target.sm, build).empty(), target.sm == 89 || target.sm == 120);
    } else if (product.factor == MmaType::f64) {
      expect_from(product.m == 16 ? 90 : 80, 120, build);
    } else {
      expect_from(product.k * bytes_of(product.factor) == 16 ? 75 : 80, 120, build);
    }
  }
  expect_from(75, 120, [](Builder& b) { b.load_matrices(b.shared_memory(16), 0, true); });
  expect_from(80, 120, [](Builder& b) {
    copy_async(b.shared_memory(16), b.parameter("p", Type::u64), 16, b.thread_index());
  });
  expect_from(90, 90, [](Builder& b) { add_zeros(b, kHalves, 4); });
  expect_from(90, 90, [](Builder& b) { prefetch_tensor_map(b.tensor_map("map")); });
  expect_from(90, 90, [](Builder& b) { take_registers(b, 232); });
}

TEST(MatrixVerifier, HoldsSharedMemoryToEachTargetsLimit) {
  for (const auto& [sm, kib] : {std::pair{75, 64U}, {80, 163U}, {86, 99U}, {90, 227U}}) {
    const uint32_t bytes = 1024 * kib;
    EXPECT_EQ(refusal(sm, [&](Builder& b) { b.shared_memory(bytes); }), "");
    EXPECT_THAT(refusal(sm, [&](Builder& b) { b.shared_memory(bytes + 1); }),
                HasSubstr("shared memory"));
  }
}

Format format_for(MmaType type) {
  return std::array{kF16, kBf16, kF32, kF64, kE4m3, kE5m2, kI8, kU8}[static_cast<size_t>(type)];
}

/// The elements that each lane holds, by the figures of the PTX manual.
struct Fragments {
  /// As row * k + column, in the order of the lane's registers.
  std::vector<int> a(int lane) const {
    std::vector<int> places;
    for (const int column : along_k(lane)) {
      for (int row = lane / 4; row < product.m; row += 8) {
        for (int i = 0; i < width(); ++i) places.push_back(row * product.k + column + i);
      }
    }
    return places;
  }
  /// As column * k + row.
  std::vector<int> b(int lane) const {
    std::vector<int> places;
    for (const int row : along_k(lane)) {
      for (int i = 0; i < width(); ++i) places.push_back(lane / 4 * product.k + row + i);
    }
    return places;
  }
  /// As row * 8 + column.
  std::vector<int> sums(int lane) const {
    if (product.m == 8) return {2 * lane, 2 * lane + 1};
    return {2 * lane, 2 * lane + 1, 64 + 2 * lane, 65 + 2 * lane};
  }

  int width() const { return std::max(4 / format_for(product.factor).bytes, 1); }
  std::vector<int> along_k(int lane) const {
    if (product.k == 4 * width()) return {lane % 4 * width()};
    return {lane % 4 * width(), lane % 4 * width() + product.k / 2};
  }

  Mma product;
};

/// Each lane has its registers side by side in the arrays a, b and sums.
Kernel product_kernel(const Mma& product, const Target& target) {
  Builder b("product_" + std::to_string(&product - kMmas.data()), target, kWarpSize);
  const auto place = [&](const char* name, Type type, int count) {
    return b.parameter(name, Type::u64) +
           convert(Type::u64, b.thread_index() * count * bytes_of(type));
  };
  const auto load = [&](Value address, Type type, int count) {
    Values values;
    for (int i = 0; i < count; ++i)
      values.push_back(b.load(type, 1, address, i * bytes_of(type))[0]);
    return values;
  };
  const Type type = product.factor_type();
  const Values left = load(place("a", type, product.a_registers()), type, product.a_registers());
  const Values right = load(place("b", type, product.b_registers()), type, product.b_registers());
  const Value out = place("sums", product.accumulator_type(), product.accumulators());
  const Values sums = b.multiply(product, left, right,
                                 load(out, product.accumulator_type(), product.accumulators()));
  for (int i = 0; const Value& sum : sums) b.store(out, {&sum, 1}, i++ * bytes_of(sum.type()));
  return std::move(b).finish();
}

std::vector<double> whole_numbers(const Format& format, int count, unsigned seed) {
  const unsigned most = format.bytes == 1 && format.is_float() ? 8 : 100;
  std::mt19937 random(seed);
  std::vector<double> values(static_cast<size_t>(count));
  for (double& value : values)
    value = static_cast<double>(random() % (2 * most + 1)) - (format.is_unsigned() ? 0 : most);
  return values;
}

/// The simulator, and the GPU if there is one, which holds both it and this file to the hardware.
std::vector<std::shared_ptr<driver::Device>> devices_with(uint32_t features) {
  std::vector<std::shared_ptr<driver::Device>> devices{driver::open_sim_device(std::nullopt)};
  if (!on_gpu()) return devices;
  const std::shared_ptr<driver::Device> gpu = driver::open_device(std::nullopt);
  if ((features & ~gpu->facts().target.features) == 0) devices.push_back(gpu);
  return devices;
}

TEST(WarpProducts, AgreeWithTheHost) {
  for (const Mma& product : kMmas) {
    const Format format = format_for(product.factor);
    const Format b_format = format_for(product.b_factor);
    const Format sum_format = !format.is_float() ? kI32 : format.bytes == 8 ? kF64 : kF32;
    const std::vector<double> a = whole_numbers(format, product.m * product.k, 1);
    const std::vector<double> b = whole_numbers(b_format, 8 * product.k, 2);
    const std::vector<double> c = whole_numbers(sum_format, product.m * 8, 3);
    std::vector<double> d = c;
    const auto depth = static_cast<size_t>(product.k);
    for (size_t i = 0; i < d.size(); ++i) {
      for (size_t k = 0; k < depth; ++k) d[i] += a[i / 8 * depth + k] * b[i % 8 * depth + k];
    }
    const auto dealt = [&](const Format& own, const std::vector<double>& values, auto places) {
      Bits bits;
      for (int lane = 0; lane < kWarpSize; ++lane) {
        for (const int place : (Fragments{product}.*places)(lane))
          bits.push_back(own.encode(values.at(static_cast<size_t>(place))));
      }
      return to_bytes(own.bytes, bits);
    };
    const Target target = *std::ranges::find_if(
        kTargets, [&](const Target& each) { return (product.features & ~each.features) == 0; });
    for (const auto& device : devices_with(product.features)) {
      EXPECT_EQ(run_kernel(*device, product_kernel(product, target), 1, {},
                           {dealt(format, a, &Fragments::a), dealt(b_format, b, &Fragments::b),
                            dealt(sum_format, c, &Fragments::sums)}),
                dealt(sum_format, d, &Fragments::sums))
          << name_of(product.factor) << " m" << product.m << "k" << product.k;
    }
  }
}

/// Lane i names row 31 - i of its input.
Kernel loading_kernel(bool is_transposed, const Target& target) {
  Builder b(is_transposed ? "load_turned" : "load", target, kWarpSize);
  const Value own = b.thread_index() * 16;
  const Value shared = b.shared_memory(16 + 16 * kWarpSize);
  b.store(shared + own,
          b.load(Type::u32, 4, b.parameter("in", Type::u64) + convert(Type::u64, own)), 16);
  b.barrier();
  b.store(b.parameter("out", Type::u64) + convert(Type::u64, own),
          b.load_matrices(shared + (16 * 31 - own), 16, is_transposed));
  return std::move(b).finish();
}

TEST(MatrixLoads, DealOutRowsOrColumns) {
  Bits in(256);
  for (uint64_t i = 0; uint64_t & element : in) element = i++;
  for (const bool is_transposed : {false, true}) {
    Bits expected;
    for (uint64_t lane = 0; lane < kWarpSize; ++lane) {
      for (uint64_t i = 0; i < 8; ++i) {
        uint64_t row = lane / 4;
        uint64_t column = lane % 4 * 2 + i % 2;
        if (is_transposed) std::swap(row, column);
        expected.push_back((31 - (i / 2 * 8 + row)) * 8 + column);
      }
    }
    for (const auto& device : devices_with(0)) {
      EXPECT_EQ(from_bytes(2, run_kernel(*device, loading_kernel(is_transposed, kTargets[0]), 1, {},
                                         {to_bytes(2, in), Bytes(512)})),
                expected);
    }
  }
}

using MatrixInstructions = WithPtxas;

TEST_P(MatrixInstructions, AllAssemble) {
  std::vector kernels{loading_kernel(false, GetParam()), loading_kernel(true, GetParam())};
  for (const Mma& product : kMmas) {
    if ((product.features & ~GetParam().features) == 0)
      kernels.push_back(product_kernel(product, GetParam()));
  }
  expect_assembles(kernels);
}
INSTANTIATE_TEST_SUITE_P(Ptxas, MatrixInstructions, testing::ValuesIn(kTargets), target_name);

/// Faults that cost only speed, so that no test of results would find them.
class WarpgroupNotices : public WithPtxas {
 protected:
  static std::string complaints(const std::function<void(Builder&, const Values& sums)>& between) {
    Builder b("probe", GetParam(), 128);
    const Value descriptor = b.parameter("descriptor", Type::u64);
    const Value out = b.parameter("out", Type::u64);
    const Values sums = b.variables(zeros(b, Type::f32, 4));
    wgmma_fence(b);
    wgmma(kHalves, sums, descriptor, descriptor);
    between(b, sums);
    wgmma(kHalves, sums, descriptor + 2, descriptor + 2);
    commit_wgmmas(b);
    wait_for_wgmmas(b, 0);
    b.store(out, sums);
    return complaints_about(std::array{std::move(b).finish()});
  }
};

TEST_P(WarpgroupNotices, FailAKernelThatTouchesASumInFlight) {
  EXPECT_EQ(complaints([](Builder&, const Values&) {}), "");
  EXPECT_THAT(complaints([](Builder& b, const Values& sums) {
                b.assign({sums.data(), 1}, {sums[0] * 3});
              }),
              HasSubstr("(C75"));
}

TEST_P(WarpgroupNotices, FailAKernelWhoseRegistersCannotBeMoved) {
  // Without a count of resident blocks, ptxas does not know how many registers a thread starts
  // with.
  EXPECT_THAT(complaints([](Builder& b, const Values&) { take_registers(b, 232); }),
              HasSubstr("(C75"));
}
INSTANTIATE_TEST_SUITE_P(Ptxas, WarpgroupNotices, testing::Values(find_target(90).value()),
                         target_name);

/// Each thread of two warps has 16 bytes of global memory, all 7, and two such runs of shared
/// memory.
class AsyncCopies : public testing::Test {
 protected:
  static constexpr int kBytes = 64 * 16;

  void copy(int run, int valid = 16) {
    copy_async(shared_ + own_ + run * kBytes, global_, 16, b_.integer(Type::u32, valid));
    commit_copies(b_);
  }
  void copy_back(Value offset) { b_.store(global_, b_.load(Type::u32, 4, shared_ + offset)); }

  Bytes run() {
    Bytes bytes(kBytes, 7);
    sim::GlobalMemory memory;
    const uint64_t buffer = memory.allocate(kBytes).value();
    memory.write(buffer, bytes.data(), kBytes, false);
    simulate(std::move(b_).finish(), {.blocks = 1, .arguments = {&buffer, 1}}, memory);
    memory.read(buffer, bytes.data(), kBytes, false);
    return bytes;
  }

  void expect_trap(sim::TrapKind kind) {
    EXPECT_THAT([&] { run(); },
                testing::Throws<sim::Trap>(testing::Property(&sim::Trap::kind, kind)));
  }

  Builder b_{"probe", kTargets[1], 64};
  Value own_ = b_.thread_index() * 16;
  Value global_ = b_.parameter("buffer", Type::u64) + convert(Type::u64, own_);
  Value shared_ = b_.shared_memory(2 * kBytes);
};

TEST_F(AsyncCopies, FillWhatIsNotValidWithZeros) {
  copy(0, 6);
  copy(1);
  wait_for_copies(b_, 1);
  copy_back(own_);
  const Bytes bytes = run();
  for (size_t i = 0; i < bytes.size(); ++i) ASSERT_EQ(bytes[i], i % 16 < 6 ? 7 : 0) << i;
}

TEST_F(AsyncCopies, TrapAReadBeforeTheWaitEvenOfOlderData) {
  b_.store(shared_ + own_, zeros(b_, Type::u32, 4));
  copy(0);
  copy_back(own_);
  wait_for_copies(b_, 0);
  expect_trap(sim::TrapKind::unwritten_read);
}

TEST_F(AsyncCopies, TrapAReadOfAGroupThatTheWaitLeftPending) {
  copy(0);
  copy(1);
  wait_for_copies(b_, 1);
  copy_back(own_ + kBytes);
  expect_trap(sim::TrapKind::unwritten_read);
}

TEST_F(AsyncCopies, TrapAnotherThreadsReadWithoutABarrier) {
  copy(0);
  wait_for_copies(b_, 0);
  copy_back(own_ ^ 16);
  expect_trap(sim::TrapKind::shared_race);
}

TEST_F(AsyncCopies, TrapAMisalignedSource) {
  copy_async(shared_ + own_, global_ + 8, 16, b_.integer(Type::u32, 8));
  expect_trap(sim::TrapKind::misaligned);
}

}  // namespace
}  // namespace ocblas::test::matrices_test
