#include "templates/reduce/plan.hpp"

#include <algorithm>
#include <bit>

#include "templates/common/elements.hpp"
#include "templates/common/indexing.hpp"
#include "templates/reduce/parameters.hpp"
#include "templates/reduce/thread_group.hpp"
#include "templates/tuning/h100.hpp"

namespace ocblas::templates::reduce {
namespace {

using namespace h100::reduce;
using ptxgen::kWarpSize;

int64_t power_of_two_from(int64_t n) {
  return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(n)));
}

}  // namespace

Plan::Plan(const Problem& problem, const Profile& profile, Hardware hardware)
    : profile_(profile),
      hardware_(hardware),
      spec_{
          .sm = static_cast<uint16_t>(hardware.target.sm), .block_threads = 1, .group_threads = 1},
      layout_(problem, profile, spec_),
      slots_(layout_.kept().count() / spec_.rows_per_slot()),
      vectors_(layout_.reduced().count() / (spec_.is_across ? 1 : spec_.vector_length)) {
  if (spec_.is_across) {
    plan_across();
  } else if (!try_held_along()) {
    loop_along();
  }
}

int64_t Plan::tiles() const { return divide_up(slots_, spec_.slots()); }

int64_t Plan::row_partial_bytes() const {
  return reduce::partial_bytes(profile_.partial_bytes * spec_.rows_per_slot());
}

size_t Plan::partial_bytes() const {
  return spec_.form == Form::split
             ? static_cast<size_t>(blocks() * spec_.slots() * row_partial_bytes())
             : 0;
}

bool Plan::prefers_separate_passes() const {
  const bool is_wide = vectors_ * spec_.slots() > kSeparatePassVectors;
  return profile_.passes > 1 && spec_.form == Form::looped && is_wide &&
         2 * blocks() < hardware_.multiprocessors;
}

/// Returns how many vectors a thread may take at a time, as registers and compile time allow.
int Plan::most_vectors() const {
  const int elements = std::min(2 * kHeldWords / std::max(profile_.held_words, 1),
                                kMostInstructions / std::max(profile_.cost, 1));
  return std::clamp(
      static_cast<int>(std::bit_floor(static_cast<unsigned>(elements / spec_.vector_length))), 1,
      16);
}

/// An element of 16 bytes that lies beside the next one is a whole vector.
bool Plan::takes_single_elements() const {
  return spec_.vector_length == 1 && !layout_.has_adjacent_vectors(spec_);
}

/// Each element before and after a ragged row's vectors needs a thread.
int Plan::fewest_members() const { return spec_.is_ragged ? 2 * spec_.vector_length : 1; }

bool Plan::fits_shared_memory() const {
  // A split kernel takes this much twice.
  constexpr int64_t kBytes = 22 << 10;
  const int64_t warps = spec_.whole_group() / spec_.lanes();
  return warps == 1 || warps * spec_.slots() * row_partial_bytes() <= kBytes;
}

/// `members` may be more than a block's threads if there are clusters.
void Plan::set_group(int64_t members, int64_t block_threads) {
  for (;; members /= 2, block_threads = std::max<int64_t>(block_threads / 2, kWarpSize)) {
    spec_.block_threads = static_cast<uint16_t>(block_threads);
    spec_.group_threads = static_cast<uint16_t>(std::min(members, block_threads));
    spec_.cluster_blocks = static_cast<uint8_t>(members / spec_.group_threads);
    if (fits_shared_memory()) return;
  }
}

int64_t Plan::members_along() const {
  const bool is_reused = profile_.passes > 1;
  const bool takes_many =
      takes_single_elements() ||
      (is_reused && vectors_ > kLongRowVectors &&
       2 * kVectorsPerThread * spec_.vector_length * profile_.held_words <= kHeldWords);
  // Neighbouring lanes read whole sectors, and whole lines where that costs no extra exchange.
  const int64_t lanes =
      takes_single_elements()
          ? 1
          : std::min<int64_t>(power_of_two_from(vectors_ + 1) / 2, is_reused ? 4 : 16);
  const int64_t members =
      std::max({power_of_two_from(divide_up(
                    vectors_, std::min((takes_many ? 2 : 1) * kVectorsPerThread, most_vectors()))),
                lanes, int64_t{fewest_members()}});
  // Few rows are spread over more threads, which is what shortens a small call.
  const bool are_few = slots_ * members < int64_t{hardware_.multiprocessors} * kFewestThreads;
  if (!are_few || vectors_ <= 4) return members;
  return std::max<int64_t>(members, vectors_ <= kWarpSize            ? kWarpSize
                                    : vectors_ <= kSmallBlockThreads ? kSmallBlockThreads
                                                                     : kWideBlockThreads);
}

