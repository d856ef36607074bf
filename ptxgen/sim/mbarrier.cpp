// Counts an mbarrier's arrivals and bytes, and traps uses whose outcome depends on timing.

#include "ptxgen/sim/mbarrier.hpp"

#include "ptxgen/sim/trap.hpp"
#include "ptxgen/text.hpp"

namespace ocblas::ptxgen::sim {
namespace {

constexpr uint32_t kMaxCount = (1U << 20) - 1;

[[noreturn]] void trap_missed_phase() {
  throw Trap(TrapKind::deadlock,
             "an mbarrier may complete its next phase before a waiting warp has seen this one");
}

}  // namespace

Mbarrier::Mbarrier(Agent agent, const Accessor& by, uint32_t arrivals)
    : agent_(agent),
      init_thread_(by.thread),
      init_time_(by.timeline.now),
      arrivals_(arrivals),
      missing_arrivals_(arrivals) {
  if (arrivals == 0 || arrivals > kMaxCount)
    throw Trap(TrapKind::invalid_operand, format_text("an mbarrier for {} arrivals", arrivals));
}

void Mbarrier::publish(uint32_t warp, uint32_t cluster_barrier) {
  if (is_fenced_ && warp == init_thread_ / kLanes)
    published_at_ = std::min(published_at_, cluster_barrier);
}

bool Mbarrier::is_visible_to(const Accessor& by) const {
  return by.follows(init_thread_, init_time_) ||
         by.timeline.known[kClusterBarrierAgent] >= published_at_;
}

void Mbarrier::arrive(Timeline& timeline, uint32_t expected_bytes, bool is_from_peer) {
  if (expected_bytes > kMaxCount)
    throw Trap(TrapKind::invalid_operand, format_text("{} bytes are expected", expected_bytes));
  if (missing_arrivals_ == 0)
    throw Trap(TrapKind::shared_race, "an mbarrier gets more arrivals than its phase takes");
  if (is_from_peer) last_remote_phase_ = completed_ + 1;
  timeline.release_into(arrived_);
  missing_bytes_ += expected_bytes;
  --missing_arrivals_;
  complete_if_due();
}

// The simulator delivers bytes at once, but on a GPU they may overtake those of an earlier phase.
Phase Mbarrier::receive(const Timeline& sender, uint32_t bytes) {
  const Phase phase{agent_, completed_ + 1};
  if (sender.known[agent_] < last_phase_with_bytes_) {
    throw Trap(TrapKind::shared_race,
               "bytes are sent to an mbarrier whose earlier phase may not have completed");
  }
  last_remote_phase_ = phase.number;
  has_bytes_ = true;
  missing_bytes_ -= bytes;
  complete_if_due();
  return phase;
}

void Mbarrier::complete_if_due() {
  if (missing_arrivals_ != 0 || missing_bytes_ != 0) return;
  for (const auto& [agent, time] : waits_) {
    if (arrived_[agent] < time) trap_missed_phase();
  }
  waits_.clear();
  missing_arrivals_ = arrivals_;
  ++completed_;
  if (std::exchange(has_bytes_, false)) last_phase_with_bytes_ = completed_;
  released_ = arrived_;
  released_.raise(agent_, completed_);
}

// A parity does not say which phase is meant. The wait may return for the first phase of that
// parity that agrees with what the warp knows, so the warp learns of that phase and no later one.
bool Mbarrier::try_wait(Timeline& timeline, uint32_t parity) {
  const uint32_t known = timeline.known[agent_];
  const uint32_t wanted = known % 2 == parity % 2 ? known + 1 : known;
  if (completed_ < wanted) return false;
  if (completed_ > wanted) trap_missed_phase();
  timeline.known.join(released_);
  waits_.emplace_back(threads_of(timeline.warp), timeline.now);
  return true;
}

std::string Mbarrier::shortfall() const {
  return format_text("{} arrivals and {} bytes short", missing_arrivals_, missing_bytes_);
}

}  // namespace ocblas::ptxgen::sim
