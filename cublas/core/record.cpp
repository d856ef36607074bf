#include "cublas/core/record.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <functional>

namespace ocblas::cublas {
namespace {

Record* open_record() noexcept {
  const char* path = secure_getenv(Record::kVariable);
  if (path == nullptr) return nullptr;
  // A process may outlive the launcher, whose path may then name another program's file.
  std::array<char, 64> target{};
  if (readlink(path, target.data(), target.size() - 1) < 0 ||
      std::string_view(target.data()).find(Record::kFileName) == std::string_view::npos) {
    return nullptr;
  }
  const int file = open(path, O_RDWR | O_CLOEXEC);
  if (file < 0) return nullptr;
  void* memory = mmap(nullptr, sizeof(Record), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  return memory == MAP_FAILED ? nullptr : static_cast<Record*>(memory);
}

/// It is opened as the library loads, before a server gives up its rights.
Record* const record = open_record();

template <size_t kSize>
void keep(std::array<char, kSize>& field, std::string_view text) {
  text.copy(field.data(), kSize - 1);
}

/// Returns null if the call has no row yet and there are already `limit`.
Record::Row* row_for(std::string_view function, std::string_view shape, Status status,
                     std::string_view cause, size_t limit) {
  const std::hash<std::string_view> hash;
  const uint64_t key =
      (hash(function) * 31 + hash(shape) * 17 + static_cast<uint64_t>(status) * 2) | 1;
  for (size_t step = 0; step < record->rows.size(); ++step) {
    Record::Row& row = record->rows[(key / 2 + step) % record->rows.size()];
    uint64_t held = row.key;
    if (held == 0 && record->used_rows >= limit) return nullptr;
    if (held == 0 && row.key.compare_exchange_strong(held, key)) {
      ++record->used_rows;
      row.status = status;
      keep(row.function, function);
      keep(row.shape, shape);
      keep(row.cause, cause);
      return &row;
    }
    if (held == key) return &row;
  }
  return nullptr;
}

}  // namespace

bool is_listing_calls() noexcept { return record != nullptr && record->lists_calls; }

void record_call(std::string_view function, std::string_view shape, Status status,
                 std::string_view cause, uint64_t calls) noexcept {
  if (record == nullptr) return;
  if (!record->was_reached) record->was_reached = true;
  if (!record->lists_calls) return;
  Record::Row* row =
      shape.empty() ? nullptr : row_for(function, shape, status, cause, Record::kMaxShapes);
  if (row == nullptr)
    row = row_for(function, shape.empty() ? "" : "other shapes", status, cause, SIZE_MAX);
  if (row != nullptr) row->calls += calls;
}

}  // namespace ocblas::cublas
