#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "base/status.h"

namespace google::protobuf {
class MessageLite;
}

// A socket carries bytes, not messages. So each protobuf message travels as a frame: its length in
// four bytes, and then the message. The sender calls AppendFrame. The receiver feeds what it reads
// to a FrameDecoder, and calls Next() until that has no more.
namespace ptyd {

inline constexpr size_t kFrameHeaderBytes = 4;

// Appends `message` to `out` as one frame. Leaves `out` alone if the message is over the limit.
absl::Status AppendFrame(const google::protobuf::MessageLite& message, std::string& out);

// Cuts a byte stream into frames. It knows no sockets, and allocates only for bytes that came.
class FrameDecoder {
 public:
  void Feed(std::string_view bytes);

  // The next whole frame's payload, valid until the next call of either method; or nullopt until
  // more is fed. After an error the stream cannot be trusted.
  absl::StatusOr<std::optional<std::string_view>> Next();

  // Bytes fed and not yet returned.
  size_t buffered() const { return buffer_.size() - consumed_; }

 private:
  std::string buffer_;
  size_t consumed_ = 0;
};

}  // namespace ptyd
