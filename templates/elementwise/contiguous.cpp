// This file emits the kernels for contiguous arrays, which it cuts into a head, whole vectors and a
// tail. Each block takes one tile of vectors, which is faster than a grid-stride loop. Block 0 also
// does the head and the tail, with one element for each thread. Where the spec allows it, a
// negative count makes the blocks take their tiles in reverse order.

#include "templates/common/elements.hpp"
#include "templates/common/indexing.hpp"
#include "templates/elementwise/kernels.hpp"
#include "templates/elementwise/operands.hpp"

namespace ocblas::templates::elementwise {
namespace {

using ptxgen::Type;
using ptxgen::Value;

/// The shifted variant starts its stores on such a boundary, so that no two warps share a sector.
constexpr int kStoreAlignment = 32;

class ContiguousKernel {
 public:
  ContiguousKernel(ptxgen::Builder& builder, const Graph& graph, const Spec& spec)
      : builder_(builder),
        spec_(spec),
        operands_(builder, graph, spec),
        n_(bitcast(Type::u64, spec.may_go_backward() ? abs(operands_.count) : operands_.count)) {}

  void emit() {
    const int length = spec_.vector_length;
    Value head = builder_.integer(Type::u64, 0);
    Value vectors = n_ >> log2_of(length);
    if (spec_.variant == Variant::shifted) {
      // A shifted load reaches into the vectors beside its own, so the ends keep clear of those.
      const Array& output = operands_.outputs[0];
      const Value first_store = output.start + length * bytes_of(output.dtype);
      const Value padding = (0 - first_store) & (kStoreAlignment - 1);
      head = min((padding >> log2_of(bytes_of(output.dtype))) + length, n_);
      vectors = max((n_ - head) >> log2_of(length), 1) - 1;
    }
    const Value thread = convert(Type::u64, builder_.thread_index());
    const Value block = builder_.block_index();
    const Value first_vector =
        convert(Type::u64, tile_of(block)) * spec_.vectors_per_block() + thread;

    wait_for_inputs(builder_);
    builder_.if_(first_vector < vectors, [&] { whole_vectors(head, first_vector, vectors); });

    const Value edge = select(thread < head, thread, thread + (vectors << log2_of(length)));
    builder_.if_((block == 0) & (edge < n_), [&] { finish(edge, load(edge, 1), 1); });
  }

 private:
  Value tile_of(Value block) const {
    if (!spec_.may_go_backward()) return block;
    const Value last_block = convert(Type::u32, (n_ - 1) >> log2_of(spec_.elements_per_block()));
    return select(operands_.count < 0, last_block - block, block);
  }

  /// A thread whose later vector is past the end repeats its first, which spares a branch.
  void whole_vectors(Value head, Value first_vector, Value vectors) const {
    Values starts;
    std::vector<std::vector<Values>> loaded;
    for (int i = 0; i < spec_.vectors_per_thread; ++i) {
      const Value wanted = first_vector + i * spec_.block_threads;
      const Value vector = i == 0 ? first_vector : select(wanted < vectors, wanted, first_vector);
      starts.push_back(head + (vector << log2_of(spec_.vector_length)));
      loaded.push_back(load(starts.back(), spec_.vector_length));
    }
    for (size_t i = 0; i < starts.size(); ++i) finish(starts[i], loaded[i], spec_.vector_length);
  }

  std::vector<Values> load(Value start, int length) const {
    std::vector<Values> vectors;
    for (const Array& input : operands_.inputs) {
      if (input.layout == VectorLayout::broadcast) {
        vectors.push_back(input.load(input.start, length));
      } else if (spec_.variant == Variant::shifted && length > 1) {
        vectors.push_back(
            load_shifted_elements(input.dtype, length, input.at_offset(start), input.predicate));
      } else {
        vectors.push_back(input.load(input.at_offset(start), length));
      }
    }
    return vectors;
  }

  void finish(Value start, const std::vector<Values>& loaded, int length) const {
    const std::vector<Values> results = operands_.compute(loaded, length);
    for (size_t i = 0; i < results.size(); ++i) {
      operands_.outputs[i].store(operands_.outputs[i].at_offset(start), results[i]);
    }
  }

  ptxgen::Builder& builder_;
  const Spec& spec_;
  Operands operands_;
  Value n_;
};

}  // namespace

void emit_contiguous(ptxgen::Builder& builder, const Graph& graph, const Spec& spec) {
  ContiguousKernel(builder, graph, spec).emit();
}

}  // namespace ocblas::templates::elementwise
