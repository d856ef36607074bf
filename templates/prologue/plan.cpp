#include "templates/prologue/plan.hpp"

#include "ptxgen/text.hpp"
#include "templates/gemm/plan.hpp"
#include "templates/prologue/records.hpp"

namespace ocblas::templates::prologue {
namespace {

namespace tuned = h100::prologue;
using Packed = Parameters<ArgumentPacker>;

/// Positions are counted in 31 bits, with room for a block to look past the end.
constexpr int64_t kMostPositions = int64_t{1} << 30;
/// From this k on, every target's error with bf16 parts is within that of an f32 loop.
constexpr int64_t kLeastDepthForParts = 64;

int64_t reach_of(const View& view) {
  int64_t reach = 0;
  for (size_t axis = 0; axis < view.rank; ++axis)
    reach += std::abs(view.strides[axis]) * (view.sizes[axis] - 1);
  return reach;
}

bool has_wide_offsets(std::span<const View* const> views) {
  return std::ranges::any_of(views, [](const View* view) { return reach_of(*view) >= INT32_MAX; });
}

bool choose_spec(const Matrix& matrix, const OperandViews& operands, Spec& spec) {
  spec.index_bits = has_wide_offsets(operands.views()) ? 64 : 32;
  return std::max(matrix.size_of(matrix.k), matrix.size_of(matrix.columns)) <= kMostPositions &&
         choose_tile(matrix, spec);
}

/// Writes all but the addresses and strides of the arrays that follow those of the weights.
void write(const FusedOp& op, const Matrix& matrix, const Spec& spec, Packed parameters,
           KernelArguments& arguments) {
  parameters.columns = matrix.size_of(matrix.columns);
  parameters.steps = matrix.size_of(matrix.k) >> spec.k_bits;
  std::copy_n(&matrix.space.sizes[matrix.k.first], matrix.k.rank - 1, parameters.k_axes.begin());
  std::copy_n(&matrix.space.sizes[matrix.columns.first], matrix.columns.rank - 1,
              parameters.column_axes.begin());
  ArgumentPacker packer = arguments.packer(op.kernel->scalar_types, op.arrays.size());
  parameters.walk(packer, spec);
  for (size_t i = 0; i < matrix.views.size(); ++i) {
    arguments.address(i) = matrix.views[i]->address;
    size_t place = 0;
    for (const Axes axes : {matrix.k, matrix.columns}) {
      for (size_t axis = 0; axis < axes.rank; ++axis)
        arguments.set_stride(i, place++, matrix.views[i]->strides[axes.first + axis]);
    }
  }
}

/// This says how blocks and their warps share a product.
struct Sharing {
  int column_warp_bits;
  uint8_t staged_units;
  int64_t tiles;
  int64_t splits;
  int64_t split_steps;
  double cost;
};

/// A block has up to 2^row_bits rows, and there are so many tiles of them.
std::optional<Sharing> best_sharing(const Matrix& matrix, Spec spec, int row_bits,
                                    int64_t row_tiles, const Hardware& hardware) {
  const auto real = [](int64_t number) { return static_cast<double>(number); };
  const int64_t steps = matrix.size_of(matrix.k) >> spec.k_bits;
  std::optional<Sharing> best;
  for (int bits = log2_of(kWarps); bits >= 0; --bits) {
    const int at_once = kWarps >> bits;
    const int units = std::max((at_once << (row_bits + spec.k_bits - kUnitBits)) / kThreads, 1);
    spec.staged_units = static_cast<uint8_t>(units);
    if (units * bytes_of(spec.dtype) > 8 ||
        spec.shared_bytes(matrix.profile.outputs) >= hardware.target.shared_kib << 10)
      break;
    const int64_t columns = int64_t{1} << (spec.column_bits + bits);
    if (best && columns < matrix.size_of(matrix.columns) &&
        matrix.bytes_across(columns) < tuned::kFewestBytesAcross)
      break;
    const int64_t tiles = row_tiles * divide_up(matrix.size_of(matrix.columns), columns);
    const double bytes =
        real(columns) * matrix.bytes + (bytes_of(spec.dtype) << row_bits) * tuned::kStagedByte;
    const int64_t places = int64_t{spec.resident_blocks} * hardware.multiprocessors;
    for (int64_t wanted = 1; wanted <= (tiles < 2 * places ? kMostSplits : 1); ++wanted) {
      const int64_t split_steps = divide_up(divide_up(steps, wanted), at_once) * at_once;
      const int64_t splits = divide_up(steps, split_steps);
      // A wave that leaves places empty has too few loads in flight.
      const double waves = real(divide_up(tiles * splits, places));
      const double busy = std::max(real(tiles * splits) / real(places),
                                   waves - 1 + (matrix.profile.has_gathers ? 1 : tuned::kFullWave));
      const double merge =
          tuned::kMergeBytes + real(splits * columns << row_bits) * tuned::kPartialBytes;
      const double cost = busy * real(split_steps << spec.k_bits) * bytes +
                          waves * tuned::kBlockBytes + (splits > 1 ? merge : 0);
      if (best && (cost >= best->cost || (splits > 1 && tiles > kMaxTickets))) continue;
      best = {bits, spec.staged_units, tiles, splits, split_steps, cost};
    }
  }
  return best;
}

bool has_short_gathers(const Matrix& matrix, const OperandViews& operands, const Planner& planner) {
  const unsigned gathered = matrix.profile.addressed & ~matrix.profile.counters;
  for (size_t i = 0; i < matrix.views.size(); ++i) {
    if ((gathered >> i & 1) == 0) continue;
    const View& base = planner.base_of(operands.storage_of(i));
    if (reach_of(base) >= INT32_MAX / (2 * bytes_of(base.dtype))) return false;
  }
  return gathered != 0;
}

bool can_multiply(DType dtype, int64_t k, const Hardware& hardware) {
  if (dtype == DType::f32 && (hardware.math == Math::fma || k < kLeastDepthForParts)) return false;
  return dtype == DType::f16 || ((dtype == DType::bf16 || dtype == DType::f32) &&
                                 best_mma(ptxgen::MmaType::bf16, hardware.target) != nullptr);
}

}  // namespace

bool plan_multiply(const FusedOp& op, const Matrix& matrix, const View& result,
                   const OperandViews& operands, Planner& planner) {
  const Hardware& hardware = planner.hardware();
  const std::span<const View* const> others = operands.views().subspan(matrix.views.size());
  const View& left = *others[0];
  View order = result;
  order.sizes[0] = 1;
  const Space rows(order, others);
  const int64_t count = rows.count();
  const int64_t most_groups = left.dtype == DType::f32 ? 2 : 4;
  const auto groups = static_cast<int64_t>(
      std::bit_ceil(static_cast<uint64_t>(std::min(divide_up(count, 8), most_groups))));
  const int64_t row_tiles = divide_up(count, 8 * groups);
  Spec spec{.sm = static_cast<uint16_t>(hardware.target.sm),
            .use = Use::multiply,
            .dtype = left.dtype,
            .row_groups = static_cast<uint8_t>(groups)};
  if (rows.rank > 1 ||
      row_tiles > tuned::kMostRowTiles * (info_of(matrix.lead->dtype).bits < 16 ? 2 : 1) ||
      !can_multiply(left.dtype, matrix.size_of(matrix.k), hardware) ||
      !choose_spec(matrix, operands, spec))
    return false;
  spec.has_short_gathers = has_short_gathers(matrix, operands, planner);
  const auto row_bits =
      static_cast<int>(std::bit_width(static_cast<uint64_t>(std::min(count, 8 * groups) - 1)));
  // Records take shared memory, of which some targets have too little.
  const Spec without_records = spec;
  choose_records(matrix, operands, planner, spec);
  std::optional<Sharing> sharing = best_sharing(matrix, spec, row_bits, row_tiles, hardware);
  if (!sharing)
    sharing = best_sharing(matrix, spec = without_records, row_bits, row_tiles, hardware);
  if (!sharing) return false;
  spec.staged_units = sharing->staged_units;
  const int64_t row_step = count == 1 ? 0 : rows.storage[0].strides[0] * bytes_of(left.dtype);
  spec.has_row_vectors =
      left.strides[0] == 1 && (left.address | static_cast<uint64_t>(row_step)) % kVectorBytes == 0;
  spec.is_split = sharing->splits > 1;

  Packed parameters{};
  parameters.rows = count;
  parameters.row_bits = row_bits;
  parameters.splits = sharing->splits;
  parameters.split_steps = sharing->split_steps;
  const int chunk_units = kThreads * spec.staged_units >> row_bits;
  parameters.chunk_steps = chunk_units >> (spec.k_bits - kUnitBits);
  // The two rows that a quarter of a warp reads then lie in different banks.
  parameters.pitch = divide_up(spec.staged_bytes(chunk_units), 128) * 128 + 64;
  parameters.column_warp_bits = sharing->column_warp_bits;
  parameters.row_tiles = row_tiles;
  parameters.tiles = sharing->tiles;
  KernelLaunch& launch =
      planner.add_launch(op, AnySpec(spec), sharing->tiles * sharing->splits, result.count());
  write(op, matrix, spec, parameters, launch.arguments);
  for (size_t i = 0; i < others.size(); ++i) {
    const size_t array = matrix.views.size() + i;
    launch.arguments.address(array) = rows.storage[i].address;
    launch.arguments.set_stride(array, 0, others[i]->strides[0]);
    launch.arguments.set_stride(array, 1, rows.storage[i].strides[0]);
  }
  operands.bind(launch);
  const int64_t tile_bits = parameters.row_bits + spec.column_bits + sharing->column_warp_bits;
  if (spec.is_split)
    planner.reserve_partials(4 * matrix.profile.outputs * static_cast<size_t>(launch.blocks)
                             << tile_bits);
  if (planner.wants_summaries()) {
    launch.summary = format_text(
        "{}: prologue, tile {} x {} x {}, split-k {}",
        gemm::summary_of({count, result.sizes[0], matrix.size_of(matrix.k), 1, {}}, spec.dtype),
        8 * groups, 1 << (spec.column_bits + sharing->column_warp_bits), 1 << spec.k_bits,
        sharing->splits);
  }
  return true;
}

// The elementwise kernels do as well for weights of 16 bits or more.
bool plan_store(const FusedOp& op, const Matrix& matrix, int64_t pitch,
                const OperandViews& operands, Planner& planner) {
  const DType dtype = operands.views().back()->dtype;
  Spec spec{
      .sm = static_cast<uint16_t>(planner.hardware().target.sm), .use = Use::store, .dtype = dtype};
  if (!can_multiply(dtype, 0, planner.hardware()) || info_of(matrix.lead->dtype).bits >= 16 ||
      !choose_spec(matrix, operands, spec))
    return false;
  const int64_t warps = divide_up(matrix.size_of(matrix.columns), 1 << spec.column_bits) *
                        (matrix.size_of(matrix.k) >> spec.k_bits);
  if (warps > kMostPositions) return false;
  KernelLaunch& launch =
      planner.add_launch(op, AnySpec(spec), divide_up(warps, kWarps), matrix.space.count());
  write(op, matrix, spec, {}, launch.arguments);
  for (size_t array = matrix.views.size(); array < op.arrays.size(); ++array)
    launch.arguments.set_stride(array, 1, pitch);
  operands.bind(launch);
  return true;
}

}  // namespace ocblas::templates::prologue
