#include "compiler/views/prologues.hpp"

#include <algorithm>

#include "compiler/views/unfolding.hpp"
#include "templates/prologue/spec.hpp"

namespace ocblas::compiler {
namespace {

constexpr size_t kMostPrologueNodes = 160;

/// This describes the nodes of a value that the host does not compute.
struct Sources {
  Sources(Term value, SizeTerms& terms) {
    const Graph& graph = *value.graph;
    const std::vector<bool> is_used = reachable(graph, {&value.node, 1});
    for (NodeId id = 0; id <= value.node; ++id) {
      const Node& node = graph.nodes()[id];
      if (!is_used[id] || terms.is_known({value.graph, id})) continue;
      ++nodes;
      is_elementwise =
          is_elementwise && is_pointwise(node.primitive) && node.primitive != Primitive::call;
      if (node.primitive == Primitive::array) ++arrays;
      const bool is_read =
          node.primitive == Primitive::load ||
          (node.primitive == Primitive::array && !graph.port_of(node).storage.addressed);
      if (is_read && node.shape.long_axes() == 3)
        fewest_bits = std::min(fewest_bits, info_of(node.dtype).bits);
    }
  }

  size_t nodes = 0;
  size_t arrays = 0;
  bool is_elementwise = true;
  /// This is of the tensors that vary along both axes.
  int fewest_bits = INT_MAX;
};

}  // namespace

// Sizes are not known yet, so the right factor is taken for the weights unless the left one is
// widened from fewer bits.
std::optional<Prologue> take_prologue(std::array<Term, 2>& factors, Tensors& tensors,
                                      SizeTerms& terms) {
  std::optional<uint8_t> chosen;
  int fewest_bits = INT_MAX;
  for (const uint8_t factor : {uint8_t{1}, uint8_t{0}}) {
    const Term value = factors[factor];
    const Node& node = value.graph->nodes()[value.node];
    if (node.primitive == Primitive::array || node.shape.long_axes() != 3 || node.shape.is_empty())
      continue;
    const Sources sources(value, terms);
    const int limit = factor == 1 ? INT_MAX : std::min(fewest_bits, info_of(node.dtype).bits);
    if (!sources.is_elementwise || sources.nodes > kMostPrologueNodes ||
        sources.fewest_bits >= limit)
      continue;
    chosen = factor;
    fewest_bits = sources.fewest_bits;
  }
  if (!chosen) return std::nullopt;
  const Unfolded unfolded = unfold(factors[*chosen], tensors, terms);
  if (Sources(unfolded.value, terms).arrays > templates::prologue::kMostArrays) return std::nullopt;
  factors[*chosen] = unfolded.value;
  return Prologue{*chosen, unfolded.shape, unfolded.last_axes};
}

}  // namespace ocblas::compiler
