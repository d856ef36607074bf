#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <string_view>

#include "cublas/core/abi.hpp"

/// This file counts calls for ocblas-run, in memory that it shares with every process under it. So
/// the counts are whole however a process ends.
namespace ocblas::cublas {

struct Record {
  /// The launcher gives the path of an anonymous file of that name in that variable.
  static constexpr const char* kVariable = "OCBLAS_RUN_RECORD";
  static constexpr const char* kFileName = "ocblas-run-record-1";
  /// Later shapes of a function share one row.
  static constexpr uint32_t kMaxShapes = 12'000;

  struct Row {
    /// This hashes the function, the shape and the status. It is 0 in an unused row.
    std::atomic<uint64_t> key;
    std::atomic<uint64_t> calls;
    Status status;
    std::array<char, 60> function;
    std::array<char, 160> shape;
    /// This is the first call's.
    std::array<char, 272> cause;
  };

  bool lists_calls;
  std::atomic<bool> was_reached;
  std::atomic<uint32_t> used_rows;
  std::array<Row, 1 << 14> rows;
};

/// Says whether anyone will read a call's shape.
bool is_listing_calls() noexcept;

void record_call(std::string_view function, std::string_view shape = {},
                 Status status = Status::success, std::string_view cause = {},
                 uint64_t calls = 1) noexcept;

}  // namespace ocblas::cublas
