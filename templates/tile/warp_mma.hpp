#pragma once

#include <memory>

#include "templates/tile/tile.hpp"

/// This file multiplies a warp's tiles from shared memory, by FMA or by mma.sync.
namespace ocblas::templates {

/// This is one warp's part of A times each of the Bs.
struct WarpTile {
  size_t products() const { return operands.size() - 1; }
  ptxgen::Value first_line(size_t factor) const { return factor == 0 ? first_row : first_column; }

  /// Returns a factor's elements as they enter the product.
  Values conjugated(size_t factor, Values elements) const {
    if (factor == 0 ? is_a_conjugated : is_b_conjugated) {
      for (ptxgen::Value& x : elements) x = conj(x);
    }
    return elements;
  }

  int rows;
  /// Each product has so many columns.
  int columns;
  /// A comes first, and then the Bs.
  std::vector<SharedTile> operands;
  /// These place the warp's part in the block's tile.
  ptxgen::Value first_row;
  ptxgen::Value first_column;
  bool is_a_conjugated = false;
  bool is_b_conjugated = false;
  /// FP8 is then multiplied as f16.
  bool widens_fp8 = false;
};

/// This multiplies a warp's tile from shared memory.
class WarpMma {
 public:
  virtual ~WarpMma() = default;

  /// These place this thread's first accumulator in the block's tile.
  virtual ptxgen::Value row() const = 0;
  virtual ptxgen::Value column() const = 0;
  virtual std::vector<Fragment> fragments() const = 0;

  /// A step is multiplied in at least two slices along k.
  virtual int slices() const = 0;
  /// Returns this thread's registers of A and then of the Bs. `tiles` has the address of each one's
  /// tile.
  /// The tensor cores of f64 may take A from elsewhere: `of_a` gives it by the tile's u32 row and
  /// k.
  using Source = std::function<ptxgen::Value(ptxgen::Value line, ptxgen::Value k)>;
  virtual Values load(const Values& tiles, int slice, const Source& of_a) const = 0;
  Values load(const Values& tiles, int slice) const { return load(tiles, slice, nullptr); }
  virtual void add(const Values& loaded, Values& accumulators) const = 0;
};

/// Each thread then multiplies its own tile of registers.
std::unique_ptr<WarpMma> make_fma(ptxgen::Builder& builder, WarpTile tile);
/// The warp then uses mma.sync.
std::unique_ptr<WarpMma> make_tensor_core_mma(ptxgen::Builder& builder, WarpTile tile);

}  // namespace ocblas::templates
