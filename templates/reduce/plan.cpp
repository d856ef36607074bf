#include "templates/reduce/plan.hpp"

#include <algorithm>
#include <bit>

#include "templates/axes.hpp"
#include "templates/reduce/team.hpp"

namespace ocblas::templates::reduce {
namespace {

// The figures here are tuned on an H100.

using ptxgen::kMaxBlockThreads;
using ptxgen::kWarpSize;

constexpr int kBlockThreads = 256;

int64_t divide_up(int64_t a, int64_t b) { return (a - 1) / b + 1; }

int64_t power_of_two_from(int64_t n) {
  return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(n)));
}

}  // namespace

Plan::Plan(const Problem& problem, const Profile& profile, Hardware hardware)
    : profile_(profile),
      hardware_(hardware),
      spec_{.sm = static_cast<uint16_t>(hardware.sm), .block_threads = 1, .team_threads = 1},
      layout_(problem, profile, spec_),
      slots_(layout_.kept().count() / spec_.rows_per_slot()),
      runs_(layout_.reduced().count() / (spec_.is_across ? 1 : spec_.run_length)) {
  if (spec_.is_across) {
    plan_across();
  } else if (!try_held_along()) {
    loop_along();
  }
  spec_.group = 0 & 1;
  if (0 != 0) spec_.prefetched = static_cast<uint8_t>(layout_.streamed_inputs());
  spec_.resident_blocks = static_cast<uint8_t>(spec_.resident_blocks);
}

int64_t Plan::tiles() const { return divide_up(slots_, spec_.slots()); }

int64_t Plan::row_record_bytes() const {
  return reduce::record_bytes(profile_.record_bytes * spec_.rows_per_slot());
}

size_t Plan::record_bytes() const {
  return spec_.form == Form::split
             ? static_cast<size_t>(blocks() * spec_.slots() * row_record_bytes())
             : 0;
}

bool Plan::is_better_apart() const {
  const int64_t passes = runs_ / (int64_t{spec_.whole_team()} * spec_.runs_per_thread);
  return profile_.sweeps > 1 && passes >= 32 && 2 * blocks() < hardware_.multiprocessors;
}

/// That a thread takes at a time, as registers and the time to compile allow.
int Plan::most_runs() const {
  constexpr int kRegisters = 64;
  constexpr int kInstructions = 8192;
  const int elements = std::min(kRegisters / std::max(profile_.held_words, 1),
                                kInstructions / std::max(profile_.cost, 1));
  return std::clamp(elements / spec_.run_length, 1, 16);
}

/// Each element before and after a ragged row's runs has a thread.
int Plan::fewest_members() const { return spec_.is_ragged ? 2 * spec_.run_length : 1; }

bool Plan::fits_shared_memory() const {
  constexpr int64_t kBytes = 22 << 10;  // a split kernel takes it twice
  const int64_t warps = spec_.whole_team() / spec_.lanes();
  return warps == 1 || warps * spec_.slots() * row_record_bytes() <= kBytes;
}

/// `members` may be more than a block's threads if there are clusters.
void Plan::set_team(int64_t members, int64_t block_threads) {
  for (;; members /= 2, block_threads = std::max<int64_t>(block_threads / 2, kWarpSize)) {
    spec_.block_threads = static_cast<uint16_t>(block_threads);
    spec_.team_threads = static_cast<uint16_t>(std::min(members, block_threads));
    spec_.cluster_blocks = static_cast<uint8_t>(members / spec_.team_threads);
    if (fits_shared_memory()) return;
  }
}

bool Plan::try_held_along() {
  const bool is_reused = profile_.sweeps > 1;
  const int64_t wanted_runs = std::min(spec_.run_length == 1 ? 8 : 4, most_runs());
  int64_t members = power_of_two_from(divide_up(runs_, wanted_runs));
  // Lanes together read whole sectors, and few rows are spread over more threads.
  members =
      std::max({members, int64_t{fewest_members()},
                std::min<int64_t>(power_of_two_from(runs_),
                                  is_reused ? (runs_ >= 4 && spec_.run_length > 2 ? 4 : 1) : 16)});
  while (members < std::min<int64_t>(runs_, 512) &&
         slots_ * members < int64_t{hardware_.multiprocessors} * kBlockThreads)
    members *= 2;

  int64_t block = std::clamp<int64_t>(members, 128, 512);
  const int64_t most_blocks =
      hardware_.has_clusters && (is_reused || slots_ < 8) ? ptxgen::kMaxClusterBlocks : 1;
  if (!is_reused && members > block * most_blocks) return false;
  set_team(std::min(members, block * most_blocks), block);
  const int64_t runs = divide_up(runs_, spec_.whole_team());
  if (runs > most_runs()) return false;
  spec_.sure_runs =
      static_cast<uint8_t>(is_reused ? std::max<int64_t>(runs - (spec_.is_ragged ? 2 : 1), 0) & 31
                                     : 0) &
      31;
  spec_.runs_per_thread =
      static_cast<uint8_t>(is_reused || runs > 4 ? runs : power_of_two_from(runs));
  return true;
}

