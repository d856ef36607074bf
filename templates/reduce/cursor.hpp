#pragma once

#include <optional>

#include "templates/common/indexing.hpp"
#include "templates/common/vocabulary.hpp"
#include "templates/reduce/parameters.hpp"

// This file addresses, loads and stores the elements of a thread group's rows.

namespace ocblas::templates::reduce {

/// This locates a vector of a slot's elements. An invalid one stands at the row's start, so that it
/// can still be loaded.
struct Place {
  /// These are the indices on the reduced axes.
  Values indices;
  int length;
  ptxgen::Value is_valid;
  /// The vector is this many elements past the indices. The offset goes into the instruction, which
  /// spares registers.
  int further = 0;
};

/// This is a kernel's arrays as one slot sees them.
class Cursor {
 public:
  /// Emits the graph's load predicates, and keeps a reference to the parameters.
  Cursor(const Graph& graph, const Spec& spec, const Declared& parameters, ptxgen::Value slot);

  /// A slot past the end stands on the last rows, and must store nothing.
  ptxgen::Value has_rows() const { return slot_ < parameters_.slots; }
  ptxgen::Value row_length() const { return parameters_.length; }
  ptxgen::Value row_vectors() const { return vectors_; }

  /// If all per-element inputs have one load predicate and no element is stored, this returns the
  /// predicate. The caller must then test it before it loads them.
  Predicate take_predicate(const Graph& graph);

  /// Locates the vector `first + later`. `is_sure` says that it is known to be inside the row.
  Place vector(ptxgen::Value first, int later, bool is_sure) const;
  /// Locates one of the elements before a ragged row's first vector or after its last.
  Place edge(ptxgen::Value number) const;

  // `array` counts the inputs and then the outputs. Without a place, there is a value for each row.
  Values load(size_t array, const Place* place) const;
  void store(size_t array, const Place* place, const Values& values) const;
  /// Brings the same place of a later slot into the cache.
  void prefetch(size_t array, const Place& place) const;
  Values positions(const Place& place) const;

 private:
  /// This is the slot's view of an array. Its strides are those of the reduced axes.
  struct Row {
    Array array;
    /// This is the stride from one element of a vector to the next.
    ptxgen::Value step;
    /// This is the start of the slot to prefetch for.
    ptxgen::Value later_start;

    ptxgen::Value start_of(const Place* place) const;
    /// Returns the number of elements in one access.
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
