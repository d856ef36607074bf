#include "templates/reduce/plan.hpp"

#include <algorithm>
#include <bit>

#include "templates/axes.hpp"
#include "templates/elements.hpp"
#include "templates/reduce/team.hpp"

namespace ocblas::templates::reduce {
namespace {

// The figures here are tuned on an H100.

using ptxgen::kWarpSize;

constexpr int kBlockThreads = 256;
constexpr int kWideBlockThreads = 512;
/// With so many of a row in each thread, two wide blocks fit a multiprocessor.
constexpr int kHeldWords = 32;
/// How far the prefetches run ahead, for each multiprocessor. Four times as far overflows the
/// cache.
constexpr int64_t kPrefetchBytes = 32 << 10;

int64_t power_of_two_from(int64_t n) {
  return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(n)));
}

}  // namespace

Plan::Plan(const Problem& problem, const Profile& profile, Hardware hardware)
    : profile_(profile),
      hardware_(hardware),
      spec_{.sm = static_cast<uint16_t>(hardware.target.sm), .block_threads = 1, .team_threads = 1},
      layout_(problem, profile, spec_),
      slots_(layout_.kept().count() / spec_.rows_per_slot()),
      runs_(layout_.reduced().count() / (spec_.is_across ? 1 : spec_.run_length)) {
  if (spec_.is_across) {
    plan_across();
  } else if (!try_held_along()) {
    loop_along();
  }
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
  const bool is_wide = runs_ * spec_.slots() > 1 << 16;
  return profile_.sweeps > 1 && spec_.form == Form::looped && is_wide &&
         2 * blocks() < hardware_.multiprocessors;
}

