#include "templates/structured/plan.hpp"

#include "templates/tuning/h100.hpp"

namespace ocblas::templates::structured {
namespace {

using namespace h100::structured;
using Arguments = Parameters<ArgumentPacker>;

Spec spec_for(Task task, const Problem& problem, const Hardware& hardware) {
  return {.sm = static_cast<uint16_t>(hardware.target.sm),
          .task = task,
          .dtype = problem.a.dtype,
          .reading = problem.reading};
}

/// Returns the arguments, with the band cut into even chunks that are small enough to fill the GPU.
Arguments arguments_for(const Spec& spec, const Problem& problem, const Hardware& hardware) {
  const BandView& a = problem.a;
  Arguments arguments{band_argument(a), problem.x,    problem.y,
                      problem.alpha,    problem.beta, problem.is_unit ? 1 : 0};
  arguments.strips = divide_up(
      std::clamp<int64_t>(a.columns + a.highest, 1, a.rows) + spec.margin(), spec.strip_rows);
  arguments.strip_columns =
      std::min(a.columns, a.diagonals() + spec.strip_rows + spec.margin() - 1);
  const int64_t width = arguments.strips * arguments.strip_columns /
                        (int64_t{kFewestBlocks} * hardware.multiprocessors);
  const int64_t chunks =
      divide_up(arguments.strip_columns, std::clamp<int64_t>(width, kChunkUnit, kMostChunkColumns));
  arguments.chunk_columns = divide_up(arguments.strip_columns, chunks * kChunkUnit) * kChunkUnit;
  return arguments;
}

int64_t chunks_of(const Arguments& arguments) {
  return divide_up(arguments.strip_columns, arguments.chunk_columns);
}

/// Returns false if the band is not narrow.
bool plan_narrow(const Problem& problem, const Hardware& hardware, int64_t outputs,
                 DirectPlan& plan) {
  if (problem.a.growth != 0 || problem.a.diagonals() > kMostNarrowDiagonals) return false;
  Spec spec = spec_for(Task::narrow_product, problem, hardware);
  spec.diagonals = static_cast<uint16_t>(problem.a.diagonals());
  spec.starts_at_diagonal = is_mirrored(spec.reading) && problem.a.lowest == 0;
  if (spec.narrow_outputs() == 0) return false;
  const int64_t blocks = divide_up(outputs, spec.narrow_outputs());
  // A block must not overwrite what its neighbours have yet to read.
  if (blocks > 1 && problem.x.first == problem.y.first) spec.task = Task::narrow_sums;
  const Arguments arguments = arguments_for(spec, problem, hardware);
  plan.add(spec, arguments, blocks);
  if (spec.task == Task::narrow_product) return true;
  plan.add(
      Spec{.sm = spec.sm, .task = Task::finish, .dtype = spec.dtype, .reading = Reading::plain},
      arguments, divide_up(outputs, kMergeThreads));
  plan.partial_bytes = static_cast<size_t>(outputs * bytes_of(spec.dtype));
  return true;
}

}  // namespace

// A unit triangle with nothing beside its diagonal leaves x as it is.
void plan_product(const Problem& problem, const Hardware& hardware, DirectPlan& plan) {
  const BandView& a = problem.a;
  const int64_t outputs = has_row_sums(problem.reading) ? a.rows : a.columns;
  if (a.is_empty() || plan_narrow(problem, hardware, outputs, plan)) return;
  Spec spec = spec_for(Task::partial_sums, problem, hardware);
  // A chunk at a band's edge is a triangle, in which some warps wait for the others.
  if (a.diagonals() <= kMostShortStripDiagonals) spec.strip_rows = kShortStripRows;
  Arguments arguments = arguments_for(spec, problem, hardware);
  const int64_t chunks = chunks_of(arguments);
  arguments.column_sums = has_row_sums(problem.reading) ? chunks * a.rows : 0;
  plan.add(spec, arguments, arguments.strips * chunks);
  spec.task = Task::merge;
  plan.add(spec, arguments, divide_up(outputs, kMergeThreads));
  const int64_t column_sums =
      has_column_sums(problem.reading) ? arguments.strips * arguments.strip_columns : 0;
  plan.partial_bytes =
      static_cast<size_t>((arguments.column_sums + column_sums) * bytes_of(a.dtype));
}

void plan_update(Task task, const Problem& problem, const Hardware& hardware, DirectPlan& plan) {
  const Spec spec = spec_for(task, problem, hardware);
  const Arguments arguments = arguments_for(spec, problem, hardware);
  plan.add(spec, arguments, arguments.strips * chunks_of(arguments));
}

void plan_scaling_of_list(const BandView& matrix, int64_t matrices, const ScalarArgument& factor,
                          const Hardware& hardware, DirectPlan& plan) {
  const Problem problem{matrix, Reading::plain, factor};
  const Spec spec = spec_for(Task::scale_list, problem, hardware);
  Arguments arguments = arguments_for(spec, problem, hardware);
  arguments.matrix_blocks =
      std::min(arguments.strips * chunks_of(arguments), ptxgen::kMaxGridBlocks + 1);
  plan.add(spec, arguments, arguments.matrix_blocks * matrices);
}

}  // namespace ocblas::templates::structured
