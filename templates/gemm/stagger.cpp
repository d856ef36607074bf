#include "templates/gemm/stagger.hpp"

#include "ptxgen/ir/async.hpp"

namespace ocblas::templates::gemm {

using ptxgen::Value;

// Parts may differ in length, and the parity holds only if every item waits or none does.
bool Stagger::is_used() const { return spec_.warps() > 4 && !spec_.is_split; }

void Stagger::set_up() const {
  if (is_used()) builder_.init_mbarrier(mbarrier_, 1);
}

// An item longer than the ring keeps the first warpgroup from ending two before the last has
// waited.
void Stagger::before_step(const Item& item, Value warp, Value step, Value parity) const {
  if (!is_used()) return;
  const int held_steps = spec_.stages - 1;
  const Value is_held = (warp >= spec_.warps() - 4) & (item.end_step > spec_.stages);
  builder_.if_(step == select(is_held, item.end_step - held_steps, item.end_step),
               [&] { builder_.wait_for_mbarrier(mbarrier_, parity); });
}

void Stagger::after_steps(Value warp) const {
  if (!is_used()) return;
  const Value rank = builder_.block_index() & (spec_.cluster_blocks - 1);
  builder_.if_(warp == 0,
               [&] { builder_.if_(elect(builder_), [&] { builder_.arrive(mbarrier_, rank); }); });
}

}  // namespace ocblas::templates::gemm
