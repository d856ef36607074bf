#pragma once

#include "compiler/inference/typed.hpp"
#include "compiler/inference/typing.hpp"
#include "compiler/views/tensors.hpp"

namespace ocblas::compiler {

/// This finds attentions while a program is typed. An attention is a product whose left factor is a
/// softmax of a pointwise function of another product.
class AttentionFinder {
 public:
  AttentionFinder(Tensors& tensors, SizeTerms& terms) : tensors_(tensors), terms_(terms) {}

  void note_product(Term result, std::span<const Typed> factors, const Contraction& contraction);
  void note_logsumexp(Term result, Term scores, const Domain& domain);

  /// Returns the product of these factors, if it is an attention.
  std::optional<Typed> find(std::span<const Typed> factors, const Contraction& contraction);

  /// Has each attention give the logsumexp of its scores, where the program asks for that.
  void share_logsumexps(TypedGraph& typed) const;

 private:
  struct Product {
    Typed queries;
    Typed keys;
    Contraction contraction;
  };

  /// This is a node that goes over the rows of some scores.
  struct OverScores {
    NodeId node;
    NodeId scores;
    Shape::Extents extents;
    /// So many stores came before it.
    size_t stores;
  };

  std::optional<NodeId> product_in(const Graph& graph, std::span<const NodeId> cone,
                                   Extent keys) const;

  Tensors& tensors_;
  SizeTerms& terms_;
  std::map<NodeId, Product> products_;
  std::vector<OverScores> attentions_;
  std::vector<OverScores> logsumexps_;
};

}  // namespace ocblas::compiler
