// Per-row inputs are loaded first and per-row outputs stored last, and a thread loads a run of
// every input before it stores one, so an output may be one of the inputs.

#include "templates/reduce/emit.hpp"

#include <algorithm>

#include "templates/elements.hpp"
#include "templates/lower.hpp"
#include "templates/reduce/cursor.hpp"
#include "templates/reduce/sweeps.hpp"
#include "templates/reduce/team.hpp"

namespace ocblas::templates::reduce {
namespace {

using ptxgen::Type;
using ptxgen::Value;
using Known = Lowering::Known;

/// A place, and what is known of each element there.
struct Visit {
  Place place;
  std::vector<Known> elements{};
};

/// Which rows a block has, and which part of them.
struct Assignment {
  Assignment(ptxgen::Builder& builder, const Spec& spec)
      : tile(builder.block_index() >> log2_of(spec.cluster_blocks)),
        first_run(builder.integer(index_type(spec.index_bits), 0)) {
    if (spec.form != Form::split) return;
    const Value tickets = builder.parameter("tickets", Type::u64);
    const Value records = builder.parameter("records", Type::u64);
    const Value parts = builder.parameter("parts", Type::u32);
    const Value tiles = builder.parameter("tiles", Type::u32);
    runs = builder.parameter("part_runs", first_run.type());
    const Values indices = Axes(builder, 2, 32, "tile_").indices_of(tile);
    tile = indices[0];
    first_run = convert(first_run.type(), indices[1]) * *runs;
    split = {tickets, records, parts, tiles, tile};
  }

  Value tile;
  Value first_run;
  std::optional<Value> runs;
  std::optional<Split> split;
};

class Walk {
 public:
  Walk(ptxgen::Builder& builder, const Graph& graph, const Spec& spec)
      : builder_(builder),
        graph_(graph),
        spec_(spec),
        index_(index_type(spec.index_bits)),
        sweeps_(graph),
        team_(builder, spec, sweeps_.all.size()),
        member_(convert(index_, team_.member())),
        own_(builder, spec),
        cursor_(builder, graph, spec, sweeps_.needs_positions,
                convert(index_, own_.tile) * spec.slots() + convert(index_, team_.slot())),
        loop_gate_(spec.form == Form::held ? Gate() : cursor_.take_gate(graph)),
        lowering_(builder, graph, cursor_.scalars()),
        rows_(static_cast<size_t>(spec.rows_per_slot()), Known(graph.nodes().size())) {}

  void emit() {
    wait_for_inputs(builder_);
    load(sweeps_.first_row_nodes, nullptr, rows_);
    compute(sweeps_.first_row_nodes, rows_);
    std::vector<Visit> held;
    if (spec_.form == Form::held) held = visits_from(own_.first_run);
    if (spec_.form == Form::held && spec_.is_ragged) held.push_back(edge());

    for (const Sweep& sweep : sweeps_.all) {
      if (spec_.form == Form::held && sweep.reducers.empty()) {
        store_held(sweep, held);
        break;
      }
      const Shares own = spec_.form == Form::held ? visit(sweep, held) : loop(sweep);
      if (own.empty()) break;
      const Shares block = team_.merge(own);
      if (own_.split) {
        return team_.merge_parts(block, *own_.split, [&](const Shares& all) {
          conclude(sweep, all);
          store_rows();
        });
      }
      conclude(sweep, block);
    }
    store_rows();
  }

 private:
  std::vector<Visit> visits_from(Value first_run) const {
    std::vector<Visit> visits;
    visits.reserve(spec_.runs_per_thread);
    for (int i = 0; i < spec_.runs_per_thread; ++i)
      visits.push_back(
          {cursor_.run(first_run + member_, i * spec_.whole_team(), i < spec_.sure_runs)});
    return visits;
  }

  Visit edge() const {
    Place place = cursor_.edge(member_);
    if (own_.split) place.is_there = place.is_there & (own_.first_run == 0);
    return {place};
  }