bool Plan::try_held_along() {
  const bool is_reused = profile_.passes > 1;
  const int64_t members = members_along();
  int64_t block = std::clamp<int64_t>(
      members, spec_.vector_length <= 2 ? kBlockThreads : kSmallBlockThreads, kWideBlockThreads);
  const bool has_cluster = hardware_.target.has(ptxgen::kClusters) && (is_reused || slots_ < 8);
  // A ragged row's cluster waits long for its merge, and four narrow blocks hide that better than
  // two.
  if (spec_.is_ragged && is_reused && has_cluster && members > block &&
      members <= kBlockThreads * hardware_.max_cluster_blocks)
    block = kBlockThreads;
  const int64_t most_members = block * (has_cluster ? hardware_.max_cluster_blocks : 1);
  if (!is_reused && members > most_members) return false;
  set_group(std::min(members, most_members), block);
  const int64_t needed = divide_up(vectors_, spec_.whole_group());
  if (needed > most_vectors()) return false;

  // Few counts make few kernels, but a spare vector takes registers from a wide row.
  const bool is_fine = is_reused && members >= kBlockThreads && needed * spec_.vector_length > 16;
  const int64_t step = std::max<int64_t>(power_of_two_from(needed) / (is_fine ? 4 : 2), 1);
  spec_.vectors_per_thread = static_cast<uint8_t>(divide_up(needed, step) * step);
  spec_.sure_vectors = (spec_.vectors_per_thread - step) & 31;
  if (is_reused && members >= kWideBlockThreads) overlap_rows();
  return true;
}

// A wide block waits for its row and then for its thread group, and memory idles unless a second
// block or a prefetch uses it.
void Plan::overlap_rows() {
  if (spec_.vectors_per_thread * spec_.vector_length * profile_.held_words <= kHeldWords)
    spec_.resident_blocks =
        (2 * kWideBlockThreads / std::max<int>(spec_.block_threads, kBlockThreads)) & 7;
  const auto streamed = static_cast<uint8_t>(layout_.streamed_inputs());
  if (streamed == 0) return;
  ahead_ = divide_up(hardware_.multiprocessors * kPrefetchBytes,
                     vectors_ * kVectorBytes * std::popcount(streamed));
  spec_.prefetched = streamed;
}

void Plan::loop_along() {
  spec_.form = Form::looped;
  spec_.vectors_per_thread = static_cast<uint8_t>(
      std::min((takes_single_elements() ? 2 : 1) * kVectorsPerThread, most_vectors()));
  const bool has_cluster = hardware_.target.has(ptxgen::kClusters) && profile_.passes > 1;
  set_group(int64_t{kWideBlockThreads} * (has_cluster ? hardware_.max_cluster_blocks : 1),
            kWideBlockThreads);
  if (profile_.passes == 1) split(int64_t{hardware_.multiprocessors} * kSplitBlocks);
}

/// A thread takes at most `vectors` at a time.
void Plan::choose_form_across(int64_t vectors) {
  const int64_t needed = divide_up(vectors_, spec_.group_threads);
  spec_.form = needed <= vectors ? Form::held : Form::looped;
  spec_.vectors_per_thread =
      static_cast<uint8_t>(std::min<int64_t>(vectors, needed <= 2                       ? 2
                                                      : needed > 8 && needed <= vectors ? 16
                                                                                        : 8));
}

