#include <gtest/gtest.h>

#include <cerrno>
#include <string>
#include <vector>

#include "proto/errors.h"
#include "proto/frame.h"
#include "proto/limits.h"

namespace ptyd {
namespace {

std::vector<uint64_t> DecodeIds(const std::string& stream, size_t piece) {
  FrameDecoder decoder;
  std::vector<uint64_t> ids;
  for (size_t at = 0; at < stream.size(); at += piece) {
    decoder.Feed(std::string_view(stream).substr(at, piece));
    while (const auto payload = decoder.Next().value()) {
      wire::Request request;
      EXPECT_TRUE(request.ParseFromString(std::string(*payload)));
      ids.push_back(request.id());
    }
  }
  EXPECT_EQ(decoder.buffered(), 0);
  return ids;
}

TEST(Frame, SameFramesWhereverTheStreamIsCut) {
  const std::vector<uint64_t> ids = {1, 0, 300, 7};
  std::string stream;
  for (const uint64_t id : ids) {
    wire::Request request;
    request.set_id(id);
    request.set_session(std::string(id, 'x'));
    ASSERT_TRUE(AppendFrame(request, stream).ok());
  }
  for (size_t piece = 1; piece <= stream.size(); ++piece) EXPECT_EQ(DecodeIds(stream, piece), ids);
}

TEST(Frame, OversizedFrameIsRefusedFromItsHeaderAlone) {
  FrameDecoder decoder;
  decoder.Feed(std::string("\x00\x40\x00\x01", 4));
  EXPECT_EQ(ReasonOf(decoder.Next().status()), wire::Error::LIMIT_REACHED);
}

TEST(Frame, OversizedMessageIsNotEncoded) {
  wire::Request request;
  request.set_session(std::string(kMaxFrameBytes, 'x'));
  std::string out = "kept";
  EXPECT_EQ(ReasonOf(AppendFrame(request, out)), wire::Error::LIMIT_REACHED);
  EXPECT_EQ(out, "kept");
}

TEST(Errors, ReasonMessageAndErrnoCrossTheWire) {
  const absl::Status sent = WithReason(wire::Error::BAD_DIRECTORY, ErrnoError(ENOENT, "/gone"));
  const absl::Status received = FromWire(ToWire(Annotate(sent, "cannot enter")));
  EXPECT_EQ(ReasonOf(received), wire::Error::BAD_DIRECTORY);
  EXPECT_EQ(ErrnoOf(received), ENOENT);
  EXPECT_EQ(received.message(), "cannot enter: /gone: No such file or directory (ENOENT)");
}

}  // namespace
}  // namespace ptyd
