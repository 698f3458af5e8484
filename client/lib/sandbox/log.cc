#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "client/lib/sandbox/log_line.h"
#include "ptyd/errors.h"
#include "ptyd/sandbox.h"

namespace ptyd {

SandboxLog::SandboxLog(Stream stream, bool follow) : stream_(std::move(stream)), follow_(follow) {}

absl::StatusOr<std::optional<SandboxLogEntry>> SandboxLog::Next(Deadline deadline) {
  while (true) {
    if (std::optional<SandboxLogEntry> entry = TakeLine()) return entry;
    if (ended_) return std::nullopt;
    const absl::StatusOr<std::optional<AnyEvent>> next = stream_.NextAny(deadline);
    // The sandbox was removed, which is how most of them end.
    ended_ = GetErrorReason(next.status()) == ErrorReason::kSessionNotFound;
    if (ended_) continue;
    PTYD_RETURN_IF_ERROR(next.status());
    if (!next->has_value()) return std::nullopt;
    const AnyEvent& event = **next;
    ended_ = event.Is<event::Ended>() || (!follow_ && event.Is<event::CaughtUp>());
    if (const auto* output = event.As<event::Output>()) {
      text_.erase(0, std::exchange(taken_, 0)).append(output->data);
    } else if (const auto* gap = event.As<Gap>()) {
      taken_ = text_.size();
      cut_ = gap->to > gap->from;
      return SandboxLogEntry{
          .verdict = "gap",
          .text = cut_ ? absl::StrCat(gap->to - gap->from, " bytes of the log are no longer kept")
                       : "the daemon was killed, and lines may be missing here"};
    }
  }
}

std::optional<SandboxLogEntry> SandboxLog::TakeLine() {
  for (size_t end = 0; (end = text_.find('\n', taken_)) != std::string::npos;) {
    std::string_view line(&text_[taken_], end - taken_);
    taken_ = end + 1;
    if (line.ends_with('\r')) line.remove_suffix(1);
    SandboxLogEntry entry = client::ParseLogLine(line);
    if (!std::exchange(cut_, false) || entry.time) return entry;
  }
  return std::nullopt;
}

}  // namespace ptyd
