#pragma once

#include "templates/attention/bounds.hpp"

namespace ocblas::templates::attention {

/// This names a tile of keys in 31 bits, or none with 0. An earlier tile has a larger code.
struct KeyTile {
  static constexpr int kEnd = 1 << 29;

  static KeyTile of(ptxgen::Value number, ptxgen::Value is_partial) {
    const ptxgen::Value even = (kEnd - number) << 1;
    return {select(is_partial, even | 1, even)};
  }
  /// A work tile takes this if its mask leaves none, and so still reports bad indices.
  static KeyTile first(const Context& context) { return {context.word(2 * kEnd + 1)}; }

  ptxgen::Value exists() const { return code != 0; }
  ptxgen::Value first_key(const Spec& spec) const { return (kEnd - (code >> 1)) * spec.tile_keys; }
  /// A partial tile may have hidden scores, or end before its last key.
  ptxgen::Value is_partial() const { return (code & 1) != 0; }

  ptxgen::Value code;
};

/// This goes through the tiles of keys that a work tile may see. The whole warp must take part.
class KeyTiles {
 public:
  /// It takes every `step`-th tile from `first` on.
  KeyTiles(const Work& work, ptxgen::Value first, ptxgen::Value step);

  /// Returns the next tile, or none from the end on.
  KeyTile next() const;

 private:
  ptxgen::Value code_of_lane() const;

  const Context& context_;
  std::optional<MaskBounds> bounds_;
  ptxgen::Value step_;
  ptxgen::Value end_;
  /// These variables hold the first tile that is not judged yet, and the code of the lane's own.
  ptxgen::Value unjudged_;
  ptxgen::Value waiting_;
};

}  // namespace ocblas::templates::attention
