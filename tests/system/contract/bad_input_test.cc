// Bad input gets a clear error, costs only its sender, and leaves nothing behind.

#include <random>

#include "proto/limits.h"
#include "tests/system/contract/contract.h"

namespace ptyd::test {
namespace {

using namespace std::string_literals;

struct BadSpawn {
  void (*spoil)(wire::Spawn&);
  std::string reason;
  std::string cause;
};

std::vector<BadSpawn> BadSpawns() {
  return {
      {[](wire::Spawn& s) { s.clear_argv(); }, "BAD_REQUEST", "empty"},
      {[](wire::Spawn& s) { s.set_argv(0, ""); }, "BAD_REQUEST", "empty"},
      {[](wire::Spawn& s) { s.add_argv("a\0b"s); }, "BAD_REQUEST", "NUL"},
      {[](wire::Spawn& s) { s.add_env("A=\0"s); }, "BAD_REQUEST", "NUL"},
      {[](wire::Spawn& s) { s.add_env("nameless"); }, "BAD_REQUEST", "NAME=value"},
      {[](wire::Spawn& s) { s.set_cwd("/\0tmp"s); }, "BAD_REQUEST", "NUL"},
      {[](wire::Spawn& s) { s.set_cwd("tmp"); }, "BAD_REQUEST", "absolute"},
      {[](wire::Spawn& s) { s.set_cwd("/no/such/place"); }, "BAD_DIRECTORY", "/no/such/place"},
      {[](wire::Spawn& s) { s.set_cwd("/root"); }, "BAD_DIRECTORY", "Permission denied"},
      {[](wire::Spawn& s) { s.set_cwd("/etc/passwd"); }, "BAD_DIRECTORY", "Not a directory"},
      {[](wire::Spawn& s) { s.set_argv(0, "no-such-program"); }, "COMMAND_NOT_FOUND",
       "no-such-program"},
      {[](wire::Spawn& s) { s.set_argv(0, "/etc"); }, "CANNOT_EXECUTE", "/etc"},
      {[](wire::Spawn& s) { s.add_argv(std::string(kMaxCommandBytes, 'x')); }, "LIMIT_REACHED",
       "limit"},
      // The kernel's own limit for one argument.
      {[](wire::Spawn& s) { s.add_argv(std::string(200'000, 'x')); }, "CANNOT_EXECUTE", "too long"},
      {[](wire::Spawn& s) { s.set_name("a\nb"); }, "BAD_REQUEST", "name"},
      {[](wire::Spawn& s) { s.set_name("pty_00000000"); }, "BAD_REQUEST", "name"},
      {[](wire::Spawn& s) { s.mutable_size()->set_cols(80); }, "BAD_REQUEST", "row"},
      {[](wire::Spawn& s) { s.mutable_limits()->set_timeout_ms(UINT64_MAX); }, "LIMIT_REACHED",
       "timeout"},
      {[](wire::Spawn& s) { s.mutable_lease()->set_lossless(true); }, "BAD_REQUEST", "token"},
  };
}

std::string Framed(const std::string& payload) {
  return "\0\0"s + static_cast<char>(payload.size() >> 8) + static_cast<char>(payload.size()) +
         payload;
}

TEST_P(Contract, ABadSpawnIsRefusedWithItsCause) {
  NoteResources();
  for (const BadSpawn& bad : BadSpawns()) {
    wire::Request request = SpawnRequest({"true"});
    bad.spoil(*request.mutable_spawn());
    const wire::Reply reply = client().Ask(request);
    EXPECT_EQ(Refusal(reply), bad.reason) << reply.error().message();
    EXPECT_CONTAINS(reply.error().message(), bad.cause);
  }
  ExpectNothingLeft();
}

TEST_P(Contract, AFailedSpawnKeepsNeitherItsQuotaSlotNorItsName) {
  UsePolicy(
      "version = 1\n[quotas]\nsessions_per_user = 1\n[profiles.default]\ndefault_for = ['*']\n",
      user());
  wire::Request request = SpawnRequest({"/missing"});
  request.mutable_spawn()->set_name("only");
  for (int i = 0; i < 3; ++i) EXPECT_EQ(Refusal(client().Ask(request)), "COMMAND_NOT_FOUND");
  request.mutable_spawn()->set_argv(0, "cat");
  EXPECT_EQ(Refusal(client().Ask(request)), "none");
  EXPECT_EQ(Refusal(client().Ask(SpawnRequest({"true"}))), "LIMIT_REACHED");
}

TEST_P(Contract, AnUnknownSessionIsNotFound) {
  for (const std::string& id : {"pty_00000000"s, "nameless"s, "ptyd.service"s, "\xff\0"s}) {
    for (const wire::Request& request :
         {StatusRequest(id), ReadRequest(id), WatchRequest(id), WriteRequest(id, "x"),
          ResizeRequest(id, 1, 1), SignalRequest(id, 15), StopRequest(id), RemoveRequest(id)}) {
      const wire::Reply reply = client().Ask(request);
      EXPECT_EQ(Refusal(reply), "SESSION_NOT_FOUND") << request.body_case();
      EXPECT_CONTAINS(reply.error().message(), "PTY session not found");
    }
  }
}

TEST_P(Contract, ABadRequestOnASessionLeavesItRunning) {
  const std::string id = client().Spawn("exec cat");
  EXPECT_EQ(Refusal(client().Ask(RequestOn(id))), "UNSUPPORTED");
  EXPECT_EQ(Refusal(client().Ask(SignalRequest(id, 0))), "BAD_REQUEST");
  EXPECT_EQ(Refusal(client().Ask(SignalRequest(id, 1000))), "BAD_REQUEST");
  EXPECT_EQ(Refusal(client().Ask(ResizeRequest(id, 0, 0))), "BAD_REQUEST");
  EXPECT_EQ(Refusal(client().Ask(ResizeRequest(id, 65536 + 80, 24))), "LIMIT_REACHED");
  EXPECT_EQ(Refusal(client().Ask(ReadRequest(id, UINT64_MAX))), "BAD_REQUEST");
  EXPECT_EQ(Refusal(client().Ask(WatchRequest(id, UINT64_MAX))), "BAD_REQUEST");
  EXPECT_EQ(Refusal(client().Ask(WriteRequest(id, std::string(kMaxWriteBytes + 1, 'x')))),
            "LIMIT_REACHED");
  client().Write(id, "fine\n\x04");
  EXPECT_EQ(Ending(client().AwaitEnd(id)), "SUCCESS 1 0");
  EXPECT_EQ(client().Output(id), "fine\r\nfine\r\n");
}

TEST_P(Contract, AMalformedFrameCostsOnlyItsConnection) {
  NoteResources();
  for (const std::string& bytes :
       {"\xff\xff\xff\xff"s, "GET / HTTP/1.1\r\n\r\n"s, Framed("\xff\xff\xff"), Framed("")}) {
    Driver offender = Connect();
    offender.SendBytes(bytes);
    EXPECT_NE(offender.Receive(0).error().message(), "") << Printable(bytes);
    EXPECT_FALSE(offender.TryReceive(0)) << Printable(bytes);
  }
  ExpectNothingLeft();
}

TEST_P(Contract, NothingRunsBeforeTheHello) {
  Connection rude(server().socket_path(), user(), Connection::kSilent);
  const std::optional<wire::Reply> reply = rude.TryReceive(rude.Send(SpawnRequest({"true"})));
  EXPECT_CONTAINS((reply ? *reply : rude.Receive(0)).error().message(), "hello");
  EXPECT_EQ(client().List().size(), 0);
}

TEST_P(Contract, HalfAFrameAndRandomFramesDisturbNobody) {
  NoteResources();
  const pid_t pid = server().pid();
  {
    const Driver slow = Connect();
    slow.SendBytes("\0\x10\0\0half"s);
    std::mt19937 random(1);
    for (int round = 0; round < 200; ++round) {
      std::string payload = "\x08\x07";
      while (random() % 8 != 0) payload += static_cast<char>(random());
      Connect().SendBytes(Framed(payload));
    }
    client().Remove(client().Spawn("true"));
  }
  ExpectNothingLeft();
  EXPECT_EQ(server().pid(), pid);
}

TEST_P(Contract, InputForACommandThatDoesNotReadIsBounded) {
  const std::string id = client().SpawnReady("stty raw -echo; printf READY; exec sleep 300");
  const wire::Request write = WriteRequest(id, std::string(kMaxWriteBytes, 'x'));
  std::vector<uint64_t> queued;
  for (size_t bytes = 0; bytes < kMaxQueuedInputBytes; bytes += kMaxWriteBytes)
    queued.push_back(client().Send(write));
  EXPECT_EQ(Refusal(client().Ask(write)), "LIMIT_REACHED");
  client().Stop(id);
  for (const uint64_t request : queued)
    EXPECT_EQ(Refusal(client().Receive(request)), "SESSION_ENDED");
}

}  // namespace
}  // namespace ptyd::test
