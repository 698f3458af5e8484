// How commands end, and what is reported about it.

#include <algorithm>
#include <csignal>

#include "proto/features.h"
#include "tests/system/contract/contract.h"

namespace ptyd::test {
namespace {

struct ResultRow {
  enum End : uint8_t { kByItself, kDeadline, kStop };

  std::string script;
  End end;
  std::string ending;
};

const std::vector<ResultRow>& ResultRows() {
  static const std::vector<ResultRow> rows = {
      {"exit 0", ResultRow::kByItself, "SUCCESS 1 0"},
      {"exit 7", ResultRow::kByItself, "EXIT_CODE 1 7"},
      {"exit 203", ResultRow::kByItself, "EXIT_CODE 1 203"},
      {"kill -HUP $$", ResultRow::kByItself, "SIGNAL 2 1"},
      {"kill -INT $$", ResultRow::kByItself, "SIGNAL 2 2"},
      {"kill -KILL $$", ResultRow::kByItself, "SIGNAL 2 9"},
      {"kill -PIPE $$", ResultRow::kByItself, "SIGNAL 2 13"},
      {"kill -TERM $$", ResultRow::kByItself, "SIGNAL 2 15"},
      {"trap '' HUP TERM; sleep 300 & exit 0", ResultRow::kByItself, "SUCCESS 1 0"},
      {"exec sleep 300", ResultRow::kDeadline, "TIMEOUT 2 15"},
      {"trap 'exit 0' TERM; sleep 300 & wait", ResultRow::kDeadline, "TIMEOUT 1 0"},
      {"echo READY; exec sleep 300", ResultRow::kStop, "STOPPED 2 15"},
      {"trap 'exit 0' TERM; sleep 300 & echo READY; wait", ResultRow::kStop, "STOPPED 1 0"},
      {"trap '' HUP TERM; echo READY; exec sleep 300", ResultRow::kStop, "STOPPED 2 9"},
  };
  return rows;
}

std::string StartRow(Driver& client, const ResultRow& row, const wire::Spawn& options) {
  wire::Request request = ScriptRequest(row.script);
  request.mutable_spawn()->MergeFrom(options);
  // A deadline that is not reached must not colour the result.
  request.mutable_spawn()->mutable_limits()->set_timeout_ms(
      row.end == ResultRow::kDeadline ? 2000 : 600'000);
  std::string id = client.Spawn(request).id();
  if (row.end == ResultRow::kStop) {
    client.AwaitOutput(id, "READY");
    client.Send(StopRequest(id));
  }
  return id;
}

// The rows run side by side, since several take two seconds.
TEST_P(Contract, EveryWayToEndGetsItsTrueResultInAndOutOfSandboxes) {
  const TempDir work(user());
  wire::Spawn own_sandbox;
  own_sandbox.set_profile("sandbox");
  own_sandbox.set_cwd(work.path());
  wire::Spawn shared_sandbox = own_sandbox;
  shared_sandbox.set_sandbox("shared");
  std::vector<std::pair<ResultRow, std::string>> started;
  for (const wire::Spawn& options : {wire::Spawn(), own_sandbox, shared_sandbox}) {
    for (const ResultRow& row : ResultRows())
      started.emplace_back(row, StartRow(client(), row, options));
  }
  for (const auto& [row, id] : started) {
    const wire::Session session = client().AwaitEnd(id);
    SCOPED_TRACE(row.script + " under " + session.profile() + " " + session.sandbox());
    EXPECT_EQ(Ending(session), row.ending);
    EXPECT_EQ(session.has_stopper(), row.end == ResultRow::kStop);
    EXPECT_FALSE(session.outcome().sandbox_ended());
    EXPECT_FALSE(IsAlive(session.pid()));
  }
}

TEST_P(Contract, StatusSaysWhoStoppedItAndWhen) {
  const int64_t before = UnixMicrosNow();
  const std::string id = client().Spawn("exec sleep 300");
  const wire::Session session = client().Stop(id);
  EXPECT_EQ(session.stopper().kind(), wire::Stopper::USER);
  EXPECT_EQ(session.stopper().uid(), LookUp(user()).uid);
  EXPECT_LE(before, session.started_at_us());
  EXPECT_LE(session.started_at_us(), session.ended_at_us());
  EXPECT_LE(session.ended_at_us(), UnixMicrosNow());
}

TEST_P(Contract, CpuTimeIsGivenWhileRunningAndAfterwards) {
  const std::string id = client().SpawnReady(
      "python3 -c 'import time\nwhile time.process_time() < 0.15: pass'; echo READY; read line");
  EXPECT_GE(client().Status(id).usage().cpu_us(), 100'000);
  client().Write(id, "\n");
  EXPECT_GE(client().AwaitEnd(id).usage().cpu_us(), 100'000);
}

TEST_P(Contract, StoppingAnEndedSessionKeepsItsResult) {
  const std::string id = client().Spawn("exit 3");
  client().AwaitEnd(id);
  const wire::Session session = client().Stop(id);
  EXPECT_EQ(Ending(session), "EXIT_CODE 1 3");
  EXPECT_FALSE(session.has_stopper());
}

// Had it sat out the grace time, the signal would be KILL.
TEST_P(Contract, AStopHangsUpOnAnIdleShell) {
  wire::Request request = SpawnRequest({"bash", "--norc", "-i"});
  request.mutable_spawn()->add_env("PS1=READY");
  const std::string id = client().Spawn(request).id();
  client().AwaitOutput(id, "READY");
  const wire::Session session = client().Stop(id);
  EXPECT_EQ(session.outcome().result(), wire::Outcome::STOPPED);
  EXPECT_NE(session.outcome().exec_main_status(), SIGKILL);
}

TEST_P(Contract, AStopLetsASlowHandlerFinish) {
  // The stop can come before READY's write returns, and print() is not reentrant.
  const std::string id = client().SpawnReady(R"(exec python3 -c '
import os, signal, sys, time
def clean_up(*_):
    time.sleep(0.5)
    os.write(1, b"cleaned\n")
    sys.exit(0)
signal.signal(signal.SIGTERM, clean_up)
os.write(1, b"READY\n")
while True: time.sleep(0.05)')");
  EXPECT_EQ(Ending(client().Stop(id)), "STOPPED 1 0");
  EXPECT_CONTAINS(client().Output(id), "cleaned");
}

TEST_P(Contract, AStopReachesASuspendedCommand) {
  const std::string id = client().SpawnReady("echo READY; exec sleep 300");
  client().Call(SignalRequest(id, SIGSTOP));
  EXPECT_EQ(Ending(client().Stop(id)), "STOPPED 2 15");
}

TEST_P(Contract, ASignalGoesToItsTarget) {
  const std::string id = client().SpawnReady(R"(exec python3 -c '
import os, signal, subprocess
child = subprocess.Popen(["sleep", "300"])
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1, signal.SIGUSR2])
print("READY")
signal.sigwait([signal.SIGUSR1])
print("main only")
signal.sigwait([signal.SIGUSR2])
os._exit(-child.wait())')");
  client().Call(SignalRequest(id, SIGUSR1));
  client().AwaitOutput(id, "main only");
  client().Call(SignalRequest(id, SIGUSR2, wire::Signal::ALL));
  EXPECT_EQ(Ending(client().AwaitEnd(id)), "EXIT_CODE 1 " + std::to_string(SIGUSR2));
  EXPECT_EQ(Refusal(client().Ask(SignalRequest(id, SIGTERM))), "SESSION_ENDED");
}

TEST_P(Contract, TheForegroundJobCanBeInterrupted) {
  const std::string id = client().SpawnReady(
      "exec python3 -c 'import signal; signal.signal(2, signal.SIG_DFL); print(\"READY\"); "
      "signal.pause()'");
  client().Call(SignalRequest(id, SIGINT, wire::Signal::FOREGROUND));
  EXPECT_EQ(Ending(client().AwaitEnd(id)), "SIGNAL 2 2");
}

TEST_P(Contract, ALimitIsRefusedUnlessItIsOffered) {
  wire::Request memory = ScriptRequest("true");
  memory.mutable_spawn()->mutable_limits()->set_memory_bytes(uint64_t{1} << 30);
  wire::Request tasks = ScriptRequest("true");
  tasks.mutable_spawn()->mutable_limits()->set_tasks(64);
  wire::Request cpu = ScriptRequest("true");
  cpu.mutable_spawn()->mutable_limits()->set_cpu_percent(100);
  EXPECT_EQ(Refusal(client().Ask(memory)), Offers(feature::kMemoryLimit) ? "none" : "UNSUPPORTED");
  EXPECT_EQ(Refusal(client().Ask(tasks)), Offers(feature::kTaskLimit) ? "none" : "UNSUPPORTED");
  EXPECT_EQ(Refusal(client().Ask(cpu)), Offers(feature::kCpuLimit) ? "none" : "UNSUPPORTED");
}

TEST_P(Contract, TheHelloDeclaresEachFeatureOnce) {
  const auto& missing = client().welcome().missing();
  for (const char* name : feature::kAll) {
    EXPECT_EQ(std::ranges::count(missing, name), Offers(name) ? 0 : 1) << name;
  }
  EXPECT_EQ(client().welcome().uid(), LookUp(user()).uid);
}

TEST_P(Contract, UnitsHistoryAndSurvivalAreAsDeclared) {
  const wire::Session session = client().Spawn(SpawnRequest({"sleep", "300"}));
  EXPECT_EQ(Contains(Contents("/proc/" + std::to_string(session.pid()) + "/cgroup"),
                     session.id().substr(4)),
            Offers(feature::kUnits));
  wire::Request history;
  history.mutable_history();
  EXPECT_EQ(Refusal(client().Ask(history)), Offers(feature::kHistory) ? "none" : "UNSUPPORTED");
  server().Restart();
  EXPECT_EQ(IsAlive(session.pid()), Offers(feature::kSurvival));
  EXPECT_EQ(Connect().List().size(), Offers(feature::kSurvival) ? 1 : 0);
}

}  // namespace
}  // namespace ptyd::test
