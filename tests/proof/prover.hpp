#pragma once

#include "oracle/worst.hpp"
#include "peers/pytorch.hpp"

namespace ocblas::test {

/// A Verdict is what was found for one operation, type and set of scalars.
struct Verdict {
  const OperationCase* operation;
  Problem problem;
  /// This counts the inputs checked exhaustively.
  uint64_t swept = 0;
  uint64_t sampled = 0;
  Worst ours{};
  Worst theirs{};

  bool holds() const { return ours.is_within(problem.bound); }
};

/// Tries every input where there are at most 2^32, and else a million seeded and hard ones.
class Prover {
 public:
  explicit Prover(Peer peer);

  Verdict prove(const OperationCase& operation, const Problem& problem);

 private:
  /// The arrays after the swept ones are filled with `others`.
  void sweep(Verdict& verdict, int swept_arrays, double others = 1);
  void sample(Verdict& verdict);
  /// Runs ocblas and the peer on the first n inputs, and says whether the peer took part.
  bool run(const Verdict& verdict, int64_t n);

  Peer peer_;
  Handle handle_;
  std::vector<Buffer<uint8_t>> inputs_;
  Buffer<uint8_t> ours_;
  Buffer<uint8_t> theirs_;
};

}  // namespace ocblas::test
