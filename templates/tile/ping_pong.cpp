#include "templates/tile/ping_pong.hpp"

#include "ptxgen/ir/async.hpp"

namespace ocblas::templates {

using ptxgen::Value;

void PingPong::set_up() const {
  if (is_used_) builder_.init_mbarrier(mbarrier_, 1);
}

// A work tile with more steps than stages keeps the first warpgroup from ending two of them before
// the last has waited.
void PingPong::before_step(Value warp, Value step, Value end_step, Value parity) const {
  if (!is_used_) return;
  const int held_steps = shape_.stages - 1;
  const Value is_held = (warp >= shape_.consumer_warps - 4) & (end_step > shape_.stages);
  builder_.if_(step == select(is_held, end_step - held_steps, end_step),
               [&] { builder_.wait_for_mbarrier(mbarrier_, parity); });
}

void PingPong::after_steps(Value warp) const {
  if (!is_used_) return;
  const Value rank = builder_.block_index() & (shape_.cluster_blocks - 1);
  builder_.if_(warp == 0,
               [&] { builder_.if_(elect(builder_), [&] { builder_.arrive(mbarrier_, rank); }); });
}

}  // namespace ocblas::templates
