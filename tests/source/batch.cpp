#include "batch.hpp"

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>

namespace ocblas::test {
namespace {

constexpr size_t kAlignment = 256;
constexpr size_t kGuardBytes = 16;
constexpr char kUnwritten = 0x5A;

const Format& format_named(const std::string& name) {
  return *std::ranges::find(kAllFormats, name, &Format::name);
}

void skip_or_fail(const std::string& reason) {
  ASSERT_FALSE(in_ci()) << reason;
  GTEST_SKIP() << reason;
}

}  // namespace

size_t Batch::add(const std::string& kernel_json, size_t n, const std::vector<double>& scalars,
                  const std::vector<Bits>& inputs) {
  nlohmann::json launch = nlohmann::json::parse(kernel_json);
  launch["n"] = n;
  std::vector<Output>& outputs = outputs_.emplace_back();
  size_t next_scalar = 0;
  size_t next_input = 0;
  for (nlohmann::json& parameter : launch["params"]) {
    const Format format = format_named(parameter["dtype"]);
    const std::string kind = parameter["kind"];
    const size_t start = memory_.size();
    Bits contents;
    if (kind == "count") contents = {n};
    if (kind == "scalar") contents = {format.encode(scalars.at(next_scalar++))};
    if (kind == "input") contents = inputs.at(next_input++);
    const std::vector<uint8_t> bytes = to_bytes(format.bytes, contents);
    memory_.append(bytes.begin(), bytes.end());
    if (kind == "output") {
      outputs.push_back({start, n, format.bytes});
      memory_.append(n * static_cast<size_t>(format.bytes) + kGuardBytes, kUnwritten);
    }
    parameter["start"] = start;
    // WebGPU wants a multiple of 4 bytes.
    parameter["bytes"] = (memory_.size() - start + 3) / 4 * 4;
    memory_.resize((memory_.size() / kAlignment + 1) * kAlignment);
  }
  launches_ += (launches_.empty() ? "" : ",") + launch.dump();
  return outputs_.size() - 1;
}

bool Batch::run() {
  std::ofstream(folder_.path / "launches.json") << '[' << launches_ << ']';
  std::ofstream(folder_.path / "memory.bin") << memory_;
  const CommandResult result =
      run_command("\"${OCBLAS_TEST_PYTHON:-python3}\" '" OCBLAS_RUN_BATCH "' " + language_ + " '" +
                  folder_.path.string() + "'");
  constexpr int kNoTool = 77;
  constexpr int kNoPython = 127;
  if (result.status == kNoTool || result.status == kNoPython) {
    skip_or_fail(result.out + result.err);
  } else {
    EXPECT_EQ(result.status, 0) << result.out << result.err;
  }
  memory_ = read_file(folder_.path / "memory.bin");
  return result.status == 0;
}

Bits Batch::output(size_t launch, size_t index) const {
  const auto [start, count, element_bytes] = outputs_.at(launch).at(index);
  const std::string bytes = memory_.substr(start, count * static_cast<size_t>(element_bytes));
  EXPECT_EQ(memory_.substr(start + bytes.size(), kGuardBytes),
            std::string(kGuardBytes, kUnwritten));
  return from_bytes(element_bytes, {bytes.begin(), bytes.end()});
}

}  // namespace ocblas::test
