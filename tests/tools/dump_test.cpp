#include <gmock/gmock.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "oracle/catalogue.hpp"
#include "support/environment.hpp"

namespace ocblas::test::dump_test {
namespace {

using nlohmann::json;
using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::MatchesRegex;
using testing::StartsWith;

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

// Most cards have two FP64 units in a multiprocessor.
TEST(Dump, WorkInF32HasNoF64) {
  const std::string pixels = "--expr 'y = (x / 255 - 0.485) / 0.229' --array x=u8 --array y=";
  for (const std::string& kernel : std::vector<std::string>{
           pixels + "f32", pixels + "f16", "--op div", "--op pow", "--op powi", "--op reciprocal",
           "--expr 'y = x // z + x % z + 0.1 * (x > 0) + where(x > z, 0.1, 2)'",
           "--expr 'y = layer_norm(x, 1, 0, 1e-5) + rms_norm(x, 1, 0) + mean(x)' --shape 64x512"}) {
    const CommandResult result = dump(kernel + " --sm 86");
    EXPECT_EQ(result.status, 0) << result.err;
    EXPECT_THAT(result.out, testing::Not(HasSubstr("f64"))) << kernel;
  }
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

std::vector<std::string> file_names(const std::string& arguments,
                                    const TemporaryFolder& folder = {}) {
  EXPECT_EQ(dump(arguments + " --out " + folder.path.string()).status, 0);
  std::vector<std::string> names;
  for (const auto& file : std::filesystem::directory_iterator(folder.path))
    names.push_back(file.path().filename());
  std::ranges::sort(names);
  return names;
}

TEST(Dump, WritesReductionsAndProductsOfTheChosenTypeToo) {
  const std::vector<std::string> names = file_names("--all --dtype f16 --sm 90");
  for (const std::string function : {"sum", "mean", "var", "max", "min", "argmax", "argmin",
                                     "softmax", "log_softmax", "rms_norm", "layer_norm"}) {
    EXPECT_THAT(names, Contains(MatchesRegex("reduction_" + function + "_f16_.*_sm_90.ptx")));
  }
  EXPECT_THAT(names, Contains(MatchesRegex("gemm_plain_f16_rc_wgmma_.*_sm_90.ptx")));
  EXPECT_THAT(names, Each(HasSubstr("_f16_")));
  EXPECT_THAT(file_names("--all --dtype u8 --variant aligned"), Each(StartsWith("elementwise_")));
}

/// Returns text such as "input x f32 4", with the alignment last, for each parameter after n.
std::vector<std::string> roles(const std::string& arguments) {
  const json kernel = json::parse(dump(arguments + " --json").out);
  std::vector<std::string> lines;
  for (const json& parameter : kernel["params"]) {
    if (parameter["kind"] == "count") continue;
    std::string& line = lines.emplace_back(parameter["kind"]);
    line.append(" ").append(parameter["variable"]);
    if (parameter["kind"] == "scalar") continue;
    line.append(" ").append(parameter["dtype"]).append(" ").append(parameter["alignment"].dump());
  }
  return lines;
}

TEST(Dump, GivesEachNameOfAnExpressionItsRole) {
  EXPECT_THAT(roles("--expr 't = x * s; y = t + b' --scalar s --dtype bf16"),
              ElementsAre("scalar s", "input x bf16 2", "input b bf16 2", "output y bf16 2"));
  EXPECT_THAT(roles("--expr 'x += 1; t = x; y = t' --array t=I8 --lang cuda"),
              ElementsAre("input x f32 4", "output x f32 4", "output t i8 1", "output y f32 4"));
}

TEST(Dump, AsksThatSeveralOutputsOfPtxBeAligned) {
  EXPECT_THAT(roles("--expr 'y = x; z = x' --array z=u8"),
              ElementsAre("input x f32 4", "output y f32 16", "output z u8 16"));
}

TEST(Dump, GivesAnExpressionTheCodeOfItsOperation) {
  const auto code = [](const std::string& arguments) {
    return dump(arguments + " --dtype bf16 --sm 90 | grep -v -e param -e entry").out;
  };
  EXPECT_THAT(code("--op geglu"), HasSubstr("st.global"));
  EXPECT_EQ(code("--expr 'y = gelu(x) * w'"), code("--op geglu"));
  EXPECT_THAT(dump("--expr 'y = x' --variant aligned").out,
              HasSubstr(".entry expression_aligned("));
}

/// Returns text such as "input x f32 [4,5]" for each array of an expression with one launch.
std::vector<std::string> arrays(const std::string& arguments) {
  const json kernel = json::parse(dump(arguments + " --json").out);
  std::vector<std::string> lines;
  for (const json& parameter : kernel["params"]) {
    if (!parameter.contains("shape")) continue;
    std::string& line = lines.emplace_back(parameter["kind"]);
    line.append(" ").append(parameter["variable"]).append(" ").append(parameter["dtype"]);
    line.append(" ").append(parameter["shape"].dump());
  }
  return lines;
}

TEST(Dump, GivesEachArrayOfAReductionItsShape) {
  EXPECT_THAT(arrays("--expr 'y = softmax(x)' --dtype bf16 --sm 90"),
              ElementsAre("input x bf16 [1024,1024]", "output y bf16 [1024,1024]"));
  EXPECT_THAT(arrays("--expr 'y = rms_norm(x, w, e)' --scalar e --shape w=96 --shape 2X64x96"),
              ElementsAre("input x f32 [2,64,96]", "input w f32 [96]", "output y f32 [2,64,96]"));
  EXPECT_THAT(arrays("--expr 's = sum(x, axis=0)' --shape 4x5"), Contains("output s f32 [1,5]"));
  EXPECT_THAT(arrays("--expr 's = sum(x, axis=1)' --shape 4x5 --shape s=4"),
              Contains("output s f32 [4]"));
  EXPECT_THAT(arrays("--expr 's += sum(x, axis=1)' --shape 4x5 --shape s=4"),
              testing::IsSupersetOf({"input s f32 [4]", "output s f32 [4]"}));
}

TEST(Dump, GivesPositionsAndCountsInI64UnlessToldOtherwise) {
  EXPECT_THAT(
      arrays("--expr 'i = argmax(x) + 1; j = argmin(x); n = sum(x > 0); m = max(x)' "
             "--array j=i32 --dtype f16 --shape 64"),
      testing::UnorderedElementsAre("input x f16 [64]", "output i i64 [1]", "output j i32 [1]",
                                    "output n i64 [1]", "output m f16 [1]"));
}

TEST(Dump, DescribesACluster) {
  const json kernel =
      json::parse(dump("--expr 'y = softmax(x)' --shape 1024x65536 --sm 90 --json").out);
  const int blocks = kernel["cluster"][0];
  EXPECT_GT(blocks, 1);
  EXPECT_EQ(kernel["grid"][0], 1024 * blocks);
  EXPECT_EQ(kernel["ptx_version"], "8.1");
  EXPECT_THAT(kernel["ptx"].get<std::string>(), StartsWith(".version 8.1"));
}

TEST(Dump, DescribesTensorMaps) {
  const json kernel = json::parse(dump("--expr 'c = a @ b' --shape a=512x256 --shape b=256x384 "
                                       "--column-major b --dtype f16 --sm 90 --json")
                                      .out);
  const std::string ptx = kernel["ptx"];
  EXPECT_THAT(ptx, HasSubstr(".target sm_90a\n"));
  EXPECT_GT(kernel["dynamic_shared_bytes"], 48 * 1024);
  const json& parameters = kernel["params"];
  std::vector<std::string> maps;
  for (const json& parameter : parameters) {
    EXPECT_THAT(ptx, HasSubstr(" param_" + parameter["name"].get<std::string>()));
    if (parameter["kind"] != "tensor_map") continue;
    EXPECT_EQ(parameter["data_type"], "UINT16");
    EXPECT_EQ(parameter["box"][0], 64);
    const json& array = parameters.at(parameter["address_param"].get<size_t>());
    maps.push_back(array["variable"].get<std::string>() + array["strides"].dump() +
                   parameter["sizes"].dump() + parameter["stride_bytes"][0].dump());
  }
  EXPECT_THAT(maps, ElementsAre("a[256,1][256,512,1]512", "b[1,256][256,384,1]512",
                                "c[384,1][384,512,1]768"));
}

TEST(Dump, MapsARepackedFactorWhereItsCopyWent) {
  const json launches =
      json::parse(dump("--expr 'c = a @ b' --shape 1023x1023 --dtype bf16 --sm 90 --json").out);
  ASSERT_EQ(launches.size(), 3U);
  const json& parameters = launches[2]["params"];
  for (size_t factor = 0; factor < 2; ++factor) {
    const json& copy = launches[factor]["params"];
    const auto written =
        std::ranges::find_if(copy, [](const json& own) { return own["kind"] == "scratch"; });
    ASSERT_NE(written, copy.end());
    const json& read = parameters.at(parameters[factor]["address_param"].get<size_t>());
    EXPECT_EQ(read["offset"], factor * 1023 * 2048);
    EXPECT_EQ(read["offset"], written->at("offset"));
  }
  EXPECT_GE(launches[2]["scratch_bytes"], 2 * 1023 * 2048);
}

/// Returns the first of a launch's parameters that has this value in a field.
json parameter_with(const json& launch, const char* field, const char* value) {
  for (const json& parameter : launch["params"]) {
    if (parameter.value(field, "") == value) return parameter;
  }
  return {};
}

TEST(Dump, CoversAHugeMisalignedProductWithPanelsInBoundedScratch) {
  constexpr int64_t kRows = 16'384;
  constexpr int64_t kWords = 50'257;
  for (const auto& [dtype, bytes, core] :
       {std::tuple("f32", 4, "bf16x6"), std::tuple("bf16", 2, "wgmma")}) {
    const json launches = json::parse(
        dump(std::string("--expr 'y = x @ w + b' --shape x=16384x50257 --shape w=50257x768 "
                         "--shape b=768 --sm 90 --json --dtype ") +
             dtype)
            .out);
    int64_t rows = 0;
    for (size_t i = 0; i < launches.size(); i += 2) {
      const json& product = launches.at(i + 1);
      EXPECT_EQ(parameter_with(launches[i], "variable", "x")["offset"], rows * kWords * bytes);
      EXPECT_EQ(parameter_with(product, "variable", "y")["offset"], rows * 768 * bytes);
      EXPECT_EQ(parameter_with(product, "variable", "w")["offset"], 0);
      EXPECT_EQ(parameter_with(product, "variable", "b")["offset"], 0);
      EXPECT_EQ(product["variant"], core);
      EXPECT_LE(product["scratch_bytes"], 256 << 20);
      rows += parameter_with(product, "name", "m")["value"].get<int64_t>();
    }
    EXPECT_EQ(rows, kRows);
  }
}

TEST(Dump, PrintsEachOfSeveralLaunches) {
  const std::string arguments = "--expr 'y = max(sum(x, axis=0))'";
  const json launches = json::parse(dump(arguments + " --json").out);
  ASSERT_TRUE(launches.is_array());
  ASSERT_EQ(launches.size(), 2U);
  EXPECT_EQ(launches[1]["launch"], 2);
  const std::string first = launches[0]["ptx"];
  const std::string second = launches[1]["ptx"];
  EXPECT_EQ(dump(arguments).out, first + second.substr(second.find("\n.visible")));
  EXPECT_THAT(file_names(arguments), ElementsAre(MatchesRegex("launch1_reduction_.*_sm_80.ptx"),
                                                 MatchesRegex("launch2_reduction_.*_sm_80.ptx")));
}

TEST(Dump, KeepsTheUsersTextOutOfTheCode) {
  for (const std::string language : {"ptx", "cuda", "hip", "opencl", "wgsl", "metal"}) {
    const CommandResult plain = dump("--expr 'y = a * b + 1234.5' --scalar b --lang " + language);
    EXPECT_EQ(plain.status, 0);
    EXPECT_EQ(
        dump("--expr 'int = void * main + 1_234.50 # */ }' --scalar main --lang " + language).out,
        plain.out);
  }
}

TEST(Dump, DescribesTheLaunchOfSource) {
  const json kernel = json::parse(dump("--op powi --dtype f16 --lang WGSL --json").out);
  EXPECT_EQ(kernel["source"], dump("--op powi --dtype f16 --lang wgsl").out);
  EXPECT_EQ(kernel["entry"], "elementwise_powi_f16");
  EXPECT_EQ(kernel["features"], json::array({"shader-f16"}));
  EXPECT_EQ(kernel["params"][1], json::parse(R"(
    {"name": "k", "type": "i32", "kind": "scalar", "dtype": "i32", "binding": 0, "offset": 4})"));
  EXPECT_EQ(json::parse(dump("--op add --lang metal --json").out)["params"][3]["binding"], 3);
  EXPECT_EQ(json::parse(dump("--op add --dtype f64 --lang opencl --json").out)["features"],
            json::array({"cl_khr_fp64"}));
}

TEST(Dump, ReadsAnExpressionFromAFile) {
  const TemporaryFolder folder;
  const std::string path = folder.path / "step.txt";
  const auto dump_file = [&](const std::string& contents) {
    std::ofstream(path) << contents;
    return dump("--expr-file " + path);
  };
  const std::string expected = dump("--expr 't = a + b; y = t * t'").out;
  EXPECT_EQ(dump_file("\xEF\xBB\xBFt = a + b  # caf\xE9\r\n\r\ny = t * t\r\n").out, expected);
  std::string longest = "t = a + b; y = t * t";
  longest.resize(65536, ' ');
  EXPECT_EQ(dump_file(longest).out, expected);
  EXPECT_THAT(dump_file(longest + " ").err, HasSubstr("limit of 65536 bytes"));
  EXPECT_THAT(dump_file({"y\0=\0x\0", 6}).err, HasSubstr("NUL bytes"));
  EXPECT_THAT(dump_file("t = a\r\ny = t +").err, HasSubstr("step.txt: line 2, column 8"));
}

TEST(Dump, WritesNothingWhenItRefuses) {
  const TemporaryFolder folder;
  const std::string out = " --out " + (folder.path / "new").string();
  for (const char* arguments :
       {"--all --lang wgsl --dtype i8", "--expr 'y = f64(x) / 3' --lang metal"}) {
    EXPECT_EQ(dump(arguments + out).status, 2);
    EXPECT_TRUE(is_empty(folder.path));
  }
  EXPECT_THAT(file_names("--expr 'y = x' --lang opencl"),
              ElementsAre(MatchesRegex("expression_[0-9a-f]{16}\\.cl")));
}

TEST(Dump, KeepsDifferentExpressionsInOneFolder) {
  for (const auto& [first, second] : std::vector<std::pair<std::string, std::string>>{
           {"'y = x + 1'", "'y = x + 2'"},
           {"'y = x + 1' --lang cuda", "'y = x + 2' --lang cuda"},
           {"'y = x + 1' --json", "'b = a + 1' --json"},
           {"'y = x + 1'", "'y = x + 1' --dtype f64"},
           {"'y = sum(x, axis=1)'", "'y = max(x, axis=1)'"},
           {"'y = x @ x'", "'y = relu(x @ x)'"}}) {
    const TemporaryFolder folder;
    file_names("--expr " + first, folder);
    file_names("--expr " + second, folder);
    std::vector<std::string> texts;
    for (const std::string& name : file_names("--expr " + first, folder))
      texts.push_back(read_file(folder.path / name));
    EXPECT_TRUE(testing::Matches(testing::UnorderedElementsAre(
        dump("--expr " + first).out, dump("--expr " + second).out))(texts))
        << second;
  }
}

TEST(Dump, HasHelpAndAVersion) {
  EXPECT_THAT(dump("--help").out, HasSubstr("--dtype"));
  EXPECT_THAT(dump("--version").out, MatchesRegex("ocblas-dump [0-9]+\\.[0-9]+\\.[0-9]+\n"));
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
           {"--op relu --lang glsl", "ptx, cuda, hip, opencl, wgsl, metal"},
           {"--op relu --lang metal --dtype f64", "metal has no f64; its types are f32, f16, bf16"},
           {"--op cast --to bool --lang wgsl", "wgsl has no bool arrays"},
           {"--expr 'y = bf16(x)' --lang wgsl", "wgsl has no bf16, which a step"},
           {"--expr y=$(seq -s+ -f x%g 30) --lang metal", "31 buffer indices"},
           {"--expr y=$(seq -s+ -f x%g 32)", "the limit is 32"},
           {"--expr y=x $(seq -f '--scalar s%g' 257)", "the limit is 256"},
           {"--expr ''", "--expr: "},
           {"--expr 'y = x +'", "line 1, column 8"},
           {"--expr 'y = x' --scalar X", "'X'; the choices are "},
           {"--expr 'y = x' --scalar x --dtype bool", "cannot be bool"},
           {"--expr 'y = x' --scalar x --array x=f16", "'x' is given twice"},
           {"--expr 'y = x' --array x", "NAME=TYPE"},
           {"--expr 'y = x' --array x=f8", "'f8'; the choices are f32"},
           {"--expr 'y = x' --op relu", "excludes"},
           {"--expr 'y = sum(x)' --lang cuda", "a view, --lang is 'cuda'; the choices are ptx"},
           {"--expr 'c = a @ b' --lang hip",
            "with @, a reduction or a view, --lang is 'hip'; the choices are ptx"},
           {"--expr 'c = a @ b' --shape a=4x5", "(4, 5)"},
           {"--expr 'c = a @ b' --shape b=1024 --column-major b", "'b'; the choices are "},
           {"--stages --expr 'y = x' --shape 5 --column-major x", "needs an array of two axes"},
           {"--stages", "--stages needs --expr"},
           {"--expr 'y = x' --column-major x", "--column-major is only for an expression with"},
           {"--op relu --tf32", "--tf32 is only for an expression with @"},
           {"--expr 'y = x' --fma", "--fma is only for an expression with @"},
           {"--expr 'y = x @ w' --fma --tf32", "excludes"},
           {"--expr 'y = sum(x)' --variant shifted", "the choices are aligned"},
           {"--expr 'y = sum(x)' --shape 4x", "'4x'; write 1 to 8 positive sizes"},
           {"--expr 'y = sum(x)' --shape x4", "'x4'; write"},
           {"--expr 'y = sum(x)' --shape 4x0", "'4x0'; write"},
           {"--expr 'y = sum(x)' --shape 4,5", "'4,5'; write"},
           {"--expr 'y = sum(x)' --shape 99999999999999999999", "write 1 to 8"},
           {"--expr 'y = sum(x)' --shape 1x1x1x1x1x1x1x1x2", "write 1 to 8"},
           {"--expr 'y = sum(x)' --shape 4294967296x4294967296", "more than 2^52 elements"},
           {"--expr 'y = softmax(x)' --shape 1099511627776x4096", "one launch has at most"},
           {"--expr 'y = sum(x * s)' --scalar s --shape s=4", "'s'; the choices are "},
           {"--expr 'y = sum(x)' --shape 4 --shape 5", "twice for all inputs"},
           {"--expr 'y = sum(x)' --shape x=4 --shape x=5", "twice for 'x'"},
           {"--expr 'y = sum(x * w)' --shape w=5", "w has shape (5), which do not broadcast"},
           {"--expr 'y = sum(x, axis=2)'", "--expr: line 1, column 5: axis=2 is out of range"},
           {"--expr 'y = x' --shape 4", "only for an expression with a reduction"},
           {"--op relu --shape 4", "only for an expression with a reduction"},
           {"--op scale --scalar alpha", "only for --expr"},
           {"--expr-file /dev/null/file", "cannot read /dev/null/file"},
           {"--expr-file /", "Is a directory"},
           {"--expr-file /dev/zero", "NUL bytes"},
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
  for (const auto& [arguments, sum] :
       {std::pair{"--op scale", "150015000\n"},
        std::pair{"--op add --variant aligned", "100020001\n"},
        std::pair{"--expr 'y = s * x' --scalar s", "150015000\n"},
        std::pair{"--expr 'y = sum(x > 9) / 1.0' --shape 4194304", "4194294\n"}}) {
    const CommandResult result =
        dump(std::string(arguments) + " --sm 75 --json | " + built("bin/launch_from_json"));
    EXPECT_EQ(result.out, sum) << result.err;
  }
}

/// Returns the sum of y = (a @ b) * c, where element i of each is i % 7.
int64_t weighted_sum(int64_t m, int64_t n, int64_t k) {
  int64_t sum = 0;
  for (int64_t i = 0; i < m * n; ++i) {
    for (int64_t j = 0; j < k; ++j) sum += (i / n * k + j) % 7 * ((j * n + i % n) % 7) * (i % 7);
  }
  return sum;
}

TEST(Dump, GivesAllThatAProductNeeds) {
  SKIP_WITHOUT_GPU();
  if (run_command("test -x " + built("bin/launch_from_json")).status != 0) {
    GTEST_SKIP() << "needs the CUDA toolkit";
  }
  // On sm_90, TF32 repacks b, and the casts leave both factors in scratch.
  for (const auto& [m, n, k] : {std::tuple{520, 648, 264}, {8, 1032, 8200}, {515, 387, 389}}) {
    const std::string expected = std::to_string(weighted_sum(m, n, k)) + "\n";
    for (const char* form : {"'y = (a @ b) * c' --sm 75", "'y = (a @ b) * c' --sm 90 --tf32",
                             "'y = (f16(a) @ f16(b)) * c' --sm 90"}) {
      testing::Message arguments;
      arguments << "--expr " << form << " --shape a=" << m << "x" << k << " --shape b=" << k << "x"
                << n << " --shape c=" << m << "x" << n;
      const CommandResult result =
          dump(arguments.GetString() + " --json | " + built("bin/launch_from_json") + " 7");
      if (result.status == 77) continue;
      EXPECT_EQ(result.out, expected) << arguments << ": " << result.err;
    }
  }
}

}  // namespace
}  // namespace ocblas::test::dump_test
