#include "templates/prologue/step_values.hpp"

// Each warp computes one tile of the weights, and stores it along k.
namespace ocblas::templates::prologue {
namespace {

using ptxgen::kWarpSize;
using ptxgen::Type;
using ptxgen::Value;

/// This stores the units that the lanes have of eight columns.
class UnitWriter {
 public:
  UnitWriter(ptxgen::Builder& builder, const Spec& spec, Value first_k, Value first_column)
      : builder_(builder), spec_(spec), first_k_(first_k), first_column_(first_column) {
    const int bytes = units() * kPitch;
    if (spec.run_bits() > 0)
      buffer_ = builder.shared_memory(static_cast<uint32_t>(kWarps * bytes)) +
                (builder.thread_index() >> 5) * bytes;
  }

  int units() const { return 1 << (spec_.k_register_bits() - kUnitBits); }

  // Where a lane's units lie side by side, they change lanes, so that each store fills its sectors.
  void write(const Array& array, unsigned column, const Values& words) const {
    const Value lane = builder_.lane_index();
    const auto store = [&](Value row, Value vector, const Values& own) {
      const Type index = index_type(spec_.index_bits);
      const Value its_column = first_column_ + (row << spec_.column_lane_bit) + column;
      builder_.store(array.at_offset(convert(index, its_column) * array.strides[1] +
                                     convert(index, first_k_ + (vector << kUnitBits))),
                     own);
    };
    const int run = spec_.run_bits();
    if (run == 0) {
      for (int unit = 0; unit < units(); ++unit)
        store(lane >> 2, (lane & 3) + 4 * unit, slice_of(words, static_cast<size_t>(unit), 4));
      return;
    }
    builder_.warp_barrier();
    for (int unit = 0; unit < units(); ++unit)
      builder_.store(buffer_ + lane * kVectorBytes, slice_of(words, static_cast<size_t>(unit), 4),
                     unit * kPitch);
    builder_.warp_barrier();
    for (int i = 0; i < units(); ++i) {
      const Value row = (lane + kWarpSize * i) >> log2_of(4 * units());
      const Value vector = (lane + kWarpSize * i) & (4 * units() - 1);
      const Value unit = (vector >> (run + 2) << run) | (vector & ((1 << run) - 1));
      const Value owner = 4 * row + ((vector >> run) & 3);
      store(row, vector,
            builder_.load(Type::u32, 4, buffer_ + unit * kPitch + owner * kVectorBytes));
    }
  }

 private:
  static constexpr int kPitch = (kWarpSize + 1) * kVectorBytes;

  ptxgen::Builder& builder_;
  const Spec& spec_;
  Value first_k_;
  Value first_column_;
  Value buffer_;
};

}  // namespace

void emit_store(ptxgen::Builder& builder, const Graph& graph, const Spec& spec) {
  const Declared parameters(builder, graph, spec);
  const std::vector<NodeId> roots = nodes_of(graph.outputs());
  const Value warp = builder.block_index() * kWarps + (builder.thread_index() >> 5);
  const FastDivisor::Division tile = parameters.steps.divide(warp);
  const Value wanted = tile.quotient << spec.column_bits;
  const Value first_column = min(wanted, parameters.columns - (1 << spec.column_bits));
  const Weights weights(graph, spec, parameters, roots, first_column);
  const UnitWriter writer(builder, spec, tile.remainder << spec.k_bits, first_column);
  wait_for_inputs(builder);
  builder.if_(wanted < parameters.columns, [&] {
    const Values addresses = weights.addresses_at(tile.remainder);
    Values words;
    for (size_t array = 0; array < addresses.size(); ++array)
      append(words, weights.fetch(array, addresses[array]));
    StepValues values(weights, addresses, words);
    const unsigned length = 1U << spec.k_register_bits();
    for (size_t output = 0; output < roots.size(); ++output) {
      for (unsigned first = 0; first < 1U << spec.register_bits(); first += length) {
        Values pairs;
        for (unsigned element = first; element < first + length; element += 2)
          pairs.push_back(values.pair(roots[output], element));
        writer.write(parameters.arrays[graph.arrays().size() + output], spec.column_of(first),
                     pairs);
      }
    }
    values.report();
  });
}

}  // namespace ocblas::templates::prologue
