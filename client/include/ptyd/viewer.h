#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "ptyd/client.h"
#include "ptyd/events.h"
#include "ptyd/screen.h"

// Showing a session on a terminal takes more than copying its output there. A terminal answers the
// queries that it sees, so all viewers but one must not see them. One that joins late, misses
// output or sees a resize needs the screen redrawn, as no two terminals wrap their lines anew in
// the same way. One that leaves must be taken out of the program's modes.
//
// A Viewer does all that to a Stream. It does no I/O on the terminal, which can be anywhere:
//
//   auto viewer = ptyd::Viewer::FromRedraw(client, session, {.viewer = true}, {.size = size});
//   while (auto event = viewer->Next(ptyd::kNoWait).value()) {     // whenever fd() is readable
//     if (auto* draw = event->As<ptyd::event::Draw>()) Write(draw->bytes);
//     if (auto* missed = event->As<ptyd::event::Missed>()) Write(missed->bytes);
//     if (event->Is<ptyd::event::Ended>()) return Write(viewer->Leave());
//   }
//   viewer->Type(keys);                                            // whenever keys come
namespace ptyd {

struct ViewerOptions {
  // False for a file or a pipe, which gets the exact bytes.
  bool terminal = true;
  // The terminal's size at the start, if it may not be the session's.
  std::optional<TerminalSize> size;
  PixelSize pixels;
  // The terminal shows nothing but this session, and takes the size in each Draw's `redrawn`. Every
  // redraw then resets it, scrollback and all. Otherwise what it showed before is kept.
  bool dedicated = false;
  // A redraw brings at most so many.
  uint32_t scrollback_lines = kAllScrollback;
};

// It shares its Client's connection, and so its thread. It may outlive the Client.
class Viewer {
 public:
  // Starts with the screen as it is now, after giving the session the terminal's size unless
  // `watch` is read-only. `watch.since` is ignored. Redraws after each gap and each resize.
  static absl::StatusOr<Viewer> FromRedraw(Client& client, const SessionInfo& session,
                                           WatchOptions watch, const ViewerOptions& options = {});
  // Starts with the output from wherever `stream`, which is new and `client`'s, was told to start.
  // Never redraws.
  static Viewer FromReplay(const Client& client, Stream stream, const ViewerOptions& options = {});

  Viewer(Viewer&& other) noexcept;
  Viewer& operator=(Viewer&& other) noexcept;
  ~Viewer();

  // As Stream::NextAny, but Output comes as Draw, Gap as Missed, and a failed Typed as InputLost.
  // Whatever the deadline, it waits for the supervisor's answer if a redraw is due.
  absl::StatusOr<std::optional<AnyEvent>> Next(Deadline deadline = kNoDeadline);

  // For a caller that must go on typing while its terminal takes no output. It never blocks, and
  // sets aside for Next all that has come, except for Typed and InputLost. Call it until it returns
  // nullopt. Use `manual_ack`, so that the stream's window limits how much is set aside.
  std::optional<event::InputLost> ReadAhead();
  // Whether Next has something without reading from the connection.
  bool has_backlog() const;
  // ReadAhead has set aside the stream's end or failure. Stop polling fd().
  bool stream_ended() const;
  // That failure, or OK.
  absl::Status failure() const;
  // By the events that have come, even if they are set aside: false from Disconnected until
  // Reconnected, and when the last one came.
  bool connected() const;
  Deadline last_event_time() const;

  // As Stream's.
  int fd() const;
  const SessionInfo& session() const;
  size_t queued_input() const;

  // The end of the output that Next has dealt with.
  uint64_t cursor() const;
  // With `manual_ack`: the terminal has taken the output before `cursor`, or before cursor() if
  // that is less.
  void Ack(uint64_t cursor);

  // As Stream::Type. Input for a session that has ended is no error.
  absl::Status Type(std::string_view input);
  // Whether so much more can be queued now. If not, ask again after the next event.
  bool HasRoomToType(size_t bytes) const;
  // Waits until the queued input is delivered, and drops other events. Destroying the Viewer
  // withdraws what is left.
  void FinishTyping(Deadline deadline);
  // As Stream's.
  void WithdrawInput();

  // The terminal has this size now. Unless the stream is read-only, so will the session.
  void SetSize(TerminalSize size, PixelSize pixels = {});

  // For a terminal that counts output in a way of its own. Next calls `inspect` with the exact
  // bytes behind each Draw. It returns how many of the first ones the terminal already has.
  void InspectOutput(std::function<size_t(std::string_view output)> inspect);

  // The last bytes to write to the terminal: they undo the modes and colours that it was given.
  std::string Leave();
  // After Leave, for a terminal that others have used meanwhile, as while this process was
  // suspended. The next Draw sets the modes again, and repaints the screen unless the Viewer
  // replays lines.
  void Return();
  // The next Draw repaints the screen, over whatever else was written there. Only with FromRedraw.
  void Repaint();

 private:
  class Impl;

  explicit Viewer(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl_;
};

}  // namespace ptyd
