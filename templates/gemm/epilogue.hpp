#pragma once

#include "templates/evaluator.hpp"
#include "templates/gemm/window.hpp"

namespace ocblas::templates::gemm {

/// The graph, applied to one thread's sums of one tile.
class Epilogue {
 public:
  /// `row` and `column` are those of the thread's first sum in the tile, in u32.
  Epilogue(const Graph& graph, const Spec& spec, const Arrays& arrays, const Item& item,
           ptxgen::Value row, ptxgen::Value column);

  /// Loads whole inputs now, as far as `registers` go, so that the wait for them is hidden.
  void load_early(std::span<const Patch> patches, int registers);

  /// Takes a group's number, in u32, and each output's runs in it, end to end.
  using BoxedStore = std::function<void(ptxgen::Value group, const std::vector<Values>& results)>;

  /// Computes and stores the outputs, in a loop over groups of patches that are all arranged alike.
  /// The spec's boxed outputs are left to `store_boxed`.
  void finish(std::span<const Patch> patches, size_t group_size, const Values& sums,
              const BoxedStore& store_boxed = nullptr) const;

 private:
  struct Group;

  // `model` is as many of the first patches, which lie from the first sum on as the group's do.
  Group group_at(std::span<const Patch> model, std::span<const Patch> patches,
                 const Values& sums) const;
  std::vector<Values> finish_group(std::span<const Patch> model, Group group) const;
  std::vector<Values> compute(std::span<const Values> arguments) const;

  ptxgen::Builder& builder_;
  const Spec& spec_;
  bool is_looped_;
  Evaluator evaluator_;
  Window window_;
  std::vector<Window::Words> early_;  ///< by input, and empty for those that are loaded late
};

}  // namespace ocblas::templates::gemm
