#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/status.h"
#include "client/web/http/http.h"

namespace ptyd::web {

inline constexpr size_t kMaxFrameUnits = 65'536;
inline constexpr size_t kMaxConnectionIdUnits = 200;
// Its length has to fit in a byte.
inline constexpr size_t kMaxConnectionIdBytes = 255;

// The two forms of opencode's WebSocket messages: plain, or tagged with the id that the client
// gave its connection, by which a client that reuses sockets can tell them apart.
class Framing {
 public:
  // Plain without an id.
  static absl::StatusOr<Framing> For(std::optional<std::string> connection);

  // `text` must be whole UTF-8.
  void SendOutput(WebSocket& socket, std::string_view text) const;
  void SendCursor(WebSocket& socket, uint64_t cursor, bool after_gap) const;

  // Empty if the message is meant for another connection.
  std::string_view InputIn(const Message& message) const;

 private:
  explicit Framing(std::optional<std::string> connection) : connection_(std::move(connection)) {}

  std::optional<std::string> connection_;
};

}  // namespace ptyd::web
