#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "ptyd/requests.h"
#include "ptyd/session.h"

// What streams and viewers report.
//
// A program that visits every alternative of a variant stops compiling when one is added. So there
// are two types: Event, whose kinds are fixed, and AnyEvent, which gains kinds and has no visitor.
namespace ptyd {

namespace event {

struct Output {
  uint64_t cursor = 0;
  std::string data;
  // Only in a session with pipes.
  bool standard_error = false;

  uint64_t next_cursor() const { return cursor + data.size(); }
};

struct Resized {
  TerminalSize size;
};

// The session after a change. An `exited` one comes after the last byte of output.
struct Changed {
  SessionInfo session;
};

// Whether this viewer's terminal is to answer the queries in the output that follows. A viewer
// starts with false, and is false again after Disconnected.
struct Answerer {
  bool enabled = false;
};

// What became of one Stream::Type.
struct Typed {
  absl::StatusOr<Written> written;
};

// The connection broke, and is being made again. Nothing is lost or repeated on that account.
struct Disconnected {
  absl::Status cause;
};
struct Reconnected {};

// On a list stream: a session is gone.
struct Removed {
  std::string id;
};

// On a list stream: every session has been sent once. After Reconnected they are all sent again,
// then Removed for those that went meanwhile, then this.
struct Synced {};

// The session has exited and all its output was returned. Every later Next returns this again.
struct Ended {};

}  // namespace event

// The kinds that Stream::Next returns. This list will never change, so it is safe to std::visit.
using Event = std::variant<event::Output, Gap, event::Resized, event::Changed, Activity,
                           event::Answerer, event::Typed, event::Disconnected, event::Reconnected,
                           event::Removed, event::Synced, event::Ended>;

// The kinds that only an AnyEvent can hold.
namespace event {

// The output that the session had when the stream began has all been returned, and what follows is
// new. It comes once, on every stream that has output.
struct CaughtUp {};

struct RedrawnScreen {
  // The session's size at that point of its output.
  TerminalSize size;
  // As in Screen.
  bool approximate = false;
};

// From a Viewer, in place of Output: what to write to the terminal. It can be empty.
struct Draw {
  std::string bytes;
  // Where a later stream must start to go on from these bytes.
  uint64_t resume_at = 0;
  // Set if the bytes are a redraw.
  std::optional<RedrawnScreen> redrawn;
};

// From a Viewer, in place of Gap.
struct Missed {
  Gap gap;
  // To write to the terminal, which the gap may have left inside an escape sequence.
  std::string bytes;
  // The next Draw repaints the screen. Otherwise, tell the person that output is missing.
  bool redraw_follows = false;
};

// From a Viewer, in place of a Typed that failed. Input that fails because the session has ended
// is not reported so: any terminal loses that.
struct InputLost {
  absl::Status cause;
};

}  // namespace event

// An event of any kind. Later releases add kinds: ask for those that you know, and ignore the rest.
//
//   if (const auto* output = event.As<ptyd::event::Output>()) Show(output->data);
//   if (event.Is<ptyd::event::CaughtUp>()) Show("live");
class AnyEvent {
 public:
  explicit AnyEvent(Event event) : kind_(std::move(event)) {}
  explicit AnyEvent(event::CaughtUp event) : kind_(event) {}
  explicit AnyEvent(event::Draw event) : kind_(std::move(event)) {}
  explicit AnyEvent(event::Missed event) : kind_(std::move(event)) {}
  explicit AnyEvent(event::InputLost event) : kind_(std::move(event)) {}

  // Null if it is of another kind. As<Event>() matches each of Event's kinds.
  template <typename Kind>
  const Kind* As() const {
    return Find<Kind>(kind_);
  }
  template <typename Kind>
  Kind* As() {
    return Find<Kind>(kind_);
  }

  template <typename Kind>
  bool Is() const {
    return As<Kind>() != nullptr;
  }

 private:
  template <typename Kind, typename Variant>
  static auto* Find(Variant& kind) {
    if constexpr (std::is_convertible_v<Kind, Event> && !std::is_same_v<Kind, Event>) {
      return std::get_if<Kind>(std::get_if<Event>(&kind));
    } else {
      return std::get_if<Kind>(&kind);
    }
  }

  std::variant<Event, event::CaughtUp, event::Draw, event::Missed, event::InputLost> kind_;
};

}  // namespace ptyd
