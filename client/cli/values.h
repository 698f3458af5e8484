#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/status.h"
#include "ptyd/session.h"

// Values as people type and read them.
namespace ptyd::cli {

absl::StatusOr<uint64_t> ParseCount(std::string_view text);
// "COLSxROWS".
absl::StatusOr<TerminalSize> ParseTerminalSize(std::string_view text);
// "TERM", "sigterm" or "15".
absl::StatusOr<int> ParseSignal(std::string_view text);
// As systemd takes them: "500ms", "1min 30s" or bare seconds; "512M" or bare bytes.
absl::StatusOr<std::chrono::milliseconds> ParseDuration(std::string_view text);
absl::StatusOr<uint64_t> ParseBytes(std::string_view text);

// "1h 5min", "250ms"; "1.5M"; "2026-01-31 14:05:09" in local time.
std::string FormatDuration(std::chrono::microseconds duration);
std::string FormatBytes(uint64_t bytes);
std::string FormatTime(WallTime time);

}  // namespace ptyd::cli
