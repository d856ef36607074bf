#pragma once

#include <span>
#include <vector>

#include "compiler/inference/binding.hpp"
#include "templates/family.hpp"

namespace ocblas::compiler {

using templates::Family;

/// A task is something that exactly one launch must do. Whatever else a program computes is
/// repeated in each launch that needs it.
struct Task {
  enum class Kind : uint8_t {
    /// This is a family's anchor, or the copy of an old value that is about to be overwritten.
    anchor,
    /// This is an anchor's operand or a checkpoint. It can go wherever an output could.
    stored,
    /// This is stored too, and later launches read it without some axes.
    dropped,
    output,
  };

  /// This is a read of a tensor, by an array or a load.
  struct Access {
    Storage storage;
    NodeId node;
  };

  bool reduces() const { return domain.axes != 0 && !leads_an_epilogue(); }
  /// Returns true if its launch is the anchor itself, followed by an epilogue.
  bool leads_an_epilogue() const { return family->fusion_rules().reads_operands_from_memory; }

  Kind kind;
  NodeId node;
  Domain domain;
  const Family* family = &templates::default_family();
  /// An output goes here.
  Storage storage{};
  /// These are earlier tasks.
  std::vector<size_t> needs{};
  std::vector<Access> reads{};
  /// These are the outputs that store what it reads, or that it overwrites.
  std::vector<size_t> follows{};
  /// Its nodes have addresses or report indices.
  bool takes_addresses = false;
  bool scatters = false;
};

/// This is what a schedule keeps in memory although it need not.
struct Keeping {
  bool has_checkpoints = false;
  /// These arrays are copied before they are read.
  std::vector<NodeId> saved{};
};

/// Returns the tasks that the outputs with elements need, in the order of their nodes, and then
/// those outputs.
std::vector<Task> tasks_of(const Graph& graph, std::span<const Binding> bindings,
                           const Keeping& keeping);

}  // namespace ocblas::compiler
