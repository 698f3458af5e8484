#include "client/cli/attach/session_output.h"

#include <unistd.h>

#include <optional>
#include <string>
#include <utility>

#include "client/command_line/print.h"
#include "terminal/scanner.h"

namespace ptyd::cli {
namespace {

// How long a terminal that takes no output can keep us from leaving.
constexpr int kRestorePatienceMs = 1000;

}  // namespace

SessionOutput::SessionOutput(Viewer& viewer, Outlet out, Outlet err)
    : viewer_(viewer), out_(std::move(out)), err_(std::move(err)) {}

void SessionOutput::Warn(std::string_view message) { err_.Add(WarningText(message)); }

absl::StatusOr<bool> SessionOutput::Move() {
  if (out_.empty() && std::exchange(ring_, false)) err_.Add("\a");
  const bool shows = out_.empty() && err_.empty() && viewer_.has_backlog();
  if (shows) PTYD_RETURN_IF_ERROR(ShowNext());
  if (!err_.Write().ok()) err_.Clear();
  if (!err_.empty()) return shows;
  PTYD_RETURN_IF_ERROR(Annotate(out_.Write(), "standard output"));
  if (out_.empty()) viewer_.Ack(viewer_.cursor());
  // A redraw uses the connection, which can leave events in the stream.
  return shows || (out_.empty() && (viewer_.has_backlog() || ring_));
}

void SessionOutput::RestoreTerminal(bool new_line) {
  if (isatty(STDOUT_FILENO) == 0) return;
  std::string reset(out_.empty() ? 0 : 1, terminal::kCancel);
  reset += viewer_.Leave();
  out_.Clear();
  out_.Add(new_line ? reset + "\r\n" : reset);
  pollfd ready = out_.room();
  while (!out_.empty() && poll(&ready, 1, kRestorePatienceMs) > 0 && out_.Write().ok()) continue;
}

// Events that show nothing are passed over, so that they cost no turn of the caller's loop.
absl::Status SessionOutput::ShowNext() {
  while (out_.empty() && err_.empty() && viewer_.has_backlog()) {
    PTYD_ASSIGN_OR_RETURN(const std::optional<AnyEvent> event, viewer_.Next(kNoWait));
    if (!event) break;
    if (const auto* draw = event->As<event::Draw>()) out_.Add(draw->bytes);
    if (const auto* missed = event->As<event::Missed>()) ShowGap(*missed);
  }
  return absl::OkStatus();
}

void SessionOutput::ShowGap(const event::Missed& missed) {
  out_.Add(missed.bytes);
  if (missed.redraw_follows) return;
  incomplete_ = true;
  err_.Add(GapWarningText(missed.gap));
}

}  // namespace ptyd::cli
