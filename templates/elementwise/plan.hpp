#pragma once

#include <vector>

#include "ptxgen/ir/target.hpp"
#include "templates/common/parameters.hpp"
#include "templates/common/space.hpp"
#include "templates/elementwise/spec.hpp"

namespace ocblas::templates::elementwise {

/// An axis shorter than this is not worth a tile.
inline constexpr int kShortestTileSide = 8;

/// What a plan depends on, beside the arrays.
struct Work {
  size_t inputs;  ///< the space's first operands; the rest are outputs, and the first of them leads
  int cost;       ///< cost_of(graph)
  int sm;
};

/// How to launch a graph over a space.
class Plan {
 public:
  /// It may reorder the space's axes, and refers to it.
  Plan(Space& space, const Work& work);

  const Spec& spec() const { return spec_; }
  int64_t blocks() const { return blocks_; }

  /// Leaves the scalars to the caller. It allocates only the first time for a graph.
  void write(KernelArguments& arguments, std::span<const ptxgen::Type> scalar_types) const;

 private:
  bool try_contiguous(size_t inputs, int length);
  bool try_vectors(int length, bool tiled);
  void size_strided(int cost);
  void size_tiled();

  const Space& space_;
  Spec spec_;
  int64_t blocks_ = 0;
  int side_bits_ = 0;                     ///< of a tile, along the first axis
  std::array<int64_t, kMaxRank> counts_;  ///< of runs or tiles along each axis
};

/// For arrays that all have one contiguous shape, whose widest element has `element_bytes`.
Spec contiguous_spec(Variant variant, int element_bytes, int sm);

}  // namespace ocblas::templates::elementwise
