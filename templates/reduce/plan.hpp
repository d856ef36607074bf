#pragma once

#include "templates/hardware.hpp"
#include "templates/reduce/layout.hpp"

namespace ocblas::templates::reduce {

/// What a split launch may ask for.
inline constexpr size_t kMaxRecordBytes = size_t{2} << 20;

/// How to launch a graph with reductions. It refers to its arguments.
class Plan {
 public:
  Plan(const Problem& problem, const Profile& profile, Hardware hardware);

  const Spec& spec() const { return spec_; }
  int64_t blocks() const { return tiles() * parts_ * spec_.cluster_blocks; }
  int64_t count() const { return layout_.kept().count() * layout_.reduced().count(); }
  size_t record_bytes() const;
  /// Whether the rows are so few and so wide that a launch for each sweep is faster.
  bool is_better_apart() const;

  /// Leaves the scalars to the caller. It allocates only the first time for a graph.
  void write(KernelArguments& arguments) const;

 private:
  int64_t tiles() const;
  int64_t row_record_bytes() const;
  int most_runs() const;
  int fewest_members() const;
  void set_team(int64_t members, int64_t block_threads);
  bool fits_shared_memory() const;
  int64_t members_along() const;
  bool try_held_along();
  void overlap_rows();
  void loop_along();
  void choose_form_across(int64_t runs);
  void plan_across();
  void split(int64_t wanted_blocks);

  const Profile& profile_;
  Hardware hardware_;
  Spec spec_;
  Layout layout_;
  int64_t slots_;
  int64_t runs_;  ///< in a row, at the most
  int64_t parts_ = 1;
  int64_t part_runs_ = 0;
  int64_t ahead_ = 0;  ///< in slots
};

}  // namespace ocblas::templates::reduce
