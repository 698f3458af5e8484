#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/status.h"

// Durations and sizes as systemd writes them. The errors quote the text and show a right one.
namespace ptyd {

// "500ms", "1.5h", "1min 30s", or bare seconds. A tiny duration is never rounded to zero.
absl::StatusOr<std::chrono::milliseconds> ParseDuration(std::string_view text);

// "512M", "1.5G", or bare bytes. The base is 1024.
absl::StatusOr<uint64_t> ParseBytes(std::string_view text);

// The two largest units: "1h 5min", "2s 250ms".
std::string FormatDuration(std::chrono::microseconds duration);

// "900B", "1.5M".
std::string FormatBytes(uint64_t bytes);

}  // namespace ptyd
