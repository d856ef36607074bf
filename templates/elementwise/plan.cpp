#include "templates/elementwise/plan.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <optional>

#include "templates/common/elements.hpp"
#include "templates/common/indexing.hpp"
#include "templates/elementwise/parameters.hpp"
#include "templates/tuning/h100.hpp"

namespace ocblas::templates::elementwise {

namespace {

using Operand = Space::Operand;

namespace tuned = h100::elementwise;
using tuned::kBlockThreads;

/// Does what divide_up does, without the cost of a division.
int64_t count_chunks(int64_t a, int64_t power_of_two) {
  return (a + power_of_two - 1) >> std::countr_zero(static_cast<uint64_t>(power_of_two));
}

/// Returns how many elements fill 16 bytes of the widest array that is not broadcast along axis 0.
int full_vector_length(const Space& space) {
  int widest = 1;
  for (const Operand& operand : space.operands()) {
    if (operand.strides[0] != 0) widest = std::max(widest, operand.bytes);
  }
  return kVectorBytes >> log2_of(widest);
}

bool is_transposed(const Operand& operand, size_t axis) {
  return operand.strides[axis] != 0 &&
         std::abs(operand.strides[axis]) < std::abs(operand.strides[0]);
}

/// Finds the first array that is faster along another axis than along axis 0, and returns its
/// fastest axis.
std::optional<size_t> second_tile_axis(const Space& space) {
  if (space.sizes[0] < kShortestTileSide) return std::nullopt;
  for (const Operand& operand : space.operands()) {
    std::optional<size_t> fastest;
    for (size_t axis = 1; axis < space.rank; ++axis) {
      if (space.sizes[axis] < kShortestTileSide || !is_transposed(operand, axis)) continue;
      if (!fastest || std::abs(operand.strides[axis]) < std::abs(operand.strides[*fastest]))
        fastest = axis;
    }
    if (fastest) return fastest;
  }
  return std::nullopt;
}

/// Moves the axis to second place. The other axes keep their order.
void make_second(Space& space, size_t axis) {
  const auto move = [&](std::array<int64_t, kMaxRank>& values) {
    std::rotate(values.begin() + 1, values.begin() + axis, values.begin() + axis + 1);
  };
  move(space.sizes);
  for (size_t i = 0; i < space.operand_count; ++i) move(space.storage[i].strides);
}

/// Returns how far the first element is from the start of an aligned vector.
uint64_t phase_of(const Operand& operand, int length) {
  return (operand.address >> log2_of(operand.bytes)) & static_cast<uint64_t>(length - 1);
}

/// Returns how aligned vectors lie in the array along an axis, or nothing if it has none.
std::optional<VectorLayout> layout_along(const Space& space, const Operand& operand, size_t axis,
                                         int length) {
  const int64_t stride = operand.strides[axis];
  if (length == 1) return VectorLayout::forward;
  if (stride == 0) return VectorLayout::broadcast;
  int64_t steps = space.sizes[axis];
  for (size_t other = 0; other < space.rank; ++other)
    steps |= other == axis ? 0 : operand.strides[other];
  if (std::abs(stride) != 1 || (steps & (length - 1)) != 0) return std::nullopt;
  if (phase_of(operand, length) != static_cast<uint64_t>(stride > 0 ? 0 : length - 1))
    return std::nullopt;
  return stride > 0 ? VectorLayout::forward : VectorLayout::backward;
}

int widest_element(const Space& space) {
  return std::ranges::max(space.operands(), {}, &Operand::bytes).bytes;
}

/// Returns true if the kernel gains from large blocks.
bool is_long_and_light(const Space& space, int cost) {
  if (space.count() < tuned::kLargeBlockElements || space.operand_count > 8) return false;
  int streams = 0;
  int bytes = 0;
  for (const Operand& operand : space.operands()) {
    const auto strides = std::span(operand.strides).first(space.rank);
    if (std::ranges::find(strides, 0) != strides.end()) continue;
    ++streams;
    bytes += operand.bytes;
  }
  return streams >= tuned::kLargeBlockStreams && widest_element(space) >= 2 &&
         cost <= std::min(tuned::kLargeBlockCostPerByte * bytes, tuned::kLargeBlockCost);
}

}  // namespace

Spec contiguous_spec(Variant variant, int element_bytes, int sm) {
  return {.sm = static_cast<uint16_t>(sm),
          .block_threads = kBlockThreads,
          .vectors_per_thread = 1,
          .vector_length = static_cast<uint8_t>(kVectorBytes / element_bytes),
          .variant = variant};
}

Plan::Plan(Space& space, const Work& work)
    : space_(space),
      spec_{.sm = static_cast<uint16_t>(work.sm),
            .block_threads = kBlockThreads,
            .vectors_per_thread = 1,
            .vector_length = 1,
            .variant = Variant::strided,
            .rank = kernel_rank(space.rank),
            .index_bits = static_cast<uint8_t>(space.is_wide() ? 64 : 32)} {
  const int length = full_vector_length(space);
  if (work.is_indexed) {
    try_vectors(length, false);
    size_strided(work);
  } else if (const std::optional<size_t> axis = second_tile_axis(space)) {
    make_second(space, *axis);
    // Single narrow elements take more instructions than there is time for, so shorter vectors are
    // tried first.
    const int shortest = widest_element(space) < 4 ? 4 / widest_element(space) : length;
    for (int tried = length; !try_vectors(tried, true);) tried = tried > shortest ? tried / 2 : 1;
    size_tiled();
  } else if (try_vectors(length, false) || !try_contiguous(work.inputs, length)) {
    size_strided(work);
  }
}

bool Plan::try_vectors(int length, bool tiled) {
  Spec spec = spec_;
  for (size_t i = 0; i < space_.operand_count; ++i) {
    const Operand& operand = space_.storage[i];
    const bool transposes = tiled && is_transposed(operand, 1);
    const std::optional<VectorLayout> layout =
        layout_along(space_, operand, transposes ? 1 : 0, length);
    if (!layout || (transposes && layout != VectorLayout::forward)) return false;
    spec.layouts.set(i, transposes ? VectorLayout::strided : *layout);
  }
  spec.vector_length = static_cast<uint8_t>(length);
  spec_ = spec;
  return true;
}

// All outputs must reach a vector boundary at the same element.
bool Plan::try_contiguous(size_t inputs, int length) {
  if (space_.rank > 1) return false;
  Spec spec = contiguous_spec(Variant::aligned, kVectorBytes / length, spec_.sm);
  const uint64_t lead_phase = phase_of(space_.storage[inputs], length);
  for (size_t i = 0; i < space_.operand_count; ++i) {
    const Operand& operand = space_.storage[i];
    if (operand.strides[0] == 0) {
      spec.layouts.set(i, VectorLayout::broadcast);
      continue;
    }
    const uint64_t phase = phase_of(operand, length);
    if (operand.strides[0] != 1 || (i > inputs && phase != lead_phase)) return false;
    if (phase != 0) spec.variant = Variant::shifted;
  }
  spec_ = spec;
  blocks_ = count_chunks(space_.sizes[0], spec.elements_per_block());
  return true;
}

void Plan::size_strided(const Work& work) {
  // An element of 16 bytes is a whole vector.
  if (spec_.vector_length < full_vector_length(space_)) {
    spec_.vectors_per_thread =
        widest_element(space_) <= 2 ? tuned::kNarrowScalarLoads : tuned::kScalarLoads;
    spec_.block_threads = tuned::kScalarBlockThreads;
  } else if (work.is_indexed && space_.count() >= tuned::kManyIndexedElements &&
             work.cost <= tuned::kLightIndexedCost) {
    spec_.vectors_per_thread = 2;
  } else if (is_long_and_light(space_, work.cost)) {
    spec_.block_threads = tuned::kLargeBlockThreads;
  }
  std::copy_n(space_.sizes.begin(), space_.rank, counts_.begin());
  counts_[0] >>= log2_of(spec_.vector_length);
  blocks_ = count_chunks(space_.count(), spec_.elements_per_block());
}

void Plan::size_tiled() {
  const int length = spec_.vector_length;
  const int elements_per_thread =
      tuned::kTiledElements / std::max(length == 1 ? 2 : 1, widest_element(space_) / 4);
  spec_.variant = Variant::tiled;
  spec_.block_threads = length >= 8 ? 2 * kBlockThreads : kBlockThreads;
  spec_.vectors_per_thread = static_cast<uint8_t>(std::max(elements_per_thread / length, 1));

  const int area_bits = log2_of(spec_.elements_per_block());
  const int shortest_side = std::max(length, kShortestTileSide);
  const auto bits_to_cover = [&](size_t axis) {
    return static_cast<int>(std::bit_width(
        static_cast<uint64_t>(std::max<int64_t>(space_.sizes[axis], shortest_side) - 1)));
  };
  // A tile is square, unless an axis is too short for that. Lines that are not aligned waste a
  // sector at each end, which costs most in a store, so those along the leading output are made
  // longer.
  const bool is_long = length == 1 && space_.sizes[1] > 64;
  const int wanted_bits =
      std::max((area_bits + 1) / 2 + (is_long ? 1 : 0), area_bits - bits_to_cover(1));
  side_bits_ = std::min({wanted_bits, bits_to_cover(0), area_bits - log2_of(shortest_side)});

  std::copy_n(space_.sizes.begin(), space_.rank, counts_.begin());
  counts_[0] = count_chunks(counts_[0], int64_t{1} << side_bits_);
  counts_[1] = count_chunks(counts_[1], int64_t{1} << (area_bits - side_bits_));
  blocks_ = 1;
  for (size_t axis = 0; axis < space_.rank; ++axis) blocks_ *= counts_[axis];
}

void Plan::write(KernelArguments& arguments, std::span<const ptxgen::Type> scalar_types) const {
  // A strided kernel counts vectors, so its first stride is that from one vector to the next.
  const int unit = spec_.variant == Variant::strided ? spec_.vector_length : 1;
  Parameters<ArgumentPacker> parameters{space_.count() >> log2_of(unit), {}, side_bits_, {}};
  if (spec_.variant == Variant::tiled) parameters.sizes = {space_.sizes[0], space_.sizes[1]};
  for (size_t axis = 0; axis + 1 < spec_.rank; ++axis)
    parameters.axes[axis] = axis < space_.rank ? counts_[axis] : 1;
  ArgumentPacker packer = arguments.packer(scalar_types, space_.operand_count);
  parameters.walk(packer, spec_);

  for (size_t array = 0; array < space_.operand_count; ++array) {
    const Operand& operand = space_.storage[array];
    arguments.address(array) = operand.address;
    for (size_t axis = 0; axis < arguments.layout().strides; ++axis)
      arguments.set_stride(array, axis, operand.strides[axis] * (axis == 0 ? unit : 1));
  }
}

}  // namespace ocblas::templates::elementwise
