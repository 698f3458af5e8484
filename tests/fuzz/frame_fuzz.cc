// What any member of the group can send to the root daemon.

#include <string>

#include "proto/frame.h"
#include "proto/ptyd.pb.h"
#include "tests/fuzz/fuzz.h"

namespace ptyd::fuzz {
namespace {

// The payloads, and then the error if there is one.
std::vector<std::string> Decode(const std::vector<std::string_view>& pieces) {
  std::vector<std::string> results;
  FrameDecoder decoder;
  for (const std::string_view piece : pieces) {
    decoder.Feed(piece);
    auto frame = decoder.Next();
    for (; frame.ok() && frame->has_value(); frame = decoder.Next()) results.emplace_back(**frame);
    if (frame.ok()) continue;
    results.push_back(frame.status().ToString());
    break;
  }
  return results;
}

void CheckRoundTrip(std::string_view payload) {
  wire::Request request;
  if (!request.ParseFromArray(payload.data(), static_cast<int>(payload.size()))) return;
  std::string frame;
  Require(AppendFrame(request, frame).ok(), "a small request fits in a frame");
  Require(Decode({frame}) == std::vector{request.SerializeAsString()}, "a frame decodes to itself");
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const google::protobuf::LogSilencer about_strings_that_are_not_utf8;
  const std::string_view bytes = Bytes(data, size);
  Require(Decode(Split(bytes)) == Decode({bytes}), "frames do not depend on the reads");
  CheckRoundTrip(bytes);
  return 0;
}

}  // namespace ptyd::fuzz
