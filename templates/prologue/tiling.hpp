#pragma once

#include "templates/prologue/spec.hpp"

/// This file deals a tile of the weights to a warp's lanes, by how the arrays lie in memory.
namespace ocblas::templates::prologue {

/// This is what a plan needs of the weights' graph.
struct Profile {
  explicit Profile(const Graph& graph);

  size_t outputs;
  int cost;
  bool has_gathers = false;
  /// These have a bit for each array of addresses, and for those of them that only count positions.
  unsigned addressed = 0;
  unsigned counters = 0;
};

/// These are the views' axes that make k or the columns, the fastest first.
struct Axes {
  size_t first;
  size_t rank;
};

/// This describes the weights of one call.
struct Matrix {
  Matrix(const Profile& its_profile, const View& its_space, Axes its_k, Axes its_columns,
         std::span<const View* const> its_views);

  int64_t size_of(Axes axes) const;
  /// Returns how far the lead's column of this number lies from its first.
  int64_t bytes_across(int64_t count) const;

  const Profile& profile;
  /// Only the sizes of this view count.
  View space;
  Axes k;
  Axes columns;
  std::span<const View* const> views;
  /// This is the array with the most bytes, and these are the bytes of all for each element.
  const View* lead;
  double bytes = 0;
};

/// Fills in the tile for the spec's groups of rows. Returns false if the sizes allow none.
bool choose_tile(const Matrix& matrix, Spec& spec);

}  // namespace ocblas::templates::prologue
