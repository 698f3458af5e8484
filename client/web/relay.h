#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "base/status.h"
#include "client/web/http/http.h"
#include "ptyd/stream.h"
#include "terminal/replay_filter.h"

namespace ptyd::web {

// How long input may wait for a command that reads none.
inline constexpr std::chrono::seconds kInputTimeout{60};

// Joins one WebSocket to one session for the life of both. A subclass gives the messages their
// form.
//
// Nothing piles up here. Output is taken from the daemon only as fast as the peer reads, so one
// that stops gets a gap later; and input is taken from the peer only as fast as the command reads.
class Relay {
 public:
  Relay(WebSocket& socket, Stream& stream) : socket_(socket), stream_(stream) {}
  virtual ~Relay() = default;

  // Until the session ends or the peer leaves, or else an error.
  absl::Status Run();

 protected:
  virtual absl::Status OnMessage(const Message& message) = 0;
  virtual absl::Status OnEvent(const Event& event) = 0;
  // Does what is due, and returns when to be called again at the latest.
  virtual Deadline OnTurn() = 0;

  // At most once for each message.
  void Type(std::string_view input);

  WebSocket& socket() { return socket_; }
  Stream& stream() { return stream_; }
  // It takes out the queries that this viewer must not answer.
  terminal::ReplayFilter& filter() { return filter_; }

 private:
  // Both say whether they got anywhere.
  absl::StatusOr<bool> MoveInput();
  absl::StatusOr<bool> MoveOutput();
  void FinishInput();

  WebSocket& socket_;
  Stream& stream_;
  terminal::ReplayFilter filter_;
  std::string input_;
  Deadline input_deadline_ = kNoDeadline;
  size_t open_writes_ = 0;
  bool ended_ = false;
};

// Tells the peer how relaying ended.
void CloseAfter(WebSocket& socket, const absl::Status& outcome);

}  // namespace ptyd::web
