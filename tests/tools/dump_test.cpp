#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "support/catalogue.hpp"
#include "support/environment.hpp"

namespace ocblas::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

CommandResult dump(const std::string& arguments) {
  return run_command(built("bin/ocblas-dump") + " " + arguments);
}

TEST(Dump, PrintsTheKernelThatIsAskedFor) {
  const CommandResult result = dump("--op relu --dtype bf16 --sm 90");
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.out, HasSubstr(".target sm_90\n"));
  EXPECT_THAT(result.out, HasSubstr(".entry elementwise_relu_bf16"));
  EXPECT_EQ(dump("--op ReLU --dtype BF16 --sm sm_90").out, result.out);
  EXPECT_THAT(dump("--op add --variant aligned").out, HasSubstr("elementwise_add_f32_aligned"));
}

TEST(Dump, DescribesTheLaunchInJson) {
  const json kernel = json::parse(dump("--op scale --dtype f16 --sm 80 --json").out);
  EXPECT_EQ(kernel["ptx"], dump("--op scale --dtype f16 --sm 80").out);
  EXPECT_EQ(kernel["entry"], "elementwise_scale_f16_shifted");
  EXPECT_EQ(kernel["dependent_launch"], false);
  EXPECT_THAT(kernel["ptx"].get<std::string>(), HasSubstr(".reqntid " + kernel["block"][0].dump()));
  EXPECT_EQ(kernel["params"], json::parse(R"([
    {"name": "n", "type": "s64", "kind": "count"},
    {"name": "alpha", "type": "f32", "kind": "scalar"},
    {"name": "in", "type": "u64", "kind": "input", "dtype": "f16", "alignment": 2},
    {"name": "out", "type": "u64", "kind": "output", "dtype": "f16", "alignment": 2}])"));
}

TEST(Dump, GivesEachParameterItsOwnType) {
  const json cast = json::parse(dump("--op cast --dtype i8 --to f64 --json").out);
  EXPECT_EQ(cast["entry"], "elementwise_cast_i8_to_f64_shifted");
  EXPECT_EQ(cast["params"][1]["dtype"], "i8");
  EXPECT_EQ(cast["params"][2]["dtype"], "f64");
  EXPECT_EQ(json::parse(dump("--op powi --dtype f64 --json").out)["params"][1]["type"], "s32");
}

TEST(Dump, ListsOneOperationALine) {
  const std::string text = "\n" + dump("--list").out;
  for (const OperationCase& operation : catalogue()) {
    EXPECT_THAT(text, HasSubstr("\n" + operation.name + " "));
  }
  EXPECT_EQ(std::count(text.begin(), text.end(), '\n'),
            json::parse(dump("--list --json").out).size() + 1);
}

TEST(Dump, WritesAFileForEveryKernel) {
  const TemporaryFolder folder;
  const std::filesystem::path out = folder.path / "new" / "folder";
  const CommandResult result = dump("--all --sm 75 --out " + out.string());
  EXPECT_EQ(result.status, 0);
  EXPECT_EQ(result.out, "");
  EXPECT_TRUE(exists(out / "elementwise_cast_bool_to_bf16_aligned_sm_75.ptx"));
  for (const OperationCase& operation : catalogue()) {
    if (operation.op == Op::cast) continue;
    for (const char* rest : {"_f64_aligned_sm_75.ptx", "_f16_shifted_sm_75.ptx"}) {
      EXPECT_TRUE(exists(out / ("elementwise_" + operation.name + rest))) << operation.name;
    }
  }
  EXPECT_EQ(read_file(out / "elementwise_div_f32_shifted_sm_75.ptx"), dump("--op div --sm 75").out);
}

TEST(Dump, HasHelpAndAVersion) {
  EXPECT_THAT(dump("--help").out, HasSubstr("--dtype"));
  EXPECT_THAT(dump("--version").out,
              testing::MatchesRegex("ocblas-dump [0-9]+\\.[0-9]+\\.[0-9]+\n"));
}

TEST(Dump, RefusesBadArgumentsWithTheChoices) {
  for (const auto& [arguments, message] : std::vector<std::pair<std::string, std::string>>{
           {"--op rleu", "'rleu'; the choices are relu, gelu"},
           {"--op relu --dtype f8", "f32, f64, f16, bf16"},
           {"--op gelu --dtype i32", "'i32'; the choices are f32, f64, f16, bf16\n"},
           {"--op cast --to f8", "u8, bool"},
           {"--op relu --to f16", "only for --op cast"},
           {"--op relu --sm 70", "75, 80, 86, 89, 90, 100, 120"},
           {"--op relu --variant fast", "aligned, shifted"},
           {"", "--op NAME, --all or --list"},
           {"--all", "--out"},
           {"--op relu --frobnicate", "--frobnicate"},
           {"--op relu --out /dev/null/folder", "/dev/null/folder"},
           {"--op relu >/dev/full", "cannot write"}}) {
    const CommandResult result = dump(arguments);
    EXPECT_EQ(result.status, 2) << arguments;
    EXPECT_EQ(result.out, "") << arguments;
    EXPECT_THAT(result.err, HasSubstr(message)) << arguments;
  }
}

TEST(Dump, GivesAllThatALaunchNeeds) {
  SKIP_WITHOUT_GPU();
  if (run_command("test -x " + built("bin/launch_from_json")).status != 0) {
    GTEST_SKIP() << "needs the CUDA toolkit";
  }
  // The launcher passes 3 for a scalar, and i + k as element i of input k. It prints the sum.
  for (const auto& [arguments, sum] : {std::pair{"--op scale", "150015000\n"},
                                       std::pair{"--op add --variant aligned", "100020001\n"}}) {
    const CommandResult result =
        dump(std::string(arguments) + " --sm 75 --json | " + built("bin/launch_from_json"));
    EXPECT_EQ(result.out, sum) << result.err;
  }
}

}  // namespace
}  // namespace ocblas::test
