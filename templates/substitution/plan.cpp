#include "templates/substitution/plan.hpp"

#include "templates/tuning/h100.hpp"

namespace ocblas::templates::substitution {

using namespace h100::substitution;

void plan_solve(const Problem& problem, const Hardware& hardware, DirectPlan& plan) {
  const int64_t order = problem.a.rows;
  const bool is_vector = problem.right_sides == 1;
  Spec spec{.sm = static_cast<uint16_t>(hardware.target.sm),
            .dtype = problem.a.dtype,
            .row_warps = order <= ptxgen::kWarpSize ? uint8_t{1}
                         : is_vector                ? kVectorRowWarps
                                                    : kRowWarps,
            .column_warps = problem.right_sides <= kThreadColumns ? uint8_t{1} : kColumnWarps,
            .thread_columns = is_vector ? uint8_t{1} : kThreadColumns,
            .stages = is_vector && order > ptxgen::kWarpSize ? uint8_t{3} : uint8_t{2},
            .is_transposed = problem.is_transposed,
            .is_conjugated = problem.is_conjugated && is_complex(problem.a.dtype),
            .is_unit = problem.is_unit,
            .is_listed = problem.listed_matrices != 0};
  const int room = std::min(hardware.target.shared_kib * 1024, kSharedBytes);
  while (spec.stages * spec.stage_bytes() + spec.solved_bytes() > room) spec.row_warps /= 2;

  const int64_t groups = divide_up(problem.right_sides, spec.block_columns());
  const int64_t chains = groups * std::max<int64_t>(problem.listed_matrices, 1);
  // More chains fill the GPU by themselves, and a narrow band has no work to share out.
  spec.is_chained = problem.a.diagonals() > spec.block_rows() &&
                    chains < std::min<int64_t>(hardware.multiprocessors, kMaxTickets);
  plan.add(spec,
           Parameters<ArgumentPacker>{band_argument(problem.a), problem.b, problem.column_step,
                                      problem.right_sides, problem.alpha, problem.is_scaled ? 1 : 0,
                                      problem.is_backward() ? 1 : 0, groups, chains},
           chains * (spec.is_chained ? divide_up(order, spec.block_rows()) : 1));
}

int64_t first_part_of(int64_t order, int64_t right_sides, const Hardware& hardware) {
  const int64_t groups = divide_up(right_sides, kColumnWarps * kThreadColumns);
  const int64_t blocks = groups * divide_up(order, kRowWarps * ptxgen::kWarpSize);
  if (order <= kLeastPartOrder || groups == 1 ||
      blocks <= int64_t{kResidentBlocks} * hardware.multiprocessors)
    return 0;
  return static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(order - 1)));
}

}  // namespace ocblas::templates::substitution
