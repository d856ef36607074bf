// Per-row inputs are loaded first and per-row outputs stored last, and a thread loads a vector of
// every input before it stores one, so an output may be one of the inputs.

#include "templates/reduce/emit.hpp"

#include <algorithm>

#include "templates/common/elements.hpp"
#include "templates/common/lower.hpp"
#include "templates/reduce/cursor.hpp"
#include "templates/reduce/passes.hpp"
#include "templates/reduce/thread_group.hpp"

namespace ocblas::templates::reduce {
namespace {

using ptxgen::Type;
using ptxgen::Value;
using Known = Lowering::Known;

/// This is a place, with the values that are known of each element there.
struct Visit {
  Place place;
  std::vector<Known> elements{};
};

/// This says which rows a block has, and which split of them.
struct Assignment {
  Assignment(ptxgen::Builder& builder, const Spec& spec, const Declared& parameters)
      : tile(builder.block_index() >> log2_of(spec.cluster_blocks)),
        first_vector(builder.integer(index_type(spec.index_bits), 0)) {
    if (spec.form != Form::split) return;
    const auto [split_index, own_tile] = parameters.tile_divisor.divide(tile);
    tile = own_tile;
    vectors = parameters.split_vectors;
    first_vector = convert(first_vector.type(), split_index) * *vectors;
    split = {parameters.tickets, parameters.partials, parameters.splits, parameters.tiles, tile};
  }

  Value tile;
  Value first_vector;
  std::optional<Value> vectors;
  std::optional<Split> split;
};

class KernelBody {
 public:
  KernelBody(ptxgen::Builder& builder, const Graph& graph, const Spec& spec)
      : builder_(builder),
        graph_(graph),
        spec_(spec),
        index_(index_type(spec.index_bits)),
        passes_(graph),
        group_(builder, spec, passes_.all.size()),
        member_(convert(index_, group_.member())),
        parameters_(builder, graph, spec, passes_.needs_positions),
        own_(builder, spec, parameters_),
        cursor_(graph, spec, parameters_,
                convert(index_, own_.tile) * spec.slots() + convert(index_, group_.slot())),
        loop_predicate_(spec.form == Form::held ? Predicate() : cursor_.take_predicate(graph)),
        lowering_(builder, graph, parameters_.scalars),
        rows_(static_cast<size_t>(spec.rows_per_slot()), Known(graph.nodes().size())) {}

  void emit() {
    wait_for_inputs(builder_);
    load(passes_.first_row_nodes, nullptr, rows_);
    compute(passes_.first_row_nodes, rows_);
    std::vector<Visit> held;
    if (spec_.form == Form::held) held = visits_from(own_.first_vector);
    if (spec_.form == Form::held && spec_.is_ragged) held.push_back(edge());

    for (const Pass& pass : passes_.all) {
      if (spec_.form == Form::held && pass.reducers.empty()) {
        store_held(pass, held);
        break;
      }
      const Partials own = spec_.form == Form::held ? visit(pass, held) : loop(pass);
      if (own.empty()) break;
      const Partials block = group_.merge(own);
      if (own_.split) {
        return group_.merge_splits(block, *own_.split, [&](const Partials& all) {
          conclude(pass, all);
          store_rows();
        });
      }
      conclude(pass, block);
    }
    store_rows();
  }

 private:
  std::vector<Visit> visits_from(Value first_vector) const {
    std::vector<Visit> visits;
    visits.reserve(spec_.vectors_per_thread);
    for (int i = 0; i < spec_.vectors_per_thread; ++i)
      visits.push_back({cursor_.vector(first_vector + member_, i * spec_.whole_group(),
                                       i < spec_.sure_vectors)});
    return visits;
  }

  Visit edge() const {
    Place place = cursor_.edge(member_);
    if (own_.split) place.is_valid = place.is_valid & (own_.first_vector == 0);
    return {place};
  }

  void load(std::span<const NodeId> nodes, const Place* place, std::span<Known> elements) const {
    for (const NodeId id : nodes) {
      const Node& node = graph_.nodes()[id];
      if (node.primitive != Primitive::array || elements[0][id]) continue;
      const Values values = cursor_.load(node.index(), place);
      for (size_t i = 0; i < elements.size(); ++i) elements[i][id] = values[i];
    }
  }

  void prefetch(std::span<const Visit> visits) const {
    for (size_t input = 0; spec_.prefetched >> input != 0; ++input) {
      if ((spec_.prefetched >> input & 1) == 0) continue;
      for (const Visit& visit : visits) cursor_.prefetch(input, visit.place);
    }
  }

  void compute(std::span<const NodeId> nodes, std::span<Known> elements) const {
    for (Known& known : elements) {
      for (const NodeId id : nodes) lowering_.add(id, known);
    }
  }

  static Values values_of(NodeId id, std::span<const Known> elements) {
    Values values;
    for (const Known& known : elements) values.push_back(known[id].value());
    return values;
  }

  void store(const Place* place, std::span<const Known> elements, Value condition) const {
    for (size_t i = 0; i < graph_.outputs().size(); ++i) {
      const Port& output = graph_.outputs()[i];
      if (output.per_row != (place == nullptr)) continue;
      builder_.if_(condition & cursor_.has_rows(), [&] {
        cursor_.store(graph_.arrays().size() + i, place, values_of(output.node, elements));
      });
    }
  }

