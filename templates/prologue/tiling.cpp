#include "templates/prologue/tiling.hpp"

#include "templates/common/lower.hpp"

namespace ocblas::templates::prologue {
namespace {

namespace tuned = h100::prologue;

int zeros_of(int64_t number) { return std::countr_zero(static_cast<uint64_t>(number)); }

/// These are the low bits of k or of a column that each move along one axis.
class Bits {
 public:
  /// If tiles may overlap, the last axis need not be a multiple of their side.
  Bits(const View& space, Axes axes, bool may_overlap) : space_(space), axes_(axes) {
    for (size_t axis = axes.first; axis < axes.first + axes.rank; ++axis) {
      const auto size = static_cast<uint64_t>(space.sizes[axis]);
      const bool is_free = may_overlap && axis + 1 == axes.first + axes.rank;
      count += is_free ? static_cast<int>(std::bit_width(size)) - 1 : std::countr_zero(size);
      if (!std::has_single_bit(size)) break;
    }
  }

  int64_t offset_of(const View& view, int64_t position) const {
    int64_t offset = 0;
    for (size_t axis = axes_.first; axis < axes_.first + axes_.rank; ++axis) {
      offset += position % space_.sizes[axis] * view.strides[axis];
      position /= space_.sizes[axis];
    }
    return offset;
  }

  /// Returns the OR of all the steps from one tile to another, if they have so many bits.
  int64_t steps_between_tiles(const View& view, int bits) const {
    int64_t steps = 0;
    for (size_t axis = axes_.first; axis < axes_.first + axes_.rank; ++axis) {
      const int used = std::min(bits, zeros_of(space_.sizes[axis]));
      if (space_.sizes[axis] >> used > 1) steps |= view.strides[axis] * (int64_t{1} << used);
      bits -= used;
    }
    return steps;
  }

  /// Returns one more than the highest bit, below `limit`, that a lane should keep to itself:
  /// because it stays within a vector, or since lanes would not agree on where a word starts.
  int near_bits(const View& lead, int limit) const {
    int near = 0;
    for (int bit = 0; bit < limit; ++bit) {
      const int64_t bits = offset_of(lead, int64_t{1} << bit) * info_of(lead.dtype).bits;
      if ((bits > 0 && bits < 8 * kVectorBytes) ||
          (bits > 0 && bits < 32 * kVectorBytes && bits % 32 != 0))
        near = bit + 1;
    }
    return near;
  }

  int count = 0;

 private:
  const View& space_;
  Axes axes_;
};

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

int floor_log2(int64_t number) {
  return static_cast<int>(std::bit_width(static_cast<uint64_t>(std::max<int64_t>(number, 1)))) - 1;
}

}  // namespace

// Most of a gather's cost is in its index, which many elements share.
Profile::Profile(const Graph& graph) : outputs(graph.outputs().size()), cost(cost_of(graph)) {
  for (size_t i = 0; i < graph.arrays().size(); ++i)
    counters |= graph.arrays()[i].storage.addressed ? 1U << i : 0;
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

bool choose_tile(const Matrix& matrix, Spec& spec) {
  const Bits k(matrix.space, matrix.k, false);
  const Bits columns(matrix.space, matrix.columns, true);
  if (k.count < kUnitBits + 2 || columns.count < 4 || matrix.views.size() > kMostArrays)
    return false;
  const auto step_bytes = [&](int bits) { return matrix.bytes * (1 << bits); };
  int most = std::clamp(floor_log2(tuned::kMostInstructions / std::max(matrix.profile.cost, 1)),
                        kUnitBits + 1, kMostRegisterBits);
  while (most > kUnitBits + 1 && step_bytes(most) > 4.5 * tuned::kStepBytes) --most;

  // These two count the register bits of k and of the columns.
  int along = std::max(k.near_bits(*matrix.lead, std::min({6, k.count - 2, most - 1})), kUnitBits);
  const int sums = 2 * spec.row_groups * static_cast<int>(matrix.profile.outputs);
  int most_across = std::clamp(floor_log2(tuned::kMostAccumulators / sums), 1,
                               std::min(columns.count - 3, most - along));
  while (most_across > 1 && step_bytes(along + most_across) > 2.5 * tuned::kStepBytes)
    --most_across;
  const int near = columns.near_bits(*matrix.lead, most_across);
  spec.k_lane_bit = static_cast<uint8_t>(along);
  // Columns share the work on a gather's index, so it gets as many as it can.
  int across = matrix.profile.has_gathers && near > 0 ? most_across : std::max(near, 1);
  spec.column_lane_bit = static_cast<uint8_t>(near == 0 ? 0 : across);
  while (along + across < most && step_bytes(along + across) < tuned::kStepBytes) {
    if (along + 2 == k.count && across == most_across) break;
    ++(along + 2 < k.count ? along : across);
  }
  spec.k_bits = static_cast<uint8_t>(along + 2);
  spec.column_bits = static_cast<uint8_t>(across + 3);
  if (step_bytes(along + across) > 2.5 * tuned::kStepBytes) spec.resident_blocks = 1;
  spec.k_rank = static_cast<uint8_t>(matrix.k.rank);
  spec.column_rank = static_cast<uint8_t>(matrix.columns.rank);
  for (size_t i = 0; i < matrix.views.size(); ++i)
    spec.tiles[i] = tile_in(*matrix.views[i], spec, k, columns);
  return true;
}

}  // namespace ocblas::templates::prologue
