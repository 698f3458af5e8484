#pragma once

#include <poll.h>

#include <cstdint>
#include <deque>
#include <optional>
#include <string_view>

#include "base/status.h"
#include "client/outlet/outlet.h"
#include "ptyd/client.h"
#include "ptyd/screen.h"
#include "terminal/replay_filter.h"

namespace ptyd::cli {

absl::StatusOr<Redraw> RedrawForOwnTerminal(Client& client, std::string_view session);

// A session's output on its way to ours. Events wait here for as long as the reader stalls, and are
// acknowledged once they are written, so the stream's window limits how much can wait.
class SessionOutput {
 public:
  // With `redraw`, that is shown first, and a gap is mended by another.
  SessionOutput(Client& client, Stream& stream, Outlet out, Outlet err,
                const std::optional<Redraw>& redraw);

  // Drops those that have no bearing on the output.
  void Add(Event event);
  // As the function Warn, without blocking.
  void Warn(std::string_view message);

  // Shows the next event, if the last is written. Returns whether to call again without waiting.
  absl::StatusOr<bool> Move();
  pollfd room() const { return err_.empty() ? out_.room() : err_.room(); }
  bool empty() const { return events_.empty() && out_.empty() && err_.empty(); }
  // There was a gap that no redraw mended.
  bool incomplete() const { return incomplete_; }

  // Drops what is unwritten, and undoes the modes that the output has set on a terminal.
  void RestoreTerminal(bool new_line);

 private:
  absl::Status Show(const Event& event);
  void ShowOutput(const event::Output& output);
  absl::Status ShowGap(const Gap& gap);
  void ShowRedraw(const Redraw& redraw);

  Client& client_;
  Stream& stream_;
  Outlet out_;
  Outlet err_;
  const bool on_terminal_;
  const bool mends_gaps_;

  std::deque<Event> events_;
  terminal::ReplayFilter filter_;
  // The end of the output that has gone to `out_`.
  uint64_t shown_to_ = 0;
  // The output before this is part of a redraw.
  uint64_t redrawn_to_ = 0;
  bool incomplete_ = false;
};

}  // namespace ptyd::cli
