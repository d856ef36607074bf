#include "templates/attention/key_tiles.hpp"

namespace ocblas::templates::attention {

using ptxgen::Value;

KeyTiles::KeyTiles(const Work& work, Value first, Value step)
    : context_(work.context),
      step_(step),
      end_(context_.parameters.key_tiles),
      unjudged_(context_.builder.variables({&first, 1})[0]),
      waiting_(context_.builder.variables(std::array{context_.word(0)})[0]) {
  if (const std::optional<NodeId> mask = context_.formula.visible) bounds_.emplace(work, *mask);
}

Value KeyTiles::code_of_lane() const {
  const Value tile = unjudged_ + context_.builder.lane_index() * step_;
  Value is_taken = tile < end_;
  Value is_partial = (tile + 1) * context_.spec.tile_keys > context_.parameters.keys;
  if (bounds_) {
    const auto [may_see, may_hide] = bounds_->judge(unjudged_, step_, is_taken);
    is_taken = may_see;
    is_partial = is_partial | may_hide;
  }
  return select(is_taken, KeyTile::of(tile, is_partial).code, 0);
}

KeyTile KeyTiles::next() const {
  ptxgen::Builder& builder = context_.builder;
  const auto has_more_to_judge = [&](Value code) { return (code == 0) & (unjudged_ < end_); };
  const Value known = largest_in_warp(waiting_);
  const Value code = builder.replace_if(has_more_to_judge(known), {&known, 1}, [&] {
    return builder.loop({&known, 1}, [&](const Values& /*none*/) {
      builder.assign({&waiting_, 1}, {code_of_lane()});
      builder.assign({&unjudged_, 1}, {unjudged_ + step_ * ptxgen::kWarpSize});
      const Value earliest = largest_in_warp(waiting_);
      return ptxgen::Builder::Iteration{{earliest}, has_more_to_judge(earliest)};
    });
  })[0];
  builder.assign({&waiting_, 1}, {select(waiting_ == code, 0, waiting_)});
  return {code};
}

}  // namespace ocblas::templates::attention
