#include "tests/unit/library/scripted_daemon.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <string_view>

#include "base/io.h"
#include "base/socket.h"
#include "proto/features.h"
#include "proto/limits.h"

namespace ptyd::test {
namespace {

bool Readable(int fd, std::chrono::milliseconds timeout) {
  pollfd ready{.fd = fd, .events = POLLIN};
  return poll(&ready, 1, static_cast<int>(timeout.count())) > 0;
}

}  // namespace

wire::Reply SessionReply(uint64_t cursor) {
  wire::Reply reply;
  wire::Session& session = *reply.mutable_session();
  session.set_id("pty_1");
  session.set_state(wire::STATE_RUNNING);
  session.mutable_size()->set_cols(80);
  session.mutable_size()->set_rows(24);
  session.set_cursor(cursor);
  return reply;
}

wire::Reply DoneReply() {
  wire::Reply reply;
  reply.mutable_done();
  return reply;
}

wire::Reply WrittenReply() {
  wire::Reply reply;
  reply.mutable_written();
  return reply;
}

wire::Reply ErrorReply(wire::Error::Reason reason) {
  wire::Reply reply;
  reply.mutable_error()->set_reason(reason);
  reply.mutable_error()->set_message("scripted");
  return reply;
}

wire::Reply OutputEvent(uint64_t cursor, const std::string& data) {
  wire::Reply reply;
  reply.mutable_event()->mutable_output()->set_cursor(cursor);
  reply.mutable_event()->mutable_output()->set_data(data);
  return reply;
}

wire::Reply GapEvent(uint64_t from, uint64_t to) {
  wire::Reply reply;
  reply.mutable_event()->mutable_gap()->set_from(from);
  reply.mutable_event()->mutable_gap()->set_to(to);
  return reply;
}

void ScriptedDaemonTest::SetUp() {
  directory_ = testing::TempDir() + "ptyd-library-XXXXXX";
  ASSERT_NE(mkdtemp(directory_.data()), nullptr);
  listener_ = Ok(ListenUnix(directory_ + "/socket", 0600));
  Connect({.owner = "me"});
}

void ScriptedDaemonTest::TearDown() { std::filesystem::remove_all(directory_); }

void ScriptedDaemonTest::Connect(ConnectOptions options) {
  options.endpoint.socket_path = directory_ + "/socket";
  auto connecting = Begin([&] { return Client::Connect(options); });
  Accept();
  wire::Reply healthy;
  healthy.mutable_health();
  Answer(Expect(wire::Request::kCheck), healthy);
  client_ = Ok(connecting.get()).With({.timeout = kStepTimeout});
}

void ScriptedDaemonTest::Accept() {
  if (!Readable(listener_.get(), kStepTimeout)) throw std::runtime_error("nobody connected");
  connection_ = UniqueFd(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
  decoder_ = {};
  wire::Reply reply;
  reply.mutable_welcome()->set_version(kProtocolVersion);
  if (survival_) reply.mutable_welcome()->add_features(feature::kSurvival);
  for (const std::string& name : features_) reply.mutable_welcome()->add_features(name);
  Answer(Expect(wire::Request::kHello), reply);
}

wire::Request ScriptedDaemonTest::Expect(wire::Request::BodyCase kind) {
  std::optional<std::string_view> frame;
  while (!(frame = Ok(decoder_.Next()))) {
    if (!Readable(connection_.get(), kStepTimeout)) throw std::runtime_error("no request came");
    std::array<char, 4096> buffer{};
    const ssize_t count = read(connection_.get(), buffer.data(), buffer.size());
    if (count <= 0) throw std::runtime_error("the client hung up");
    decoder_.Feed({buffer.data(), static_cast<size_t>(count)});
  }
  wire::Request request;
  if (!request.ParseFromString(std::string(*frame)) || request.body_case() != kind) {
    throw std::runtime_error("expected request " + std::to_string(kind) + ", but got " +
                             std::to_string(request.body_case()));
  }
  return request;
}

bool ScriptedDaemonTest::Quiet() {
  return decoder_.buffered() == 0 && !Readable(connection_.get(), std::chrono::milliseconds(0));
}

void ScriptedDaemonTest::Answer(const wire::Request& request, wire::Reply reply) {
  reply.set_id(request.id());
  std::string frame;
  Ok(AppendFrame(reply, frame));
  Ok(WriteAll(connection_.get(), frame));
}

Stream ScriptedDaemonTest::Watch(const WatchOptions& options, uint64_t cursor) {
  auto watching = Begin([&] { return client().Watch("name", options); });
  AnswerWatch(cursor);
  return Ok(watching.get());
}

void ScriptedDaemonTest::AnswerWatch(uint64_t cursor) {
  watch_ = Expect(wire::Request::kWatch);
  wire::Reply reply = SessionReply(cursor);
  reply.mutable_session()->mutable_size()->set_cols(80);
  reply.mutable_session()->mutable_size()->set_rows(24);
  Send(reply);
}

}  // namespace ptyd::test
