#pragma once

#include <cstdint>
#include <string_view>

/// These functions write the library's log to standard error.
namespace ocblas::driver {

enum class LogLevel : uint8_t { off, error, warn, info, debug, trace };

/// Takes the level from OCBLAS_LOG.
void configure_log();

/// Ask before building a message on a hot path.
bool log_enabled(LogLevel level);

/// Writes a line to standard error, if the level is enabled.
void log(LogLevel level, std::string_view message) noexcept;

}  // namespace ocblas::driver
