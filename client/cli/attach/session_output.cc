#include "client/cli/attach/session_output.h"

#include <unistd.h>

#include <algorithm>
#include <string>
#include <utility>
#include <variant>

#include "client/command_line/print.h"
#include "client/command_line/tty.h"

namespace ptyd::cli {
namespace {

// How long a terminal that takes no output can keep us from leaving.
constexpr int kRestorePatienceMs = 1000;

}  // namespace

absl::StatusOr<Redraw> RedrawForOwnTerminal(Client& client, std::string_view session) {
  return ReadRedraw(client, session, OwnTerminalSize().value_or(TerminalSize{}).rows);
}

SessionOutput::SessionOutput(Client& client, Stream& stream, Outlet out, Outlet err,
                             const std::optional<Redraw>& redraw)
    : client_(client),
      stream_(stream),
      out_(std::move(out)),
      err_(std::move(err)),
      on_terminal_(isatty(STDOUT_FILENO) != 0),
      mends_gaps_(redraw.has_value()) {
  if (redraw) ShowRedraw(*redraw);
}

void SessionOutput::Add(Event event) {
  if (std::holds_alternative<event::Disconnected>(event)) event = event::Answerer{false};
  if (std::holds_alternative<event::Output>(event) || std::holds_alternative<Gap>(event) ||
      std::holds_alternative<event::Answerer>(event)) {
    events_.push_back(std::move(event));
  }
}

void SessionOutput::Warn(std::string_view message) { err_.Add(WarningText(message)); }

absl::StatusOr<bool> SessionOutput::Move() {
  const bool shows = out_.empty() && err_.empty() && !events_.empty();
  if (shows) {
    PTYD_RETURN_IF_ERROR(Show(events_.front()));
    events_.pop_front();
  }
  if (!err_.Write().ok()) err_.Clear();
  if (!err_.empty()) return shows;
  PTYD_RETURN_IF_ERROR(Annotate(out_.Write(), "standard output"));
  if (out_.empty()) stream_.Ack(shown_to_);
  // A redraw uses the connection, which can leave events in the stream.
  return shows || (out_.empty() && !events_.empty());
}

void SessionOutput::RestoreTerminal(bool new_line) {
  if (!on_terminal_) return;
  std::string reset(out_.empty() ? 0 : 1, terminal::kCancel);
  filter_.Restore(reset);
  out_.Clear();
  out_.Add(new_line ? reset + "\r\n" : reset);
  pollfd ready = out_.room();
  while (!out_.empty() && poll(&ready, 1, kRestorePatienceMs) > 0 && out_.Write().ok()) continue;
}

absl::Status SessionOutput::Show(const Event& event) {
  if (const auto* gap = std::get_if<Gap>(&event)) return ShowGap(*gap);
  if (const auto* output = std::get_if<event::Output>(&event)) ShowOutput(*output);
  if (const auto* answerer = std::get_if<event::Answerer>(&event)) {
    filter_.set_answering(answerer->enabled);
  }
  return absl::OkStatus();
}

void SessionOutput::ShowOutput(const event::Output& output) {
  shown_to_ = output.next_cursor();
  const uint64_t drawn = std::clamp(redrawn_to_, output.cursor, shown_to_);
  const std::string_view data = std::string_view(output.data).substr(drawn - output.cursor);
  if (!on_terminal_) return out_.Add(data);
  std::string filtered;
  filter_.Feed(data, filtered);
  out_.Add(filtered);
}

absl::Status SessionOutput::ShowGap(const Gap& gap) {
  shown_to_ = gap.to;
  if (gap.to < redrawn_to_) return absl::OkStatus();
  std::string reset;
  if (!mends_gaps_) {
    incomplete_ = true;
    filter_.Interrupt(reset);
    out_.Add(reset);
    err_.Add(GapWarningText(gap));
    return absl::OkStatus();
  }
  PTYD_ASSIGN_OR_RETURN(const Redraw redraw, RedrawForOwnTerminal(client_, stream_.session().id));
  filter_.Restore(reset);
  out_.Add(reset);
  ShowRedraw(redraw);
  return absl::OkStatus();
}

void SessionOutput::ShowRedraw(const Redraw& redraw) {
  std::string filtered;
  filter_.Feed(redraw.bytes, filtered);
  out_.Add(filtered);
  redrawn_to_ = redraw.cursor;
}

}  // namespace ptyd::cli
