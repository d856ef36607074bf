#pragma once

#include <any>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "templates/common/vocabulary.hpp"

/// This file has what fusion hands to a kernel family.
namespace ocblas::templates {

class Family;

/// This is the part of a program's graph that one launch computes.
struct Subgraph {
  struct Operand {
    Storage storage;
    DType dtype;
  };

  const Family* family;
  /// Its arrays and outputs are bound to variables or temporaries, and its scalars to host terms.
  Graph graph;
  Domain domain{};
  /// If the family reads its anchors' operands from memory, these are the anchors. The graph is
  /// then their epilogue, and its first arrays stand for their values.
  std::vector<Node> anchors{};
  /// These are the first anchor's operands, and then those in which the later ones differ from it.
  std::vector<Operand> anchor_operands{};
  /// This has an output for each computed operand. Its arrays follow the other operands in that
  /// list.
  Graph prologue{};
  /// This has a bit for each of an anchor's operands that is computed.
  unsigned computed_operands = 0;
};

/// With a spec, this decides a kernel's text. Expressions that differ only in names share one.
struct KernelGraph {
  const Family* family;
  Graph graph;
  /// This is cost_of(graph).
  int cost;
  std::vector<ptxgen::Type> scalar_types;
  /// This is the user's text that defines the graph's functions, if it has any.
  std::string cuda_source{};
  /// This is is_indexed(graph).
  bool is_indexed = false;
};

/// This is a subgraph in the form that is kept from call to call.
struct FusedOp {
  const Family& family() const { return *kernel->family; }

  std::shared_ptr<const KernelGraph> kernel;
  Domain domain;
  /// The graph's first inputs stand for the values of these, which read their operands from memory.
  std::vector<Primitive> anchors;
  /// These are the anchors' operands, the graph's other inputs, and its outputs.
  std::vector<Storage> arrays;
  size_t inputs;
  /// These are the host terms that the graph's scalars are bound to.
  std::vector<uint32_t> scalars;
  /// This is whatever Family::prepare returned.
  std::any prepared{};
};

/// This turns subgraphs into fused ops, for fusion and for a family that launches helpers.
struct OpFactory {
  FusedOp make(const Subgraph& subgraph) const;

  /// These variables have one element if they are tensors. Loads are predicated on them.
  std::span<const uint32_t> uniform_scalars{};
  /// This may return an equal kernel graph that exists already.
  std::function<std::shared_ptr<const KernelGraph>(KernelGraph)> intern{};
};

}  // namespace ocblas::templates
