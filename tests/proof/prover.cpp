#include "proof/prover.hpp"

#include "oracle/inputs.hpp"
#include "proof/sweep.hpp"

namespace ocblas::test {
namespace {

constexpr int64_t kSlice = int64_t{1} << 27;
constexpr size_t kSamples = 1'000'000;

/// Each f32 is tried with these divisors: common ones, those whose reciprocals are hardest to
/// round, large ones that give every subnormal quotient and its ties, and subnormal ones.
constexpr std::array kDivisors{3.0,     -255.0,         0x1.fffffep0,   0x1.000002p0,    0x1.8p40,
                               0x1p100, -0x1.6a09e6p70, 0x1.fffffep127, 0x1.fffffcp-127, 0x7p-149};

}  // namespace

Prover::Prover(Peer peer) : peer_(peer), ours_(handle_, 8 * kSlice), theirs_(handle_, 8 * kSlice) {
  for (int k = 0; k < 3; ++k) inputs_.emplace_back(handle_, 4 * kSlice);
}

Verdict Prover::prove(const OperationCase& operation, const Problem& problem) {
  Verdict verdict{&operation, problem};
  const auto arrays = static_cast<int>(operation.inputs);
  if (arrays > 0 && arrays * problem.from.bytes <= 4) {
    sweep(verdict, arrays);
    return verdict;
  }
  // A composite's error is that of its first step, which has one input.
  if (is_composite(problem.op) && problem.from.bytes == 4) sweep(verdict, 1);
  if (problem.op == Op::div && problem.from.dtype == OCBLAS_F32) {
    for (const double divisor : kDivisors) sweep(verdict, 1, divisor);
  }
  sample(verdict);
  return verdict;
}

bool Prover::run(const Verdict& verdict, int64_t n) {
  const Problem& problem = verdict.problem;
  CallArguments arguments{problem, n, {}, ours_.data()};
  for (const Buffer<uint8_t>& input : inputs_) arguments.inputs.push_back(input.data());
  check(verdict.operation->call(handle_.get(), arguments));
  arguments.out = theirs_.data();
  return problem.from.is_float() && !verdict.operation->narrows &&
         run_peer(peer_, *verdict.operation, arguments);
}

void Prover::sweep(Verdict& verdict, int swept_arrays, double others) {
  const Format& format = verdict.problem.from;
  const auto arrays = static_cast<int>(verdict.operation->inputs);
  const uint64_t total = uint64_t{1} << (8 * format.bytes * swept_arrays);
  const auto count = static_cast<uint32_t>(std::min<uint64_t>(total, kSlice));
  verdict.swept += total;
  for (uint64_t first = 0; first < total; first += count) {
    const Slice slice{verdict.problem, swept_arrays, format.encode(others), first, count};
    for (int k = 0; k < arrays; ++k) write_inputs(slice, k, inputs_[static_cast<size_t>(k)].data());
    const bool with_peer = run(verdict, count);
    const auto [ours, theirs] =
        judge_on_gpu(slice, arrays, ours_.data(), with_peer ? theirs_.data() : nullptr);
    verdict.ours.merge(ours);
    verdict.theirs.merge(theirs);
  }
}

void Prover::sample(Verdict& verdict) {
  const Problem& problem = verdict.problem;
  const std::vector<Bits> inputs = sample_inputs(problem, verdict.operation->inputs, kSamples);
  for (size_t k = 0; k < inputs.size(); ++k)
    inputs_[k].from_host(to_bytes(problem.from.bytes, inputs[k]));
  verdict.sampled = inputs[0].size();

  const auto download = [&](const Buffer<uint8_t>& buffer) {
    std::vector<uint8_t> bytes(verdict.sampled * static_cast<size_t>(problem.to.bytes));
    check(ocblas_memcpy(handle_.get(), bytes.data(), buffer.data(), bytes.size()));
    return from_bytes(problem.to.bytes, bytes);
  };
  const bool with_peer = run(verdict, static_cast<int64_t>(verdict.sampled));
  std::vector<Bits> results{download(ours_)};
  if (with_peer) results.push_back(download(theirs_));
  const std::vector<Worst> worst = judge_on_host(problem, inputs, results);
  verdict.ours.merge(worst[0]);
  if (with_peer) verdict.theirs.merge(worst[1]);
}

}  // namespace ocblas::test
