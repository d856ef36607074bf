#include "templates/tile/pipeline.hpp"

#include <algorithm>

#include "ptxgen/ir/async.hpp"

namespace ocblas::templates {

using ptxgen::Type;
using ptxgen::Value;

Pipeline::Pipeline(ptxgen::Builder& builder, const PipelineShape& shape)
    : builder_(builder),
      shape_(shape),
      stages_(builder.shared_memory(static_cast<uint32_t>(shape.stages * shape.stage_bytes), 1024)),
      mbarriers_(builder.shared_memory(static_cast<uint32_t>(16 * shape.stages))) {}

void Pipeline::set_up() const {
  for (int stage = 0; stage < shape_.stages; ++stage) {
    const Value number = builder_.integer(Type::u32, stage);
    builder_.init_mbarrier(full(number), std::max(shape_.producer_warps, 1));
    builder_.init_mbarrier(empty(number), shape_.consumer_warps * shape_.cluster_blocks);
  }
}

PipelineState Pipeline::after(PipelineState state) const {
  const Value wraps = state.stage == shape_.stages - 1;
  return {select(wraps, 0, state.stage + 1), select(wraps, state.parity ^ 1, state.parity)};
}

PipelineState Pipeline::for_each_step(
    Value first_step, Value end_step, PipelineState first,
    const std::function<void(Value step, PipelineState)>& body) const {
  const std::array initial{first_step, first.stage, first.parity};
  const Values last = builder_.loop(initial, [&](const Values& carried) {
    const Value step = carried[0];
    const PipelineState state{carried[1], carried[2]};
    body(step, state);
    const PipelineState next = after(state);
    return ptxgen::Builder::Iteration{{step + 1, next.stage, next.parity}, step + 1 < end_step};
  });
  return {last[1], last[2]};
}

void Pipeline::acquire(PipelineState state) const {
  builder_.wait_for_mbarrier(empty(state.stage), state.parity ^ 1);
}

void Pipeline::publish(PipelineState state) const {
  publish_shared(builder_);
  builder_.warp_barrier();
  builder_.if_(builder_.lane_index() == 0, [&] { builder_.arrive(full(state.stage)); });
}

void Pipeline::drain(PipelineState next) const {
  for (int stage = 0; stage < shape_.stages; ++stage) {
    builder_.wait_for_mbarrier(empty(builder_.integer(Type::u32, stage)),
                               select(next.stage > stage, next.parity, next.parity ^ 1));
  }
}

Value Pipeline::wait(PipelineState state) const {
  builder_.wait_for_mbarrier(full(state.stage), state.parity);
  return address_of(state);
}

void Pipeline::release(PipelineState state) const {
  const Value lane = builder_.lane_index();
  builder_.warp_barrier();
  builder_.if_(lane < shape_.cluster_blocks, [&] {
    shape_.cluster_blocks == 1 ? builder_.arrive(empty(state.stage))
                               : builder_.arrive(empty(state.stage), lane);
  });
}

void Pipeline::release_before(PipelineState state, Value condition) const {
  const Value lane = builder_.lane_index();
  builder_.if_(condition & (lane < shape_.cluster_blocks), [&] {
    builder_.arrive(empty(select(state.stage == 0, shape_.stages - 1, state.stage - 1)), lane);
  });
}

}  // namespace ocblas::templates
