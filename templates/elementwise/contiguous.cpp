// The arrays are cut into a head, whole runs, and a tail. Each block takes one tile of runs, which
// is faster than a grid-stride loop. Block 0 also does the head and the tail, an element a thread.
// Where the spec allows it, a negative count makes the blocks take their tiles from the last.

#include "templates/axes.hpp"
#include "templates/elements.hpp"
#include "templates/elementwise/operands.hpp"
#include "templates/elementwise/walks.hpp"

namespace ocblas::templates::elementwise {
namespace {

using ptxgen::Type;
using ptxgen::Value;

/// The shifted variant starts its stores on such a boundary, so that no two warps share a sector.
constexpr int kStoreAlignment = 32;

class ContiguousWalk {
 public:
  ContiguousWalk(ptxgen::Builder& builder, const Graph& graph, const Spec& spec)
      : builder_(builder),
        spec_(spec),
        count_(builder.parameter("n", Type::s64)),
        n_(bitcast(Type::u64, spec.may_go_backward() ? abs(count_) : count_)),
        operands_(builder, graph, spec, 0) {}

  void emit() {
    const int length = spec_.run_length;
    Value head = builder_.integer(Type::u64, 0);
    Value runs = n_ >> log2_of(length);
    if (spec_.variant == Variant::shifted) {
      // A shifted load reaches into the runs beside its own, so the ends keep clear of those.
      const Array& output = operands_.outputs[0];
      const Value first_store = output.start + length * bytes_of(output.dtype);
      const Value padding = (0 - first_store) & (kStoreAlignment - 1);
      head = min((padding >> log2_of(bytes_of(output.dtype))) + length, n_);
      runs = max((n_ - head) >> log2_of(length), 1) - 1;
    }
    const Value thread = convert(Type::u64, builder_.thread_index());
    const Value block = builder_.block_index();
    const Value first_run = convert(Type::u64, tile_of(block)) * spec_.runs_per_block() + thread;

    wait_for_inputs(builder_);
    builder_.if_(first_run < runs, [&] { whole_runs(head, first_run, runs); });

    const Value edge = select(thread < head, thread, thread + (runs << log2_of(length)));
    builder_.if_((block == 0) & (edge < n_), [&] { finish(edge, load(edge, 1), 1); });
  }

 private:
  Value tile_of(Value block) const {
    if (!spec_.may_go_backward()) return block;
    const Value last_block = convert(Type::u32, (n_ - 1) >> log2_of(spec_.elements_per_block()));
    return select(count_ < 0, last_block - block, block);
  }

  /// A thread whose later run is past the end repeats its first, which spares a branch.
  void whole_runs(Value head, Value first_run, Value runs) const {
    Values starts;
    std::vector<std::vector<Values>> loaded;
    for (int i = 0; i < spec_.runs_per_thread; ++i) {
      const Value wanted = first_run + i * spec_.block_threads;
      const Value run = i == 0 ? first_run : select(wanted < runs, wanted, first_run);
      starts.push_back(head + (run << log2_of(spec_.run_length)));
      loaded.push_back(load(starts.back(), spec_.run_length));
    }
    for (size_t i = 0; i < starts.size(); ++i) finish(starts[i], loaded[i], spec_.run_length);
  }

  std::vector<Values> load(Value start, int length) const {
    std::vector<Values> runs;
    for (const Array& input : operands_.inputs) {
      if (input.run == Run::repeated) {
        runs.push_back(input.load(input.start, length));
      } else if (spec_.variant == Variant::shifted && length > 1) {
        runs.push_back(
            load_shifted_elements(input.dtype, length, input.at_offset(start), input.gate));
      } else {
        runs.push_back(input.load(input.at_offset(start), length));
      }
    }
    return runs;
  }

  void finish(Value start, const std::vector<Values>& loaded, int length) const {
    const std::vector<Values> results = operands_.compute(loaded, length);
    for (size_t i = 0; i < results.size(); ++i) {
      operands_.outputs[i].store(operands_.outputs[i].at_offset(start), results[i]);
    }
  }

  ptxgen::Builder& builder_;
  const Spec& spec_;
  // The parameters are declared in the order of these members.
  Value count_;
  Value n_;
  Operands operands_;
};

}  // namespace

void walk_contiguous(ptxgen::Builder& builder, const Graph& graph, const Spec& spec) {
  ContiguousWalk(builder, graph, spec).emit();
}

}  // namespace ocblas::templates::elementwise
