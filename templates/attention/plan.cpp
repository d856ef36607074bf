#include "templates/attention/plan.hpp"

#include "graph/error.hpp"
#include "ptxgen/text.hpp"
#include "templates/common/lower.hpp"
#include "templates/tile/tma.hpp"
#include "templates/tuning/h100.hpp"

namespace ocblas::templates::attention {
namespace {

namespace tuned = h100::attention;
using Packed = Parameters<ArgumentPacker>;

/// Rows, keys and work tiles are counted in 31 bits, with room to look past the end.
constexpr int64_t kMostCount = int64_t{1} << 30;

uint16_t padded(int64_t size) { return static_cast<uint16_t>(divide_up(size, 16) * 16); }

View batch_of(View result) {
  result.sizes[0] = result.sizes[1] = 1;
  return result;
}

class Plan {
 public:
  Plan(const Prepared& prepared, std::span<const View* const> views, const Planner& planner)
      : prepared_(prepared),
        hardware_(planner.hardware()),
        views_(views),
        result_(planner.sizes().dense(prepared.attention.result, DType::u8)),
        batch_(batch_of(result_), views),
        queries_(result_.sizes[1]),
        keys_(planner.sizes()[prepared.attention.keys]),
        depth_(planner.sizes()[prepared.attention.depth]),
        columns_(result_.sizes[0]),
        spec_{.sm = static_cast<uint16_t>(hardware_.target.sm),
              .dtype = prepared.attention.weights} {
    if (std::max({queries_, keys_, depth_, columns_,
                  batch_.count() * divide_up(queries_, kWarpRows)}) > kMostCount) {
      throw ExpressionError(
          ExpressionError::Kind::too_large,
          format_text(
              "an attention has {} matrices of {} queries and {} keys, with heads of {} and "
              "{}; the limit for each size, and for all the queries over {}, is 2^30",
              batch_.count(), queries_, keys_, depth_, columns_, kWarpRows));
    }
    if (batch_.count() == 1) {
      for (Space::Operand& operand : std::span(batch_.storage).first(views.size()))
        operand.strides[0] = 0;
    }
    const std::optional<ptxgen::MmaType> type = info_of(spec_.dtype).mma_type;
    const bool has_tensor_cores = bytes_of(spec_.dtype) == 2 &&
                                  std::max(depth_, columns_) <= kMostHead &&
                                  best_mma(type.value(), hardware_.target) != nullptr;
    if (!has_tensor_cores) spec_.dtype = spec_.sum_dtype();
    spec_.core = has_tensor_cores ? Core::mma : Core::fma;
    for (const Factor factor : {kQueries, kKeys, kValues})
      spec_.has_vectors[factor] = has_vectors(factor);
    if (!has_tensor_cores || !try_wgmma()) {
      take_heads();
      choose_tile();
      choose_splits();
    }
    spec_.batch_rank = kernel_rank(batch_.rank);
    describe_scores();
    choose_vectors();
  }

  const Spec& spec() const { return spec_; }
  int64_t rows() const { return queries_ * heads_; }
  int64_t work_tiles() const { return batch_.count() * divide_up(rows(), spec_.tile_rows()); }

  int64_t blocks() const {
    return spec_.core == Core::wgmma ? std::min<int64_t>(work_tiles(), hardware_.multiprocessors)
                                     : work_tiles() * splits_;
  }

  /// The wgmma kernel needs only a ticket, which comes with any scratch.
  size_t partial_bytes() const {
    if (spec_.core == Core::wgmma) return kVectorBytes;
    const int64_t tile_rows = std::min<int64_t>(rows(), spec_.tile_rows());
    return spec_.is_split ? static_cast<size_t>(blocks() * tile_rows * spec_.partial_bytes()) : 0;
  }

  std::string summary() const {
    return format_text(
        "attention {} x {} x {} x {} of {}, batch {}: tile {} x {}, heads {}, stages {}, splits {}",
        queries_, keys_, depth_, columns_, name_of(spec_.dtype), batch_.count() * heads_,
        spec_.tile_rows(), spec_.tile_keys, heads_, spec_.stages, splits_);
  }

