#pragma once

#include "templates/common/parameters.hpp"
#include "templates/hardware.hpp"
#include "templates/reduce/layout.hpp"

namespace ocblas::templates::reduce {

// This file chooses the form, the grid and the arguments of a reduction's launch.

/// A split launch may ask for this much scratch.
inline constexpr size_t kMaxPartialBytes = size_t{2} << 20;

/// This says how to launch a graph with reductions. It keeps references to its arguments.
class Plan {
 public:
  Plan(const Problem& problem, const Profile& profile, Hardware hardware);

  const Spec& spec() const { return spec_; }
  int64_t blocks() const { return tiles() * splits_ * spec_.cluster_blocks; }
  int64_t count() const { return layout_.kept().count() * layout_.reduced().count(); }
  size_t partial_bytes() const;
  /// Returns true if the rows are so few and so wide that a launch for each pass is faster.
  bool prefers_separate_passes() const;

  /// Writes all arguments but the scalars. It allocates only the first time for a graph.
  void write(KernelArguments& arguments, std::span<const ptxgen::Type> scalar_types) const;

 private:
  int64_t tiles() const;
  int64_t row_partial_bytes() const;
  int most_vectors() const;
  bool takes_single_elements() const;
  int fewest_members() const;
  void set_group(int64_t members, int64_t block_threads);
  bool fits_shared_memory() const;
  int64_t members_along() const;
  bool try_held_along();
  void overlap_rows();
  void loop_along();
  void choose_form_across(int64_t vectors);
  void plan_across();
  void split(int64_t wanted_blocks);

  const Profile& profile_;
  Hardware hardware_;
  Spec spec_;
  Layout layout_;
  int64_t slots_;
  /// A row has at most this many vectors.
  int64_t vectors_;
  int64_t splits_ = 1;
  int64_t split_vectors_ = 0;
  /// This is the prefetch distance, in slots.
  int64_t ahead_ = 0;
};

}  // namespace ocblas::templates::reduce
