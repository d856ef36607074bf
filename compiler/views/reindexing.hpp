#pragma once

#include <map>

#include "compiler/inference/typed.hpp"
#include "compiler/views/index_map.hpp"

namespace ocblas::compiler {

/// This makes the view of a computed value, by computing it again from views of its arrays. So no
/// graph has a node for a view. A reduction or a product is stored in a buffer, and viewed there.
class Reindexing {
 public:
  Reindexing(IndexMap map, Tensors& tensors, SizeTerms& terms)
      : map_(std::move(map)), tensors_(tensors), terms_(terms) {}

  /// A long computation goes through a buffer too, so that views of views cannot multiply it.
  Term of(Term value);
  Typed of(const Typed& value);
  /// This computes the value again however long that is.
  Term recomputed(Term value);

  /// Gives the view of a node, which is then not looked into.
  void assume(NodeId node, Term view) { views_.insert_or_assign(node, view); }

 private:
  std::vector<NodeId> nodes_to_view(Term value) const;
  Term view_of(Term value);
  Term view_of_array(Term array);
  Term view_of_load(Term load);
  Term view_of_anchor(Term anchor);
  Term known(Term value) const;

  IndexMap map_;
  Tensors& tensors_;
  SizeTerms& terms_;
  std::map<NodeId, Term> views_;
};

}  // namespace ocblas::compiler
