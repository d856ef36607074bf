// These take the reductions and products that ocblas-dump prints, as IR, to ptxas, the verifier and
// the simulator.

#include <gmock/gmock.h>

#include <bit>
#include <map>
#include <nlohmann/json.hpp>

#include "dump/metadata.hpp"
#include "dump/samples.hpp"
#include "dump/selection.hpp"
#include "ptxgen/ir/verifier.hpp"
#include "ptxgen/print/printer.hpp"
#include "ptxgen/sim/simulator.hpp"
#include "support/ptxas.hpp"
#include "templates/gemm/family.hpp"
#include "templates/reduce/family.hpp"

namespace ocblas::test::dump_kernels_test {
namespace {

using dump::Subject;
using nlohmann::json;
using testing::Contains;
using testing::ContainsRegex;

std::vector<ptxgen::Kernel> samples_for(const ptxgen::Target& target) {
  std::vector<ptxgen::Kernel> kernels;
  for (const Subject& subject :
       dump::samples_of(templates::reduce::family(), graph::kEveryType, target))
    kernels.push_back(subject.kernel());
  return kernels;
}

using ReductionKernels = WithPtxas;

TEST_P(ReductionKernels, AllAssembleWithoutSpills) {
  std::map<int, std::vector<ptxgen::Kernel>> by_version;
  for (ptxgen::Kernel& kernel : samples_for(GetParam()))
    by_version[ptx_version_of(kernel)].push_back(std::move(kernel));
  ASSERT_FALSE(by_version.empty());
  for (const auto& [version, kernels] : by_version) expect_assembles(kernels);
}
INSTANTIATE_TEST_SUITE_P(Ptxas, ReductionKernels, testing::ValuesIn(ptxgen::kTargets), target_name);

TEST(ReductionSamples, EarnDependentLaunchFromSm90On) {
  for (const int sm : {89, 90}) {
    for (const ptxgen::Kernel& kernel : samples_for(*ptxgen::find_target(sm)))
      EXPECT_EQ(may_launch_early(kernel), sm == 90) << kernel.name;
  }
}

TEST(ReductionSamples, CoverEveryWayToGoOverARow) {
  for (const ptxgen::Target& target : ptxgen::kTargets) {
    std::vector<std::string> names;
    for (const Subject& subject :
         dump::samples_of(templates::reduce::family(), graph::kEveryType, target)) {
      EXPECT_EQ(subject.launch->total, 1U) << subject.entry;
      names.push_back(subject.entry);
    }
    for (const std::string form : {"held", "looped", "split"}) {
      for (const char* direction : {"_along", "_across"})
        EXPECT_THAT(names, Contains(ContainsRegex(form + direction))) << target.sm;
    }
    EXPECT_THAT(names, Contains(ContainsRegex("_ragged")));
    for (const char* way : {"held_along_cluster", "ragged_cluster", "looped_along_cluster"})
      EXPECT_EQ(testing::Value(names, Contains(ContainsRegex(way))), target.sm >= 90) << way;
  }
}

using ProductKernels = WithPtxas;

TEST_P(ProductKernels, AllAssembleWithoutSpillsOrNotices) {
  // A module takes the highest version of its kernels, and sm_90a if any needs it.
  std::map<std::string, std::vector<ptxgen::Kernel>> by_header;
  for (const Subject& subject :
       dump::samples_of(templates::gemm::family(), graph::kEveryType, GetParam())) {
    ptxgen::Kernel kernel = subject.kernel();
    EXPECT_EQ(may_launch_early(kernel), GetParam().sm >= 90) << kernel.name;
    const std::string text = print_ptx(kernel);
    by_header[text.substr(0, text.find(".address_size"))].push_back(std::move(kernel));
  }
  ASSERT_FALSE(by_header.empty());
  for (const auto& [header, kernels] : by_header) expect_assembles(kernels);
}
INSTANTIATE_TEST_SUITE_P(Ptxas, ProductKernels, testing::ValuesIn(ptxgen::kTargets), target_name);

TEST(ProductSamples, CoverEveryKindOfKernel) {
  for (const ptxgen::Target& target : ptxgen::kTargets) {
    std::vector<std::string> names;
    for (const Subject& subject :
         dump::samples_of(templates::gemm::family(), graph::kEveryType, target)) {
      EXPECT_EQ(subject.launch->total, 1U) << subject.entry;
      EXPECT_THAT(names, testing::Not(Contains(subject.entry)));
      names.push_back(subject.entry);
    }
    const auto has = [&](const std::string& kind) {
      return testing::Value(names, Contains(ContainsRegex(kind)));
    };
    for (const char* kind : {"_fma_", "_mma_", "_16x", "_split", "_ragged", "_gated_"})
      EXPECT_TRUE(has(kind)) << kind << " on " << target.sm;
    for (const std::string kind : {"_cluster", "16x.*split", "_ragged"})
      EXPECT_EQ(has("_wgmma_.*" + kind), target.sm == 90) << kind << " on " << target.sm;
  }
}

/// Runs an f32 expression from its JSON. Element i of an input is i % 7, a is 3 and b is 5.
class LaunchFromJson : public testing::Test {
 protected:
  void run(const dump::ExpressionFlags& flags, const std::string& sm = "90") {
    dump::Selection selection;
    selection.expression = flags;
    selection.sm = sm;
    for (const Subject& subject : select_subjects(selection)) {
      const json launch = json::parse(dump::kernels_json({&subject, 1}));
      std::vector<uint64_t> arguments;
      for (const json& parameter : launch["params"]) {
        kinds_.push_back(parameter["kind"]);
        arguments.push_back(argument_for(parameter, launch));
      }
      simulate(subject.kernel(), {.blocks = launch["grid"][0], .arguments = arguments}, memory_);
      ++launches_;
    }
  }

