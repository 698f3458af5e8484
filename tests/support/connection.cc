#include "tests/support/connection.h"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>

#include "base/socket.h"
#include "proto/limits.h"
#include "tests/support/users.h"

namespace ptyd::test {
namespace {

void AwaitSocket(int fd, int16_t events, TimePoint deadline) {
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - MonotonicNow()).count();
  pollfd ready{fd, events};
  if (left <= 0 || TEMP_FAILURE_RETRY(poll(&ready, 1, static_cast<int>(left))) <= 0) {
    Abandon(events == POLLIN ? "the daemon did not answer" : "the daemon did not read");
  }
}

}  // namespace

Connection::Connection(const std::string& socket_path, const std::string& user, Greeting greeting) {
  {
    const ActAs caller(user);
    socket_ = Must(ConnectUnix(socket_path));
  }
  if (greeting == kSilent) return;
  wire::Request hello;
  hello.mutable_hello()->set_version(kProtocolVersion);
  welcome_ = Call(hello).welcome();
}

uint64_t Connection::Send(wire::Request request) {
  if (request.id() == 0) request.set_id(++last_id_);
  std::string frame;
  Must(AppendFrame(request, frame));
  SendBytes(frame);
  return request.id();
}

void Connection::SendBytes(std::string_view bytes) const {
  const TimePoint deadline = MonotonicNow() + kPatience;
  while (!bytes.empty()) {
    AwaitSocket(fd(), POLLOUT, deadline);
    const ssize_t count = send(fd(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EAGAIN) return;
    if (count > 0) bytes.remove_prefix(static_cast<size_t>(count));
  }
}

bool Connection::ReadReplies(TimePoint deadline) {
  AwaitSocket(fd(), POLLIN, deadline);
  std::array<char, 65536> buffer;
  const ssize_t count = read(fd(), buffer.data(), buffer.size());
  if (count <= 0) return false;
  decoder_.Feed({buffer.data(), static_cast<size_t>(count)});
  while (const std::optional<std::string_view> frame = Must(decoder_.Next())) {
    wire::Reply reply;
    if (!reply.ParseFromArray(frame->data(), static_cast<int>(frame->size()))) {
      Abandon("the daemon sent a malformed reply");
    }
    replies_[reply.id()].push_back(std::move(reply));
  }
  return true;
}

std::optional<wire::Reply> Connection::TryReceive(uint64_t id) {
  const TimePoint deadline = MonotonicNow() + kPatience;
  std::deque<wire::Reply>& queue = replies_[id];
  while (queue.empty()) {
    if (!ReadReplies(deadline)) return std::nullopt;
  }
  wire::Reply reply = std::move(queue.front());
  queue.pop_front();
  if (queue.empty()) replies_.erase(id);
  return reply;
}

wire::Reply Connection::Receive(uint64_t id) {
  if (std::optional<wire::Reply> reply = TryReceive(id)) return *std::move(reply);
  const std::deque<wire::Reply>& last_words = replies_[0];
  Abandon("the daemon hung up: " + (last_words.empty() ? "" : last_words[0].error().message()));
}

wire::Reply Connection::Call(wire::Request request) {
  wire::Reply reply = Ask(std::move(request));
  if (reply.has_error()) Abandon("the daemon refused: " + reply.error().message());
  return reply;
}

wire::Request SpawnRequest(const Args& argv) {
  wire::Request request;
  wire::Spawn& spawn = *request.mutable_spawn();
  for (const std::string& argument : argv) spawn.add_argv(argument);
  spawn.add_env("PATH=/usr/bin:/bin");
  spawn.set_cwd("/");
  return request;
}

wire::Request RequestOn(const std::string& session) {
  wire::Request request;
  request.set_session(session);
  return request;
}

}  // namespace ptyd::test
