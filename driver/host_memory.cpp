#include "driver/host_memory.hpp"

#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include <bit>
#include <cerrno>
#include <cstdint>

namespace ocblas::driver {
namespace {

// These need Linux 5.14. They fault the pages in, which the copy is about to do anyway.
constexpr int kPopulateRead = 22;
constexpr int kPopulateWrite = 23;

bool is_unreadable(uintptr_t address) {
  char sink = 0;
  const iovec local{&sink, 1};
  const iovec remote{std::bit_cast<void*>(address), 1};
  // Any other error is a sandbox that forbids the call, and proves nothing.
  return process_vm_readv(getpid(), &local, 1, &remote, 1, 0) < 0 && errno == EFAULT;
}

}  // namespace

bool is_inaccessible_on_host(const void* pointer, size_t bytes, Access access) {
  static const bool can_populate = madvise(nullptr, 0, kPopulateRead) == 0;
  const auto first = std::bit_cast<uintptr_t>(pointer);
  if (!can_populate) return is_unreadable(first) || is_unreadable(first + bytes - 1);
  const uintptr_t page = first & -static_cast<uintptr_t>(sysconf(_SC_PAGESIZE));
  const int advice = access == Access::write ? kPopulateWrite : kPopulateRead;
  return madvise(std::bit_cast<void*>(page), first + bytes - page, advice) != 0;
}

}  // namespace ocblas::driver
