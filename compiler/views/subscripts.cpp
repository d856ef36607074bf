#include "compiler/views/subscripts.hpp"

#include <algorithm>

namespace ocblas::compiler {
namespace {

using Item = SubscriptItem::Kind;

/// This goes through a subscript from its last item, since axes count from the last.
class SubscriptReader {
 public:
  SubscriptReader(const AstNode& node, std::span<const Shaped> earlier,
                  const IntegerTerms& integers, SizeTerms& terms)
      : node_(node),
        x_(earlier[node.operands[0]]),
        earlier_(earlier),
        integers_(integers),
        terms_(terms) {}

  ViewShape read() {
    std::vector<SubscriptItem> items = node_.items;
    if (std::ranges::count(items, Item::ellipsis, &SubscriptItem::kind) == 0)
      items.push_back({Item::ellipsis, node_.place});
    const auto picking = std::ranges::count_if(items, [](const SubscriptItem& item) {
      return item.kind == Item::index || item.kind == Item::slice;
    });
    if (picking > x_.shape.rank) {
      fail(node_.place, format_text("the subscript has {} indices, and its operand has shape {}",
                                    picking, terms_.sizes().describe(x_.shape)));
    }
    // A position counts as `axis=` does: from the end after the ellipsis, and from 0 before it.
    bool is_before_ellipsis = false;
    for (size_t i = items.size(); i-- > 0;) {
      const SubscriptItem& item = items[i];
      if (item.kind == Item::ellipsis) {
        for (ptrdiff_t rest = picking; rest < x_.shape.rank; ++rest) take_whole();
        is_before_ellipsis = true;
      } else if (item.kind == Item::new_axis) {
        if (x_.kept.axes != 0)
          refuse_kept(node_, "would add an axis to more than NumPy has", x_.kept);
        extents_.push_back(kOne);
      } else {
        const ptrdiff_t from_end = -1 - std::ssize(picks_);
        check_axis(node_, x_, is_before_ellipsis ? from_end + x_.shape.rank : from_end);
        item.kind == Item::slice ? take_slice(item) : take_index(item, i);
      }
    }
    return finish();
  }

 private:
  Extent extent() const { return x_.shape.extents[picks_.size()]; }

  void take_range(Term start, Term step, Extent length) {
    picks_.push_back({start, step, extents_.size()});
    extents_.push_back(length);
  }

  void take_whole() { take_range(terms_.constant(0), terms_.constant(1), extent()); }

  void take_slice(const SubscriptItem& item) {
    const auto& [first, last, by] = item.parts;
    if (!first && !last && !by) return take_whole();
    const Term step = by ? integers_.required(*by, "a slice's step") : terms_.constant(1);
    const bool goes_up = is_forward(item.place, step, terms_);
    const Term size = terms_.size(extent());
    const Term lowest = terms_.constant(goes_up ? 0 : -1);
    const Term highest = plus(size, lowest);
    const auto bound = [&](std::optional<AstNodeId> part, Term otherwise) {
      if (!part) return otherwise;
      const Term given = integers_.required(*part, "a slice's bound");
      return select(given < 0, max(given + size, lowest), min(given, highest));
    };
    const Term start = bound(first, goes_up ? lowest : highest);
    const Term stop = bound(last, goes_up ? highest : lowest);
    take_range(start, step, terms_.extent_of(length_of_range(start, stop, step, goes_up)));
  }

  void take_index(const SubscriptItem& item, size_t place) {
    index_places_.push_back(place);
    if (index_places_.size() == 1) index_axis_ = extents_.size();
    const Term zero = terms_.constant(0);
    const std::optional<Term> index = integers_.find(item.parts[0].value());
    if (!index) {
      tensors_.push_back({item.parts[0].value(), picks_.size()});
      return picks_.push_back({zero, zero});
    }
    const Term size = terms_.size(extent());
    if (!terms_.holds(both(*index < size, *index + size >= 0))) {
      fail(item.place,
           format_text("the index {} is out of range for axis {} of shape {}", terms_.peek(*index),
                       x_.shape.rank - 1 - std::ssize(picks_), terms_.sizes().describe(x_.shape)));
    }
    picks_.push_back({select(*index < 0, *index + size, *index), zero});
  }

