#pragma once

#include <vector>

#include "ptxgen/ir/target.hpp"
#include "templates/common/parameters.hpp"
#include "templates/common/space.hpp"
#include "templates/elementwise/spec.hpp"

// This file chooses the variant, the grid and the arguments of an elementwise launch.

namespace ocblas::templates::elementwise {

/// An axis shorter than this is not worth a tile.
inline constexpr int kShortestTileSide = 8;

/// This is what a plan depends on, besides the arrays.
struct Work {
  /// This many of the space's operands are inputs. The rest are outputs, and the first output
  /// leads.
  size_t inputs;
  /// This is cost_of(graph).
  int cost;
  int sm;
  /// Only the strided variant takes such a graph.
  bool is_indexed = false;
};

/// This says how to launch a graph over a space.
class Plan {
 public:
  /// The plan may reorder the space's axes, and keeps a reference to the space.
  Plan(Space& space, const Work& work);

  const Spec& spec() const { return spec_; }
  int64_t blocks() const { return blocks_; }

  /// Writes all arguments but the scalars. It allocates only the first time for a graph.
  void write(KernelArguments& arguments, std::span<const ptxgen::Type> scalar_types) const;

 private:
  bool try_contiguous(size_t inputs, int length);
  bool try_vectors(int length, bool tiled);
  void size_strided(const Work& work);
  void size_tiled();

  const Space& space_;
  Spec spec_;
  int64_t blocks_ = 0;
  /// This is log2 of a tile's side along the first axis.
  int side_bits_ = 0;
  /// These are the numbers of vectors or tiles along each axis.
  std::array<int64_t, kMaxRank> counts_;
};

/// Returns the spec for contiguous arrays of one shape, whose widest element has `element_bytes`.
Spec contiguous_spec(Variant variant, int element_bytes, int sm);

}  // namespace ocblas::templates::elementwise
