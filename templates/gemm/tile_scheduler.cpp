#include "templates/gemm/tile_scheduler.hpp"

namespace ocblas::templates::gemm {
namespace {

using ptxgen::Type;
using ptxgen::Value;

Value inside(Value first, Value size, int most) {
  return convert(Type::u32, min(size - min(first, size), most));
}

/// The squares of a triangle are numbered as a rectangle, where those of its last columns fill the
/// gap above its first ones. This moves a tile from that rectangle to its place in D.
void unfold_triangle(Value& row, Value& column, const Spec& spec, Value order) {
  const int side = spec.square_side();
  const Value squares = (order + (side - 1)) >> log2_of(side);
  const Value odd = squares & 1;
  const Value half = (squares + 1) >> 1;
  const Value i = row >> log2_of(side);
  const Value j = column >> log2_of(side);
  const Value is_folded = i + odd <= j;
  const Value larger = select(is_folded, half + j - odd, i + odd - 1);
  const Value smaller = select(is_folded, half + i, j);
  row = (spec.is_output_lower ? larger : smaller) * side + (row & (side - 1));
  column = (spec.is_output_lower ? smaller : larger) * side + (column & (side - 1));
}

void read_lists(WorkTile& work, const Spec& spec) {
  size_t number = 0;
  for (std::vector<Array>* arrays : {&work.factors, &work.others}) {
    for (Array& array : *arrays) {
      if (spec.is_listed(number++)) array = listed_matrix(array, work.batch[0]);
    }
  }
  if (!spec.is_listed(0) || (!spec.a_has_vectors && !spec.b_has_vectors)) return;
  const Value addresses = work.factors[0].start | work.factors[1].start;
  const Value is_aligned = (convert(Type::u32, addresses) & (kVectorBytes - 1)) == 0;
  work.is_misaligned = work.is_multiplied ? *work.is_multiplied & ~is_aligned : ~is_aligned;
  work.is_multiplied = work.is_multiplied ? *work.is_multiplied & is_aligned : is_aligned;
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
  Value cluster_row =
      band * parameters.band_height.size + select(is_whole, whole.remainder, last.remainder);
  const int cluster_height = spec.tile_m * spec.cluster_blocks;
  const bool is_a_triangular = is_triangular(spec.a_structure.form);
  // The longest rows of a triangle come first.
  if (is_a_triangular && spec.a_structure.is_lower)
    cluster_row = convert(Type::u32, (parameters.m - 1) >> log2_of(cluster_height)) - cluster_row;
  const Value rank = builder.block_index() & (spec.cluster_blocks - 1);
  Value row = convert(Type::u64, cluster_row * spec.cluster_blocks + rank) * spec.tile_m;
  Value column =
      convert(Type::u64, select(is_whole, whole.quotient, last.quotient)) * spec.columns();
  if (spec.output_form != Form::general) unfold_triangle(row, column, spec, parameters.m);
  const Value first_step = split * parameters.split_steps;
  const Value end_step = min(first_step + parameters.split_steps, parameters.steps);
  WorkTile work{row,
                column,
                inside(row, parameters.m, spec.tile_m),
                inside(column, parameters.n, spec.columns()),
                indices_of(matrix, parameters.batch, spec.batch_rank),
                first_step,
                spec.is_split ? select(is_split, end_step, parameters.steps) : parameters.steps,
                is_split,
                split_tile * spec.cluster_blocks + rank,
                split,
                parameters.factors,
                parameters.others,
                parameters.factors[0].predicate};
  if (is_a_triangular) {
    const Value diagonal = cluster_row * (cluster_height / spec.tile_k);
    if (spec.a_structure.is_lower) {
      work.end_step = min(diagonal + cluster_height / spec.tile_k, work.end_step);
    } else {
      work.first_step = diagonal;
    }
  }
  read_lists(work, spec);
  return work;
}

}  // namespace ocblas::templates::gemm
