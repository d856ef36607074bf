#pragma once

#include <cstdint>
#include <string>
#include <vector>

/// A libcuda.so.1 that runs nothing, to stand for drivers and GPUs that we do not have.
namespace ocblas::test {

struct FakeMemory {
  uint64_t start;
  uint64_t size;
  unsigned access = 3;
  bool is_mapped = false;  ///< by cuMemMap, inside a reservation of all addresses
};

struct FakeDriver {
  int version = 13000;
  int version_result = 0;
  int init_result = 0;
  int devices = 2;
  int sm = 90;
  bool pageable_access = false;
  int load_result = 0;
  std::string jit_log;
  int launch_result = 0;
  uint64_t context_generation = 1;  ///< a device reset adds one
  std::vector<FakeMemory> memory;

  std::string last_ptx;
  int dependent_launches = 0;
  int allocations = 0;
  int live_modules = 0;
  int primary_references = 0;
  int pushed_contexts = 0;
};

__attribute__((visibility("default"))) FakeDriver& fake_driver();

}  // namespace ocblas::test
