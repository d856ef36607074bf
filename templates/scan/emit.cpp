#include "templates/common/loops.hpp"
#include "templates/common/lower.hpp"
#include "templates/scan/look_back.hpp"

// Each warp of a group has one stretch of a chunk, in which its lanes take neighbouring vectors.
// Threads past the end repeat the last row or vector, so that every element computed is a real one.
namespace ocblas::templates::scan {
namespace {

using ptxgen::Type;
using ptxgen::Value;

class ScanKernel {
 public:
  ScanKernel(ptxgen::Builder& builder, const Graph& graph, const Spec& spec)
      : builder_(builder),
        graph_(graph),
        spec_(spec),
        cumsum_(static_cast<NodeId>(&cumsum_in(graph) - graph.nodes().data())),
        index_(index_type(spec.index_bits)),
        nothing_(nothing_of(builder, carried_type(graph.nodes()[cumsum_].dtype))),
        declarer_(builder, graph) {
    declarer_.add_graph_arrays(spec.layouts);
    if (spec.is_split) declarer_.add_array("posts", DType::u8, VectorLayout::forward);
    parameters_.walk(declarer_, spec);
    const Value thread = builder.thread_index();
    const Value in_group =
        spec.is_across ? thread >> log2_of(spec.slots()) : thread & (spec.group_threads - 1);
    slot_ = spec.is_across ? thread & (spec.slots() - 1) : thread >> log2_of(spec.group_threads);
    warp_ = in_group >> log2_of(spec.lanes());
    lane_ = in_group & (spec.lanes() - 1);
  }

  void emit() {
    wait_for_inputs(builder_);
    const Value block = builder_.block_index();
    if (spec_.is_split) {
      const auto [row, chunk] = parameters_.chunks.divide(block);
      go_to_row(convert(index_, row));
      const Value posts =
          declarer_.declared_arrays.back().start + convert(Type::u64, block - chunk) * kPostBytes;
      scan_chunk(convert(index_, chunk) * spec_.chunk_vectors(), [&, own = chunk](Value total) {
        return look_back(posts, own, total, spec_.block_threads);
      });
      return;
    }
    const Value row = convert(index_, block) * spec_.slots() + convert(index_, slot_);
    go_to_row(row);
    const auto loop = [&] {
      fold_range(builder_.integer(index_, 0), parameters_.row_vectors, spec_.chunk_vectors(),
                 {nothing_}, [&](Value first, Values carried) {
                   return Values{carried[0] + scan_chunk(first, [&](Value) { return carried[0]; })};
                 });
    };
    // A warp that only repeated a row could read what another has stored to it.
    if (spec_.warps() > 1) return loop();
    builder_.if_(
        row - convert(index_, builder_.lane_index() >> log2_of(spec_.lanes())) < parameters_.rows,
        loop);
  }

 private:
  struct Vector {
    Value position;
    Value is_inside;
    std::vector<Lowering::Known> elements;
    /// These are the running sums from the start of the vector, and the warp's sum before it.
    Values sums{};
    Value before{};
  };

  void go_to_row(Value row) {
    has_row_ = row < parameters_.rows;
    Values indices = indices_of(min(row, parameters_.rows - 1), parameters_.kept, spec_.kept_rank);
    indices.insert(indices.begin(), builder_.integer(index_, 0));
    rows_ = declarer_.declared_arrays;
    for (Array& array : rows_) array.start = array.at(indices);
  }

  Vector load_vector(Value number) const {
    const Value position = min(number, parameters_.row_vectors - 1) * spec_.vector_length;
    Vector vector{position,
                  has_row_ & (number < parameters_.row_vectors),
                  {spec_.vector_length, Lowering::Known(graph_.nodes().size())}};
    for (size_t input = 0; input < graph_.arrays().size(); ++input) {
      const Values values = rows_[input].load(rows_[input].at({&position, 1}), spec_.vector_length);
      for (size_t i = 0; i < values.size(); ++i)
        vector.elements[i][graph_.arrays()[input].node] = values[i];
    }
    return vector;
  }

  /// Returns the sum over the lanes before this one, and that over all of the group's in this warp.
  std::array<Value, 2> scan_lanes(Value x) const {
    if (spec_.lanes() == 1) return {nothing_, x};
    const Value lane = builder_.lane_index();
    for (int distance = 1; distance < spec_.lanes(); distance *= 2) {
      const Value earlier = builder_.shuffle(x, lane - distance);
      x = select(lane_ >= distance, earlier + x, x);
    }
    const Value previous = builder_.shuffle(x, lane - 1);
    const Value before = select(lane_ == 0, nothing_, previous);
    return {before, builder_.shuffle(x, lane | (spec_.lanes() - 1))};
  }

