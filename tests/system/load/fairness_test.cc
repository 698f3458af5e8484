// Alice presses on each limit. She is told which, and bob is served all the while.

#include <poll.h>

#include <csignal>
#include <list>
#include <map>
#include <optional>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "proto/limits.h"
#include "tests/system/load/load_test.h"

namespace ptyd::test {
namespace {

constexpr size_t kUserBufferBytes = 128 * kMiB;
constexpr char kBuffersFull[] = "at the limit of 134217728 buffered bytes";

class Fairness : public LoadTest {
 protected:
  // Once the daemon has seen her connections close, her budget is free again.
  void ExpectAliceRecovers() {
    alices_.clear();
    wire::Request hello;
    hello.mutable_hello()->set_version(kProtocolVersion);
    EXPECT_TRUE(Eventually([&] {
      Connection again(daemon().socket_path(), "alice", Connection::kSilent);
      const std::optional<wire::Reply> reply = again.TryReceive(again.Send(hello));
      return reply && reply->has_welcome();
    }));
    ExpectServed("alice");
  }

  Connection& Connect(Connection::Greeting greeting = Connection::kHello) {
    return alices_.emplace_back(daemon().socket_path(), "alice", greeting);
  }

  std::string SpawnWithAChunkOfOutput() {
    Driver alice(daemon(), "alice");
    std::string id = alice.Spawn(absl::StrCat("head -c ", kMaxChunkBytes, " /dev/zero"));
    alice.AwaitEnd(id);
    return id;
  }

  static void AwaitReadable(const Connection& connection) {
    pollfd entry = {.fd = connection.fd(), .events = POLLIN};
    ASSERT_EQ(poll(&entry, 1, std::chrono::milliseconds(kPatience).count()), 1);
  }

  // All at once: a socket that is not read from has room for only a few dozen small messages.
  std::vector<uint64_t> SendMany(Connection& connection, wire::Request request, size_t count) {
    std::vector<uint64_t> ids(count);
    std::string frames;
    for (uint64_t& id : ids) {
      request.set_id(id = --last_id_);
      Must(AppendFrame(request, frames));
    }
    connection.SendBytes(frames);
    return ids;
  }

