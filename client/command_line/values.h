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
// Such as "pty_3fa85f64". No name has this form.
bool IsWholeId(std::string_view text);
// A uid or, if the supervisor's host is this one, a user's name.
absl::StatusOr<uid_t> ParseUser(const std::string& text, const Endpoint& endpoint);

WallTime WallNow();
// As in systemd.time(7): "yesterday", "-2h", "3 days ago", "14:30", "2026-01-31 14:30:05 UTC",
// "@1769869805". Without a zone it is local time.
absl::StatusOr<WallTime> ParseTimestamp(std::string_view text);
absl::StatusOr<WallTime> ParseTimestampAt(std::string_view text, WallTime now);

// "2026-01-31 14:05:09", in local time.
std::string FormatTime(WallTime time);
// The name of `uid` on the supervisor's host if that is this one, else its number.
std::string FormatUser(uid_t uid, const Endpoint& endpoint);
// "alice on pts/3 from laptop, read-only".
std::string FormatViewer(const ViewerInfo& viewer, const Endpoint& endpoint);
// "exit-code 3", "signal SIGINT", "timeout".
std::string FormatOutcome(const Outcome& outcome);

}  // namespace ptyd::cli
