#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/status.h"
#include "base/unique_fd.h"

// HTTP and WebSockets as blocking calls on the thread that serves one connection. Boost.Beast is
// slow to compile, so only http.cc sees it.
namespace ptyd::web {

inline constexpr size_t kMaxHeaderBytes = size_t{16} * 1024;
inline constexpr size_t kMaxBodyBytes = size_t{1024} * 1024;
inline constexpr size_t kMaxMessageBytes = size_t{1024} * 1024;
// For a whole request to arrive, and so also how long an unused connection is kept.
inline constexpr std::chrono::seconds kRequestTimeout{30};
// A peer that takes nothing for this long is dropped.
inline constexpr std::chrono::seconds kSendTimeout{60};
// For a peer to read the last answer and hang up.
inline constexpr std::chrono::seconds kCloseTimeout{5};

// Names are in lower case. The values of a repeated header are joined by commas.
using Headers = std::map<std::string, std::string, std::less<>>;

struct Request {
  std::string method;
  std::string target;
  Headers headers;
  std::string body;
  bool wants_websocket = false;
};

struct Response {
  unsigned status = 200;
  Headers headers;
  std::string body;
};

struct Message {
  bool binary = false;
  std::string data;
};

enum class CloseCode : uint16_t {
  kNormal = 1000,
  kBadMessage = 1008,
  kTooBig = 1009,
  kServerError = 1011,
  kSessionGone = 4404,
};

// A connection that stays open after its request.
class OpenConnection {
 public:
  virtual ~OpenConnection() = default;

  // Returns when the peer has done something, `fd` is readable, or at the deadline; or earlier.
  // `fd` must be the same in every call.
  virtual void Wait(int fd, std::chrono::steady_clock::time_point deadline) = 0;

  // False once the peer has gone or was dropped. Nothing is sent from then on.
  virtual bool open() const = 0;
};

// A response body without end.
class BodyStream : public OpenConnection {
 public:
  virtual void Send(std::string_view data) = 0;
};

// Nothing is queued in either direction: a send waits for the peer, and the peer for Receive.
class WebSocket : public OpenConnection {
 public:
  // `text` must be whole UTF-8.
  virtual void SendText(std::string_view text) = 0;
  virtual void SendBinary(std::string_view data) = 0;

  // The next message, if it has arrived. One over the limit closes the socket.
  virtual std::optional<Message> Receive() = 0;

  // `reason` is cut to what a close frame holds.
  virtual void Close(CloseCode code, std::string_view reason) = 0;
};

// One request, to be answered in exactly one of the three ways.
class Exchange {
 public:
  virtual ~Exchange() = default;

  virtual const Request& request() const = 0;

  virtual void Respond(const Response& response) = 0;
  // Sends `head`'s status and headers.
  virtual std::unique_ptr<BodyStream> StartBody(const Response& head) = 0;
  // A faulty handshake is refused, and gives a socket that is not open.
  virtual std::unique_ptr<WebSocket> Upgrade() = 0;
};

using Handler = std::function<void(Exchange&)>;

// Serves the requests on a TCP socket until it closes. Those that are malformed or over a limit
// never reach `handler`.
absl::Status ServeHttp(UniqueFd socket, const Handler& handler);

}  // namespace ptyd::web
