// Holds the operand types, features and PTX text of each fixed instruction.

#include "ptxgen/ir/fixed_forms.hpp"

#include <algorithm>

#include "ptxgen/ir/target.hpp"

namespace ocblas::ptxgen {

const FixedForm& form_of(Opcode opcode) {
  using enum Opcode;
  using enum Type;
  // The table is never destroyed, so that it works in a user's static destructors.
  // clang-format off
  static const auto& forms = *new std::vector<FixedForm>{
      {prefetch, {u64}, 0, "prefetch.global.L2 [$0]"},
      {barrier, {}, 0, "bar.sync 0"},
      {warp_barrier, {}, 0, "bar.warp.sync 0xFFFFFFFF"},
      {wait_for_previous_grid, {}, kDependentLaunch, "griddepcontrol.wait"},

      {copy_element, {u32, u64, u32, u32}, kAsyncCopies, "cp.async.ca.shared.global [$0], [$1], $2, $3"},
      {copy_vector, {u32, u64, u32, u32}, kAsyncCopies, "cp.async.cg.shared.global [$0], [$1], $2, $3"},
      {commit_copies, {}, kAsyncCopies, "cp.async.commit_group"},
      {wait_for_copies, {u32}, kAsyncCopies, "cp.async.wait_group $0"},

      {cluster_arrive, {}, kClusters, "barrier.cluster.arrive.relaxed.aligned"},
      {cluster_wait, {}, kClusters, "barrier.cluster.wait.aligned"},
      {init_mbarrier, {u32, u32}, kClusters, "mbarrier.init.shared::cta.b64 [$0], $1"},
      {publish_mbarriers, {}, kClusters, "fence.mbarrier_init.release.cluster"},
      {expect_bytes, {u32, u32}, kClusters, "mbarrier.arrive.expect_tx.shared::cta.b64 _, [$0], $1"},
      {arrive, {u32}, kClusters, "mbarrier.arrive.shared::cluster.b64 _, [$0]"},
      {wait_for_mbarrier, {u32, u32}, kClusters, "{ .reg .pred done; again: mbarrier.try_wait.parity.shared::cta.b64 done, [$0], $1; @!done bra again; }"},

      {prefetch_tensor_map, {u64}, kWgmma, "prefetch.tensormap [$0]"},
      {load_tile, {u32, u32, u64, s32, s32, s32}, kWgmma, "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes [$0], [$2, {$3, $4, $5}], [$1]"},
      {load_tile_to_all, {u32, u32, u64, s32, s32, s32, u16}, kWgmma, "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [$0], [$2, {$3, $4, $5}], [$1], $6"},
      {load_far_tile, {u32, u32, u64, s32, s32, s32, s32}, kWgmma, "cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::bytes [$0], [$2, {$3, $4, $5, $6}], [$1]"},
      {store_far_tile, {u32, u64, s32, s32, s32, s32}, kWgmma, "cp.async.bulk.tensor.4d.global.shared::cta.bulk_group [$1, {$2, $3, $4, $5}], [$0]"},
      {store_tile, {u32, u64, s32, s32, s32}, kWgmma, "cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [$1, {$2, $3, $4}], [$0]"},
      {commit_tiles, {}, kWgmma, "cp.async.bulk.commit_group"},
      {wait_for_tiles, {u32}, kWgmma, "cp.async.bulk.wait_group.read $0"},
      {publish_shared, {}, kWgmma, "fence.proxy.async.shared::cta"},

      {wgmma_fence, {}, kWgmma, "wgmma.fence.sync.aligned"},
      {commit_wgmmas, {}, kWgmma, "wgmma.commit_group.sync.aligned"},
      {wait_for_wgmmas, {u32}, kWgmma, "wgmma.wait_group.sync.aligned $0"},
      {take_registers, {u32}, kWgmma, "setmaxnreg.inc.sync.aligned.u32 $0"},
      {yield_registers, {u32}, kWgmma, "setmaxnreg.dec.sync.aligned.u32 $0"},
  };
  // clang-format on
  return *std::ranges::find(forms, opcode, &FixedForm::opcode);
}

}  // namespace ocblas::ptxgen
