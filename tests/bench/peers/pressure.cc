#include "tests/bench/peers/pressure.h"

#include <endian.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <list>

#include "proto/limits.h"
#include "supervisor/daemon/storage/encoded_fields.h"
#include "tests/support/driver.h"

namespace ptyd::bench {
namespace {

using R = wire::Request;

R EmptyRequest(R::BodyCase type, const std::string& session) {
  std::string body;
  AppendField(type, "", body);
  R request = test::RequestOn(session);
  request.MergeFromString(body);
  return request;
}

// The most strings and the most bytes that the protocol takes. exec then refuses them.
wire::Spawn LargestSpawn() {
  wire::Spawn spawn = test::SpawnRequest({"true"}).spawn();
  for (size_t bytes = kKiB; bytes < kMaxCommandBytes; bytes += 8) spawn.add_argv("1234567");
  return spawn;
}

void FillUpdate(wire::Update& update) {
  update.set_title(std::string(kMaxTitleBytes, 't'));
  for (size_t i = 0; i < kMaxAnnotations; ++i) {
    wire::Annotation& annotation = *update.add_annotations();
    annotation.set_key(std::to_string(i));
    annotation.set_value(std::string(kMaxAnnotationBytes, 'a'));
  }
}

// The same request, once for each of `count` values.
template <typename Fill>
std::vector<R> Variants(const R& request, size_t count, Fill fill) {
  std::vector<R> variants(count, request);
  for (size_t i = 0; i < count; ++i) fill(variants[i], i);
  return variants;
}

// One connection that always has requests to send.
class Presser {
 public:
  Presser(const std::vector<std::string>& bodies, const std::string& socket_path,
          const std::string& user)
      : bodies_(bodies), connection_(socket_path, user) {}

  pollfd Interest() const { return {closed_ ? -1 : connection_.fd(), POLLIN | POLLOUT}; }

  void Send() {
    if (sent_ == frames_.size()) MakeFrames();
    const ssize_t count =
        send(connection_.fd(), frames_.data() + sent_, frames_.size() - sent_, MSG_NOSIGNAL);
    if (count > 0) sent_ += static_cast<size_t>(count);
  }

  // Gives the number of replies, and parses none.
  size_t Receive() {
    static std::array<char, 256 * kKiB> buffer;
    const ssize_t count = recv(connection_.fd(), buffer.data(), buffer.size(), 0);
    closed_ = count == 0 || (count < 0 && errno != EAGAIN);
    if (count <= 0) return 0;
    decoder_.Feed({buffer.data(), static_cast<size_t>(count)});
    size_t replies = 0;
    while (test::Must(decoder_.Next())) ++replies;
    return replies;
  }

 private:
  void MakeFrames() {
    frames_.clear();
    sent_ = 0;
    while (frames_.size() < 16 * kKiB) {
      R only_id;
      only_id.set_id(++last_id_);
      const std::string id = only_id.SerializeAsString();
      const std::string& body = bodies_[last_id_ % bodies_.size()];
      const uint32_t size = htobe32(static_cast<uint32_t>(id.size() + body.size()));
      frames_.append(reinterpret_cast<const char*>(&size), sizeof size).append(id).append(body);
    }
  }

  const std::vector<std::string>& bodies_;
  test::Connection connection_;
  FrameDecoder decoder_;
  std::string frames_;
  size_t sent_ = 0;
  uint64_t last_id_ = 1;
  bool closed_ = false;
};

std::vector<std::string> EncodeBodies(const Pressure& pressure) {
  // The field 9, which no request has, with the value 0.
  std::string padding;
  while (padding.size() < pressure.padding) padding.append("\x48\x00", 2);
  std::vector<std::string> bodies;
  for (const R& request : pressure.requests)
    bodies.push_back(request.SerializeAsString() + padding);
  return bodies;
}

}  // namespace

R SpawnWithMostArguments(std::vector<std::string> argv) {
  argv.resize(argv.size() + kMostArguments, "x");
  return test::SpawnRequest(argv);
}

std::vector<R> CostliestRequests(R::BodyCase type, const std::vector<std::string>& sessions) {
  R request = EmptyRequest(type, sessions.front());
  switch (type) {
    case R::kHello:
      request.mutable_hello()->set_version(kProtocolVersion);
      for (int i = 0; i < 2'000'000; ++i) request.mutable_hello()->add_features("");
      break;
    case R::kSpawn:
      *request.mutable_spawn() = LargestSpawn();
      return {request, SpawnWithMostArguments({"true"}), test::SpawnRequest({"true"})};
    case R::kExplain:
      *request.mutable_explain() = LargestSpawn();
      break;
    case R::kHoldLease:
      return Variants(request, 4000, [](R& one, size_t i) {
        one.mutable_hold_lease()->set_token(std::to_string(i));
      });
    case R::kWatchList:
      request.mutable_watch_list()->set_activity(true);
      break;
    case R::kHistory:
      request.mutable_history()->set_limit(UINT32_MAX);
      break;
    case R::kWatch:
      // The second session has a short command line, so that thousands of streams open in time.
      return Variants(test::RequestOn(sessions.at(1)), 256, [&](R& one, size_t i) {
        if (i == 0) one = test::WatchRequest(sessions.front());
        one.mutable_watch()->set_activity(i % 2 == 0);
        one.mutable_watch()->set_viewer(i % 64 == 0);
      });
    case R::kScreen:
      request.mutable_screen()->set_query("r");
      break;
    case R::kWrite:
      return Variants(request, 2, [](R& one, size_t i) {
        one.mutable_write()->set_data(std::string(i == 0 ? kMaxWriteBytes : 1, 'x'));
      });
    case R::kResize:
      return Variants(request, 2, [](R& one, size_t i) {
        one.mutable_resize()->mutable_size()->set_cols(kMaxCols - static_cast<uint32_t>(i));
        one.mutable_resize()->mutable_size()->set_rows(kMaxRows);
      });
    case R::kSignal:
      return {test::SignalRequest(sessions.front(), SIGWINCH, wire::Signal::ALL)};
    case R::kUpdate:
      FillUpdate(*request.mutable_update());
      break;
    case R::kRemove:
      return Variants(request, sessions.size(),
                      [&](R& one, size_t i) { one.set_session(sessions[i]); });
    default:
      break;
  }
  return {request};
}

size_t Press(const Pressure& pressure, const std::string& socket_path, const std::string& user,
             Duration time) {
  const std::vector<std::string> bodies = EncodeBodies(pressure);
  std::list<Presser> pressers;
  while (pressers.size() < pressure.connections) pressers.emplace_back(bodies, socket_path, user);
  size_t replies = 0;
  for (const TimePoint end = MonotonicNow() + time; MonotonicNow() < end;) {
    std::vector<pollfd> ready;
    for (const Presser& presser : pressers) ready.push_back(presser.Interest());
    poll(ready.data(), ready.size(), /*timeout=*/10);
    auto events = ready.begin();
    for (Presser& presser : pressers) {
      if ((events->revents & POLLOUT) != 0) presser.Send();
      if ((events->revents & ~POLLOUT) != 0) replies += presser.Receive();
      ++events;
    }
  }
  return replies;
}

}  // namespace ptyd::bench
