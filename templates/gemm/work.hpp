#pragma once

#include <functional>
#include <optional>

#include "templates/axes.hpp"
#include "templates/gemm/spec.hpp"

namespace ocblas::templates::gemm {

/// A tile of D, and the part of k to multiply for it.
struct Item {
  // In u64.
  ptxgen::Value row;  ///< past the end, for a block that only fills up its cluster
  ptxgen::Value column;
  // In u32.
  ptxgen::Value rows;  ///< that are inside D
  ptxgen::Value columns;
  Values batch;
  ptxgen::Value first_step;  ///< of tile_k
  ptxgen::Value end_step;
  ptxgen::Value tile;
  ptxgen::Value part;
};

/// Numbers the items. Tiles go down a band of rows before they move right, so that those in work
/// together share their factors in the L2 cache.
class Work {
 public:
  /// Declares, if split, the tickets, the records and the Axes of parts; then m, n, k, the steps in
  /// all and in a part, the number of whole bands, and the Axes of a
  /// batch's tiles, of a band's, of a whole band's column, of the last band's, and of the batch.
  Work(ptxgen::Builder& builder, const Spec& spec);

  ptxgen::Value k() const { return k_; }
  Item item(ptxgen::Value number) const;

  /// Runs `finish` with the sums over all of k. If that is split, only the warp to finish last
  /// does, and it adds the parts in their order. `warp` counts those that multiply.
  void with_whole_sums(const Item& item, ptxgen::Value warp, const Values& sums,
                       const std::function<void(const Values&)>& finish) const;

 private:
  struct Split {
    ptxgen::Value tickets;
    ptxgen::Value records;
    Axes parts;
  };

  static std::optional<Split> declare_split(ptxgen::Builder& builder, const Spec& spec);
  Values add_records(ptxgen::Value first_record, size_t count, ptxgen::Type type) const;
  /// The first `count` values of each part's record.
  Values add_parts(ptxgen::Value first_record, int record_bytes, size_t count,
                   ptxgen::Type type) const;

  // The parameters are declared in the order of these members.
  ptxgen::Builder& builder_;
  const Spec& spec_;
  std::optional<Split> split_;
  ptxgen::Value m_;
  ptxgen::Value n_;
  ptxgen::Value k_;
  ptxgen::Value steps_;
  ptxgen::Value part_steps_;
  ptxgen::Value whole_bands_;
  Axes in_batch_;
  Axes in_band_;
  Axes in_whole_column_;
  Axes in_last_column_;
  Axes batch_;
};

}  // namespace ocblas::templates::gemm
