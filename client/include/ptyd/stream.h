#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "ptyd/events.h"
#include "ptyd/requests.h"
#include "ptyd/session.h"
#include "ptyd/waiting.h"

// Following a session, or the list of sessions, without missing or repeating anything when the
// connection breaks. Client::Watch or Client::WatchList opens a Stream; call Next until Ended.
//
//   following --connection breaks: Disconnected--> reconnecting --Reconnected--> following
//   following --last byte, Changed with the outcome--> ended: Next gives Ended from then on
//   either --session removed, or no new connection in time--> failed: Next gives that error
namespace ptyd {

struct WatchOptions {
  // Unset: from the present end.
  std::optional<uint64_t> since;
  // Only state, resize and activity events.
  bool no_output = false;
  // An Activity event at the start, after each write, and whenever it changes.
  bool activity = false;
  // The output is shown on a terminal. Unless read-only, the stream can be named answerer.
  bool viewer = false;
  // From now on this Client may not type into, resize, signal or stop the session.
  bool read_only = false;
  // Holds the session's lease. A lossless lease waits for this stream's acknowledgements.
  std::string lease_token;
  // Output counts as consumed only by Stream::Ack, rather than when Next returns it.
  bool manual_ack = false;
  // The most output that is sent beyond what has been consumed.
  uint32_t window_bytes = 512 * 1024;
  // For a viewer: what SessionInfo::attached shows. With it, Client::Detach can end the stream.
  std::optional<Place> place;
  // If set, typed keys that take longer than this to reach the supervisor fail with kTimedOut, as
  // do those typed before their answer. Not for more than 512 bytes at once, nor with release
  // 0.1.0.
  std::chrono::milliseconds key_lifetime{0};
  // Give SessionInfo::command.
  bool command = false;
};

struct WatchListOptions {
  // Send a session again when its activity changes.
  bool activity = false;
};

// Events of one session or of the session list, which carry on by cursor after a reconnect.
//
// A Stream shares its Client's connection, so the two belong to the same thread. It may outlive
// the Client. Only Next and NextAny can block.
class Stream {
 public:
  Stream(Stream&& other) noexcept;
  Stream& operator=(Stream&& other) noexcept;
  ~Stream();

  // The next event, or nullopt at the deadline. kSessionNotFound if the session is removed before
  // its end; kUnavailable if the connection could not be made again.
  absl::StatusOr<std::optional<Event>> Next(Deadline deadline = kNoDeadline);
  // The same, with the kinds that Next skips because Event cannot hold them.
  absl::StatusOr<std::optional<AnyEvent>> NextAny(Deadline deadline = kNoDeadline);

  // For poll loops: wait for POLLIN on it once Next(kNoWait) has returned nullopt and the Client
  // has not been used since. It stays the same across reconnects.
  int fd() const;

  // The rest is for the stream of one session.

  // The session as last reported.
  const SessionInfo& session() const;

  // The end of the output that Next has returned.
  uint64_t cursor() const;

  // As in its WatchOptions.
  bool read_only() const;

  // With `manual_ack`: all output before `cursor` is consumed.
  void Ack(uint64_t cursor);

  // Queues input, to be delivered in order and at most once; a Typed event follows. Fails with
  // kLimitReached, and queues nothing, if more than 1 MiB would be waiting. Input that the daemon
  // has no room for waits. Later input goes on after a failure: to leave no hole in the data, call
  // this only once the Typed event before has come, and stop if that one failed.
  absl::Status Type(std::string_view data);
  // For a session with pipes: closes its input after all that was typed; a Typed event follows.
  // There, nothing is delivered after a failure, so neither call need wait for the one before.
  absl::Status EndInput();

  // Typed bytes that the terminal has not taken yet.
  size_t queued_input() const;

  // Takes back those bytes, with no Typed event. Some may have been delivered already.
  void WithdrawInput();

  // Resizes the session now, and again with each Type: whoever typed last sets the size.
  void SetSize(TerminalSize size, PixelSize pixels = {});

 private:
  friend class Client;
  class Impl;

  explicit Stream(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl_;
};

}  // namespace ptyd
