#include "compiler/views/index_map.hpp"

#include <algorithm>
#include <bit>

namespace ocblas::compiler {
namespace {

std::vector<size_t> axes_in(AxisSet axes) {
  std::vector<size_t> all;
  for (size_t axis = 0; axis < kMaxRank; ++axis) {
    if ((axes >> axis & 1) != 0) all.push_back(axis);
  }
  return all;
}

class Placer {
 public:
  Placer(const Shape& shape, const Strides& source, Tensors& tensors, SizeTerms& terms)
      : shape_(shape), source_(source), tensors_(tensors), terms_(terms), result_(nothing()) {
    result_.strides.offset = source.offset;
  }

  Placement operator()(const Selection& picks) {
    for (size_t axis = 0; axis < picks.size(); ++axis) {
      const auto& [start, step, to, index] = picks[axis];
      const Term stride = source_.steps[axis];
      result_.strides.offset = plus(result_.strides.offset, times(start, stride));
      if (to) set_step(result_.strides, *to, times(step, stride));
      if (index) result_.further = plus(result_.further, scaled(*index, stride));
    }
    return result_;
  }

  Placement operator()(const Regrouping& rule) {
    for (const auto& [own, its] : rule.groups) {
      const std::vector<size_t> from = axes_in(own);
      if (is_one_run(from, rule.source)) {
        set_run(result_.strides, its, source_.steps[from[0]]);
      } else {
        divide_run(from, its, rule.source);
      }
    }
    return result_;
  }

 private:
  Placement nothing() const {
    const Term zero = terms_.constant(0);
    Placement placement{{{}, zero, {}}, zero};
    placement.strides.steps.fill(zero);
    return placement;
  }

  /// The stride's factors of two become a constant, which tells kernels what stays aligned.
  Term scaled(Term index, Term stride) const {
    constexpr int kMostZeros = 5;
    if (stride.constant()) return times(index, stride);
    const int zeros =
        std::min(std::countr_zero(static_cast<uint64_t>(terms_.peek(stride))), kMostZeros);
    const Term factor = terms_.constant(int64_t{1} << zeros);
    const int64_t tested = (int64_t{1} << std::min(zeros + 1, kMostZeros)) - 1;
    terms_.holds(apply(Primitive::bit_and, {stride, terms_.constant(tested)}) ==
                 terms_.constant(terms_.peek(stride) & tested));
    return times(times(index, zeros == 0 ? stride : stride / factor), factor);
  }

  void set_step(Strides& strides, size_t axis, Term step) const {
    if (shape_.extents[axis] == kOne || is_constant(step, 0)) return;
    strides.extents[axis] = shape_.extents[axis];
    strides.steps[axis] = step;
  }

  void set_run(Strides& strides, AxisSet axes, Term step) const {
    for (const size_t axis : axes_in(axes)) {
      set_step(strides, axis, step);
      step = times(step, terms_.size(shape_.extents[axis]));
    }
  }

  /// Returns true if one stride leads through all the elements of these axes.
  bool is_one_run(std::span<const size_t> axes, const Shape& shape) const {
    for (size_t i = 1; i < axes.size(); ++i) {
      const Term wanted =
          times(source_.steps[axes[i - 1]], terms_.size(shape.extents[axes[i - 1]]));
      const Term step = source_.steps[axes[i]];
      if (step.node == wanted.node) continue;
      if (is_constant(step, 0) || is_constant(wanted, 0) || !terms_.holds(step == wanted))
        return false;
    }
    return true;
  }

  /// Has the kernel work out each index from the element's number in the run.
  void divide_run(std::span<const size_t> from, AxisSet to, const Shape& shape) {
    Strides run = nothing().strides;
    set_run(run, to, terms_.constant(1));
    Term count = terms_.constant(1);
    for (const size_t axis : from) count = times(count, terms_.size(shape.extents[axis]));
    // Division is several times faster in 32 bits.
    const DType dtype = terms_.holds(count < 0x1p31) ? DType::i32 : DType::i64;
    Term rest = cast(tensors_.offsets(run), dtype);
    for (const size_t axis : from) {
      Term index = rest;
      if (axis != from.back()) {
        const Term size = cast(terms_.size(shape.extents[axis]), dtype);
        rest = index / size;
        index = index - rest * size;
      }
      result_.further = plus(result_.further, scaled(cast(index, DType::i64), source_.steps[axis]));
    }
  }

  const Shape& shape_;
  const Strides& source_;
  Tensors& tensors_;
  SizeTerms& terms_;
  Placement result_;
};

}  // namespace

Placement place(const IndexMap& map, const Strides& source, Tensors& tensors, SizeTerms& terms) {
  return std::visit(Placer(map.shape, source, tensors, terms), map.rule);
}

Selection all_of_rank(size_t rank, SizeTerms& terms, size_t shift) {
  Selection picks;
  for (size_t axis = 0; axis < rank; ++axis)
    picks.push_back({terms.constant(0), terms.constant(1), axis + shift});
  return picks;
}

Regrouping regrouping(const Shape& source, const Shape& view, SizeTerms& terms) {
  struct Side {
    const Shape& shape;
    unsigned left;
    unsigned taken;
    Term count;
  };
  const auto take_next = [&](Side& side) {
    const int axis = std::countr_zero(side.left);
    side.left ^= 1U << axis;
    side.taken |= 1U << axis;
    side.count = times(side.count, terms.size(side.shape.extents[static_cast<size_t>(axis)]));
  };
  Regrouping rule{source, {}};
  const Term one = terms.constant(1);
  Side from{source, source.long_axes(), 0, one};
  Side to{view, view.long_axes(), 0, one};
  while (from.left != 0) {
    take_next(from);
    take_next(to);
    while (!terms.holds(from.count == to.count))
      take_next(terms.holds(from.count < to.count) ? from : to);
    rule.groups.emplace_back(from.taken, to.taken);
    from.taken = to.taken = 0;
    from.count = to.count = one;
  }
  return rule;
}

}  // namespace ocblas::compiler
