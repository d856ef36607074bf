#include "driver/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>

#include "ptxgen/text.hpp"

namespace ocblas::driver {
namespace {

struct Level {
  std::string_view name;
  spdlog::level::level_enum in_spdlog;
};
constexpr std::array<Level, 6> kLevels{{{"off", spdlog::level::off},
                                        {"error", spdlog::level::err},
                                        {"warn", spdlog::level::warn},
                                        {"info", spdlog::level::info},
                                        {"debug", spdlog::level::debug},
                                        {"trace", spdlog::level::trace}}};

std::atomic<LogLevel> threshold{LogLevel::off};

/// Never destroyed, and not in spdlog's registry: users call us from their static destructors.
spdlog::logger& logger() {
  static auto* const instance = [] {
    auto* made = new spdlog::logger("ocblas", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made->set_level(spdlog::level::trace);
    return made;
  }();
  return *instance;
}

}  // namespace

void configure_log() {
  const char* variable = std::getenv("OCBLAS_LOG");
  const std::string_view wanted = variable == nullptr || *variable == '\0' ? "off" : variable;
  const auto* found = std::find_if(kLevels.begin(), kLevels.end(),
                                   [&](const Level& level) { return level.name == wanted; });
  if (found != kLevels.end()) {
    threshold = static_cast<LogLevel>(found - kLevels.begin());
    return;
  }
  threshold = LogLevel::warn;
  log(LogLevel::warn,
      format_text("OCBLAS_LOG is '{}', not off, error, warn, info, debug or trace; using warn",
                  wanted));
}

bool log_enabled(LogLevel level) { return level <= threshold.load(std::memory_order_relaxed); }

void log(LogLevel level, std::string_view message) noexcept {
  if (!log_enabled(level)) return;
  try {
    logger().log(kLevels[static_cast<size_t>(level)].in_spdlog, message);
  } catch (...) {
    // A line that cannot be written must not fail the call it describes.
  }
}

}  // namespace ocblas::driver
