#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "supervisor/helpers/relay/finding.h"

namespace ptyd::relay {

// Follows one HTTP/1 request (RFC 9112) to its end, so that the next on the connection is checked
// too. Its Host header, and its target if that has a host, must name `host`. Whatever a server
// could divide into requests differently is refused.
//
//   kRequestLine → kHeaders → kDone
//                           → kChunkSize ⇄ kChunkEnd
//                                        → kTrailers → kDone
class HttpCheck {
 public:
  // `web_port`: hosts share this port, so HTTP/2 without TLS, whose names are not read, is refused.
  // `expected`: an earlier request has left the connection speaking HTTP. Otherwise a first line
  // that is not HTTP's shows some other protocol, and clears everything.
  HttpCheck(bool web_port, bool expected) : web_port_(web_port), expected_(expected) {}

  // Clears nothing beyond the request's end.
  Finding Inspect(std::string_view bytes, const std::string& host);

  bool done() const { return state_ == State::kDone; }
  // Another protocol may follow, as after a WebSocket's handshake.
  bool upgrades() const { return upgrades_; }

 private:
  enum class State : uint8_t { kRequestLine, kHeaders, kChunkSize, kChunkEnd, kTrailers, kDone };

  // Each returns a fault, or else may set `skip_`.
  std::string TakeLine(std::string_view line, const std::string& host);
  std::string TakeRequestLine(std::string_view line, const std::string& host);
  std::string TakeHeader(std::string_view line, const std::string& host);
  std::string EndHeaders();
  std::string TakeChunkSize(std::string_view line);

  bool web_port_;
  bool expected_;
  State state_ = State::kRequestLine;
  std::string line_;
  // Bytes after the last line that need no look.
  uint64_t skip_ = 0;
  std::optional<uint64_t> content_length_;
  bool chunked_ = false;
  bool upgrades_ = false;
};

// Whether a request could start with this byte.
bool CouldStartHttp(char byte);
// As "GET /" and "GET http://" do.
bool StartsLikeRequest(std::string_view line);

}  // namespace ptyd::relay
