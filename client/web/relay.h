#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <utility>

#include "base/status.h"
#include "client/web/http/http.h"
#include "ptyd/viewer.h"

namespace ptyd::web {

// How long input may wait for a command that reads none.
inline constexpr std::chrono::seconds kInputTimeout{60};

// Joins one WebSocket to one session's Viewer for the life of both. A subclass gives the messages
// their form.
//
// Nothing piles up here. Output is taken from the daemon only as fast as the peer reads, so one
// that stops gets a gap later; and input is taken from the peer only as fast as the command reads.
class Relay {
 public:
  Relay(WebSocket& socket, Viewer viewer) : socket_(socket), viewer_(std::move(viewer)) {}
  virtual ~Relay() = default;

  // Until the session ends or the peer leaves, or else an error.
  absl::Status Run();

 protected:
  virtual absl::Status OnMessage(const Message& message) = 0;
  virtual absl::Status OnEvent(const AnyEvent& event) = 0;
  // Does what is due, and returns when to be called again at the latest.
  virtual Deadline OnTurn() = 0;

  // At most once for each message.
  void Type(std::string_view input);

  WebSocket& socket() { return socket_; }
  Viewer& viewer() { return viewer_; }

 private:
  // Both say whether they got anywhere.
  absl::StatusOr<bool> MoveInput();
  absl::StatusOr<bool> MoveOutput();

  WebSocket& socket_;
  Viewer viewer_;
  std::string input_;
  Deadline input_deadline_ = kNoDeadline;
  bool ended_ = false;
};

// Tells the peer how relaying ended.
void CloseAfter(WebSocket& socket, const absl::Status& outcome);

}  // namespace ptyd::web
