#include "templates/gemm/warp_product.hpp"

#include "templates/common/conversions.hpp"
#include "templates/gemm/epilogue.hpp"
#include "templates/gemm/split_k.hpp"

namespace ocblas::templates::gemm {

WarpProduct::WarpProduct(const Graph& graph, const Spec& spec, const Declared& parameters,
                         ptxgen::Value warp)
    : graph_(graph),
      spec_(spec),
      parameters_(parameters),
      warp_(warp),
      first_row_((warp >> log2_of(spec.warps_n)) * (spec.tile_m / spec.warps_m)),
      first_column_((warp & (spec.warps_n - 1)) * (spec.columns() / spec.warps_n)) {
  WarpTile tile{spec.tile_m / spec.warps_m,
                spec.columns() / spec.warps_n,
                {},
                first_row_,
                first_column_,
                spec.is_conjugated(0),
                spec.is_conjugated(1),
                spec.widens_fp8};
  for (size_t factor = 0; factor <= spec.products; ++factor)
    tile.operands.push_back(spec.shared_tile_of(factor));
  core_ =
      (spec.core == Core::fma ? make_fma : make_tensor_core_mma)(warp.builder(), std::move(tile));
}

Values WarpProduct::zero_accumulators() const {
  const int count = spec_.tile_m * spec_.tile_n / (spec_.warps() * ptxgen::kWarpSize);
  Values zeros(static_cast<size_t>(count), zero_of(warp_.builder(), spec_.accumulator_dtype()));
  return zeros;
}

void WarpProduct::finish(const WorkTile& work, const Values& accumulators) const {
  const auto run_epilogue = [&](const Values& whole) {
    const Epilogue epilogue(graph_, spec_, parameters_, work, core_->row(), core_->column());
    const int group = bytes_of(spec_.dtype) > 8 ? 8 : 16;
    epilogue.finish(core_->fragments(), static_cast<size_t>(group / spec_.vector_length()), whole);
  };
  warp_.builder().if_((first_row_ < work.rows) & (first_column_ < work.columns), [&] {
    reduce_splits(spec_, parameters_, work, warp_, accumulators, run_epilogue);
  });
}

}  // namespace ocblas::templates::gemm
