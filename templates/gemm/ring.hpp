#pragma once

#include <functional>

#include "templates/gemm/boxes.hpp"

namespace ocblas::templates::gemm {

int stage_bytes(const Spec& spec);

/// A place in the ring.
struct Turn {
  ptxgen::Value stage;
  ptxgen::Value parity;
};

/// Stages of shared memory that TMA fills and warpgroups empty. Each holds one step of A and of
/// the Bs, in lines of 128 bytes.
class Ring {
 public:
  /// The first of `maps` are the factors'.
  Ring(ptxgen::Builder& builder, const Spec& spec, std::span<const Mapped> maps);

  /// For one thread, before the mbarriers are published.
  void set_up() const;
  /// Gives the turn after the item's last.
  Turn for_each_step(const Item& item, Turn first,
                     const std::function<void(ptxgen::Value step, Turn)>& body) const;

  /// For the one thread that fills.
  void fill(const Item& item, ptxgen::Value step, Turn turn) const;
  /// For that thread too: waits until every warp of the cluster has released every stage.
  void drain(Turn next) const;

  /// The stage's address, once it is full.
  ptxgen::Value take(Turn turn) const;
  /// For a whole warp: it has done with the stage before this one.
  void release_before(Turn turn, ptxgen::Value condition) const;

 private:
  void load(size_t factor, const Item& item, ptxgen::Value step, ptxgen::Value stage) const;
  ptxgen::Value filled(ptxgen::Value stage) const { return mbarriers_ + stage * 16; }
  ptxgen::Value emptied(ptxgen::Value stage) const { return filled(stage) + 8; }

  ptxgen::Builder& builder_;
  const Spec& spec_;
  std::span<const Mapped> maps_;
  ptxgen::Value stages_;
  ptxgen::Value mbarriers_;
};

}  // namespace ocblas::templates::gemm
