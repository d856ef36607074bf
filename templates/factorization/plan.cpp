#include "templates/factorization/plan.hpp"

#include "templates/tuning/h100.hpp"

namespace ocblas::templates::factorization {

using namespace h100::factorization;

void plan_task(Task task, DType dtype, const Arguments& arguments, const Hardware& hardware,
               DirectPlan& plan) {
  const bool is_factoring = task < Task::swap_rows;
  const int64_t side = is_factoring ? std::max(arguments.m, arguments.n)
                                    : std::min<int64_t>(arguments.right_sides, ptxgen::kWarpSize);
  const auto capacity = static_cast<uint16_t>(
      std::bit_ceil(static_cast<uint64_t>(std::clamp<int64_t>(side, kLeastTeam, kMostSharedSide))));
  const bool is_small = side <= ptxgen::kWarpSize;
  Spec spec{.sm = static_cast<uint16_t>(hardware.target.sm),
            .team_threads = is_small ? capacity : kLargeTeam,
            .block_threads = is_small ? kSmallBlock : kLargeTeam,
            .capacity = is_factoring && side <= capacity ? capacity : uint16_t{0},
            .task = task,
            .dtype = dtype};
  // A small team always has its shared memory, which one past the batch's end relies on.
  if (spec.shared_bytes() >= (hardware.target.shared_kib - 1) * 1024) spec.capacity = 0;
  plan.add(spec, arguments, divide_up(arguments.matrices, spec.block_threads / spec.team_threads));
}

}  // namespace ocblas::templates::factorization
