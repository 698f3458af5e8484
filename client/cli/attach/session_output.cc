#include "client/cli/attach/session_output.h"

#include <unistd.h>

#include <optional>
#include <string>
#include <utility>

#include "client/command_line/print.h"
#include "client/command_line/tty.h"
#include "terminal/scanner.h"

namespace ptyd::cli {
namespace {

// How long a terminal that takes no output can keep us from leaving.
constexpr int kRestorePatienceMs = 1000;

// Leaves the cursor and the colours as they are.
std::string OnLastRow(const std::string& bytes) {
  return "\0337\033[9999H\033[m\033[K" + bytes + "\0338";
}

}  // namespace

SessionOutput::SessionOutput(Viewer& viewer, bool repaints, Outlet out, Outlet err)
    : viewer_(viewer), repaints_(repaints), out_(std::move(out)), err_(std::move(err)) {}

void SessionOutput::Warn(std::string_view message) { err_.Add(WarningText(message)); }

void SessionOutput::ShowNotice(std::string_view message) {
  if (!repaints_) return Warn(message);
  const std::string text = "ptyctl: " + Printable(message);
  const size_t room = OwnTerminalSize().value_or(viewer_.session().size).cols - 1;
  out_.Add(OnLastRow("\033[7m" + text.substr(0, room)));
  has_notice_ = true;
}

void SessionOutput::RemoveNotice() {
  EraseNotice();
  viewer_.Repaint();
}

void SessionOutput::EraseNotice() {
  if (std::exchange(has_notice_, false)) out_.Add(OnLastRow(""));
}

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
  const std::string cancel(out_.empty() ? 0 : 1, terminal::kCancel);
  out_.Clear();
  out_.Add(cancel);
  EraseNotice();
  out_.Add(viewer_.Leave() + (new_line ? "\r\n" : ""));
  WriteWithPatience();
}

void SessionOutput::LendTerminal() {
  if (isatty(STDOUT_FILENO) == 0) return;
  EraseNotice();
  out_.Add(viewer_.Leave());
  WriteWithPatience();
}

void SessionOutput::WriteWithPatience() {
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
