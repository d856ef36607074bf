// These are libFuzzer's entry points, for the target that OCBLAS_FUZZ_TARGET names.

#include <cstdint>

#include "fuzz/targets.hpp"

constexpr const ocblas::fuzz::Target& kTarget = ocblas::fuzz::OCBLAS_FUZZ_TARGET;

extern "C" {

size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t most);

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  kTarget.run({reinterpret_cast<const char*>(data), size});
  return 0;
}

/// Fresh samples take the place of a stored corpus and a dictionary.
size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t most, unsigned seed) {
  if (seed % 8 != 0) return LLVMFuzzerMutate(data, size, most);
  std::mt19937 random(seed);
  return kTarget.sample(random).copy(reinterpret_cast<char*>(data), most);
}
}