  void load(std::span<const NodeId> nodes, const Place* place, std::span<Known> elements) const {
    for (const NodeId id : nodes) {
      const Node& node = graph_.nodes()[id];
      if (node.primitive != Primitive::array || elements[0][id]) continue;
      const Values values = cursor_.load(node.position, place);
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

  Share share_of(const Reducer& reducer, size_t row, std::span<const Visit> visits) const {
    std::vector<Piece> pieces;
    for (const Visit& visit : visits) {
      const size_t length = visit.elements.size() / rows_.size();
      Piece piece{run_in(values_of(reducer.operand(), visit.elements), row, length),
                  {},
                  visit.place.is_there};
      if (reducer.needs_positions())
        piece.positions = run_in(cursor_.positions(visit.place), row, length);
      pieces.push_back(std::move(piece));
    }
    return {&reducer, reducer.of(pieces)};
  }

  /// Gives a share for each reducer and, within it, for each row.
  Shares visit(const Sweep& sweep, std::span<Visit> visits) const {
    for (Visit& visit : visits) {
      inherit(visit);
      load(sweep.element_nodes, &visit.place, visit.elements);
    }
    if (&sweep == &sweeps_.all.front()) prefetch(visits);
    for (Visit& visit : visits) compute(sweep.element_nodes, visit.elements);
    if (&sweep == &sweeps_.all.back()) {
      for (const Visit& visit : visits) store(&visit.place, visit.elements, visit.place.is_there);
    }
    Shares shares;
    for (const Reducer& reducer : sweep.reducers) {
      for (size_t row = 0; row < rows_.size(); ++row)
        shares.push_back(share_of(reducer, row, visits));
    }
    return shares;
  }

  /// Loading a norm's weights for many runs at once would leave no registers for the row.
  void store_held(const Sweep& sweep, std::span<Visit> visits) const {
    const auto outputs =
        static_cast<size_t>(std::ranges::count(graph_.outputs(), false, &Port::per_row));
    const bool is_tight = spec_.resident_blocks == 2 && spec_.run_length > 4;
    const size_t step = is_tight ? 1 : visits.size() * outputs <= 4 ? visits.size() : 2;
    // A ragged row is bound by instructions, and few warps have a part in its last runs or its
    // edge.
    const size_t sure = spec_.is_ragged ? spec_.sure_runs : visits.size();
    for (size_t i = 0; i < sure; i += step)
      visit(sweep, visits.subspan(i, std::min(step, sure - i)));
    for (Visit& rest : visits.subspan(sure))
      builder_.if_(rest.place.is_there, [&] { visit(sweep, {&rest, 1}); });
  }

  Shares loop(const Sweep& sweep) const {
    Shares nothing;
    for (const Reducer& reducer : sweep.reducers)
      nothing.insert(nothing.end(), rows_.size(), {&reducer, reducer.of_nothing(builder_, index_)});
    return only_if(loop_gate_, nothing, [&] { return loop_from(nothing, sweep); });
  }

  Shares loop_from(Shares initial, const Sweep& sweep) const {
    if (spec_.is_ragged) {
      std::array edges{edge()};
      initial = visit(sweep, edges);
    }
    const Value end =
        own_.runs ? min(own_.first_run + *own_.runs, cursor_.row_runs()) : cursor_.row_runs();
    return accumulate_in_loop(initial, own_.first_run, spec_.runs_per_thread * spec_.whole_team(),
                              end, [&](Value first_run) {
                                std::vector<Visit> visits = visits_from(first_run);
                                return visit(sweep, visits);
                              });
  }

  void conclude(const Sweep& sweep, const Shares& shares) {
    for (const NodeId id : sweep.row_nodes) {
      const Node& node = graph_.nodes()[id];
      if (!is_reduction(node.primitive)) continue;
      const auto reducer = static_cast<size_t>(
          std::ranges::find(sweep.reducers, Reducer(graph_, node)) - sweep.reducers.begin());
      for (size_t row = 0; row < rows_.size(); ++row) {
        rows_[row][id] =
            Reducer::result(node, shares[reducer * rows_.size() + row].state, cursor_.row_length());
      }
    }
    compute(sweep.row_nodes, rows_);
  }

  ptxgen::Builder& builder_;
  const Graph& graph_;
  const Spec& spec_;
  Type index_;
  Sweeps sweeps_;
  Team team_;
  Value member_;
  // The parameters are declared in the order of these two.
  Assignment own_;
  Cursor cursor_;
  Gate loop_gate_;  ///< one test before a loop is faster than one for each load
  Lowering lowering_;
  std::vector<Known> rows_;
};

}  // namespace

ptxgen::Kernel emit(std::string name, const Graph& graph, const Spec& spec) {
  ptxgen::Builder builder(std::move(name), ptxgen::find_target(spec.sm).value(),
                          spec.block_threads);
  builder.set_cluster_blocks(spec.cluster_blocks);
  builder.set_resident_blocks(spec.resident_blocks);
  Walk(builder, graph, spec).emit();
  return std::move(builder).finish();
}

}  // namespace ocblas::templates::reduce
