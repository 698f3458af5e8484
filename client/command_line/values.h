#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/status.h"
#include "base/units.h"
#include "ptyd/client.h"

// Values as people type and read them.
namespace ptyd::cli {

// Refuses "". Otherwise `--profile "$UNSET"` would silently mean the default, which can be wider.
absl::StatusOr<std::string> NotEmpty(const std::string& text);
absl::StatusOr<uint64_t> ParseCount(std::string_view text);
absl::StatusOr<uint32_t> ParseCount32(std::string_view text);
// "COLSxROWS".
absl::StatusOr<TerminalSize> ParseTerminalSize(std::string_view text);
// "TERM", "sigterm" or "15".
absl::StatusOr<int> ParseSignal(std::string_view text);

// "2026-01-31 14:05:09", in local time.
std::string FormatTime(WallTime time);
// The name of `uid` on the supervisor's host if that is this one, else its number.
std::string FormatUser(uid_t uid, const Endpoint& endpoint);
// "alice on pts/3 from laptop, read-only".
std::string FormatViewer(const ViewerInfo& viewer, const Endpoint& endpoint);
// "exit-code 3", "signal SIGINT", "timeout".
std::string FormatOutcome(const Outcome& outcome);

}  // namespace ptyd::cli