  void write(KernelLaunch& launch) const {
    Packed parameters{};
    parameters.rows = rows();
    parameters.keys = keys_;
    parameters.depth = depth_;
    parameters.columns = columns_;
    parameters.row_tiles = divide_up(rows(), spec_.tile_rows());
    parameters.key_tiles = divide_up(keys_, spec_.tile_keys);
    parameters.work_tiles = work_tiles();
    parameters.blocks = blocks();
    parameters.splits = splits_;
    parameters.heads = heads_;
    parameters.section[0] = section_matrices();
    parameters.section[1] = parameters.section[0] * parameters.row_tiles;
    for (size_t axis = 0; axis + 1 < spec_.batch_rank; ++axis)
      parameters.batch[axis] = axis < batch_.rank ? batch_.sizes[axis] : 1;
    KernelArguments& arguments = launch.arguments;
    ArgumentPacker packer = arguments.packer(prepared_.kernel.kernel->scalar_types, views_.size());
    parameters.walk(packer, spec_);
    for (size_t i = 0; i < views_.size(); ++i) {
      arguments.address(i) = views_[i]->address;
      for (const size_t axis : {0U, 1U}) arguments.set_stride(i, axis, views_[i]->strides[axis]);
      arguments.set_stride(i, Packed::kHeadAxis, head_strides_[i]);
      for (size_t axis = 0; axis < batch_.rank; ++axis)
        arguments.set_stride(i, Packed::kFirstBatchAxis + axis, batch_.storage[i].strides[axis]);
    }
    if (spec_.core != Core::wgmma) return;
    for (const Factor factor : {kQueries, kKeys, kValues})
      launch.maps.push_back({array_of(factor), map_of(factor)});
  }

 private:
  size_t array_of(Factor factor) const { return prepared_.parts.factors[factor].array; }
  int64_t length_of(Factor factor) const { return factor == kValues ? columns_ : depth_; }
  int64_t row_stride_of(Factor factor) const {
    return views_[array_of(factor)]->strides[factor == kQueries ? 1 : 0];
  }

  /// Returns true if every row of an array starts on a multiple of so many elements.
  bool is_aligned(size_t array, int64_t row_stride, int length) const {
    const View& view = *views_[array];
    int64_t steps = static_cast<int64_t>(view.address >> log2_of(bytes_of(view.dtype))) |
                    row_stride | head_strides_[array];
    for (size_t axis = 0; axis < batch_.rank; ++axis) steps |= batch_.storage[array].strides[axis];
    return steps % length == 0;
  }

  bool has_vectors(Factor factor) const {
    const int length = kVectorBytes / bytes_of(spec_.dtype);
    return views_[array_of(factor)]->strides[factor == kQueries ? 0 : 1] == 1 &&
           length_of(factor) % length == 0 && prepared_.offset_multiples[factor] % length == 0 &&
           is_aligned(array_of(factor), row_stride_of(factor), length);
  }

  /// Returns true if a stride is 0 in a factor's array and in those of its offsets.
  template <class StrideOf>
  bool stays(uint32_t arrays, const StrideOf& stride_of) const {
    for (size_t i = 0; i < prepared_.parts.first_epilogue_array; ++i) {
      if ((arrays >> i & 1) != 0 && stride_of(i) != 0) return false;
    }
    return true;
  }

  bool shares_keys(size_t axis) const {
    const uint32_t arrays = prepared_.offset_arrays[kKeys] | prepared_.offset_arrays[kValues] |
                            1U << array_of(kKeys) | 1U << array_of(kValues);
    return stays(arrays, [&](size_t i) { return batch_.storage[i].strides[axis]; });
  }

  ptxgen::TensorMap map_of(Factor factor) const {
    using ptxgen::TensorMap;
    const auto length = static_cast<uint64_t>(length_of(factor));
    const auto count = static_cast<uint64_t>(factor == kQueries ? queries_ : keys_);
    return {.element_bytes = 2,
            .rounds_to_tf32 = false,
            .sizes = {length, count, (uint64_t{1} << TensorMap::kFarShift) / kVectorBytes},
            .stride_bytes = {static_cast<uint64_t>(2 * row_stride_of(factor)), kVectorBytes},
            .box_rows = kGroup,
            .spans_memory = true};
  }

  bool loads_each_score() const {
    const uint32_t factors =
        1U << array_of(kQueries) | 1U << array_of(kKeys) | 1U << array_of(kValues);
    return !stays(~(factors | prepared_.positions),
                  [&](size_t i) { return views_[i]->strides[0] != 0 ? views_[i]->strides[1] : 0; });
  }

