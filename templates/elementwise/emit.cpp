// The arrays are cut into a head, whole runs, and a tail. Each block takes one tile of runs, which
// is faster than a grid-stride loop. Block 0 also does the head and the tail, an element a thread.

#include "templates/elementwise/emit.hpp"

#include <bit>

#include "ptxgen/text.hpp"
#include "templates/elements.hpp"
#include "templates/elementwise/plan.hpp"
#include "templates/lower.hpp"

namespace ocblas::templates::elementwise {
namespace {

using ptxgen::Type;
using ptxgen::Value;
using Values = std::vector<Value>;

/// The shifted variant starts its stores on such a boundary, so that no two warps share a sector.
constexpr int kStoreAlignment = 32;

int log2_of(int power_of_two) { return std::countr_zero(static_cast<unsigned>(power_of_two)); }

const Operation& operation_of(const Spec& spec) { return all_operations()[spec.operation]; }

struct Array {
  DType dtype;
  Value start;

  Value address_of(Value index) const { return start + (index << log2_of(bytes_of(dtype))); }
};

class Emitter {
 public:
  explicit Emitter(const Spec& spec)
      : spec_(spec),
        graph_(graph_of(operation_of(spec), spec.dtype, spec.result)),
        builder_(entry_name(spec), ptxgen::find_target(spec.sm).value(), spec.block_threads),
        n_(bitcast(Type::u64, builder_.parameter("n", Type::s64))),
        scalars_(declare_scalars()),
        inputs_(declare_inputs()),
        output_(declare(graph_.output())) {}

  ptxgen::Kernel emit() && {
    const int length = run_length(spec_);
    Value head = builder_.integer(Type::u64, 0);
    Value runs = n_ >> log2_of(length);
    if (spec_.variant == Variant::shifted) {
      // A shifted load reaches into the runs beside its own, so the ends keep clear of those.
      const Value first_store = output_.start + length * bytes_of(output_.dtype);
      const Value padding = (0 - first_store) & (kStoreAlignment - 1);
      head = min((padding >> log2_of(bytes_of(output_.dtype))) + length, n_);
      runs = max((n_ - head) >> log2_of(length), 1) - 1;
    }
    const Value thread = convert(Type::u64, builder_.thread_index());
    const Value block = builder_.block_index();
    const Value first_run =
        convert(Type::u64, block) * (spec_.block_threads * spec_.runs_per_thread) + thread;

    if (builder_.target().has(ptxgen::kDependentLaunch)) builder_.wait_for_previous_grid();
    builder_.if_(first_run < runs, [&] { whole_runs(head, first_run, runs); });

    const Value edge = select(thread < head, thread, thread + (runs << log2_of(length)));
    builder_.if_((block == 0) & (edge < n_), [&] { finish(edge, load(edge, 1, load_elements)); });
    return std::move(builder_).finish();
  }

 private:
  using Loader = Values (*)(DType, int, Value);

  Array declare(const Port& port) {
    return {graph_.dtype_of(port), builder_.parameter(port.name, Type::u64)};
  }

  Values declare_scalars() {
    Values scalars;
    for (const Port& port : graph_.scalars()) {
      scalars.push_back(builder_.parameter(port.name, carried_type(graph_.dtype_of(port))));
    }
    return scalars;
  }

  std::vector<Array> declare_inputs() {
    std::vector<Array> inputs;
    for (const Port& port : graph_.arrays()) inputs.push_back(declare(port));
    return inputs;
  }

  /// All loads come before the first store, to be in flight together. A thread whose later run is
  /// past the end repeats its first, which spares a branch.
  void whole_runs(Value head, Value first_run, Value runs) {
    const int length = run_length(spec_);
    const Loader loader = spec_.variant == Variant::aligned ? load_elements : load_shifted_elements;
    Values starts;
    std::vector<std::vector<Values>> loaded;
    for (int i = 0; i < spec_.runs_per_thread; ++i) {
      const Value wanted = first_run + i * spec_.block_threads;
      const Value run = i == 0 ? first_run : select(wanted < runs, wanted, first_run);
      starts.push_back(head + (run << log2_of(length)));
      loaded.push_back(load(starts.back(), length, loader));
    }
    for (size_t i = 0; i < starts.size(); ++i) finish(starts[i], loaded[i]);
  }

  /// For each of `count` elements from `start`, its value in every input.
  std::vector<Values> load(Value start, int count, Loader loader) const {
    std::vector<Values> elements(static_cast<size_t>(count));
    for (const Array& input : inputs_) {
      const Values run = loader(input.dtype, count, input.address_of(start));
      for (size_t i = 0; i < run.size(); ++i) elements[i].push_back(run[i]);
    }
    return elements;
  }

  void finish(Value start, const std::vector<Values>& elements) {
    Values results;
    for (const Values& element : elements) {
      results.push_back(lower(builder_, graph_, element, scalars_));
    }
    store_elements(output_.dtype, results, output_.address_of(start));
  }

  Spec spec_;
  Graph graph_;
  ptxgen::Builder builder_;
  // The parameters are declared in the order of these members.
  Value n_;
  Values scalars_;
  std::vector<Array> inputs_;
  Array output_;
};

}  // namespace

std::string entry_name(const Spec& spec) {
  const Operation& operation = operation_of(spec);
  const std::string result = operation.is_cast ? format_text("_to_{}", name_of(spec.result)) : "";
  return format_text("elementwise_{}_{}{}_{}", operation.name, name_of(spec.dtype), result,
                     name_of(spec.variant));
}

ptxgen::Kernel emit(const Spec& spec) { return Emitter(spec).emit(); }

}  // namespace ocblas::templates::elementwise
