// Sessions that have pipes in place of a terminal.

#include <csignal>
#include <random>
#include <string>

#include "absl/strings/str_cat.h"
#include "proto/limits.h"
#include "tests/system/contract/contract.h"

namespace ptyd::test {
namespace {

Args PipedScript(const std::string& script) { return {"run", "--pipe", "--", "sh", "-c", script}; }

bool IsStopped(pid_t pid) {
  return Contains(Contents(absl::StrCat("/proc/", pid, "/status")), "T (stopped)");
}

TEST_P(Contract, PipesCarryAnyBytesBothWaysAndLeaveNothing) {
  NoteResources();
  std::mt19937 random(1);
  std::string input(6 * kMiB, '\0');
  for (char& byte : input) byte = static_cast<char>(random());
  const Finished run = Execute(
      PtyctlCommand(PipedScript("test -p /dev/stdin && ! tty -s && ! (: </dev/tty) 2>/dev/null &&"
                                "tee /dev/stderr </dev/stdin >/dev/stdout; exit 7"),
                    user()),
      input);
  EXPECT_EQ(run.status, 7);
  EXPECT_TRUE(run.out == input) << run.out.size();
  EXPECT_TRUE(run.err == input) << run.err.size();
  ExpectNothingLeft();
}

TEST_P(Contract, AnInterruptReachesAllOfACommandWithPipes) {
  Process run(PtyctlCommand(
      PipedScript("trap 'echo cleaned >&2; exit 3' INT; sh -c 'echo READY; exec sleep 1000'"),
      user()));
  run.Expect("READY");
  run.Signal(SIGINT);
  const Finished finished = run.Wait();
  EXPECT_EQ(finished.status, 3);
  EXPECT_EQ(finished.err, "cleaned\n");
}

class PipesTest : public SystemTest {
 protected:
  Finished Bash(const std::string& script) {
    daemon();
    return Execute({.argv = {"bash", "-c", script}, .user = "alice"});
  }

  Args Python(const std::string& code, const Args& options) {
    Args args = options;
    args.insert(args.end(), {"--pipe", "--", "python3", "-c", code});
    return args;
  }

  void ExpectRefused(const Args& args, const std::string& words) {
    const Finished finished = Ptyctl(args);
    EXPECT_EQ(finished.status, 125) << finished;
    EXPECT_CONTAINS(finished.err, words);
  }
};

TEST_F(PipesTest, AnEndOfThePipelineThatLeavesEarlyEndsTheRest) {
  const Finished finished = Bash(R"(
    yes | ptyctl run --pipe -- head -1; echo "${PIPESTATUS[*]}"
    ptyctl run --pipe -n -- yes | head -1; echo "${PIPESTATUS[*]}"
    echo kept | { ptyctl run --pipe -n -- cat; ptyctl run -n -- cat; cat; })");
  EXPECT_EQ(finished.out, "y\n141 0\ny\n141 0\nkept\n");
  EXPECT_EQ(finished.err, "");
  EXPECT_EQ(PtyctlJson({"list"}).size(), 0);
}

TEST_F(PipesTest, StreamsThatTheCommandClosesAreClosedWhileItRuns) {
  daemon();
  const auto start = [](const std::string& script) {
    return Command{.argv = {"bash", "-c", script + "; echo $?; read"}, .user = "alice"};
  };
  Process input(start(R"(
    yes > >(exec ptyctl run --pipe --name a -- sh -c 'exec <&-; sleep 1000'))"));
  input.Expect("141\n");
  Process output(start(R"(
    cat <(exec ptyctl run --pipe -n --name b -- sh -c 'echo last; exec >&-; sleep 1000'))"));
  output.Expect("last\n0\n");
  EXPECT_EQ(StatusOf("a")["state"], "running");
  EXPECT_EQ(StatusOf("b")["state"], "running");
}

TEST_F(PipesTest, AStalledReaderOfOneStreamHoldsUpNeitherTheOtherNorTheInput) {
  const TempDir dir;
  Command command = PtyctlCommand(PipedScript("head -c 200000 /dev/zero; wc -c >&2"));
  // Nobody reads the FIFO.
  command.argv.insert(command.argv.begin(),
                      {"sh", "-c", R"(mkfifo "$0"; exec "$@" 1<>"$0")", dir / "fifo"});
  Process run(command);
  run.Write(std::string(5 * kMiB, 'x'));
  run.CloseInput();
  run.ExpectError("5242880\n");
}

TEST_F(PipesTest, TheEndWaitsForAReaderIfTheCommandHasEnlargedItsPipes) {
  const TempDir dir;
  // It fills the ring and both pipes, and says how much that took.
  Process run(PtyctlCommand(Python(R"(
import fcntl, os, select
total = 0
for fd in 1, 2:
    fcntl.fcntl(fd, fcntl.F_SETPIPE_SZ, 1 << 20)
    os.set_blocking(fd, False)
while ready := select.select([], [1, 2], [], 0.3)[1]:
    total += os.write(ready[0], b"x" * 65536)
open("total", "w").write(str(total)))",
                                   {"run", "--name", "wide", "--cwd", dir.path()})));
  ASSERT_TRUE(Eventually([&] { return Exists(dir / "total"); }));
  ASSERT_TRUE(Eventually([&] { return StatusOf("wide")["state"] == "stopping"; }));
  const Finished finished = run.Wait();
  EXPECT_EQ(finished.status, 0);
  EXPECT_EQ(std::to_string(finished.out.size() + finished.err.size()), Contents(dir / "total"));
}

// Each byte waits to be read before the next is written, so each is a part of its own.
TEST_F(PipesTest, AFloodThatAlternatesKeepsEveryByteInItsStream) {
  const std::string id = PtyctlOk(Python(R"(
import fcntl, os, termios
for i in range(4200):
    os.write(1 + i % 2, b"oe"[i % 2:][:1])
    while any(fcntl.ioctl(1 + i % 2, termios.FIONREAD, b"    ")): os.sched_yield())",
                                         {"spawn"}));
  AwaitEnd(id);
  EXPECT_EQ(Ptyctl({"read", "--raw", "--stdout", id}).out, std::string(2100, 'o'));
  EXPECT_EQ(Ptyctl({"read", "--raw", "--follow", "--stderr", id}).out, std::string(2100, 'e'));
  EXPECT_EQ(PtyctlOk({"read", "--stderr", id}), std::string(2100, 'e'));
  EXPECT_EQ(RawOutput(id).substr(0, 6), "oeoeoe");
}

// While a splice waits for its socket, even a non-blocking read of that pipe waits for the splice.
TEST_F(PipesTest, ACommandThatHoldsItsPipeLockedHoldsUpNobodyElse) {
  const std::string id = PtyctlOk(Python(R"(
import os, socket
ours, theirs = socket.socketpair()
os.write(2, b"READY")
os.read(0, 1)
os.write(1, b"x")
os.splice(ours.fileno(), 1, 1))",
                                         {"spawn"}));
  AwaitOutput(id, "READY");
  const std::string process = "/proc/" + StatusOf(id)["pid"].Dump();
  // So that the daemon does not read the first byte before the splice has begun.
  const pid_t reader = daemon().pid();
  kill(reader, SIGSTOP);
  EXPECT_TRUE(Eventually([&] { return IsStopped(reader); }));
  EXPECT_EQ(Shell("echo >" + process + "/fd/0", "alice").status, 0);
  EXPECT_TRUE(Eventually([&] { return Contains(Contents(process + "/wchan"), "unix_stream"); }));
  kill(reader, SIGCONT);

