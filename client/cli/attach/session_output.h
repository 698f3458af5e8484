#pragma once

#include <poll.h>

#include <string_view>

#include "base/status.h"
#include "client/outlet/outlet.h"
#include "ptyd/viewer.h"

namespace ptyd::cli {

// Writes a Viewer's backlog to standard output, and warnings to standard error, without blocking.
// Output is acknowledged once it is written, so the stream's window limits the backlog.
class SessionOutput {
 public:
  // `repaints` says that the viewer is from a redraw.
  SessionOutput(Viewer& viewer, bool repaints, Outlet out, Outlet err);

  // As the function Warn, without blocking.
  void Warn(std::string_view message);
  // A warning that stays on the terminal's last row until it is removed. Without a way to repaint
  // that row, it is an ordinary one.
  void ShowNotice(std::string_view message);
  void RemoveNotice();
  // Bytes of our own, after the output so far.
  void Add(std::string_view bytes) { out_.Add(bytes); }
  // Rings the bell on standard error, between two events, so that it splits no escape sequence.
  void Ring() { ring_ = true; }

  // Shows the next event, if the last is written. Returns whether to call again without waiting.
  // Fails once all the output before a stream's failure is written.
  absl::StatusOr<bool> Move();
  pollfd room() const { return err_.empty() ? out_.room() : err_.room(); }
  bool empty() const { return !viewer_.has_backlog() && out_.empty() && err_.empty(); }
  // There was a gap that no redraw mended.
  bool incomplete() const { return incomplete_; }

  // Drops what is unwritten, and undoes the modes that the output has set on a terminal.
  void RestoreTerminal(bool new_line);
  // The same, but nothing is dropped, and Viewer::Return can follow.
  void LendTerminal();

 private:
  absl::Status ShowNext();
  void EraseNotice();
  void WriteWithPatience();
  void ShowGap(const event::Missed& missed);

  Viewer& viewer_;
  const bool repaints_;
  Outlet out_;
  Outlet err_;
  bool incomplete_ = false;
  bool ring_ = false;
  bool has_notice_ = false;
};

}  // namespace ptyd::cli
