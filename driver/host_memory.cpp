#include "driver/host_memory.hpp"

#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <cerrno>
#include <cstdint>

namespace ocblas::driver {

bool is_unreadable_on_host(const void* pointer, size_t bytes) {
  const auto first = std::bit_cast<uintptr_t>(pointer);
  std::array<char, 2> sink{};
  const iovec local{sink.data(), sink.size()};
  const std::array<iovec, 2> ends{
      {{std::bit_cast<void*>(first), 1}, {std::bit_cast<void*>(first + bytes - 1), 1}}};
  const ssize_t copied = process_vm_readv(getpid(), &local, 1, ends.data(), ends.size(), 0);
  // Any other error is a sandbox that forbids the call, and proves nothing.
  return copied == 1 || (copied < 0 && errno == EFAULT);
}

}  // namespace ocblas::driver
