#pragma once

#include "templates/common/evaluator.hpp"
#include "templates/gemm/epilogue_view.hpp"
#include "templates/gemm/guard.hpp"

namespace ocblas::templates::gemm {

/// Returns the Evaluator's setting of this name for an epilogue.
size_t elements_per_iteration(const Graph& graph);

/// The epilogue applies the graph to one thread's accumulators of one tile.
class Epilogue {
 public:
  /// `row` and `column` locate the thread's first accumulator in the tile, and are u32.
  Epilogue(const Graph& graph, const Spec& spec, const Declared& parameters, const WorkTile& work,
           ptxgen::Value row, ptxgen::Value column);

  /// Loads whole inputs now, as far as `registers` go, so that the wait for them is hidden.
  void load_early(std::span<const Fragment> fragments, int registers);

  /// This takes a group's number, as a u32, and each output's vectors in that group, end to end.
  using BoxedStore = std::function<void(ptxgen::Value group, const std::vector<Values>& results)>;

  /// Computes and stores the outputs, in a loop over groups of fragments that are all arranged
  /// alike. The spec's boxed outputs are left to `store_boxed`.
  void finish(std::span<const Fragment> fragments, size_t group_size, const Values& accumulators,
              const BoxedStore& store_boxed = nullptr) const;

 private:
  struct Group;

  // `model` is the first group's fragments. Every other group has the same arrangement, at an
  // offset.
  Group group_at(std::span<const Fragment> model, std::span<const Fragment> fragments,
                 const Values& accumulators) const;
  std::vector<Values> finish_group(std::span<const Fragment> model, Group group) const;
  std::vector<Values> compute(std::span<const Values> arguments) const;

  ptxgen::Builder& builder_;
  const Spec& spec_;
  bool is_looped_;
  Evaluator evaluator_;
  EpilogueView view_;
  Guard guard_;
  ptxgen::Value row_;
  ptxgen::Value column_;
  /// This has an entry for each input, which is empty if the input is loaded late.
  std::vector<EpilogueView::Words> early_;
};

}  // namespace ocblas::templates::gemm
