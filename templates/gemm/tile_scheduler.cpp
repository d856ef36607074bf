#include "templates/gemm/tile_scheduler.hpp"

namespace ocblas::templates::gemm {
namespace {

using ptxgen::Type;
using ptxgen::Value;

Value inside(Value first, Value size, int most) {
  return convert(Type::u32, min(size - min(first, size), most));
}

}  // namespace

WorkTile work_tile_at(Value number, const Spec& spec, const Declared& parameters) {
  ptxgen::Builder& builder = number.builder();
  const Value zero = builder.integer(Type::u32, 0);
  const Value is_split =
      spec.is_split ? number >= parameters.unsplit_tiles : builder.from_bits(Type::pred, 0);
  const auto [split_tile, split] =
      spec.is_split
          ? parameters.splits.divide(select(is_split, number - parameters.unsplit_tiles, 0))
          : FastDivisor::Division{zero, zero};
  const Value tile = spec.is_split ? min(number, parameters.unsplit_tiles) + split_tile : number;
  const auto [matrix, in_matrix] = parameters.tiles_in_matrix.divide(tile);
  const auto [band, in_band] = parameters.tiles_in_band.divide(in_matrix);
  const FastDivisor::Division whole = parameters.band_height.divide(in_band);
  const FastDivisor::Division last = parameters.last_band_height.divide(in_band);
  const Value is_whole = band < parameters.whole_bands;
  const Value cluster_row =
      band * parameters.band_height.size + select(is_whole, whole.remainder, last.remainder);
  const Value rank = builder.block_index() & (spec.cluster_blocks - 1);
  const Value row = convert(Type::u64, cluster_row * spec.cluster_blocks + rank) * spec.tile_m;
  const Value column =
      convert(Type::u64, select(is_whole, whole.quotient, last.quotient)) * spec.columns();
  const Value first_step = split * parameters.split_steps;
  const Value end_step = min(first_step + parameters.split_steps, parameters.steps);
  return {row,
          column,
          inside(row, parameters.m, spec.tile_m),
          inside(column, parameters.n, spec.columns()),
          indices_of(matrix, parameters.batch, spec.batch_rank),
          first_step,
          spec.is_split ? select(is_split, end_step, parameters.steps) : parameters.steps,
          is_split,
          split_tile * spec.cluster_blocks + rank,
          split};
}

}  // namespace ocblas::templates::gemm
