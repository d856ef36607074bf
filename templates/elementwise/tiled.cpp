// This file emits the kernel for arrays of which some are transposed. A block takes a tile of the
// first two axes. Its threads have two sets of vectors: along the first axis, where they compute,
// and along the second, where the transposed arrays are read and written. Those arrays go through
// shared memory, one after another. The tile's area is fixed and its sides come at launch, so one
// kernel serves square and narrow shapes.

#include "templates/common/elements.hpp"
#include "templates/common/indexing.hpp"
#include "templates/elementwise/kernels.hpp"
#include "templates/elementwise/operands.hpp"
#include "templates/elementwise/plan.hpp"

namespace ocblas::templates::elementwise {
namespace {

using ptxgen::Type;
using ptxgen::Value;

/// This is the place of one of a thread's vectors.
struct Slot {
  std::array<Value, 2> in_tile;
  /// The indices are moved back inside the arrays, so that a load needs no branch.
  Values indices;
  Value is_inside;
};
using Slots = std::vector<Slot>;

/// In shared memory the second axis is contiguous. Every `length` rows are followed by a gap of one
/// vector, so that threads with neighbouring vectors along the first axis use different banks.
struct Staging {
  int element_bytes;
  int length;

  int vector_bytes() const { return element_bytes * length; }
  int gap_bytes() const { return std::max(vector_bytes(), 4); }
  int bytes_for(int area) const {
    return area * element_bytes + area / kShortestTileSide / length * gap_bytes();
  }
};

class TiledKernel {
 public:
  TiledKernel(ptxgen::Builder& builder, const Graph& graph, const Spec& spec)
      : builder_(builder),
        spec_(spec),
        operands_(builder, graph, spec),
        sizes_(operands_.sizes),
        side_bits_{operands_.first_side_bits,
                   log2_of(spec.elements_per_block()) - operands_.first_side_bits},
        shared_(builder.shared_memory(shared_bytes())) {}

  void emit() {
    const Values tile =
        indices_of(convert(sizes_[0].type(), builder_.block_index()), operands_.axes, spec_.rank);
    along_ = slots(tile, 0);
    across_ = slots(tile, 1);
    wait_for_inputs(builder_);

    std::vector<Values> inputs;
    inputs.reserve(operands_.inputs.size());
    for (const Array& input : operands_.inputs) inputs.push_back(load(input));
    for (size_t k = 0; k < inputs.size(); ++k) {
      if (operands_.inputs[k].layout == VectorLayout::strided)
        inputs[k] = transpose_in(operands_.inputs[k], inputs[k]);
    }
    const std::vector<Values> results =
        operands_.compute(inputs, spec_.vectors_per_thread * spec_.vector_length);
    for (size_t k = 0; k < results.size(); ++k) {
      const Array& output = operands_.outputs[k];
      output.layout == VectorLayout::strided ? transpose_out(output, results[k])
                                             : store(output, results[k]);
    }
  }

 private:
  Staging staging_of(const Array& array) const {
    return {bytes_of(array.dtype), spec_.vector_length};
  }

  uint32_t shared_bytes() const {
    int bytes = 0;
    for (const auto* arrays : {&operands_.inputs, &operands_.outputs}) {
      for (const Array& array : *arrays) {
        if (array.layout == VectorLayout::strided)
          bytes = std::max(bytes, staging_of(array).bytes_for(spec_.elements_per_block()));
      }
    }
    return static_cast<uint32_t>(bytes);
  }

  Slots slots(const Values& tile, size_t axis) const {
    const size_t other = 1 - axis;
    const Value thread = builder_.thread_index();
    // A block's threads cover whole lines of the tile, so a thread's vectors differ only in their
    // line.
    const Value element = thread * spec_.vector_length;
    const Value first_line = element >> side_bits_[axis];
    const Value lines =
        builder_.integer(Type::u32, spec_.block_threads * spec_.vector_length) >> side_bits_[axis];
    const Value place = element - (first_line << side_bits_[axis]);
    Slots result;
    for (int i = 0; i < spec_.vectors_per_thread; ++i) {
      std::array in_tile{place, place};
      in_tile[other] = first_line + lines * i;

      Values indices = tile;
      Values inside;
      for (const size_t k : {size_t{0}, size_t{1}}) {
        const Value corner = tile[k] << side_bits_[k];
        const Value index = corner + convert(corner.type(), in_tile[k]);
        inside.push_back(index < sizes_[k]);
        indices[k] = select(inside[k], index, corner);
      }
      result.push_back({in_tile, indices, inside[0] & inside[1]});
    }
    return result;
  }

  /// Returns the input's values, or its bare words if it is transposed.
  Values load(const Array& input) const {
    Values vectors;
    for (const Slot& slot : input.layout == VectorLayout::strided ? across_ : along_) {
      const Value address = input.at(slot.indices);
      append(vectors,
             input.layout == VectorLayout::strided
                 ? input.load_words(staging_of(input).vector_bytes(), address, input.predicate)
                 : input.load(address, spec_.vector_length));
    }
    return vectors;
  }

  void store(const Array& output, const Values& vectors) const {
    for (size_t i = 0; i < along_.size(); ++i) {
      builder_.if_(along_[i].is_inside, [&] {
        output.store(output.at(along_[i].indices), slice_of(vectors, i, spec_.vector_length));
      });
    }
  }

  /// Returns the address of the element that is `step` places further along the first axis.
  Value shared_address(Staging staging, const Slot& slot, int step = 0) const {
    const auto [row, column] = slot.in_tile;
    const Value start = shared_ + ((row << side_bits_[1]) + column) * staging.element_bytes +
                        (row >> log2_of(staging.length)) * staging.gap_bytes();
    return start + (builder_.integer(Type::u32, step * staging.element_bytes) << side_bits_[1]);
  }

  void claim_shared_memory() {
    if (std::exchange(shared_is_used_, true)) builder_.barrier();
  }

  Values transpose_in(const Array& input, const Values& words) {
    const Staging staging = staging_of(input);
    claim_shared_memory();
    for (size_t i = 0; i < across_.size(); ++i) {
      store_words(staging.vector_bytes(), slice_of(words, i, words.size() / across_.size()),
                  shared_address(staging, across_[i]));
    }
    builder_.barrier();
    Values vectors;
    for (const Slot& slot : along_) {
      for (int step = 0; step < staging.length; ++step) {
        append(vectors, load_elements(input.dtype, 1, shared_address(staging, slot, step)));
      }
    }
    return vectors;
  }

  void transpose_out(const Array& output, const Values& vectors) {
    const Staging staging = staging_of(output);
    claim_shared_memory();
    const Value* next = vectors.data();
    for (const Slot& slot : along_) {
      for (int step = 0; step < staging.length; ++step) {
        store_elements(output.dtype, {next++, 1}, shared_address(staging, slot, step));
      }
    }
    builder_.barrier();
    for (const Slot& slot : across_) {
      const Values words = load_words(staging.vector_bytes(), shared_address(staging, slot));
      builder_.if_(slot.is_inside,
                   [&] { store_words(staging.vector_bytes(), words, output.at(slot.indices)); });
    }
  }

  ptxgen::Builder& builder_;
  const Spec& spec_;
  Operands operands_;
  std::array<Value, 2> sizes_;
  std::array<Value, 2> side_bits_;
  Value shared_;
  bool shared_is_used_ = false;
  Slots along_;
  Slots across_;
};

}  // namespace

void emit_tiled(ptxgen::Builder& builder, const Graph& graph, const Spec& spec) {
  TiledKernel(builder, graph, spec).emit();
}

}  // namespace ocblas::templates::elementwise