  Shaped shape_of_indices() const {
    std::vector<Shaped> all;
    Shape shape;
    for (const IndexTensor& tensor : tensors_) {
      const Shaped& own = all.emplace_back(earlier_[tensor.node]);
      const std::optional<Shape> wider = broadcast(shape, own.shape);
      if (!wider) {
        fail(node_.place,
             format_text("the indices have shapes {} and {}, which do not broadcast{}",
                         terms_.sizes().describe(own.shape), terms_.sizes().describe(shape),
                         advice_on_kept(kept_by_broadcast(all))));
      }
      shape = *wider;
    }
    const KeptAxes kept = kept_by_broadcast(all);
    if (kept.crossed != 0)
      refuse_kept(node_, "would pair its indices otherwise than in NumPy", kept);
    return {shape, kept};
  }

  // The indices' axes stand where the indices did if those are neighbours, and otherwise first.
  ViewShape finish() {
    const Shaped indices = shape_of_indices();
    const size_t rank = indices.shape.rank;
    const bool are_neighbours =
        index_places_.empty() ||
        index_places_.front() - index_places_.back() + 1 == index_places_.size();
    const size_t first = are_neighbours ? index_axis_ : extents_.size();
    check_rank(node_, extents_.size() + rank);
    extents_.insert(extents_.begin() + static_cast<ptrdiff_t>(first), indices.shape.extents.begin(),
                    indices.shape.extents.begin() + rank);
    for (Pick& pick : picks_) {
      if (pick.to >= first) *pick.to += rank;
    }
    Shape shape{.rank = static_cast<uint8_t>(extents_.size()),
                .reduced = static_cast<AxisSet>(indices.shape.reduced << first)};
    std::ranges::copy(extents_, shape.extents.begin());
    ViewShape view = selected(x_, shape, picks_);
    view.indices = tensors_;
    view.axis = first;
    view.shaped.kept.axes |= static_cast<AxisSet>(indices.kept.axes << first);
    if (indices.kept.axes != 0) view.shaped.kept.keeper = indices.kept.keeper;
    return view;
  }

  const AstNode& node_;
  const Shaped& x_;
  std::span<const Shaped> earlier_;
  const IntegerTerms& integers_;
  SizeTerms& terms_;
  Selection picks_;
  /// These are the view's axes so far, but for those of the indices.
  std::vector<Extent> extents_;
  std::vector<IndexTensor> tensors_;
  /// These are the places of all indices among the items, and the axis at which the last stands.
  std::vector<size_t> index_places_;
  size_t index_axis_ = 0;
};

}  // namespace

std::optional<Term> IntegerTerms::find(AstNodeId node) const {
  const std::optional<Term> term = integer_at(node);
  return term ? std::optional(min(max(*term, -kFar), kFar)) : std::nullopt;
}

Term IntegerTerms::required(AstNodeId node, std::string_view what) const {
  const std::optional<Term> term = find(node);
  if (term) return *term;
  fail(statement.nodes[node].place,
       format_text("{} must be an integer of literals, by-value scalars and x.shape[k]; write '//' "
                   "for '/', and x[start + arange(n)] for a start on the device",
                   what));
}

bool is_forward(Place place, Term step, SizeTerms& terms) {
  if (terms.holds(step == 0)) fail(place, "the step is 0; it must be above or below that");
  return terms.holds(step > 0);
}

Term length_of_range(Term start, Term stop, Term step, bool is_forward) {
  const Term distance = stop - start;
  return max(is_constant(step, 1) ? distance : (distance + step + (is_forward ? -1 : 1)) / step, 0);
}

void check_rank(const AstNode& node, size_t rank) {
  if (rank <= kMaxRank) return;
  fail(node.place, format_text("the value would have {} axes, and the limit is {}", rank, kMaxRank),
       ExpressionError::Kind::too_large);
}

ViewShape selected(const Shaped& x, Shape shape, Selection picks) {
  KeptAxes kept{.keeper = x.kept.keeper, .spanned = pairs_in(shape)};
  for (size_t axis = 0; axis < picks.size(); ++axis) {
    const std::optional<size_t> to = picks[axis].to;
    if (!to || shape.extents[*to] != kOne) continue;
    kept.axes |= static_cast<AxisSet>((x.kept.axes >> axis & 1) << *to);
    shape.reduced |= static_cast<AxisSet>((x.shape.reduced >> axis & 1) << *to);
  }
  return {{shape, kept}, IndexMap{shape, std::move(picks)}};
}

ViewShape shape_of_subscript(const AstNode& node, std::span<const Shaped> earlier,
                             const IntegerTerms& integers, SizeTerms& terms) {
  return SubscriptReader(node, earlier, integers, terms).read();
}

}  // namespace ocblas::compiler
