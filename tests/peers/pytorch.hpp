#pragma once

#include <array>
#include <optional>

#include "oracle/catalogue.hpp"

/// PyTorch as a peer. A program that wants it is a module, which with_pytorch.py loads and starts.
namespace ocblas::test {

/// with_pytorch.py declares the same struct.
struct PeerCall {
  const char* op;  ///< or "compiled NAME", "cupy NAME" or "program NAME": see with_pytorch.py
  const char* dtype;
  int64_t n;
  std::array<const void*, 3> inputs;  ///< null after the last
  double s;
  double t;
  void* out;
  int64_t repeats;  ///< 0 to write the result to `out`; more, to time that many runs instead
};

/// Gives the seconds that a run takes, or 0 if none was timed; -1 if PyTorch has no such operation,
/// and -2 if it failed. It returns when the GPU is idle.
using Peer = double (*)(const PeerCall*);

/// Nothing without PyTorch, or if it has no such operation. The inputs must be ready.
inline std::optional<double> run_peer(Peer peer, const OperationCase& operation,
                                      const CallArguments& arguments, int repeats = 0) {
  if (peer == nullptr) return std::nullopt;
  const Problem& problem = arguments.problem;
  PeerCall call{operation.name.c_str(),
                problem.from.name,
                arguments.n,
                {},
                problem.s,
                problem.t,
                arguments.out,
                repeats};
  std::copy_n(arguments.inputs.begin(), operation.inputs, call.inputs.begin());
  const double seconds = peer(&call);
  if (seconds == -2) throw std::runtime_error("PyTorch failed on " + operation.describe(problem));
  return seconds < 0 ? std::nullopt : std::optional(seconds);
}

}  // namespace ocblas::test

/// The module's `main`. `peer` is null where PyTorch is not installed.
extern "C" __attribute__((visibility("default"))) int ocblas_main(int argc, char** argv,
                                                                  ocblas::test::Peer peer);