void Plan::loop_along() {
  spec_.form = Form::looped;
  spec_.runs_per_thread =
      static_cast<uint8_t>(std::min(spec_.run_length == 1 ? 8 : 4, most_runs()));
  if (profile_.sweeps > 1) {
    return set_team(int64_t{512} * (hardware_.has_clusters ? ptxgen::kMaxClusterBlocks : 1), 512);
  }
  const int64_t block = 512;
  set_team(block, block);
  split();
}

void Plan::plan_across() {
  const int64_t block = kBlockThreads;
  const int64_t line = layout_.kept().sizes[0] / spec_.run_length;
  const bool is_reused = profile_.sweeps > 1;
  const int64_t runs =
      std::min(is_reused ? 16 : std::clamp(32 / spec_.run_length, 2, 8), most_runs());
  const int64_t fewest_slots = std::min<int64_t>(power_of_two_from(line), is_reused ? 8 : 16);
  int64_t members = power_of_two_from(divide_up(runs_, runs));
  // Where rows are plenty, a thread keeps its own.
  if (!is_reused && line >= kWarpSize)
    members = std::min(
        members, power_of_two_from(divide_up(int64_t{hardware_.multiprocessors} * 1024, slots_)));
  set_team(std::min(members, block / fewest_slots), block);
  const int64_t needed = divide_up(runs_, spec_.team_threads);
  if (needed <= runs) {
    spec_.runs_per_thread = static_cast<uint8_t>(std::min(power_of_two_from(needed), runs));
    return;
  }
  spec_.form = Form::looped;
  spec_.runs_per_thread = static_cast<uint8_t>(std::min<int64_t>(runs, 8));
  if (!is_reused) split();
}

// Many short blocks keep every multiprocessor busy to the end, but the last one must merge them.
void Plan::split() {
  const int64_t step = int64_t{spec_.team_threads} * spec_.runs_per_thread;
  const int64_t passes = divide_up(runs_, step);
  const int64_t wanted_blocks = int64_t{hardware_.multiprocessors} * 4;
  const int64_t most_blocks = int64_t{kMaxRecordBytes} / (spec_.slots() * row_record_bytes());
  const int64_t parts = std::min(
      {std::min(wanted_blocks, most_blocks) / tiles(), passes, int64_t{spec_.team_threads} * 64});
  if (parts < 2 || passes <= 2 || tiles() > int64_t{kMaxTickets}) return;
  spec_.form = Form::split;
  part_runs_ = divide_up(passes, parts) * step;
  parts_ = divide_up(runs_, part_runs_);
}

void Plan::write(KernelArguments& arguments) const {
  const Space& kept = layout_.kept();
  const Space& reduced = layout_.reduced();
  std::vector<uint64_t>& all = arguments.all;
  all.reserve(16 + 6 * kMaxRank + profile_.scalars + kept.operand_count * (1 + 2 * kMaxRank));
  all.clear();
  const auto put = [&](auto... values) { (all.push_back(static_cast<uint64_t>(values)), ...); };
  const auto put_axis = [&](int64_t size, int bits) {
    const Axes::Arguments axis = Axes::arguments_for(size, bits);
    put(axis.size, axis.multiplier, axis.shift);
  };
  if (spec_.form == Form::split) {
    put(0, 0, parts_, tiles(), part_runs_);
    put_axis(tiles(), 32);
  }
  put(slots_, reduced.count());
  const std::array<std::pair<const Space*, size_t>, 2> groups{
      {{&kept, spec_.kept_rank}, {&reduced, spec_.reduced_rank}}};
  for (const auto& [space, rank] : groups) {
    const int64_t run_length = (space == &kept) == spec_.is_across ? spec_.run_length : 1;
    for (size_t axis = 0; axis + 1 < rank; ++axis)
      put_axis(axis < space->rank ? space->sizes[axis] / (axis == 0 ? run_length : 1) : 1,
               spec_.index_bits);
  }
  arguments.first_scalar = all.size();
  all.resize(all.size() + profile_.scalars);
  put(divide_up(int64_t{4} << 20, runs_ * 16));
  arguments.first_address = all.size();
  arguments.strides = spec_.kept_rank + spec_.reduced_rank;
  for (size_t array = 0; array < kept.operand_count; ++array) {
    put(layout_.address(array));
    for (const auto& [space, rank] : groups) {
      for (size_t axis = 0; axis < rank; ++axis) put(space->storage[array].strides[axis]);
    }
  }
}

}  // namespace ocblas::templates::reduce
