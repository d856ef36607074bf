#pragma once

#include <any>
#include <span>
#include <string>
#include <vector>

#include "templates/kernel_launch.hpp"

/// A kernel family is all that fusion, the runtime and ocblas-dump know of one kind of kernel.
namespace ocblas::templates {

/// An anchor is a node that only one family computes. Fusion builds each launch around its anchors,
/// and adds the pointwise nodes around them.
struct FusionRules {
  /// If so, the anchors' operands are stored first, and the kernel's graph is only an epilogue.
  /// Otherwise the anchors are nodes of that graph, and may depend on each other.
  bool reads_operands_from_memory = false;
  size_t most_anchors = SIZE_MAX;
  /// The kernel's graph may have arrays of addresses, and load from them. That needs every element
  /// that the kernel computes to be a real one.
  bool takes_addresses = true;
};

struct KernelDescription {
  /// This is the name of the kernel's function.
  std::string entry;
  /// This is the `variant` in the JSON of ocblas-dump.
  std::string_view variant;
  /// This ends the name of a sample's kernel, and tells the family's ways of working apart.
  std::string traits;
};

/// `ocblas-dump --all` prints the last kernel of each sample. The fields are as its flags.
struct Sample {
  std::string name;
  DType dtype;
  std::string text;
  std::vector<std::string> shapes;
  std::vector<std::string> column_major{};
  std::vector<std::string> scalars{};
  Math math = Math::accurate;
  std::vector<std::string> arrays{};
};

class Family {
 public:
  virtual std::string_view name() const = 0;

  /// Returns true if the node is one of this family's anchors.
  virtual bool implements(const Graph& graph, const Node& node) const = 0;
  virtual FusionRules fusion_rules() const { return {}; }
  /// Returns true if this operand is not stored first, although the rules say that operands are.
  virtual bool computes_operand(const Graph& /*graph*/, const Node& /*anchor*/,
                                size_t /*operand*/) const {
    return false;
  }
  /// Returns what the anchor's launch iterates over.
  virtual Domain domain_of(const Node& anchor) const {
    const auto* domain = std::get_if<Domain>(&anchor.payload);
    return domain != nullptr ? *domain : Domain{anchor.shape};
  }

  /// Returns true if two anchors that have the same domain may share a launch.
  virtual bool can_fuse(const Graph& /*graph*/, const Node& /*first*/,
                        const Node& /*other*/) const {
    return true;
  }

  /// Returns whatever `plan` needs that depends on no size. It is kept in FusedOp::prepared.
  virtual std::any prepare(const Subgraph& /*subgraph*/, const KernelGraph& /*kernel*/,
                           const OpFactory& /*factory*/) const {
    return {};
  }
  /// Adds the op's launches to the planner. It may throw ExpressionError.
  virtual void plan(const FusedOp& op, OperandViews& operands, Planner& planner) const = 0;

  virtual ptxgen::Kernel emit(std::string entry, const Graph& graph, const AnySpec& spec) const = 0;
  virtual KernelDescription describe(const AnySpec& spec) const = 0;
  virtual std::vector<Sample> samples() const = 0;

 protected:
  ~Family() = default;
};

std::span<const Family* const> all_families();

/// Returns the first family that has the node as an anchor, or null.
const Family* family_of(const Graph& graph, const Node& node);

/// Returns the family that takes the launches without anchors.
const Family& default_family();

}  // namespace ocblas::templates