  template <class T>
  std::vector<T> read(const std::string& variable, size_t count) {
    std::vector<T> values(count);
    EXPECT_EQ(memory_.bytes_from(buffers_.at(variable)), count * sizeof(T));
    memory_.read(buffers_.at(variable), values.data(), count * sizeof(T), false);
    return values;
  }

  std::vector<std::string> kinds_;
  int launches_ = 0;

 private:
  uint64_t buffer(const std::string& name, size_t bytes, int period = 0) {
    if (buffers_.contains(name)) return buffers_[name];
    const uint64_t address = buffers_[name] = memory_.allocate(bytes).value();
    if (period == 0) return address;
    std::vector<float> values(bytes / 4);
    for (int i = 0; float& value : values) value = static_cast<float>(i++ % period);
    memory_.write(address, values.data(), bytes, false);
    return address;
  }

  uint64_t argument_for(const json& parameter, const json& launch) {
    const std::string kind = parameter["kind"];
    if (kind == "fixed") return parameter["value"];
    if (kind == "scalar") return std::bit_cast<uint32_t>(parameter["variable"] == "a" ? 3.F : 5.F);
    if (kind == "tickets") return buffer(" tickets", parameter["bytes"], 1);
    if (kind == "scratch")
      return buffer(" scratch", launch["scratch_bytes"]) + parameter["offset"].get<uint64_t>();
    size_t bytes = parameter["dtype"] == "i64" ? 8 : 4;
    for (const size_t size : parameter["shape"]) bytes *= size;
    return buffer(parameter["variable"], bytes, kind == "input" ? 7 : 0);
  }

  ptxgen::sim::GlobalMemory memory_;
  std::map<std::string, uint64_t> buffers_;
};

TEST_F(LaunchFromJson, TakesScalarsAsTheyAreAndGivesPositionsInI64) {
  run({"t = x * (b - a); s = sum(t, axis=1); i = argmax(t, axis=1)", {}, {"a", "b"}, {}, {"2x8"}});
  EXPECT_THAT(read<float>("s", 2), testing::ElementsAre(42, 44));
  EXPECT_THAT(read<int64_t>("i", 2), testing::ElementsAre(6, 5));
}

TEST_F(LaunchFromJson, HandsResultsOnThroughScratch) {
  constexpr size_t kRows = 1 << 15;
  run({"y = x - max(sum(x, axis=0)) + w", {}, {}, {}, {std::to_string(kRows) + "x7", "w=7"}});
  EXPECT_GT(launches_, 1);
  EXPECT_THAT(kinds_, testing::IsSupersetOf({"scratch", "tickets"}));
  const std::vector<float> y = read<float>("y", kRows * 7);
  for (size_t i = 0; i < y.size(); ++i) ASSERT_EQ(y[i], static_cast<float>(i % 7 * 2) - 6 * kRows);
}

TEST_F(LaunchFromJson, MultipliesAColumnMajorFactorInParts) {
  constexpr size_t kM = 5;
  constexpr size_t kN = 9;
  constexpr size_t kK = 300;
  run({"y = a * (x @ w)", {}, {"a"}, {}, {"x=5x300", "w=300x9"}, {"w"}}, "80");
  EXPECT_THAT(kinds_, testing::IsSupersetOf({"scratch", "tickets"}));
  std::vector<float> expected(kM * kN);
  for (size_t i = 0; i < expected.size(); ++i) {
    for (size_t k = 0; k < kK; ++k)
      expected[i] += static_cast<float>(3 * ((i / kN * kK + k) % 7) * ((i % kN * kK + k) % 7));
  }
  EXPECT_EQ(read<float>("y", kM * kN), expected);
}

}  // namespace
}  // namespace ocblas::test::dump_kernels_test
