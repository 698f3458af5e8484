#include "client/web/opencode/framing.h"

#include "absl/strings/str_cat.h"
#include "client/web/documents.h"
#include "client/web/opencode/utf16.h"

namespace ptyd::web {
namespace {

constexpr char kCursorFrame = 0;
constexpr char kOutputFrame = 1;
constexpr char kInputFrame = 2;

std::string Tag(char kind, const std::string& connection) {
  return std::string{kind, static_cast<char>(connection.size())} + connection;
}

}  // namespace

absl::StatusOr<Framing> Framing::For(std::optional<std::string> connection) {
  const std::string id = connection.value_or("");
  if (id.size() > kMaxConnectionIdBytes || CountUnits(id) > kMaxConnectionIdUnits) {
    return BadRequest(kInQuery,
                      absl::StrCat("Expected a connection id of at most ", kMaxConnectionIdUnits,
                                   " characters and ", kMaxConnectionIdBytes, " bytes"));
  }
  return Framing(id.empty() ? std::nullopt : std::move(connection));
}

void Framing::SendOutput(WebSocket& socket, std::string_view text) const {
  while (!text.empty()) {
    const std::string_view frame = text.substr(0, BytesWithinUnits(text, kMaxFrameUnits));
    text.remove_prefix(frame.size());
    if (connection_) {
      socket.SendBinary(Tag(kOutputFrame, *connection_).append(frame));
    } else {
      socket.SendText(frame);
    }
  }
}

void Framing::SendCursor(WebSocket& socket, uint64_t cursor, bool after_gap) const {
  socket.SendBinary(kCursorFrame + CursorJson(cursor, connection_, after_gap));
}

std::string_view Framing::InputIn(const Message& message) const {
  const std::string_view data = message.data;
  if (!connection_ || !message.binary) return data;
  const std::string tag = Tag(kInputFrame, *connection_);
  return data.starts_with(tag) ? data.substr(tag.size()) : "";
}

}  // namespace ptyd::web
