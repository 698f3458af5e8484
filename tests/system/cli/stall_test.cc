// Clients whose reader stalls, who are stopped, or whose input the daemon refuses or loses.

#include <sys/syscall.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <sstream>
#include <thread>

#include "absl/strings/str_cat.h"
#include "proto/limits.h"
#include "tests/support/connection.h"
#include "tests/support/system_test.h"

namespace ptyd::test {
namespace {

// Stops the process, and says whether that call on a terminal was the last thing that it did.
bool StopsAtTerminal(pid_t pid, int system_call) {
  kill(pid, SIGSTOP);
  const std::string proc = absl::StrCat("/proc/", pid);
  while (!Contains(Contents(proc + "/stat"), ") T ")) std::this_thread::yield();
  int number = -1;
  int fd = -1;
  std::istringstream(Contents(proc + "/syscall")) >> number >> std::hex >> fd;
  return number == system_call &&
         std::filesystem::read_symlink(absl::StrCat(proc, "/fd/", fd)).filename() == "ptmx";
}

class StallTest : public SystemTest {
 protected:
  // A shell script of alice's, in `dir_`.
  Command InShell(const std::string& script) {
    daemon();
    return {.argv = {"bash", "-c", script}, .user = "alice", .cwd = dir_.path()};
  }

  // That is more than the pipe and the stream's window hold.
  bool JobOutputBacksUp() {
    return Eventually([&] {
      const Json sessions = PtyctlJson({"list"});
      return sessions.size() == 1 && sessions[0]["cursor"].number() >= 1'000'000;
    });
  }

  bool Appears(const std::string& file, const std::string& content) {
    return Eventually([&] { return Exists(dir_ / file) && Contents(dir_ / file) == content; });
  }

  // Offers sessions that never read more input than the daemon will hold for one user.
  void UseUpBudget(Connection& hog) {
    wire::Request sink = SpawnRequest({"sleep", "1000"});
    sink.mutable_spawn()->set_piped_input(true);
    Args ids;
    for (int i = 0; i < 35; ++i) ids.push_back(hog.Call(sink).session().id());
    for (size_t i = 0; i < ids.size(); ++i) {
      const size_t bytes = i < 32 ? kMaxWriteBytes : 16 * kKiB;
      wire::Request write = RequestOn(ids[i]);
      write.mutable_write()->set_data(std::string(bytes, '\n'));
      for (size_t sent = 0; sent < kMaxQueuedInputBytes; sent += bytes) hog.Send(write);
    }
    wire::Request status = RequestOn(ids[0]);
    status.mutable_status();
    hog.Call(status);
  }