  static wire::Request WithMostArguments(const std::string& program) {
    Args argv(200'000, "x");
    argv.front() = program;
    return SpawnRequest(argv);
  }

  void ExpectMemoryGivenBack(size_t before) const {
    EXPECT_TRUE(Eventually([&] { return PrivateMemoryOf(pid_) < before + 10 * kMiB; }))
        << PrivateMemoryOf(pid_);
  }

  // Counts down, to stay clear of the ids that a Connection gives.
  uint64_t last_id_ = UINT32_MAX;
  std::list<Connection> alices_;
};

TEST_F(Fairness, AThousandIdleConnections) {
  while (alices_.size() < 512) Connect();
  while (alices_.size() < 1000) {
    ASSERT_EQ(RefusalAndCause(Connect(Connection::kSilent).Receive(0)),
              "LIMIT_REACHED: this user is at the limit of 512 connections");
  }
  ExpectServed("bob");
  ExpectAliceRecovers();
}

TEST_F(Fairness, FramesThatAreNeverFinished) {
  const size_t memory_before = PrivateMemoryOf(pid_);
  while (alices_.size() < 80) Connect().SendBytes({"\x00\x40\x00\x00", kFrameHeaderBytes});
  // In turn, so that none times out before the buffers are full.
  const std::string part(64 * kKiB, 'x');
  for (size_t sent = part.size(); sent < kMaxFrameBytes; sent += part.size()) {
    for (const Connection& connection : alices_) connection.SendBytes(part);
  }
  Connect(Connection::kSilent);
  ExpectServed("bob");
  EXPECT_LT(PrivateMemoryOf(pid_), memory_before + 2 * kUserBufferBytes);

  std::map<std::string, size_t> endings;
  for (Connection& connection : alices_) ++endings[RefusalAndCause(connection.Receive(0))];
  const size_t waited_for =
      endings["TIMED_OUT: the rest of a frame did not come within the limit of 10 s"];
  EXPECT_GT(waited_for, 0);
  EXPECT_LE(waited_for, kUserBufferBytes / kMaxFrameBytes);
  EXPECT_EQ(endings[absl::StrCat("LIMIT_REACHED: this user's connections are ", kBuffersFull)],
            80 - waited_for);
  EXPECT_EQ(endings["TIMED_OUT: no hello came within the limit of 10 s"], 1);
}

TEST_F(Fairness, RequestsWaitWhileTheirRepliesAreNotRead) {
  const wire::Request read = ReadRequest(SpawnWithAChunkOfOutput());
  const size_t memory_before = PrivateMemoryOf(pid_);
  Connection& alice = Connect();
  const std::vector<uint64_t> ids = SendMany(alice, read, 100);
  AwaitReadable(alice);
  ExpectServed("bob");
  EXPECT_LT(PrivateMemoryOf(pid_), memory_before + 8 * kMaxChunkBytes);
  for (const uint64_t id : ids) ASSERT_EQ(alice.Receive(id).chunk().data().size(), kMaxChunkBytes);
}

TEST_F(Fairness, UnreadRepliesOnManyConnections) {
  wire::Request read = ReadRequest(SpawnWithAChunkOfOutput());
  read.set_id(100);
  while (alices_.size() < 2 * kUserBufferBytes / kMaxChunkBytes) {
    Connect().Send(read);
    AwaitReadable(alices_.back());
  }
  ExpectServed("bob");
  EXPECT_CONTAINS(RefusalAndCause(alices_.back().Receive(read.id())), kBuffersFull);
  EXPECT_EQ(alices_.front().Receive(read.id()).chunk().data().size(), kMaxChunkBytes);
}

TEST_F(Fairness, StreamsThatAreNeverClosed) {
  Driver idle(daemon(), "alice");
  wire::Request watch;
  for (int i = 0; i < 8; ++i) {
    watch = WatchRequest(idle.Spawn("exec sleep 300"));
    Connection& alice = Connect();
    for (size_t open = 0; open < kMaxOpenRequests; open += 64) {
      for (const uint64_t id : SendMany(alice, watch, 64))
        ASSERT_TRUE(alice.Receive(id).has_session());
    }
    ASSERT_EQ(RefusalAndCause(alice.Ask(watch)),
              "LIMIT_REACHED: this connection is at the limit of 1024 open requests");
  }
  EXPECT_EQ(RefusalAndCause(idle.Ask(watch)),
            "LIMIT_REACHED: this user is at the limit of 8192 open requests");
  ExpectServed("bob");
  ExpectAliceRecovers();
}

TEST_F(Fairness, ASpawnLoop) {
  UseQuotas("sessions_per_user = 32\nspawn_burst = 64\nspawns_per_second = 4");
  Connection& alice = Connect();
  const std::vector<uint64_t> ids = SendMany(alice, SpawnRequest({"sleep", "300"}), 1000);
  ExpectServed("bob");
  std::map<std::string, size_t> answers;
  for (const uint64_t id : ids) ++answers[RefusalAndCause(alice.Receive(id))];
  EXPECT_EQ(answers["none: "], 32);
  EXPECT_GE(answers["LIMIT_REACHED: PTY session limit reached: the quota per user is 32"], 32);
  EXPECT_GT(answers["LIMIT_REACHED: spawn rate limit reached: 4 a second, in bursts of 64"], 0);
  EXPECT_EQ(answers.size(), 3);
  ExpectServed("bob");
}

TEST_F(Fairness, InputForCommandsThatNeverRead) {
  Driver alice(daemon(), "alice");
  const std::string data(kMaxWriteBytes, 'x');
  std::vector<std::string> refusals;
  std::string id;
  while (refusals.size() <= kUserBufferBytes / kMaxQueuedInputBytes) {
    id = alice.SpawnReady("stty raw -echo; printf READY; exec sleep 300");
    SendMany(alice, WriteRequest(id, data), kMaxQueuedInputBytes / kMaxWriteBytes);
    refusals.push_back(RefusalAndCause(alice.Ask(WriteRequest(id, data))));
  }
  EXPECT_CONTAINS(refusals.front(), "its input queue is at the limit of 4194304 bytes");
  EXPECT_CONTAINS(refusals.back(), kBuffersFull);
  ExpectServed("bob");
  EXPECT_EQ(Ending(alice.Stop(id)), "STOPPED 2 15");
}

TEST_F(Fairness, KeptCommandLinesAreWithinTheShareAndGivenBack) {
  const size_t memory_before = PrivateMemoryOf(pid_);
  Driver alice(daemon(), "alice");
  Args ids;
  while (ids.size() < 12) ids.push_back(alice.Spawn(WithMostArguments("true")).id());
  EXPECT_EQ(alice.Status(ids.back()).argv_size(), 200'000);
  EXPECT_LT(PrivateMemoryOf(pid_), memory_before + kUserBufferBytes);
  for (const std::string& id : ids) alice.Remove(id);
  ExpectMemoryGivenBack(memory_before);
}

TEST_F(Fairness, ManyStopsOfASessionWithALongCommandLine) {
  const size_t memory_before = PrivateMemoryOf(pid_);
  wire::Request spawn = WithMostArguments("sh");
  spawn.mutable_spawn()->set_argv(1, "-c");
  spawn.mutable_spawn()->set_argv(2, "exec sleep 300");
  const std::string id = Driver(daemon(), "alice").Spawn(spawn).id();
  Connection& alice = Connect();
  SendMany(alice, StopRequest(id), 1000);
  // The answers are made as she reads them. All at once, they would cost her the connection.
  AwaitReadable(alice);
  ExpectServed("bob");
  EXPECT_EQ(Connect().Call(StopRequest(id)).session().argv_size(), 200'000);
  pollfd closed = {.fd = alice.fd(), .events = POLLRDHUP};
  EXPECT_EQ(poll(&closed, 1, 0), 0);
  alices_.clear();
  ExpectMemoryGivenBack(memory_before);
}

TEST_F(Fairness, ListStreamsAreWithinTheShare) {
  Driver idle(daemon(), "alice");
  for (int i = 0; i < 4; ++i) idle.Spawn("exit 0");
  wire::Request watch;
  watch.mutable_watch_list();
  std::string refusal;
  while (alices_.size() < 500 && !Contains(refusal, "LIMIT_REACHED")) {
    Connection& alice = Connect();
    for (const uint64_t id : SendMany(alice, watch, 8))
      refusal = RefusalAndCause(alice.Receive(id));
  }
  EXPECT_EQ(refusal, "LIMIT_REACHED: this user is at the limit of 1024 list streams");
  ExpectServed("bob");
  ExpectAliceRecovers();
}

TEST_F(Fairness, ACancelledRequestCountsUntilItsWorkIsOver) {
  Driver root(daemon(), "root");
  wire::Request signal = SignalRequest(root.Spawn("exec sleep 300"), SIGWINCH);
  // As a `signal` has no such field, it keeps these bytes unread.
  wire::Chunk padding;
  padding.set_data(std::string(3 * kMiB, 'x'));
  ASSERT_TRUE(signal.mutable_signal()->MergeFromString(padding.SerializeAsString()));
  // While the bus is stopped, no signal of root's can finish, since those are calls to systemd.
  const pid_t bus = std::stoi(daemon().Property("dbus.service", "MainPID"));
  ASSERT_EQ(kill(bus, SIGSTOP), 0);
  const absl::Cleanup resume = [bus] { kill(bus, SIGCONT); };
  std::string answer = "CANCELLED";
  for (size_t held = 0; held <= kUserBufferBytes && answer.starts_with("CANCELLED");
       held += 3 * kMiB) {
    wire::Request cancel;
    cancel.mutable_cancel()->set_request(root.Send(signal));
    root.Send(cancel);
    answer = RefusalAndCause(root.Receive(cancel.cancel().request()));
  }
  EXPECT_CONTAINS(answer, kBuffersFull);
}

TEST_F(Fairness, ARequestThatSwellsWhenParsedIsRefused) {
  const size_t memory_before = PrivateMemoryOf(pid_);
  wire::Request hello;
  hello.mutable_hello()->set_version(kProtocolVersion);
  for (int i = 0; i < 2'090'000; ++i) hello.mutable_hello()->add_features("");
  Driver alice(daemon(), "alice");
  const std::string id = alice.SpawnReady("stty raw -echo; printf READY; exec sleep 300");
  EXPECT_CONTAINS(RefusalAndCause(alice.Ask(hello)), kBuffersFull);
  EXPECT_EQ(alice.Status(id).state(), wire::STATE_RUNNING);
  ExpectMemoryGivenBack(memory_before);
}

TEST_F(Fairness, ALeaseOutlastsAConnectionThatTheDaemonEnds) {
  wire::Request spawn = SpawnRequest({"sleep", "300"});
  spawn.mutable_spawn()->mutable_lease()->set_token("token");
  Connection& holder = Connect();
  const std::string id = holder.Call(spawn).session().id();
  holder.SendBytes("\xff\xff\xff\xff");
  EXPECT_FALSE(holder.TryReceive(1));
  ExpectServed("alice");
  Driver again(daemon(), "alice");
  EXPECT_EQ(again.Status(id).state(), wire::STATE_RUNNING);

  wire::Request hold;
  hold.mutable_hold_lease()->set_token("token");
  Connect().Call(hold);
  alices_.clear();
  EXPECT_TRUE(Eventually([&] { return again.List().empty(); }));
}

}  // namespace
}  // namespace ptyd::test
