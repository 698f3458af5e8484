// What an agent's host pays for each command: in a sandbox, and in a shell that is kept.

#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <string>

#include "base/subprocess.h"
#include "ptyd/shell.h"
#include "tests/bench/peers/benchmarks.h"
#include "tests/bench/peers/contest.h"
#include "tests/bench/peers/viewer.h"
#include "tests/support/client.h"

namespace ptyd::bench {
namespace {

constexpr char kProject[] = "/home/alice/project";
// The tests' npm packages have both.
const std::string kCodexFiles =
    "/src/tests/node/node_modules/@openai/codex-linux-x64/vendor/x86_64-unknown-linux-musl";

Contest::Turn TimeToExit(const test::Args& argv) {
  return [argv] { return Milliseconds([&] { Viewer(argv, kUser).Finish(); }); };
}

}  // namespace

void CompareSandboxes() {
  test::OutputOf({.argv = {"git", "init", "--quiet", kProject}, .user = kUser});
  if (chdir(kProject) != 0 || setenv("HOME", "/home/alice", 1) != 0) test::Abandon("no project");
  Contest contest;
  contest.Enter("bubblewrap", TimeToExit({kCodexFiles + "/codex-resources/bwrap", "--unshare-all",
                                          "--ro-bind", "/", "/", "--dev", "/dev", "true"}));
  contest.Enter("codex sandbox", TimeToExit({kCodexFiles + "/bin/codex", "sandbox", "true"}));
  contest.Enter("unconfined", TimeToExit({"ptyctl", "run", "--", "true"}));
  contest.Enter("a new sandbox, profile `sandbox`",
                TimeToExit({"ptyctl", "run", "--profile", "sandbox", "--", "true"}));
  contest.Enter("a new sandbox, profile `agent`",
                TimeToExit({"ptyctl", "run", "--profile", "agent", "--", "true"}));
  contest.Enter(
      "an existing sandbox, profile `agent`",
      TimeToExit({"ptyctl", "run", "--profile", "agent", "--sandbox", "b", "--", "true"}));
  contest.Run(41);
  contest.Print("Run `true` in a sandbox, ms", 1, {"codex sandbox", "unconfined"});
  Viewer({"ptyctl", "sandbox", "rm", "b"}, kUser).Finish();
}

void CompareExec() {
  Client client = test::ConnectAs(test::Daemon(), kUser);
  const std::string shell = test::Must(client.Spawn({.argv = {"bash"}})).id;
  Contest contest;
  contest.Enter("sh -c true", [] {
    return Milliseconds([] {
      const Subprocess child = StartSubprocess({.argv = {"/bin/sh", "-c", "true"}});
      int status = -1;
      if (waitpid(child.pid, &status, 0) < 0 || status != 0) test::Abandon("sh failed");
    });
  });
  contest.Enter("Exec, on an open client", [&] {
    return Milliseconds([&] {
      if (test::Must(Exec(client, shell, "true")).exit_code != 0) test::Abandon("exec failed");
    });
  });
  contest.Enter("ptyctl exec", TimeToExit({"ptyctl", "exec", shell, "true"}));
  contest.Run(101);
  contest.Print("`true` in a shell, ms", 2, {"sh -c true"});
  test::Must(client.Remove(shell));
}

}  // namespace ptyd::bench