  // Kills the daemon just after that system call on a terminal, before it has noted the result.
  void CrashAtTerminal(int system_call) {
    const pid_t pid = daemon().pid();
    const TimePoint deadline = MonotonicNow() + kPatience;
    while (!StopsAtTerminal(pid, system_call)) {
      kill(pid, SIGCONT);
      if (MonotonicNow() > deadline) Abandon("the daemon was never caught at the terminal");
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
    daemon().Crash();
  }

  const TempDir dir_;
};

TEST_F(StallTest, PipedInputArrivesWholeWhileTheUserIsAtTheLimitOfBytes) {
  Connection hog(daemon().socket_path(), "alice");
  UseUpBudget(hog);
  const Finished run =
      Execute(InShell("seq 300000 | cksum; seq 300000 | ptyctl run --clean-env /usr/bin/cksum"));
  EXPECT_EQ(run.status, 0);
  EXPECT_EQ(run.err, "");
  EXPECT_CONTAINS(run.out, " 1988895\n");
  EXPECT_EQ(run.out.substr(0, run.out.size() / 2), run.out.substr(run.out.size() / 2));
}

TEST_F(StallTest, InputThatAKillOfTheDaemonLostIsNeverFollowedByEof) {
  Process run(InShell(
      "{ echo $BASHPID >writer; exec yes 123456789; } | ptyctl run -- sh -c 'wc -c >count'"));
  ASSERT_TRUE(Appears("count", ""));
  CrashAtTerminal(SYS_write);
  kill(std::stoi(Contents(dir_ / "writer")), SIGTERM);
  const Finished finished = run.Wait();
  EXPECT_EQ(finished.status, 125);
  EXPECT_CONTAINS(finished.err, "input was lost");
  EXPECT_EQ(Contents(dir_ / "count"), "");
  EXPECT_EQ(PtyctlJson({"list"}).size(), 0);
}

TEST_F(StallTest, OutputThatAKillOfTheDaemonLostIsNeverASuccess) {
  Process run(InShell("ptyctl run -- sh -c 'yes & read _; kill $!' >/dev/null"));
  ASSERT_TRUE(JobOutputBacksUp());
  CrashAtTerminal(SYS_read);
  run.Write("\n");
  const Finished finished = run.Wait();
  EXPECT_EQ(finished.status, 125);
  EXPECT_CONTAINS(finished.err, "output may be missing");
}

TEST_F(StallTest, InputFlowsWhileOutputIsBlockedAlsoAcrossARestart) {
  Process run(
      InShell("exec ptyctl run -- sh -c 'head -c 1500000 /dev/zero; wc -c >count' "
              "< <(until test -e go; do sleep 0.01; done; head -c 4000000 /dev/zero)"));
  ASSERT_TRUE(JobOutputBacksUp());
  daemon().Restart();
  PutFile(dir_ / "go", "");
  ASSERT_TRUE(Appears("count", "4000000\n"));
  const Finished finished = run.Wait();
  EXPECT_EQ(finished.status, 0);
  EXPECT_EQ(finished.out.size(), 1'500'000);
}

TEST_F(StallTest, AStoppedRunGoesOnAfterARestart) {
  Process run(InShell("seq -f %099g 40000 >input; exec ptyctl run -- cat <input"));
  ASSERT_TRUE(JobOutputBacksUp());
  run.Signal(SIGSTOP);
  daemon().Restart();
  run.Signal(SIGCONT);
  const Finished finished = run.Wait();
  EXPECT_EQ(finished.status, 0) << finished;
  EXPECT_TRUE(finished.out == Contents(dir_ / "input"));
}

TEST_F(StallTest, AnInterruptEndsARunWhoseOutputIsBlocked) {
  Process run(InShell("exec ptyctl run -- yes"));
  ASSERT_TRUE(JobOutputBacksUp());
  run.Signal(SIGINT);
  ASSERT_TRUE(Eventually([&] { return !IsAlive(run.pid()); }));
  EXPECT_EQ(run.Wait().signal, SIGINT);
  EXPECT_EQ(PtyctlJson({"list"}).size(), 0);
}

TEST_F(StallTest, ACommandThatHandlesAnInterruptKeepsItsBlockedOutput) {
  Process run(
      InShell("exec ptyctl run --name job -- sh -c \"trap 'echo last; exit 3' INT;"
              "head -c 1500000 /dev/zero; echo >ready; while :; do sleep 1 & wait; done\""));
  ASSERT_TRUE(Appears("ready", "\n"));
  run.Signal(SIGINT);
  AwaitEnd("job");
  const Finished finished = run.Wait();
  EXPECT_EQ(finished.status, 3);
  EXPECT_EQ(finished.out.size(), 1'500'005);
}

TEST_F(StallTest, CtrlCEndsARunWhoseOutputIsBlocked) {
  Command command = InShell("{ ptyctl run -- yes; echo $? >status; } | sleep 1000");
  command.terminal = TerminalSize{};
  Process shell(command);
  ASSERT_TRUE(JobOutputBacksUp());
  shell.Write("\x03");
  EXPECT_TRUE(Appears("status", "130\n"));
}

TEST_F(StallTest, McpAndItsSessionsEndWhileItsHostDoesNotRead) {
  for (const bool by_signal : {true, false}) {
    std::string requests =
        R"({"jsonrpc":"2.0","id":0,"method":"tools/call","params":{"name":"spawn","arguments":)"
        R"({"command":"sleep","args":["1000"],"description":"left behind"}}})"
        "\n";
    for (int id = 1; id < 100; ++id) {
      absl::StrAppend(&requests, R"({"jsonrpc":"2.0","method":"tools/list","id":)", id, "}\n");
    }
    PutFile(dir_ / "requests", requests);
    Process server(InShell("exec ptyctl mcp < <(cat requests -)"));
    ASSERT_TRUE(Eventually([&] { return PtyctlJson({"list"}).size() == 1; }));
    by_signal ? server.Signal(SIGTERM) : server.CloseInput();
    ASSERT_TRUE(Eventually([&] { return PtyctlJson({"list"}).size() == 0; }));
    if (by_signal) {
      ASSERT_TRUE(Eventually([&] { return !IsAlive(server.pid()); }));
    } else {
      EXPECT_EQ(std::ranges::count(server.Wait().out, '\n'), 100);
    }
  }
}

}  // namespace
}  // namespace ptyd::test
