#include "ptxgen/sim/cluster.hpp"

#include "ptxgen/sim/trap.hpp"
#include "ptxgen/text.hpp"

namespace ocblas::ptxgen::sim {

Cluster::Mbarrier& Cluster::find(uint64_t mbarrier) {
  const auto found = mbarriers_.find(mbarrier);
  if (found == mbarriers_.end())
    throw Trap(TrapKind::unwritten_read, "an mbarrier is used before it is set up");
  return found->second;
}

void Cluster::init_mbarrier(uint32_t rank, uint32_t mbarrier, uint32_t arrivals) {
  mbarriers_[address_in(rank, mbarrier)] = {arrivals};
}

void Cluster::expect_bytes(uint32_t rank, uint32_t mbarrier, uint32_t bytes) {
  Mbarrier& own = find(address_in(rank, mbarrier));
  --own.arrivals;
  own.bytes += bytes;
}

void Cluster::send(uint32_t address, std::span<const std::byte> bytes, uint32_t mbarrier) {
  Mbarrier& peer = find(mbarrier);
  if (!peer.is_published)
    throw Trap(TrapKind::shared_race, "a block that may not have started is sent to");
  if (address % bytes.size() != 0)
    throw Trap(TrapKind::misaligned,
               format_text("{} bytes are sent to {:#x}", bytes.size(), address));
  peer.bytes -= std::ssize(bytes);
  peer.sent.emplace_back(address % (1U << kRankShift), std::vector(bytes.begin(), bytes.end()));
}

void Cluster::meet() {
  for (auto& [address, mbarrier] : mbarriers_) mbarrier.is_published = true;
}

void Cluster::deliver(uint32_t mbarrier) {
  for (uint32_t rank = 0; rank < shared_.size(); ++rank) {
    const Mbarrier& own = find(address_in(rank, mbarrier));
    if (own.arrivals != 0 || own.bytes != 0) {
      throw Trap(
          TrapKind::divergent_barrier,
          format_text("an mbarrier is {} arrivals and {} bytes short", own.arrivals, own.bytes));
    }
    for (const auto& [address, bytes] : own.sent) shared_[rank].receive(address, bytes);
    mbarriers_.erase(address_in(rank, mbarrier));
  }
}

void Cluster::end() const {
  for (const auto& [address, mbarrier] : mbarriers_) {
    if (!mbarrier.sent.empty())
      throw Trap(TrapKind::out_of_bounds, "a block that may have ended is sent to");
  }
}

}  // namespace ocblas::ptxgen::sim
