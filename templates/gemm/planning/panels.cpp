#include "templates/gemm/planning/panels.hpp"

#include <algorithm>
#include <cmath>

#include "templates/gemm/plan.hpp"
#include "templates/gemm/planning/kernel_choice.hpp"
#include "templates/tuning/h100.hpp"

namespace ocblas::templates::gemm {
namespace {

/// Panels of whole tiles keep the alignment of every array.
constexpr int64_t kPanelLines = 128;

int64_t lines_that_fit(const Layout& layout, size_t factor) {
  return h100::gemm::kMostRepackedBytes / layout.matrix(factor).bytes / layout.k;
}

/// Returns the lines of a panel whose tiles best fill the multiprocessors, of up to `most`.
int64_t fastest_panel_lines(const Problem& problem, const Layout& layout, size_t factor,
                            int64_t most, const Hardware& hardware) {
  const Core core = best_core(problem, layout, hardware);
  Spec spec = spec_for(core, core != Core::mma, problem, layout, hardware);
  spec.a_has_vectors = spec.b_has_vectors = true;
  const int64_t whole = layout.matrix(factor).sizes[1];
  const auto cycles_for = [&](int64_t lines) {
    ProblemSize sizes = sizes_of(layout);
    sizes.alignments = {kLineBytes, kLineBytes};
    (factor == 0 ? sizes.m : sizes.n) = lines;
    return lines == 0 ? 0 : best_tiling(spec, sizes, hardware).cycles;
  };
  std::pair<double, int64_t> best{HUGE_VAL, most};
  const int64_t step = divide_up(most / 16, kPanelLines) * kPanelLines;
  for (int64_t lines = most; 2 * lines >= most; lines -= step) {
    const int64_t full = whole / lines;
    const double cycles = static_cast<double>(full) * cycles_for(lines) + cycles_for(whole % lines);
    best = std::min(best, {cycles, lines});
  }
  return best.second;
}

}  // namespace

bool fits_whole(const Layout& layout, size_t factor) {
  return layout.matrix(factor).sizes[1] <= lines_that_fit(layout, factor) / layout.batch_count();
}

bool fits_in_panels(const Layout& layout, size_t factor) {
  for (size_t array = 0; array < layout.arrays(); ++array) {
    const Structure structure = layout.matrix(array).structure;
    if (!structure.is_strided() || structure.is_overwritten) return false;
  }
  const int64_t lines = layout.matrix(factor).sizes[1];
  const int64_t fitting = lines_that_fit(layout, factor);
  return fitting >= std::min(lines, h100::gemm::kLeastPanelLines) &&
         lines * layout.batch_count() <= fitting * h100::gemm::kMostPanels;
}

std::optional<Panels> panels_for(const Problem& problem, size_t factor, const View& copy,
                                 const Hardware& hardware) {
  const Layout layout(problem, Layout::Batch::kept);
  const size_t array = layout.matrix(factor).view;
  if (best_core(problem, layout, hardware) == Core::fma || !fits_in_panels(layout, array))
    return std::nullopt;
  const int64_t room = h100::gemm::kMostRepackedBytes / bytes_of(copy.dtype);
  for (size_t axis = copy.rank; axis-- > 2;) {
    if (copy.sizes[axis] == 1) continue;
    const int64_t most = std::max<int64_t>(room / copy.strides[axis], 1);
    if (most >= copy.sizes[axis]) return std::nullopt;
    return Panels{axis, divide_up(copy.sizes[axis], divide_up(copy.sizes[axis], most))};
  }
  const size_t axis = factor == 0 ? 1 : 0;
  const int64_t most = room / std::max(copy.strides[axis], problem.k) / kPanelLines * kPanelLines;
  if (most == 0 || most >= copy.sizes[axis]) return std::nullopt;
  return Panels{axis, fastest_panel_lines(problem, layout, array, most, hardware)};
}

View part_of(const View& view, const Panels& panels, int64_t first) {
  View part = view;
  int64_t& size = part.sizes[panels.axis];
  int64_t& stride = part.strides[panels.axis];
  if (size == 1) return part;
  part.address += static_cast<uint64_t>(first * stride * bytes_of(view.dtype));
  size = std::min(panels.size, size - first);
  if (size == 1) stride = 0;
  while (part.rank > 0 && part.sizes[part.rank - 1] == 1) --part.rank;
  return part;
}

}  // namespace ocblas::templates::gemm