void Plan::plan_across() {
  const int64_t line = power_of_two_from(layout_.kept().sizes[0] / spec_.vector_length);
  if (profile_.passes > 1) {
    const int64_t slots = std::min<int64_t>(line, 8);
    const int64_t members =
        std::min(power_of_two_from(divide_up(vectors_, std::min(most_vectors(), 8))),
                 kWideBlockThreads / slots);
    set_group(members, std::max<int64_t>(members * slots, kBlockThreads));
    return choose_form_across(most_vectors());
  }
  const int64_t vectors = std::min(std::clamp(32 / spec_.vector_length, 2, 8), most_vectors());
  int64_t members = power_of_two_from(divide_up(vectors_, vectors));
  if (line >= kWarpSize) {
    // A thread keeps a short row to itself, if there are rows enough.
    const int64_t to_fill = divide_up(int64_t{hardware_.multiprocessors} * kEnoughThreads, slots_);
    members = std::min(members, power_of_two_from(std::max(to_fill, vectors_ / 64)));
  }
  // Only powers of four are used, so that there are fewer kernels.
  if (std::countr_zero(static_cast<uint64_t>(members)) % 2 == 1) members *= 2;
  // A small call is shorter with narrow blocks that hold their rows than with wide ones that split.
  const bool is_small =
      slots_ * vectors_ <= kSmallCallVectors && 2 * vectors_ <= kBlockThreads * vectors;
  const int64_t fewest_slots = is_small ? 2 : line <= 16 ? 8 : 16;
  set_group(std::min(members, kBlockThreads / std::min(line, fewest_slots)), kBlockThreads);
  choose_form_across(vectors);
  if (spec_.form == Form::held) return;

  if (row_partial_bytes() <= 32 && profile_.inputs <= 4 && profile_.cost <= 32)
    spec_.resident_blocks = kResidentBlocks;
  // A broadcast factor of 16 bytes takes as many registers as a vector, and eight such pairs spill.
  if (spec_.vector_length == 1 && !takes_single_elements())
    spec_.vectors_per_thread = std::min<uint8_t>(spec_.vectors_per_thread, 6);
  const int64_t wave = int64_t{hardware_.multiprocessors} * kResidentBlocks;
  split(8 * (wave / tiles() * tiles()) >= 7 * wave ? wave : 8 * wave);
}

void Plan::split(int64_t wanted_blocks) {
  constexpr int kMostSplitsForOneThread = 64;
  const int64_t step = int64_t{spec_.group_threads} * spec_.vectors_per_thread;
  const int64_t iterations = divide_up(vectors_, step);
  const int64_t most_blocks = int64_t{kMaxPartialBytes} / (spec_.slots() * row_partial_bytes());
  const int64_t splits = std::min({std::min(wanted_blocks, most_blocks) / tiles(), iterations,
                                   int64_t{spec_.group_threads} * kMostSplitsForOneThread});
  if (splits < 2 || iterations <= 2 || tiles() > kMaxTickets) return;
  spec_.form = Form::split;
  split_vectors_ = divide_up(iterations, splits) * step;
  splits_ = divide_up(vectors_, split_vectors_);
}

void Plan::write(KernelArguments& arguments, std::span<const ptxgen::Type> scalar_types) const {
  const Space& kept = layout_.kept();
  const Space& reduced = layout_.reduced();
  // The axis that the vectors lie along is counted in vectors.
  const auto sizes_of = [&](const Space& space, bool has_vectors) {
    std::array<int64_t, kMaxRank - 1> sizes;
    for (size_t axis = 0; axis < sizes.size(); ++axis)
      sizes[axis] = axis < space.rank ? space.sizes[axis] : 1;
    if (has_vectors) sizes[0] >>= log2_of(spec_.vector_length);
    return sizes;
  };
  const int64_t tile_count = spec_.form == Form::split ? tiles() : 0;
  Parameters<ArgumentPacker> parameters{.tickets = 0,
                                        .partials = 0,
                                        .splits = splits_,
                                        .tiles = tile_count,
                                        .split_vectors = split_vectors_,
                                        .tile_divisor = tile_count,
                                        .slots = slots_,
                                        .length = reduced.count(),
                                        .kept = sizes_of(kept, spec_.is_across),
                                        .reduced = sizes_of(reduced, !spec_.is_across),
                                        .slots_ahead = ahead_};
  ArgumentPacker packer = arguments.packer(scalar_types, kept.operand_count);
  parameters.walk(packer, spec_);

  for (size_t array = 0; array < kept.operand_count; ++array) {
    arguments.address(array) = layout_.address(array);
    for (size_t axis = 0; axis < spec_.kept_rank; ++axis)
      arguments.set_stride(array, axis, kept.storage[array].strides[axis]);
    for (size_t axis = 0; axis < spec_.reduced_rank; ++axis)
      arguments.set_stride(array, spec_.kept_rank + axis, reduced.storage[array].strides[axis]);
  }
}

}  // namespace ocblas::templates::reduce
