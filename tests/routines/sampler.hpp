// This file draws seeded cases, since the simulator has no time for every combination.
#pragma once

#include "routines/trial.hpp"

namespace ocblas::test {

using Choices = std::vector<int64_t>;

/// Returns the routines with these stems, which spaces separate.
std::vector<const Routine*> routines_of(std::string_view stems);

/// Returns how many cases a test tries: so many on the simulator, and several times that on a GPU.
size_t samples(size_t on_simulator);

class Sampler {
 public:
  /// Each test draws cases of its own, and the same ones in every run.
  Sampler();

  /// Draws without replacement for each name, so that every choice comes before any repeats.
  int64_t draw(const std::string& name, const Choices& choices);
  const Routine& draw_routine(const std::vector<const Routine*>& routines);

  /// Draws the flags, the increments, the placement, the pointer mode and an _ex form's types.
  Case with_sizes(const Routine& routine, const Arguments& sizes);
  /// Does the same for a call of a few elements.
  Case small(const Routine& routine);
  /// Does the same for sizes on either side of the kernels' tiles.
  Case across_tiles(const Routine& routine);

 private:
  void draw_flags(Case& drawn);
  void draw_types(Case& drawn);
  Arguments level_2_sizes(const Routine& routine);
  Arguments level_3_sizes(const Routine& routine);

  std::mt19937 random_;
  std::map<std::string, Choices> decks_;
};

}  // namespace ocblas::test
