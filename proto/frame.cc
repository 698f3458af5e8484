#include "proto/frame.h"

#include <endian.h>

#include <cstdint>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "proto/errors.h"
#include "proto/limits.h"

namespace ptyd {
namespace {

// An idle decoder keeps no more than this of what a large frame made it allocate.
constexpr size_t kKeptBufferBytes = 256 * kKiB;

absl::Status OversizedFrame(size_t size) {
  return MakeError(
      wire::Error::LIMIT_REACHED,
      absl::StrCat("a frame of ", size, " bytes exceeds the limit of ", kMaxFrameBytes));
}

}  // namespace

absl::Status AppendFrame(const google::protobuf::MessageLite& message, std::string& out) {
  const size_t size = message.ByteSizeLong();
  if (size > kMaxFrameBytes) return OversizedFrame(size);
  const uint32_t header = htobe32(static_cast<uint32_t>(size));
  out.append(reinterpret_cast<const char*>(&header), kFrameHeaderBytes);
  message.AppendToString(&out);
  return absl::OkStatus();
}

void FrameDecoder::Feed(std::string_view bytes) {
  buffer_.erase(0, consumed_);
  consumed_ = 0;
  buffer_.append(bytes);
}

absl::StatusOr<std::optional<std::string_view>> FrameDecoder::Next() {
  if (buffered() == 0 && buffer_.capacity() > kKeptBufferBytes) {
    std::string().swap(buffer_);
    consumed_ = 0;
  }
  if (buffered() < kFrameHeaderBytes) return std::nullopt;
  uint32_t header = 0;
  std::memcpy(&header, buffer_.data() + consumed_, kFrameHeaderBytes);
  const size_t size = be32toh(header);
  if (size > kMaxFrameBytes) return OversizedFrame(size);
  if (buffered() < kFrameHeaderBytes + size) return std::nullopt;
  const std::string_view payload(buffer_.data() + consumed_ + kFrameHeaderBytes, size);
  consumed_ += kFrameHeaderBytes + size;
  return payload;
}

}  // namespace ptyd
