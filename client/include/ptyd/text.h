#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "ptyd/client.h"

// A session's output as clean text: escape sequences removed; carriage returns, backspaces and
// erases applied; valid UTF-8. Patterns are RE2 expressions, and a bad one is kBadRequest. Calls
// block, and end with kCancelled if the Client's Canceller fires.
namespace ptyd {

struct Line {
  // Counted from 1 at the session's start. It holds as old output is dropped.
  uint64_t number = 0;
  std::string text;

  bool operator==(const Line&) const = default;
};

struct Text {
  // The line after the last newline is among them, unless it is empty.
  std::vector<Line> lines;
  // How many more lines were wanted, but left out for a limit.
  uint64_t omitted_lines = 0;
  // Output in the range asked for that is no longer kept.
  std::vector<Gap> gaps;
  // The number of the line in which reading began, and of the session's last line.
  uint64_t first_line = 0;
  uint64_t total_lines = 0;
  // Where to go on reading. It never lies inside a character or an escape sequence.
  uint64_t cursor = 0;
  // No more output will come.
  bool exited = false;
};

// The options apply in this order.
struct ReadOptions {
  // A line that began before this cursor is given from there on.
  uint64_t since = 0;
  // Only lines whose number is above this.
  uint64_t offset = 0;
  // Only lines that match, if it is not empty.
  std::string pattern;
  bool ignore_case = false;
  // The last so many of those, and then the first so many.
  std::optional<uint64_t> tail;
  std::optional<uint64_t> limit;
  // Searching gives up with kTimedOut once it has taken this long over 8 MiB of text or less. It is
  // checked between lines.
  std::optional<std::chrono::milliseconds> search_timeout;
  // This applies first. With one stream, line numbers hold only if reading begins at cursor 0.
  Streams streams = Streams::kBoth;
  // Once the lines hold this much, more are left out as if for `limit`, or the oldest for `tail`.
  size_t max_bytes = SIZE_MAX;
};

// What is kept now, in the ring or in a recording, even if the session itself is gone. Never waits
// for output. With `tail`, it begins in a recording only as early as it has to.
absl::StatusOr<Text> ReadText(Client& client, std::string_view session,
                              const ReadOptions& options = {});

// The same, handed to `sink` in parts, so that a recording of any size takes little memory. The
// last part says where it ended. It stops at the limit, and so does not count all the omitted
// lines.
absl::Status ReadTextInParts(Client& client, const SessionInfo& session, const ReadOptions& options,
                             const std::function<absl::Status(const Text&)>& sink);

// Hands `sink` what is kept, and then each line as it is finished, until the session ends, the
// limit is reached or `sink` fails. `tail` applies to what is kept at the start.
absl::Status FollowText(Client& client, std::string_view session, const ReadOptions& options,
                        const std::function<absl::Status(const Text&)>& sink);

// A wait ends at the first condition that holds, and always when the session ends.
struct WaitOptions {
  // Where the text starts. With a write's `start_cursor`, no answer to it can be missed.
  uint64_t since = 0;
  // Also matches a line that has no newline yet. ^ and $ match at each line's ends.
  std::string pattern;
  bool ignore_case = false;
  // No output for this long.
  std::optional<std::chrono::milliseconds> idle;
  // The program has taken all its input and is waiting for more.
  bool input = false;
  Deadline deadline = kNoDeadline;
  // Of more text than this, the result keeps the start and the end. All of it is searched.
  size_t max_text_bytes = size_t{1} << 20;
  // The screen matches, or has not matched for 0.1 s. Its rows are lines, without trailing blanks.
  // `ignore_case` applies, but `since` does not: either can hold from the start.
  std::string screen;
  std::string screen_gone;
};

struct WaitResult {
  enum class Reason { kPattern, kIdle, kInput, kExit, kTimeout, kScreen, kScreenGone };

  Reason reason = Reason::kTimeout;
  // What `pattern` or `screen` matched.
  std::string match;
  // From `since` to where the wait ended, which can be past the match.
  Text text;
  // As last reported. After kExit it has its outcome.
  SessionInfo session;
};

// "pattern", "idle", "input", "exit", "timeout", "screen" or "screen-gone".
std::string_view ReasonName(WaitResult::Reason reason);

// Running out of time is a result, not an error. Kept output is searched even with kNoWait.
absl::StatusOr<WaitResult> WaitFor(Client& client, std::string_view session,
                                   const WaitOptions& options);

// For refusing a bad pattern before anything is started or typed.
absl::Status CheckPattern(std::string_view pattern);

}  // namespace ptyd
