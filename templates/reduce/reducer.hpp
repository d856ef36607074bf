#pragma once

#include <optional>
#include <span>

#include "templates/common/array.hpp"
#include "templates/common/vocabulary.hpp"

namespace ocblas::templates::reduce {

/// A chunk is some elements of one row, held by one thread.
struct Chunk {
  Values values;
  /// The positions are in row-major order, and are given only to a reducer that needs them.
  Values positions;
  /// If this is false, the values mean nothing.
  ptxgen::Value is_valid;
};

/// Merges neighbours, level by level, so that rounding error grows with the logarithm of the count.
template <class Item, class Merge>
Item pairwise(std::vector<Item> items, const Merge& merge) {
  for (size_t step = 1; step < items.size(); step *= 2) {
    for (size_t i = 0; i + step < items.size(); i += 2 * step)
      items[i] = merge(items[i], items[i + step]);
  }
  return items.front();
}

/// These are `count` lanes of a warp, `distance` apart, where `count` is a power of two. The whole
/// warp must take part.
struct Lanes {
  /// `merge` must give the same bits with its operands exchanged.
  template <class Merge>
  Values all(Values state, const Merge& merge) const {
    for (int step = 1; step < count; step *= 2) {
      const ptxgen::Value lane = thread ^ (step * distance);
      Values other = state;
      for (ptxgen::Value& value : other) value = thread.builder().shuffle(value, lane);
      state = merge(state, other);
    }
    return state;
  }
  /// The values are s32, and none is negative.
  ptxgen::Value largest(ptxgen::Value value) const {
    using ptxgen::Type;
    if (fill_warp && thread.builder().target().has(ptxgen::kWarpReduce))
      return bitcast(Type::s32, thread.builder().warp_max(bitcast(Type::u32, value)));
    return all({value},
               [](const Values& a, const Values& b) { return Values{max(a[0], b[0])}; })[0];
  }
  ptxgen::Value first(ptxgen::Value value) const {
    return thread.builder().shuffle(value,
                                    thread & (ptxgen::kWarpSize - 1 - (count - 1) * distance));
  }

  ptxgen::Value thread;
  int count;
  int distance;
  /// Any other lanes of the warp hold copies of the same states.
  bool fill_warp;
};

/// This emits the arithmetic of one reduction. A state is a few values that stand for some of a
/// row's elements.
class Reducer {
 public:
  enum class Kind : uint8_t {
    sum,
    /// The state is the sum of the terms that are not 1, and the count of those that are.
    sum_less_one,
    largest,
    smallest,
    /// For this and the next, the state is the value and its position.
    first_largest,
    first_smallest,
    // The last two reduce the row times a scale, and their states end in its exponent. scaling.hpp
    // explains that.
    /// The state is the sum of squares.
    squares,
    /// The state is the count, the mean in two parts, and the sum of squares about it.
    moments,
  };

  /// The node is a reduction. Nodes that give equal reducers share one state.
  Reducer(const Graph& graph, const Node& node);
  bool operator==(const Reducer&) const = default;

  NodeId operand() const { return operand_; }
  bool needs_positions() const {
    return kind_ == Kind::first_largest || kind_ == Kind::first_smallest;
  }
  int state_bytes() const;

  Values of_nothing(ptxgen::Builder& builder, ptxgen::Type index) const;
  Values of(std::span<const Chunk> chunks) const;
  Values merge(const Values& a, const Values& b) const;
  /// Gives every lane the same bits.
  Values merge(const Values& state, const Lanes& lanes) const;

  /// Merges inside a loop, and keeps the rounding error in `carry` so that it does not grow.
  Values accumulate(const Values& total, const Values& more, ptxgen::Value& carry) const;

  /// Returns the node's value, given the state of a whole row of `count` elements.
  static ptxgen::Value result(const Node& node, const Values& state, ptxgen::Value count);
  bool has_long_merge() const { return kind_ == Kind::moments; }

 private:
  bool seeks_largest() const { return kind_ == Kind::largest || kind_ == Kind::first_largest; }
  bool is_scaled() const { return kind_ >= Kind::squares; }
  /// Returns how many values of the operand's type a state starts with.
  size_t width() const { return kind_ == Kind::moments ? 4 : kind_ == Kind::sum_less_one ? 2 : 1; }
  /// Returns the same state at the scale of an exponent that is no smaller.
  Values rescaled(Values state, ptxgen::Value exponent) const;
  ptxgen::Value neutral(ptxgen::Builder& builder) const;
  ptxgen::Value combine(ptxgen::Value a, ptxgen::Value b) const;
  ptxgen::Value combine_all(std::span<const Chunk> chunks) const;

  Kind kind_;
  DType dtype_;
  NodeId operand_;
};

}  // namespace ocblas::templates::reduce
