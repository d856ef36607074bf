#pragma once

#include <map>

#include "templates/elementwise/evaluator.hpp"
#include "templates/gemm/work.hpp"

namespace ocblas::templates::gemm {

/// A run of a thread's sums, so far from its first one.
struct Patch {
  int row;
  int column;
  std::array<size_t, 2> first_sum;  ///< for each product
};

/// A kernel's scalars and arrays. Each array has strides along its first axis, its second, and the
/// batch. Those axes are k and m for A, and k and n for B; for the epilogue's they are n and m.
struct Arrays {
  /// Declares the graph's scalars, A, the Bs, and the rest of the graph's arrays.
  Arrays(ptxgen::Builder& builder, const Graph& graph, const Spec& spec);

  Values scalars;
  std::vector<Array> factors;
  std::vector<Array> others;  ///< the inputs and then the outputs
};

/// The address of a batch's matrix.
ptxgen::Value start_of_matrix(const Array& array, const Values& batch);

/// The graph, applied to one thread's sums of one tile.
class Epilogue {
 public:
  /// `row` and `column` are those of the thread's first sum in the tile, in u32.
  Epilogue(const Graph& graph, const Spec& spec, const Arrays& arrays, const Item& item,
           ptxgen::Value row, ptxgen::Value column);

  /// Loads whole inputs now, as far as `registers` go, so that the wait for them is hidden.
  void load_early(std::span<const Patch> patches, int registers);

  /// Gives each output's runs, end to end, and stores those that TMA does not.
  std::vector<Values> finish(std::span<const Patch> patches, const Values& sums);

 private:
  /// The elements in one access.
  int width_of(const Array& array) const;
  ptxgen::Value address_of(size_t array, int row, ptxgen::Value column) const;
  const Values& words_at(size_t input, int row, int column);
  Values load(size_t input, std::span<const Patch> patches);
  void store(size_t array, std::span<const Patch> patches, const Values& values) const;

  const Spec& spec_;
  const Arrays& arrays_;
  const Item& item_;
  size_t inputs_;
  elementwise::Evaluator evaluator_;
  ptxgen::Value row_;
  ptxgen::Value column_;
  Values corners_;  ///< each array's address at the tile's first column, in the batch's first row
  std::map<std::tuple<size_t, int, int>, Values> loaded_;
};

}  // namespace ocblas::templates::gemm
