#pragma once

#include <array>
#include <optional>

#include "oracle/catalogue.hpp"

/// These call PyTorch as a peer. A program that wants it is a module, which with_pytorch.py loads
/// and starts.
namespace ocblas::test {

/// with_pytorch.py declares the same struct.
struct PeerCall {
  /// This names an operation, or is "compiled NAME", "cupy NAME" or "program NAME", as
  /// with_pytorch.py describes.
  const char* op;
  const char* dtype;
  int64_t n;
  /// The entries after the last input are null.
  std::array<const void*, 3> inputs;
  double s;
  double t;
  void* out;
  /// With 0 the result is written to `out`. With more, that many runs are timed instead.
  int64_t repeats;
};

/// Gives the seconds that a run takes, or 0 if none was timed; -1 if PyTorch has no such operation,
/// and -2 if it failed. It returns when the GPU is idle.
using Peer = double (*)(const PeerCall*);

/// Returns nothing without PyTorch, or if it has no such operation. The inputs must be ready.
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

/// This is the module's `main`. `peer` is null where PyTorch is not installed.
extern "C" __attribute__((visibility("default"))) int ocblas_main(int argc, char** argv,
                                                                  ocblas::test::Peer peer);