  /// Does the same over the group's warps.
  std::array<Value, 2> scan_warps(Value x) const {
    if (spec_.warps() == 1) {
      builder_.warp_barrier();
      return {nothing_, x};
    }
    const int bytes = bytes_of(x.type());
    const int step = spec_.slots() * bytes;
    const Value sums =
        builder_.shared_memory(static_cast<uint32_t>(spec_.warps() * step)) + slot_ * bytes;
    if (!spec_.is_split) builder_.barrier();
    builder_.if_(lane_ == 0, [&] { builder_.store(sums + warp_ * step, {&x, 1}); });
    builder_.barrier();
    Value before = nothing_;
    Value total = nothing_;
    for (int warp = 0; warp < spec_.warps(); ++warp) {
      before = select(warp_ == warp, total, before);
      total = total + builder_.load(x.type(), 1, sums, warp * step)[0];
    }
    return {before, total};
  }

  /// `carry` gives the sum before the chunk, from the chunk's own, which this returns.
  Value scan_chunk(Value first, const std::function<Value(Value)>& carry) const {
    const Lowering lowering(builder_, graph_, declarer_.declared_scalars);
    const Value own = first + convert(index_, warp_ * (spec_.vectors * spec_.lanes()) + lane_);
    std::vector<Vector> vectors;
    vectors.reserve(spec_.vectors);
    for (int i = 0; i < spec_.vectors; ++i) vectors.push_back(load_vector(own + i * spec_.lanes()));

    // What lies past the row's end reaches only the sums that are never used.
    Value warp_total = nothing_;
    for (Vector& vector : vectors) {
      for (Lowering::Known& known : vector.elements) {
        for (NodeId id = 0; id < cumsum_; ++id) lowering.add(id, known);
        const Value x = known[graph_.nodes()[cumsum_].operands[0]].value();
        vector.sums.push_back(vector.sums.empty() ? x : vector.sums.back() + x);
      }
      const auto [before, total] = scan_lanes(vector.sums.back());
      vector.before = warp_total + before;
      warp_total = warp_total + total;
    }
    const auto [before_warp, total] = scan_warps(warp_total);
    const Value carried = carry(total);
    for (Vector& vector : vectors) {
      const Value before = before_warp + vector.before;
      builder_.if_(vector.is_inside, [&] { finish(vector, carried + before, lowering); });
    }
    return total;
  }

  void finish(Vector& vector, Value before, const Lowering& lowering) const {
    for (size_t i = 0; i < vector.elements.size(); ++i) {
      Lowering::Known& known = vector.elements[i];
      known[cumsum_] = before + vector.sums[i];
      for (NodeId id = cumsum_; id < known.size(); ++id) lowering.add(id, known);
    }
    for (size_t output = 0; output < graph_.outputs().size(); ++output) {
      Values values;
      for (const Lowering::Known& known : vector.elements)
        values.push_back(known[graph_.outputs()[output].node].value());
      const Array& array = rows_[graph_.arrays().size() + output];
      array.store(array.at({&vector.position, 1}), values);
    }
  }

  ptxgen::Builder& builder_;
  const Graph& graph_;
  const Spec& spec_;
  NodeId cumsum_;
  Type index_;
  Value nothing_;
  ParameterDeclarer declarer_;
  Parameters<ParameterDeclarer> parameters_;
  /// These place the thread: its group in the block, its warp in the group, and its lane in both.
  Value slot_;
  Value warp_;
  Value lane_;
  Value has_row_;
  /// These are the arrays, from the start of the group's row.
  std::vector<Array> rows_;
};

}  // namespace

const Node& cumsum_in(const Graph& graph) {
  return *std::ranges::find(graph.nodes(), Primitive::cumsum, &Node::primitive);
}

ptxgen::Kernel emit(std::string name, const Graph& graph, const Spec& spec) {
  ptxgen::Builder builder(std::move(name), ptxgen::find_target(spec.sm).value(),
                          spec.block_threads);
  ScanKernel(builder, graph, spec).emit();
  return std::move(builder).finish();
}

}  // namespace ocblas::templates::scan
