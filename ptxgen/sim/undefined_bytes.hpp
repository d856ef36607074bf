// Follows undefined values through global memory.
//
// wgmma may read shared memory that holds no current data, as long as nothing uses the accumulators
// that it feeds. A split-k kernel also stores such accumulators as partial results, loads them back
// and then drops them. So an undefined value is a fault if a launch stores it and never loads it.

#pragma once

#include <cstddef>
#include <cstdint>
#include <map>

namespace ocblas::ptxgen::sim {

/// No access is wider than a vector, and none crosses from one aligned vector into the next.
inline constexpr uint32_t kVectorBytes = 16;

/// Has one bit for each byte of an access, which is set if that byte is undefined.
using ByteMask = uint32_t;

constexpr ByteMask all_of(size_t bytes) { return (ByteMask{1} << bytes) - 1; }

class UndefinedBytes {
 public:
  void store(uint64_t address, size_t bytes, ByteMask undefined);
  ByteMask load(uint64_t address, size_t bytes);
  /// Traps if the launch, which has now ended, left an undefined value as a result.
  void check_results() const;

 private:
  struct Vector {
    ByteMask undefined = 0;
    ByteMask never_loaded = 0;
  };

  std::map<uint64_t, Vector> vectors_;
};

}  // namespace ocblas::ptxgen::sim