  void store_rows() const { store(nullptr, rows_, member_ == 0); }

  /// Gives each element what is known of its row.
  void inherit(Visit& visit) const {
    visit.elements.resize(static_cast<size_t>(visit.place.length), Known(graph_.nodes().size()));
    for (size_t i = 0; i < visit.elements.size(); ++i) {
      const Known& row = rows_[i % rows_.size()];
      for (size_t id = 0; id < row.size(); ++id) {
        if (row[id]) visit.elements[i][id] = row[id];
      }
    }
  }

  Partial partial_of(const Reducer& reducer, size_t row, std::span<const Visit> visits) const {
    std::vector<Chunk> chunks;
    for (const Visit& visit : visits) {
      const size_t length = visit.elements.size() / rows_.size();
      Chunk chunk{slice_of(values_of(reducer.operand(), visit.elements), row, length),
                  {},
                  visit.place.is_valid};
      if (reducer.needs_positions())
        chunk.positions = slice_of(cursor_.positions(visit.place), row, length);
      chunks.push_back(std::move(chunk));
    }
    return {&reducer, reducer.of(chunks)};
  }

  /// Returns a partial result for each reducer and, within it, for each row.
  Partials visit(const Pass& pass, std::span<Visit> visits) const {
    for (Visit& visit : visits) {
      inherit(visit);
      load(pass.element_nodes, &visit.place, visit.elements);
    }
    if (&pass == &passes_.all.front()) prefetch(visits);
    for (Visit& visit : visits) compute(pass.element_nodes, visit.elements);
    if (&pass == &passes_.all.back()) {
      for (const Visit& visit : visits) store(&visit.place, visit.elements, visit.place.is_valid);
    }
    Partials partials;
    for (const Reducer& reducer : pass.reducers) {
      for (size_t row = 0; row < rows_.size(); ++row)
        partials.push_back(partial_of(reducer, row, visits));
    }
    return partials;
  }

  /// Stores a few vectors at a time, because loading a norm's weights for many at once would leave
  /// no registers for the row.
  void store_held(const Pass& pass, std::span<Visit> visits) const {
    const auto outputs =
        static_cast<size_t>(std::ranges::count(graph_.outputs(), false, &Port::per_row));
    const bool is_tight = spec_.resident_blocks >= 2 && spec_.vector_length > 4;
    const size_t step = is_tight ? 1 : visits.size() * outputs <= 4 ? visits.size() : 2;
    // A ragged row is bound by instructions, and few warps take part in its last vectors or its
    // edge.
    const size_t sure = spec_.is_ragged ? spec_.sure_vectors : visits.size();
    for (size_t i = 0; i < sure; i += step)
      visit(pass, visits.subspan(i, std::min(step, sure - i)));
    for (Visit& rest : visits.subspan(sure))
      builder_.if_(rest.place.is_valid, [&] { visit(pass, {&rest, 1}); });
  }

  Partials loop(const Pass& pass) const {
    Partials nothing;
    for (const Reducer& reducer : pass.reducers)
      nothing.insert(nothing.end(), rows_.size(), {&reducer, reducer.of_nothing(builder_, index_)});
    return only_if(loop_predicate_, nothing, [&] { return loop_from(nothing, pass); });
  }

  Partials loop_from(Partials initial, const Pass& pass) const {
    if (spec_.is_ragged) {
      std::array edges{edge()};
      initial = visit(pass, edges);
    }
    const Value end = own_.vectors ? min(own_.first_vector + *own_.vectors, cursor_.row_vectors())
                                   : cursor_.row_vectors();
    return accumulate_in_loop(initial, own_.first_vector,
                              spec_.vectors_per_thread * spec_.whole_group(), end,
                              [&](Value first_vector) {
                                std::vector<Visit> visits = visits_from(first_vector);
                                return visit(pass, visits);
                              });
  }

  void conclude(const Pass& pass, const Partials& partials) {
    for (const NodeId id : pass.row_nodes) {
      const Node& node = graph_.nodes()[id];
      if (!is_reduction(node.primitive)) continue;
      const auto reducer = static_cast<size_t>(
          std::ranges::find(pass.reducers, Reducer(graph_, node)) - pass.reducers.begin());
      for (size_t row = 0; row < rows_.size(); ++row) {
        rows_[row][id] = Reducer::result(node, partials[reducer * rows_.size() + row].state,
                                         cursor_.row_length());
      }
    }
    compute(pass.row_nodes, rows_);
  }

  ptxgen::Builder& builder_;
  const Graph& graph_;
  const Spec& spec_;
  Type index_;
  Passes passes_;
  ThreadGroup group_;
  Value member_;
  Declared parameters_;
  Assignment own_;
  Cursor cursor_;
  /// One test before a loop is faster than one for each load.
  Predicate loop_predicate_;
  Lowering lowering_;
  std::vector<Known> rows_;
};

}  // namespace

ptxgen::Kernel emit(std::string name, const Graph& graph, const Spec& spec) {
  ptxgen::Builder builder(std::move(name), ptxgen::find_target(spec.sm).value(),
                          spec.block_threads);
  builder.set_cluster_blocks(spec.cluster_blocks);
  builder.set_resident_blocks(spec.resident_blocks);
  KernelBody(builder, graph, spec).emit();
  return std::move(builder).finish();
}

}  // namespace ocblas::templates::reduce