  for (const char* user : {"bob", "alice"}) {
    EXPECT_EQ(Execute(PtyctlCommand(PipedScript("cat"), user), "through").out, "through");
  }
  EXPECT_EQ(RawOutput(id), "READY");
  PtyctlOk({"stop", id});
  EXPECT_EQ(RawOutput(id), "READYx");
}

// The last close of a pipe waits for its lock too, and the fd store has a copy to close.
TEST_F(PipesTest, APipeThatStaysLockedAfterItsSessionDoesNotHoldUpSystemd) {
  const std::string id = Spawn("read x; exec <&-; echo CLOSED; exec sleep 1000", Args{"--pipe"});
  Process locker({.argv = {"python3", "-c", R"(
import os, socket, sys
pipe = os.open(sys.argv[1], os.O_RDWR)
os.write(pipe, b"\n")
ours, theirs = socket.socketpair()
input()
os.splice(ours.fileno(), pipe, 1))",
                           "/proc/" + StatusOf(id)["pid"].Dump() + "/fd/0"},
                  .user = "alice"});
  AwaitOutput(id, "CLOSED");
  locker.Write("\n");
  const std::string waits_in = absl::StrCat("/proc/", locker.pid(), "/wchan");
  EXPECT_TRUE(Eventually([&] { return Contains(Contents(waits_in), "unix_stream"); }));

  PtyctlOk({"stop", id});
  for (const char* user : {"bob", "alice"}) {
    EXPECT_EQ(Execute(PtyctlCommand(PipedScript("cat"), user), "through").out, "through");
  }
}

TEST_F(PipesTest, ASpawnedOneIsWrittenToAndRefusesWhatNeedsATerminal) {
  const std::string id =
      Spawn(R"(sort; printf '\033[6ndone\n' >&2; exec sleep 1000)", {"--pipe", "--name", "sorter"});
  PtyctlOk({"write", "--enter", id, "pear"});
  ExpectRefused({"keys", id, "C-d"}, "no terminal");
  ExpectRefused({"screen", id}, "no terminal");
  ExpectRefused({"resize", id, "80x24"}, "no terminal");
  ExpectRefused({"wait", "--input", id}, "only a terminal");
  Command attach = PtyctlCommand({"attach", id});
  attach.terminal.emplace();
  EXPECT_CONTAINS(Process(attach).Wait().out, "no terminal");
  EXPECT_EQ(StatusOf(id)["inputEnded"], false);

  PtyctlOk({"write", "--eof", id, "apple\n"});
  PtyctlOk({"wait", id, "--for", "(?s)pear.*done|done.*pear"});
  EXPECT_EQ(StatusOf(id)["inputEnded"], true);
  EXPECT_EQ(PtyctlOk({"read", "--stdout", id}), "apple\npear");
  EXPECT_EQ(PtyctlOk({"read", "--stderr", id}), "done");
  ExpectRefused({"write", id, "late"}, "input has been ended");
  EXPECT_EQ(Shell("pgrep --exact ptyd-screen").out, "");

  const std::string terminal = Spawn("cat");
  ExpectRefused({"write", "--eof", terminal, "text"}, "C-d");
  ExpectRefused({"read", "--stderr", terminal}, "--pipe");
  EXPECT_EQ(RawOutput(terminal), "");
}

TEST_F(PipesTest, CtrlZSuspendsTheCommandToo) {
  Process run(PtyctlCommand(PipedScript("echo $$; exec cat")));
  const pid_t command = std::stoi(run.ReadLine());
  run.Signal(SIGTSTP);
  EXPECT_TRUE(Eventually([&] { return IsStopped(command) && IsStopped(run.pid()); }));
  run.Signal(SIGCONT);
  run.Write("again\n");
  run.Expect("again\n");
}

}  // namespace
}  // namespace ptyd::test
