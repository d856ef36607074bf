#pragma once

#include "templates/common/space.hpp"
#include "templates/reduce/profile.hpp"
#include "templates/reduce/spec.hpp"

namespace ocblas::templates::reduce {

/// What a launch reduces.
struct Problem {
  const View& space;  ///< only its sizes count, and none of them is 0
  uint8_t axes;       ///< a bit for each that is reduced
  /// The inputs and then the outputs, with room for one more in a Space.
  std::span<const View* const> views;
};

/// How the arrays lie: the kept and the reduced axes in the order of the largest array's memory,
/// and the runs that they allow.
class Layout {
 public:
  /// Sets what the spec says of these.
  Layout(const Problem& problem, const Profile& profile, Spec& spec);

  const Space& kept() const { return kept_; }
  const Space& reduced() const { return reduced_; }
  /// Of the element that has index 0 on all of their axes.
  uint64_t address(size_t array) const;
  /// A bit for each input that has other elements for each row, and along it.
  uint64_t streamed_inputs() const;

 private:
  /// The problem's views, and the positions if they are needed.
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
