#pragma once

#include <gtest/gtest.h>

#include <chrono>
#include <cstdint>
#include <future>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "base/unique_fd.h"
#include "proto/frame.h"
#include "proto/ptyd.pb.h"
#include "ptyd/client.h"

// Tests of the client library in which the test plays the daemon, frame by frame, on a socket in a
// temporary directory. A call that blocks is made on another thread meanwhile:
//
//   auto status = Begin([&] { return client().Status("s"); });
//   Answer(Expect(wire::Request::kStatus), SessionReply());
//   EXPECT_TRUE(status.get().ok());
//
// A step that cannot be taken throws, which fails the test.
namespace ptyd::test {

// Only a failing test waits so long.
inline constexpr std::chrono::seconds kStepTimeout{10};

inline void Ok(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

template <typename T>
T Ok(absl::StatusOr<T> result) {
  Ok(result.status());
  return *std::move(result);
}

template <typename Function>
auto Begin(Function function) {
  return std::async(std::launch::async, std::move(function));
}

// The next event of a Stream or Viewer, which must be of that kind.
template <typename Kind>
Kind OfKind(absl::StatusOr<std::optional<AnyEvent>> next) {
  const std::optional<AnyEvent> event = Ok(std::move(next));
  if (!event) throw std::runtime_error("no event came");
  if (!event->Is<Kind>()) throw std::runtime_error("an event of another kind came");
  return *event->As<Kind>();
}

// The session "pty_1", 80x24, whose output ends at `cursor`.
wire::Reply SessionReply(uint64_t cursor = 0);
wire::Reply DoneReply();
wire::Reply WrittenReply();
wire::Reply ErrorReply(wire::Error::Reason reason);
wire::Reply OutputEvent(uint64_t cursor, const std::string& data);
wire::Reply GapEvent(uint64_t from, uint64_t to);

class ScriptedDaemonTest : public testing::Test {
 protected:
  void SetUp() override;
  void TearDown() override;

  // SetUp has done this once, with the owner "me".
  void Connect(ConnectOptions options);
  Client& client() { return client_.value(); }

  // Takes the next connection, and answers its hello.
  void Accept();
  void HangUp() { connection_ = UniqueFd(); }
  void StopListening() { listener_ = UniqueFd(); }
  // Later welcomes say that sessions end with the daemon, as in direct mode.
  void LoseSessionsOnExit() { survival_ = false; }
  // Later welcomes list this feature too.
  void Offer(const char* feature) { features_.emplace_back(feature); }

  // The next request, which must be of that kind.
  wire::Request Expect(wire::Request::BodyCase kind);
  // The client has sent nothing more so far.
  bool Quiet();
  void Answer(const wire::Request& request, wire::Reply reply);

  // Opens a stream on SessionReply(`cursor`). Send adds to it.
  Stream Watch(const WatchOptions& options, uint64_t cursor = 0);
  void AnswerWatch(uint64_t cursor);
  void Send(wire::Reply reply) { Answer(watch_, std::move(reply)); }
  // The last request that AnswerWatch took.
  const wire::Request& watch() const { return watch_; }

 private:
  std::string directory_;
  UniqueFd listener_;
  UniqueFd connection_;
  FrameDecoder decoder_;
  bool survival_ = true;
  std::vector<std::string> features_;
  wire::Request watch_;
  std::optional<Client> client_;
};

}  // namespace ptyd::test
