#pragma once

#include <cstdint>

namespace ocblas::test {

/// Returns how often this thread has called operator new, in a program that links heap_counter.cpp.
int64_t heap_allocations();
/// Returns that count, less the thread's calls of operator delete.
int64_t live_heap_blocks();

}  // namespace ocblas::test
