#pragma once

#include "templates/common/evaluator.hpp"
#include "templates/gemm/epilogue_view.hpp"

namespace ocblas::templates::gemm {

/// The graph, applied to one thread's sums of one tile.
class Epilogue {
 public:
  /// `row` and `column` are those of the thread's first sum in the tile, in u32.
  Epilogue(const Graph& graph, const Spec& spec, const Declared& parameters, const WorkTile& work,
           ptxgen::Value row, ptxgen::Value column);

  /// Loads whole inputs now, as far as `registers` go, so that the wait for them is hidden.
  void load_early(std::span<const Fragment> fragments, int registers);

  /// Takes a group's number, in u32, and each output's runs in it, end to end.
  using BoxedStore = std::function<void(ptxgen::Value group, const std::vector<Values>& results)>;

  /// Computes and stores the outputs, in a loop over groups of patches that are all arranged alike.
  /// The spec's boxed outputs are left to `store_boxed`.
  void finish(std::span<const Fragment> fragments, size_t group_size, const Values& accumulators,
              const BoxedStore& store_boxed = nullptr) const;

 private:
  struct Group;

  // `model` is as many of the first patches, which lie from the first sum on as the group's do.
  Group group_at(std::span<const Fragment> model, std::span<const Fragment> fragments,
                 const Values& accumulators) const;
  std::vector<Values> finish_group(std::span<const Fragment> model, Group group) const;
  std::vector<Values> compute(std::span<const Values> arguments) const;

  ptxgen::Builder& builder_;
  const Spec& spec_;
  bool is_looped_;
  Evaluator evaluator_;
  EpilogueView view_;
  std::vector<EpilogueView::Words> early_;  ///< by input, and empty for those that are loaded late
};

}  // namespace ocblas::templates::gemm
