#include "templates/common/loops.hpp"
#include "templates/common/lower.hpp"
#include "templates/topk/spec.hpp"
#include "templates/topk/tournament.hpp"
#include "templates/tuning/h100.hpp"

namespace ocblas::templates::topk {
namespace {

using ptxgen::Type;
using ptxgen::Value;

/// Returns an unsigned integer in the values' order. Zeros are equal, and NaN is above all else.
Value rank_of(Value x) {
  if (x.type() == Type::pred) return select(x, x.builder().integer(Type::u32, 1), 0);
  const Type type = index_type(bits_of(x.type()));
  const Value sign = x.builder().from_bits(type, uint64_t{1} << (bits_of(type) - 1));
  if (!ptxgen::kFloats.has(x.type())) return bitcast(type, x) ^ sign;
  const Value bits = bitcast(type, x + 0);
  return select(x != x, x.builder().from_bits(type, ~uint64_t{0}),
                select(x < 0, ~bits, bits | sign));
}

Value mask_of(Value bits) { return (bits.builder().integer(Type::u32, 1) << bits) - 1; }

Value position_in(const Key& key) { return ~split(key.back())[0]; }

class TopKernel {
 public:
  TopKernel(ptxgen::Builder& builder, const Graph& graph, const Spec& spec)
      : builder_(builder), graph_(graph), spec_(spec), declarer_(builder, graph) {
    declarer_.add_array("x", spec.dtype, VectorLayout::forward);
    if (spec.stage == Stage::selection) declarer_.add_graph_arrays({}, spec.anchors);
    if (spec.has_groups) declarer_.add_array("maxima", DType::i64, VectorLayout::forward);
    parameters_.walk(declarer_, spec);
    groups_ = builder.integer(Type::u32, 1) << parameters_.group_bits;
  }

  void find_maxima() {
    const Value thread = convert(Type::u64, builder_.block_index()) * spec_.block_threads +
                         convert(Type::u64, builder_.thread_index());
    go_to_row(thread >> parameters_.group_bits);
    const Value group = convert(Type::u32, thread) & (groups_ - 1);
    builder_.store(maximum_of(group),
                   largest_in(group, parameters_.group_bits, parameters_.length,
                              h100::topk::kMaximaLoads, std::bind_front(&TopKernel::key_at, this)));
  }

  // The first round has a group for each slot. Each later one divides the winners of the last.
  void select_largest() {
    go_to_row(convert(Type::u64, builder_.block_index()));
    const Tournament tournament(spec_.block_threads, spec_.key_words(), parameters_.run_bits);
    const Value thread = builder_.thread_index();
    const int slot_bits = log2_of(2 * spec_.block_threads);
    const Values first{min(parameters_.length_bits, slot_bits), thread,
                       thread + spec_.block_threads};
    builder_.loop(first, [&](const Values& state) {
      const Value bits = state[0];
      const Key low = key_of_group(state[1], bits);
      tournament.play({low, key_of_group(state[2], bits)});
      const Value limit =
          select(bits < parameters_.group_bits, parameters_.group_bits, parameters_.length_bits);
      Values next{min(bits + slot_bits - parameters_.run_bits, limit)};
      const Value winner = position_in(tournament.load(thread & mask_of(parameters_.run_bits)));
      for (const Value slot : {first[1], first[2]}) {
        const Value part = slot >> parameters_.run_bits;
        next.push_back(select((part >> (next[0] - bits)) == 0,
                              (winner & mask_of(bits)) + (part << bits), UINT32_MAX));
      }
      return ptxgen::Builder::Iteration{next, bits < parameters_.length_bits};
    });
    builder_.if_(thread < parameters_.k,
                 [&] { finish(thread, position_in(tournament.load(thread))); });
  }

 private:
  void go_to_row(Value row) {
    wait_for_inputs(builder_);
    row_ = row;
    Values indices = indices_of(row, parameters_.kept, spec_.kept_rank);
    indices.insert(indices.begin(), builder_.integer(Type::u64, 0));
    rows_ = declarer_.declared_arrays;
    for (Array& array : rows_) array.start = array.at(indices);
  }

  static Value address_in(const Array& array, Value position) {
    return array.at(std::array{convert(Type::u64, position)});
  }

  static Value element_of(const Array& array, Value position) {
    return array.load(address_in(array, position), 1)[0];
  }

  Value maximum_of(Value group) const {
    return rows_.back().start +
           ((row_ << parameters_.group_bits) + convert(Type::u64, group)) * (8 * spec_.key_words());
  }

  Key key_at(Value position) const {
    const Value rank = rank_of(element_of(rows_[0], position));
    return spec_.key_words() == 1 ? Key{join(~position, rank)}
                                  : Key{rank, convert(Type::u64, ~position)};
  }

  /// The group has every 2^bits-th of `count` keys, which may be none.
  Key largest_in(Value group, Value bits, Value count, int loads,
                 const std::function<Key(Value)>& key_of) const {
    const Value members = select(group < count, ((count - 1 - group) >> bits) + 1, 0);
    const Key none(static_cast<size_t>(spec_.key_words()), builder_.integer(Type::u64, 0));
    return fold_range(builder_.integer(Type::u32, 0), members, loads, none,
                      [&](Value first, Key largest) {
                        for (int i = 0; i < loads; ++i) {
                          const Key key = key_of(group + (min(first + i, members - 1) << bits));
                          largest = choose_key(is_above(key, largest), key, largest);
                        }
                        return largest;
                      });
  }

  Key key_of_group(Value group, Value bits) const {
    const Value has_maxima = bits <= parameters_.group_bits;
    Key own = largest_in(spec_.has_groups ? select(has_maxima, UINT32_MAX, group) : group, bits,
                         parameters_.length, h100::topk::kSelectionLoads,
                         std::bind_front(&TopKernel::key_at, this));
    if (!spec_.has_groups) return own;
    return builder_.replace_if(has_maxima, own, [&] {
      return largest_in(group, bits, groups_, 2 * h100::topk::kSelectionLoads, [&](Value finest) {
        return builder_.load(Type::u64, spec_.key_words(), maximum_of(finest));
      });
    });
  }

  void finish(Value place, Value position) const {
    Values inputs;
    for (size_t anchor = 0; anchor < spec_.anchors; ++anchor) {
      inputs.push_back((spec_.positions >> anchor & 1) != 0
                           ? bitcast(Type::s64, convert(Type::u64, position))
                           : element_of(rows_[0], position));
    }
    const Array* array = &rows_[1];
    while (inputs.size() < graph_.arrays().size()) inputs.push_back(element_of(*array++, place));
    for (const Value result : lower(builder_, graph_, inputs, declarer_.declared_scalars)) {
      array->store(address_in(*array, place), {result});
      ++array;
    }
  }

  ptxgen::Builder& builder_;
  const Graph& graph_;
  const Spec& spec_;
  ParameterDeclarer declarer_;
  Parameters<ParameterDeclarer> parameters_;
  Value groups_;
  Value row_;
  /// These are the arrays, from the start of the thread's row.
  std::vector<Array> rows_;
};

}  // namespace

ptxgen::Kernel emit(std::string name, const Graph& graph, const Spec& spec) {
  ptxgen::Builder builder(std::move(name), ptxgen::find_target(spec.sm).value(),
                          spec.block_threads);
  TopKernel kernel(builder, graph, spec);
  spec.stage == Stage::maxima ? kernel.find_maxima() : kernel.select_largest();
  return std::move(builder).finish();
}

}  // namespace ocblas::templates::topk
