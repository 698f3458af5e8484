#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/unique_fd.h"
#include "proto/frame.h"
#include "proto/ptyd.pb.h"
#include "tests/support/process.h"

namespace ptyd::test {

// The protocol with nothing in between: no checks, no retries, and no reading unless asked.
class Connection {
 public:
  enum Greeting : uint8_t { kHello, kSilent };

  Connection(const std::string& socket_path, const std::string& user, Greeting greeting = kHello);

  const wire::Welcome& welcome() const { return welcome_; }
  int fd() const { return socket_.get(); }

  // Gives the request an id if it has none, and returns it. A closed connection shows in `Receive`.
  uint64_t Send(wire::Request request);
  void SendBytes(std::string_view bytes) const;

  // The next reply with this id; others are kept for later. Nothing once the daemon has hung up.
  std::optional<wire::Reply> TryReceive(uint64_t id);
  wire::Reply Receive(uint64_t id);

  // The reply, which may be an error.
  wire::Reply Ask(wire::Request request) { return Receive(Send(std::move(request))); }
  // The reply, which must not be one.
  wire::Reply Call(wire::Request request);

 private:
  bool ReadReplies(TimePoint deadline);

  UniqueFd socket_;
  FrameDecoder decoder_;
  std::map<uint64_t, std::deque<wire::Reply>> replies_;
  uint64_t last_id_ = 0;
  wire::Welcome welcome_;
};

// A spawn in / with a PATH, to send as it is or to adjust.
wire::Request SpawnRequest(const Args& argv);
// A request on one session, still without its body.
wire::Request RequestOn(const std::string& session);

}  // namespace ptyd::test
