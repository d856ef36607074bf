#pragma once

#include <optional>

#include "templates/common/indexing.hpp"
#include "templates/common/vocabulary.hpp"
#include "templates/reduce/parameters.hpp"

namespace ocblas::templates::reduce {

/// A run of a slot's elements. One that is not there stands at the row's start, so it can be
/// loaded.
struct Place {
  Values indices;  ///< on the reduced axes
  int length;
  ptxgen::Value is_valid;
  int further =
      0;  ///< elements past the indices, which go into the instruction and spare registers
};

/// A kernel's arrays as one slot sees them.
class Cursor {
 public:
  /// It refers to the parameters, and emits the graph's load predicates.
  Cursor(const Graph& graph, const Spec& spec, const Declared& parameters, ptxgen::Value slot);

  /// A slot past the end stands on the last rows, and must store nothing.
  ptxgen::Value has_rows() const { return slot_ < parameters_.slots; }
  ptxgen::Value row_length() const { return parameters_.length; }
  ptxgen::Value row_vectors() const { return vectors_; }

  /// If all inputs of a row's elements have one gate and no element is stored, this gives it, and
  /// leaves it to the caller to test before it loads them.
  Predicate take_predicate(const Graph& graph);

  /// The run `first + later`. `is_sure` says that it is known to be there.
  Place vector(ptxgen::Value first, int later, bool is_sure) const;
  /// Of a ragged row: one of the elements before its first run or after its last.
  Place edge(ptxgen::Value number) const;

  // `array` counts the inputs and then the outputs. Without a place, there is a value for each row.
  Values load(size_t array, const Place* place) const;
  void store(size_t array, const Place* place, const Values& values) const;
  /// Brings the same place of a later slot into the cache.
  void prefetch(size_t array, const Place& place) const;
  Values positions(const Place& place) const;

 private:
  /// An array's part for this slot, whose strides are those of the reduced axes.
  struct Row {
    Array array;
    ptxgen::Value step;         ///< from one element of a run to the next
    ptxgen::Value later_start;  ///< that of the slot to prefetch for

    ptxgen::Value start_of(const Place* place) const;
    /// The elements in one access.
    int width(int length) const;
    ptxgen::Value element(ptxgen::Value start, int i) const;
  };

  Row row_of(Array array, const Values& kept_indices, const Values& later_indices) const;

  const Spec& spec_;
  const Declared& parameters_;
  ptxgen::Value slot_;
  std::vector<Row> rows_;
  ptxgen::Value head_;
  ptxgen::Value vectors_;
};

}  // namespace ocblas::templates::reduce
