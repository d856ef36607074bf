#pragma once

#include <span>

#include "ptxgen/target.hpp"
#include "templates/elementwise/spec.hpp"
#include "templates/space.hpp"

namespace ocblas::templates::elementwise {

/// An axis shorter than this is not worth a tile.
inline constexpr int kShortestTileSide = 8;

/// What a plan depends on, beside the arrays.
struct Work {
  size_t inputs;  ///< the space's first operands; the rest are outputs, and the first of them leads
  int weight;     ///< weight_of(graph)
  int sm;
};

/// How to launch a graph over a space.
class Plan {
 public:
  /// It may reorder the space's axes, and refers to it.
  Plan(Space& space, const Work& work);

  const Spec& spec() const { return spec_; }
  int64_t blocks() const { return blocks_; }

  /// Writes the kernel's arguments, and gives those written. `into` must have room for them.
  std::span<uint64_t> arguments(std::span<const uint64_t> scalars, std::span<uint64_t> into) const;

 private:
  bool try_contiguous(const Work& work, int length);
  bool try_runs(int length, bool tiled);
  void size_strided(const Work& work);
  void size_tiled(const Work& work);

  const Space& space_;
  Spec spec_;
  int64_t blocks_ = 0;
  int side_bits_ = 0;                     ///< of a tile, along the first axis
  std::array<int64_t, kMaxRank> counts_;  ///< of runs or tiles along each axis
};

/// For arrays that all have one contiguous shape, whose widest element has `element_bytes`.
Spec contiguous_spec(Variant variant, int element_bytes, const Work& work);

}  // namespace ocblas::templates::elementwise