/// That a thread takes at a time, as registers and the time to compile allow.
int Plan::most_runs() const {
  constexpr int kInstructions = 8192;
  const int elements = std::min(2 * kHeldWords / std::max(profile_.held_words, 1),
                                kInstructions / std::max(profile_.cost, 1));
  return std::clamp(
      static_cast<int>(std::bit_floor(static_cast<unsigned>(elements / spec_.run_length))), 1, 16);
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

int64_t Plan::members_along() const {
  const bool is_reused = profile_.sweeps > 1;
  const bool takes_many =
      spec_.run_length == 1 ||
      (is_reused && runs_ > 1024 && 8 * spec_.run_length * profile_.held_words <= kHeldWords);
  // Neighbouring lanes read whole sectors, and whole lines where that costs no extra exchange.
  const int64_t lanes = spec_.run_length == 1 ? 1
                                              : std::min<int64_t>(power_of_two_from(runs_ + 1) / 2,
                                                                  is_reused ? 4 : 16);
  const int64_t members =
      std::max({power_of_two_from(divide_up(runs_, std::min(takes_many ? 8 : 4, most_runs()))),
                lanes, int64_t{fewest_members()}});
  // Few rows are spread over more threads, which is what shortens a small call.
  const bool are_few = slots_ * members < int64_t{hardware_.multiprocessors} * 64;
  if (!are_few || runs_ <= 4) return members;
  return std::max<int64_t>(members, runs_ <= kWarpSize ? kWarpSize
                                    : runs_ <= 128     ? 128
                                                       : kWideBlockThreads);
}

bool Plan::try_held_along() {
  const bool is_reused = profile_.sweeps > 1;
  const int64_t members = members_along();
  const int64_t block =
      std::clamp<int64_t>(members, spec_.run_length <= 2 ? kBlockThreads : 128, kWideBlockThreads);
  const bool has_cluster = hardware_.target.has(ptxgen::kClusters) && (is_reused || slots_ < 8);
  const int64_t most_members = block * (has_cluster ? hardware_.max_cluster_blocks : 1);
  if (!is_reused && members > most_members) return false;
  set_team(std::min(members, most_members), block);
  const int64_t needed = divide_up(runs_, spec_.whole_team());
  if (needed > most_runs()) return false;

  // Few counts make few kernels, but a spare run takes registers from a wide row.
  const bool is_fine = is_reused && members >= kBlockThreads && needed * spec_.run_length > 16;
  const int64_t step = std::max<int64_t>(power_of_two_from(needed) / (is_fine ? 4 : 2), 1);
  spec_.runs_per_thread = static_cast<uint8_t>(divide_up(needed, step) * step);
  spec_.sure_runs = (spec_.runs_per_thread - step) & 31;
  if (is_reused && block == kWideBlockThreads) overlap_rows();
  return true;
}

// A wide block waits for its row, then for its team, and memory idles unless something else asks.
void Plan::overlap_rows() {
  if (spec_.runs_per_thread * spec_.run_length * profile_.held_words <= kHeldWords)
    spec_.resident_blocks = 2;
  const auto streamed = static_cast<uint8_t>(layout_.streamed_inputs());
  if (streamed == 0) return;
  ahead_ = divide_up(hardware_.multiprocessors * kPrefetchBytes,
                     runs_ * kVectorBytes * std::popcount(streamed));
  spec_.prefetched = streamed;
}

void Plan::loop_along() {
  spec_.form = Form::looped;
  spec_.runs_per_thread =
      static_cast<uint8_t>(std::min(spec_.run_length == 1 ? 8 : 4, most_runs()));
  const bool has_cluster = hardware_.target.has(ptxgen::kClusters) && profile_.sweeps > 1;
  set_team(int64_t{kWideBlockThreads} * (has_cluster ? hardware_.max_cluster_blocks : 1),
           kWideBlockThreads);
  if (profile_.sweeps == 1) split(int64_t{hardware_.multiprocessors} * 16);
}

/// A thread takes at most `runs` at a time.
void Plan::choose_form_across(int64_t runs) {
  const int64_t needed = divide_up(runs_, spec_.team_threads);
  spec_.form = needed <= runs ? Form::held : Form::looped;
  spec_.runs_per_thread =
      static_cast<uint8_t>(std::min<int64_t>(runs, needed <= 2                    ? 2
                                                   : needed > 8 && needed <= runs ? 16
                                                                                  : 8));
}

void Plan::plan_across() {
  const int64_t line = power_of_two_from(layout_.kept().sizes[0] / spec_.run_length);
  if (profile_.sweeps > 1) {
    const int64_t slots = std::min<int64_t>(line, 8);
    const int64_t members = std::min(power_of_two_from(divide_up(runs_, std::min(most_runs(), 8))),
                                     kWideBlockThreads / slots);
    set_team(members, std::max<int64_t>(members * slots, kBlockThreads));
    return choose_form_across(most_runs());
  }
  const int64_t runs = std::min(std::clamp(32 / spec_.run_length, 2, 8), most_runs());
  int64_t members = power_of_two_from(divide_up(runs_, runs));
  if (line >= kWarpSize) {
    // A thread keeps a short row to itself, if there are rows enough.
    const int64_t to_fill = divide_up(int64_t{hardware_.multiprocessors} * 512, slots_);
    members = std::min(members, power_of_two_from(std::max(to_fill, runs_ / 64)));
  }
  if (std::countr_zero(static_cast<uint64_t>(members)) % 2 == 1) members *= 2;  // for fewer kernels
  set_team(std::min(members, kBlockThreads / std::min<int64_t>(line, line <= 16 ? 8 : 16)),
           kBlockThreads);
  choose_form_across(runs);
  if (spec_.form == Form::held) return;

  // One full wave is best. A part of one, or a wave and a bit, leaves memory idle.
  constexpr int kResident = 4;
  if (row_record_bytes() <= 32 && profile_.inputs <= 4 && profile_.cost <= 32)
    spec_.resident_blocks = kResident;
  const int64_t wave = int64_t{hardware_.multiprocessors} * kResident;
  split(8 * (wave / tiles() * tiles()) >= 7 * wave ? wave : 8 * wave);
}

void Plan::split(int64_t wanted_blocks) {
  constexpr int kMostPartsForOneThread = 64;
  const int64_t step = int64_t{spec_.team_threads} * spec_.runs_per_thread;
  const int64_t passes = divide_up(runs_, step);
  const int64_t most_blocks = int64_t{kMaxRecordBytes} / (spec_.slots() * row_record_bytes());
  const int64_t parts = std::min({std::min(wanted_blocks, most_blocks) / tiles(), passes,
                                  int64_t{spec_.team_threads} * kMostPartsForOneThread});
  if (parts < 2 || passes <= 2 || tiles() > kMaxTickets) return;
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
  if (spec_.form == Form::split) {
    put(0, 0, parts_, tiles(), part_runs_);
    Axes::append_arguments(all, tiles(), 32);
  }
  put(slots_, reduced.count());
  const std::array<std::pair<const Space*, size_t>, 2> groups{
      {{&kept, spec_.kept_rank}, {&reduced, spec_.reduced_rank}}};
  for (const auto& [space, rank] : groups) {
    const int64_t run_length = (space == &kept) == spec_.is_across ? spec_.run_length : 1;
    for (size_t axis = 0; axis + 1 < rank; ++axis)
      Axes::append_arguments(
          all, axis < space->rank ? space->sizes[axis] / (axis == 0 ? run_length : 1) : 1,
          spec_.index_bits);
  }
  arguments.first_scalar = all.size();
  all.resize(all.size() + profile_.scalars);
  if (spec_.prefetched != 0) put(ahead_);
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
