#include "support/heap_counter.hpp"

#include <cstdlib>
#include <new>

namespace {
thread_local int64_t allocations = 0;
thread_local int64_t releases = 0;
}  // namespace

int64_t ocblas::test::heap_allocations() { return allocations; }
int64_t ocblas::test::live_heap_blocks() { return allocations - releases; }

void* operator new(size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  ++allocations;
  return std::malloc(bytes == 0 ? 1 : bytes);
}

void* operator new(size_t bytes) {
  if (void* memory = operator new(bytes, std::nothrow)) return memory;
  throw std::bad_alloc();
}

void operator delete(void* memory) noexcept {
  if (memory != nullptr) ++releases;
  std::free(memory);
}
void operator delete(void* memory, size_t /*bytes*/) noexcept { operator delete(memory); }
