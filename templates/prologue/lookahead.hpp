#pragma once

#include "templates/prologue/weights.hpp"

namespace ocblas::templates::prologue {

/// This loads a warp's next step of the weights into registers, while it works on the present one.
/// Records are loaded in whole vectors and dealt out through shared memory. Lanes that loaded their
/// own few bytes of each would wait for the L1 cache, and not for memory.
class Lookahead {
 public:
  /// This starts to load the first step. `buffer` has room for the warp's records.
  Lookahead(const Weights& weights, ptxgen::Value first_column, ptxgen::Value buffer,
            ptxgen::Value first_step);

  /// Makes room for the next step. Returns what `words` needs of the step that was loaded last.
  Values take() const;
  void load(ptxgen::Value step) const;
  /// Returns the lane's words of the step that was taken last.
  Values words(const Values& taken, ptxgen::Value step) const;

 private:
  enum class Path : uint8_t { once, each_step, records };
  /// These are a tensor's records as bytes, and the offsets of the lane's vectors in the first
  /// step.
  struct Records {
    Array bytes;
    Values offsets;
  };

  Path path_of(size_t array) const;
  Records records_from(size_t array, ptxgen::Value first_column) const;
  /// Returns the offset, in a column, of the first of the vectors that cover a step's record.
  ptxgen::Value first_vector(ptxgen::Value step) const;
  Values fetch(Path path, ptxgen::Value step) const;
  void share_records() const;
  Values read_records(size_t array, ptxgen::Value step) const;

  const Weights& weights_;
  const Spec& spec_;
  ptxgen::Builder& builder_;
  ptxgen::Value buffer_;
  std::vector<Records> records_;
  /// These are the words of each path.
  Values constants_;
  Values words_;
  Values record_words_;
};

}  // namespace ocblas::templates::prologue
