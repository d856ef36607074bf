#pragma once

#include "templates/common/space.hpp"
#include "templates/reduce/profile.hpp"
#include "templates/reduce/spec.hpp"

// This file orders a reduction's axes, and chooses the vectors that its arrays allow.

namespace ocblas::templates::reduce {

/// This is what a launch reduces.
struct Problem {
  /// Only the sizes of this view count, and none of them is 0.
  const View& space;
  /// This has a bit for each axis that is reduced.
  uint8_t axes;
  /// These are the inputs and then the outputs. They must leave room for one more in a Space.
  std::span<const View* const> views;
};

/// This holds the kept and the reduced axes, each in the order of the largest array's memory.
class Layout {
 public:
  /// Sets the spec's ranks, index width and vectors.
  Layout(const Problem& problem, const Profile& profile, Spec& spec);

  const Space& kept() const { return kept_; }
  const Space& reduced() const { return reduced_; }
  /// Returns the address of the element that has index 0 on all kept and reduced axes.
  uint64_t address(size_t array) const;
  /// Returns a bit for each input that varies both from row to row and along a row.
  uint64_t streamed_inputs() const;
  /// Returns true if the largest array is read in whole vectors that lie side by side.
  bool has_adjacent_vectors(const Spec& spec) const;

 private:
  /// These are the problem's views, followed by the positions if they are needed.
  struct Views {
    Views(const Problem& problem, const Profile& profile);

    View positions;
    std::array<const View*, Space::kMaxOperands> all;
    size_t count;
    size_t lead;
  };

  Space space_of(const View& sizes, unsigned axes) const;
  VectorLayout layout_of(size_t array, const Spec& spec) const;
  void choose_vectors(Spec& spec) const;
  bool is_wide() const;

  const Profile& profile_;
  Views views_;
  Space kept_;
  Space reduced_;
};

}  // namespace ocblas::templates::reduce