  bool try_wgmma() {
    const auto can_map = [&](Factor factor) {
      return spec_.has_vectors[factor] && views_[array_of(factor)]->dtype == spec_.dtype &&
             row_stride_of(factor) > 0 && row_stride_of(factor) < int64_t{1} << 38 &&
             stays(prepared_.offset_arrays[factor],
                   [&](size_t i) { return views_[i]->strides[0]; });
    };
    if (!hardware_.target.has(ptxgen::kWgmma) || queries_ < tuned::kFewestWgmmaQueries ||
        !std::ranges::all_of(std::array{kQueries, kKeys, kValues}, can_map))
      return false;
    Spec spec = spec_;
    spec.core = Core::wgmma;
    spec.depth = padded(depth_);
    spec.width = padded(columns_);
    spec.row_warps = tuned::kConsumerWarps;
    const auto fits = [&] { return wgmma_shared_bytes(spec) <= hardware_.target.shared_kib << 10; };
    const bool takes_wide_tiles = spec.width <= kGroup && keys_ >= tuned::kFewestKeysForWideTiles &&
                                  prepared_.parts.is_scaled_product;
    spec.tile_keys = takes_wide_tiles ? 192 : 128;
    if (spec.width > 128 || keys_ <= 64 || loads_each_score()) spec.tile_keys = 64;
    while (!fits()) spec.tile_keys -= 64;
    spec.query_stages = 2;
    if (!fits()) spec.query_stages = 1;
    spec.stages = 3;
    if (!fits()) spec.stages = 2;
    const int64_t tiles = batch_.count() * divide_up(queries_, spec.tile_rows());
    if (2 * tiles < hardware_.multiprocessors && keys_ > tuned::kMostUnsplitKeys) return false;
    spec_ = spec;
    return true;
  }

  /// Makes rows of the longest axis of the batch along which the keys and the values stay.
  void take_heads() {
    std::optional<size_t> best;
    for (size_t axis = 0; axis < batch_.rank; ++axis) {
      if (shares_keys(axis) && queries_ * batch_.sizes[axis] <= kMostCount &&
          (!best || batch_.sizes[axis] > batch_.sizes[*best]))
        best = axis;
    }
    if (!best) return;
    heads_ = std::exchange(batch_.sizes[*best], 1);
    const auto drop = [&](auto& axes) {
      std::shift_left(axes.begin() + *best, axes.begin() + batch_.rank, 1);
    };
    for (size_t i = 0; i < views_.size(); ++i) {
      head_strides_[i] = std::exchange(batch_.storage[i].strides[*best], 0);
      drop(batch_.storage[i].strides);
    }
    drop(batch_.sizes);
    batch_.rank = std::max<size_t>(batch_.rank - 1, 1);
  }

  // What does not fit in shared memory loses keys, then warps, and last its staged heads.
  void choose_tile() {
    const bool is_fma = spec_.core == Core::fma;
    spec_.depth = depth_ <= kMostHead ? padded(depth_) : 0;
    spec_.width =
        padded(std::min<int64_t>(columns_, is_fma ? 512 / bytes_of(spec_.dtype) : kMostHead));
    spec_.row_warps = static_cast<uint8_t>(std::bit_ceil(
        static_cast<uint64_t>(std::min<int64_t>(divide_up(rows(), kWarpRows), tuned::kWarps))));
    spec_.key_warps = static_cast<uint8_t>(tuned::kWarps / spec_.row_warps);
    const bool is_light = spec_.key_warps > 1 && spec_.depth + spec_.width <= 128;
    spec_.tile_keys = static_cast<uint16_t>(std::max(is_fma || spec_.width > 128 ? 32
                                                     : is_light                  ? 128
                                                                                 : 64,
                                                     16 * spec_.key_warps));
    const int most = (hardware_.target.shared_kib - 1) << 10;
    while (spec_.staged_bytes() > most) {
      if (spec_.tile_keys > 16)
        spec_.tile_keys /= 2;
      else if (spec_.row_warps > 1)
        spec_.row_warps /= 2;
      else
        spec_.depth = 0;
      if (spec_.warp_keys() < 16) spec_.key_warps /= 2;
    }
  }

  void choose_splits() {
    const int64_t places = int64_t{tuned::kResidentBlocks} * hardware_.multiprocessors;
    const int64_t tiles = divide_up(keys_, spec_.tile_keys);
    const int64_t wanted =
        std::min({places / work_tiles(), tiles / tuned::kFewestSplitTiles, tuned::kMostSplits,
                  tuned::kMostMergedRows / std::min<int64_t>(rows(), spec_.tile_rows())});
    if (wanted < 2 || columns_ > spec_.width) return;
    splits_ = divide_up(tiles, divide_up(tiles, wanted));
    spec_.is_split = true;
  }

