#include "templates/prologue/tiling.hpp"

#include "templates/common/lower.hpp"
#include "templates/prologue/bits.hpp"

namespace ocblas::templates::prologue {
namespace {

namespace tuned = h100::prologue;

ArrayTile tile_in(const View& view, const Spec& spec, const Bits& k, const Bits& columns) {
  constexpr int64_t kMostNearBits = 64 * 8;
  const int bits = info_of(view.dtype).bits;
  int64_t steps = 8 * kVectorBytes / bits | k.steps_between_tiles(view, spec.k_bits) |
                  columns.steps_between_tiles(view, spec.column_bits);
  for (int bit = 0; bit < 3; ++bit) {
    steps |= columns.offset_of(view, int64_t{1} << (spec.column_lane_bit + bit));
    if (bit < 2) steps |= k.offset_of(view, int64_t{1} << (spec.k_lane_bit + bit));
  }
  ArrayTile tile{};
  for (int bit = 0; bit < spec.register_bits(); ++bit) {
    const int64_t step = k.offset_of(view, spec.k_of(1U << bit)) +
                         columns.offset_of(view, spec.column_of(1U << bit));
    const bool is_near = step >= 0 && step <= kMostNearBits / bits;
    tile.steps[static_cast<size_t>(bit)] = is_near ? static_cast<uint8_t>(step) : ArrayTile::kFar;
    if (!is_near) steps |= step;
  }
  tile.alignment = static_cast<uint8_t>(steps & -steps);
  tile.phase =
      static_cast<uint8_t>((view.address >> log2_of(bytes_of(view.dtype))) % tile.alignment);
  return tile;
}

bool is_broadcast(const View& view, Axes axes) {
  const auto strides = std::span(view.strides).subspan(axes.first, axes.rank);
  return std::ranges::count(strides, 0) == std::ssize(strides);
}

int floor_log2(int64_t number) {
  return static_cast<int>(std::bit_width(static_cast<uint64_t>(std::max<int64_t>(number, 1)))) - 1;
}

/// Chooses how many bits of k and of the columns a lane has, and which.
void choose_bits(const Matrix& matrix, const Bits& k, const Bits& columns, Spec& spec) {
  const bool has_gathers = matrix.profile.has_gathers;
  const auto elements = static_cast<double>(matrix.size_of(matrix.k)) *
                        static_cast<double>(matrix.size_of(matrix.columns));
  const bool has_many_rows =
      spec.row_groups > 1 && (spec.parts() > 1 || elements * matrix.bytes < tuned::kLargeBytes);
  const auto steps = [&](int bits) { return matrix.bytes * (1 << bits) / tuned::kStepBytes; };
  int most = std::clamp(floor_log2(tuned::kMostInstructions / std::max(matrix.profile.cost, 1)),
                        kUnitBits + 1, has_gathers ? tuned::kMostGatheredBits : kMostRegisterBits);
  while (most > kUnitBits + 1 && steps(most) > 4.5) --most;

  // These two count the register bits of k and of the columns.
  int along = std::max(k.near_bits(*matrix.lead, std::min({6, k.count - 2, most - 1})), kUnitBits);
  const int sums = 2 * spec.row_groups * static_cast<int>(matrix.profile.outputs);
  int most_across = std::clamp(floor_log2(tuned::kMostAccumulators / sums), 1,
                               std::min({columns.count - 3, most - along, tuned::kMostColumnBits}));
  while (most_across > 1 && steps(along + most_across) > 2.5) --most_across;
  const int near = columns.near_bits(*matrix.lead, most_across);
  // Columns share the reads of the rows, and the work on a gather's index.
  int across = std::max(near, std::min(has_many_rows ? 2 : 1, most_across));
  if (has_gathers && near > 0) across = most_across;
  spec.k_lane_bit = static_cast<uint8_t>(along);
  spec.column_lane_bit = static_cast<uint8_t>(near == 0 ? 0 : across);
  const int wanted = info_of(matrix.lead->dtype).bits < 8 || has_many_rows ? 1 : 2;
  while (along + across < most && steps(along + across) < wanted &&
         (along + 2 < k.count || across < most_across))
    ++(along + 2 < k.count ? along : across);
  spec.k_bits = static_cast<uint8_t>(along + 2);
  spec.column_bits = static_cast<uint8_t>(across + 3);
  if (steps(along + across) > (has_many_rows ? 2 : 2.5)) spec.resident_blocks = 1;
  // The L1 cache takes a turn for each line that eight neighbouring lanes read.
  spec.has_lanes_across = spec.use == Use::multiply && spec.parts() == 1 && has_gathers && near > 0;
}

}  // namespace

// Most of a gather's cost is in its index, which many elements share.
Profile::Profile(const Graph& graph) : outputs(graph.outputs().size()), cost(cost_of(graph)) {
  for (size_t i = 0; i < graph.arrays().size(); ++i)
    addressed |= graph.arrays()[i].storage.addressed ? 1U << i : 0;
  counters = addressed;
  for (const Node& node : graph.nodes()) {
    if (node.primitive != Primitive::load) continue;
    has_gathers = true;
    counters &= ~(1U << graph.nodes()[node.operands[0]].index());
  }
  if (has_gathers) cost /= 4;
}

Matrix::Matrix(const Profile& its_profile, const View& its_space, Axes its_k, Axes its_columns,
               std::span<const View* const> its_views)
    : profile(its_profile),
      space(its_space),
      k(its_k),
      columns(its_columns),
      views(its_views),
      lead(views[0]) {
  double most = 0;
  for (size_t i = 0; i < views.size(); ++i) {
    double own = (profile.counters >> i & 1) != 0 ? 0 : info_of(views[i]->dtype).bits / 8.0;
    for (size_t axis = 0; axis < space.rank; ++axis)
      own /= views[i]->strides[axis] == 0 ? static_cast<double>(space.sizes[axis]) : 1;
    bytes += own;
    if (own > most) lead = views[i];
    most = std::max(most, own);
  }
}

int64_t Matrix::size_of(Axes axes) const {
  int64_t size = 1;
  for (size_t axis = axes.first; axis < axes.first + axes.rank; ++axis) size *= space.sizes[axis];
  return size;
}

int64_t Matrix::bytes_across(int64_t count) const {
  return std::abs(Bits(space, columns, true).offset_of(*lead, count)) * info_of(lead->dtype).bits /
         8;
}

bool choose_tile(const Matrix& matrix, Spec& spec) {
  const Bits k(matrix.space, matrix.k, false);
  const Bits columns(matrix.space, matrix.columns, true);
  if (k.count < kUnitBits + 2 || columns.count < 4 || matrix.views.size() > kMostArrays)
    return false;
  choose_bits(matrix, k, columns, spec);
  spec.k_rank = static_cast<uint8_t>(matrix.k.rank);
  spec.column_rank = static_cast<uint8_t>(matrix.columns.rank);
  for (size_t i = 0; i < matrix.views.size(); ++i) {
    spec.tiles[i] = tile_in(*matrix.views[i], spec, k, columns);
    if (matrix.views[i] == matrix.lead) spec.lead = static_cast<uint8_t>(i);
    const auto bit = static_cast<uint8_t>(1 << i);
    if (is_broadcast(*matrix.views[i], matrix.columns)) spec.along_k_only |= bit;
    if (is_broadcast(*matrix.views[i], matrix.k)) spec.across_only |= bit;
  }
  // Integers that lie half a word apart are unpacked together.
  for (uint8_t bit = 0; bit < kUnitBits; ++bit) {
    if (spec.use == Use::multiply && !kFloatTypes.has(matrix.lead->dtype) &&
        k.offset_of(*matrix.lead, 1 << bit) * info_of(matrix.lead->dtype).bits == 16)
      spec.pair_bit = bit;
  }
  return true;
}

}  // namespace ocblas::templates::prologue