  int64_t section_matrices() const {
    const int64_t sharers = shares_keys(0) ? batch_.sizes[0] : 1;
    const int64_t bytes = keys_ * (depth_ + columns_) / sharers * bytes_of(spec_.dtype);
    int64_t count = std::clamp<int64_t>(tuned::kCachedBytes / std::max<int64_t>(bytes, 1), 1,
                                        std::min<int64_t>(batch_.count(), 1024));
    while (batch_.count() % count != 0) --count;
    return count;
  }

  void describe_scores() {
    spec_.has_short_positions = true;
    for (size_t i = 0; i < prepared_.parts.first_epilogue_array; ++i) {
      const View& view = *views_[i];
      if (i == array_of(kQueries)) continue;
      if (view.strides[0] != 0) spec_.by_key |= 1U << i;
      if ((view.strides[1] | head_strides_[i]) != 0) spec_.by_row |= 1U << i;
      if ((prepared_.positions >> i & 1) == 0) continue;
      double reach = std::abs(static_cast<double>(static_cast<int64_t>(view.address)));
      for (size_t axis = 0; axis < view.rank; ++axis)
        reach += std::abs(static_cast<double>(view.strides[axis]) *
                          static_cast<double>(view.sizes[axis]));
      if (reach >= 1 << Spec::kPositionBits || view.strides[0] >> 1 != 0)
        spec_.has_short_positions = false;
    }
  }

  void choose_vectors() {
    const size_t first = prepared_.parts.first_epilogue_array;
    const auto suits = [&](int length) {
      for (size_t i = first; i < views_.size(); ++i) {
        const View& view = *views_[i];
        if (view.strides[0] != 0 &&
            (view.strides[0] != 1 || !is_aligned(i, view.strides[1], length) ||
             length * bytes_of(view.dtype) > kVectorBytes))
          return false;
      }
      return columns_ % length == 0;
    };
    int length = spec_.core == Core::wgmma ? 8 : kVectorBytes / bytes_of(spec_.sum_dtype());
    while (length > 1 && !suits(length)) length /= 2;
    spec_.vector_length = static_cast<uint8_t>(length);
    for (size_t i = first; i < views_.size(); ++i) {
      if (views_[i]->strides[0] == 0) spec_.layouts.set(i, VectorLayout::broadcast);
    }
  }

  const Prepared& prepared_;
  const Hardware& hardware_;
  std::span<const View* const> views_;
  View result_;
  Space batch_;
  int64_t queries_;
  int64_t keys_;
  int64_t depth_;
  int64_t columns_;
  /// So many heads share their keys, and are rows of one matrix.
  int64_t heads_ = 1;
  std::array<int64_t, Space::kMaxOperands> head_strides_{};
  int64_t splits_ = 1;
  Spec spec_;
};

}  // namespace

Prepared::Prepared(const Attention& its_attention, FusedOp its_kernel)
    : attention(its_attention), kernel(std::move(its_kernel)), parts(kernel.kernel->graph) {
  const Graph& graph = kernel.kernel->graph;
  for (size_t factor = 0; factor < parts.factors.size(); ++factor) {
    const std::optional<NodeId> offset = parts.factors[factor].offset;
    offset_multiples[factor] = offset ? known_multiple(graph, *offset) : kVectorBytes;
    if (!offset) continue;
    const std::vector<bool> is_used = reachable(graph, {&*offset, 1});
    for (size_t i = 0; i < parts.first_epilogue_array; ++i)
      offset_arrays[factor] |= is_used[graph.arrays()[i].node] ? 1U << i : 0;
  }
  for (size_t i = 0; i < parts.first_epilogue_array; ++i)
    positions |= graph.arrays()[i].storage.addressed ? 1U << i : 0;
  for (const Node& node : graph.nodes()) {
    if (node.primitive != Primitive::load) continue;
    const uint32_t array = graph.nodes()[node.operands[0]].index();
    if (array < parts.first_epilogue_array) positions &= ~(1U << array);
  }
}

void plan(const Prepared& prepared, const OperandViews& operands, Planner& planner) {
  const Plan own(prepared, operands.views(), planner);
  KernelLaunch& launch =
      planner.add_launch(prepared.kernel, AnySpec(own.spec()), own.blocks(),
                         planner.sizes().dense(prepared.attention.result, DType::u8).count());
  own.write(launch);
  operands.bind(launch);
  planner.reserve_partials(own.partial_bytes());
  if (planner.wants_summaries()) launch.summary = own.summary();
}

}  // namespace ocblas::templates::attention
