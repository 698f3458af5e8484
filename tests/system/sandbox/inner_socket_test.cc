// What ptyctl can and cannot do inside a sandbox.

#include "tests/system/sandbox/fixture.h"

namespace ptyd::test {
namespace {

TEST_P(SharedSandboxTest, ASessionStartedInsideRunsInside) {
  EXPECT_EQ(OutputIn("dev",
                     "mkdir /tmp/inner; cd /tmp/inner; "
                     "true | env -i ptyctl run -- sh -c 'pwd; echo $PTYD_SANDBOX' | cat"),
            "/tmp/inner\ndev\n");
  const std::string id = OutputIn("dev", "printf %s $(ptyctl --owner tool spawn sleep 600)");
  const Json seen_from_outside = StatusOf(id);
  EXPECT_EQ(seen_from_outside["sandbox"], "dev");
  EXPECT_EQ(seen_from_outside["profile"], "shared");
  EXPECT_EQ(OutputIn("dev", "seq 300000 | ptyctl run -- cat | wc -c"), "1988895\n");
  EXPECT_CONTAINS(OutputIn("dev", "ptyctl sandbox status"), work_.path());
  EXPECT_CONTAINS(OutputIn("dev", "ptyctl check"), "ready");
}

TEST_P(SharedSandboxTest, FromInsideOtherSessionsDoNotExist) {
  const std::string outside = Spawn("exec cat", {"--name", "mine"});
  const std::string neighbour = StartIn("other", "echo READY; exec cat");
  for (const std::string& session : {outside, neighbour, std::string("mine")}) {
    for (const std::string& command :
         {"read " + session, "write " + session + " x", "stop " + session, "rm " + session}) {
      const Finished refused = RunIn("dev", "ptyctl " + command);
      EXPECT_EQ(refused.status, 125) << command;
      EXPECT_CONTAINS(refused.out, "not found") << command;
    }
  }
  EXPECT_EQ(OutputIn("dev", "ptyctl --json list | jq -r '.[].sandbox'"), "dev\n");
  EXPECT_EQ(OutputIn("dev", "ptyctl --json sandbox list | jq -r '.[].name'"), "dev\n");
  EXPECT_LACKS(RunIn("dev", "ptyctl spawn --name mine true").out, outside);
  EXPECT_EQ(StatusOf(outside)["state"], "running");
}

TEST_P(SharedSandboxTest, FromInsideOnlyItsOwnSessionsAreRenamedOrDetached) {
  const std::string id = StartIn("dev", "echo READY; exec cat");
  for (const std::string& command : {"rename " + id + " work", "detach " + id}) {
    EXPECT_CONTAINS(RunIn("dev", "ptyctl " + command).out, "from inside a sandbox") << command;
  }
  OutputIn("dev", "ptyctl rename $(ptyctl spawn cat) inner && ptyctl detach inner");
  EXPECT_EQ(StatusOf("inner")["sandbox"], "dev");
}

TEST_P(SharedSandboxTest, FromInsideThereIsNoWayOut) {
  OutputIn("other", "true");
  const std::pair<const char*, const char*> attempts[] = {
      {"run --profile default -- touch ~/escaped", "has the profile shared"},
      {"run --sandbox other -- true", "only in that sandbox"},
      {"run --sandbox new -- true", "only in that sandbox"},
      {"sandbox rm dev", "from inside a sandbox"},
      {"sandbox rm other", "not found"},
      {"sandbox status other", "not found"},
      {"history", "from inside a sandbox"},
      {"export pty_00000000", "from inside a sandbox"},
      {"--all-users list", "from inside a sandbox"}};
  for (const auto& [command, cause] : attempts) {
    const Finished refused = RunIn("dev", std::string("ptyctl ") + command);
    EXPECT_EQ(refused.status, 125) << command;
    EXPECT_CONTAINS(refused.out, cause) << command;
  }
  EXPECT_NE(RunIn("dev", ConnectToPath(daemon().socket_path())).status, 0);
  EXPECT_EQ(Sandboxes().size(), 2);
}

TEST_P(SharedSandboxTest, FromInsideOnlyItsOwnRecordingsAreReadAndNoneDeleted) {
  PtyctlOk({"run", "--record", "--name", "outside", "--", "echo", "secret"});
  const Finished inside = RunIn("dev", R"(ptyctl run -n --record --name mine -- echo own >/dev/null
      ptyctl read --raw mine; ptyctl read outside || ptyctl recordings --delete mine)");
  EXPECT_CONTAINS(inside.out, "own");
  EXPECT_CONTAINS(inside.out, "not found: outside");
  EXPECT_CONTAINS(inside.out, "from inside a sandbox");
  PtyctlOk({"recordings", "--delete", "outside", "mine"});
}

TEST_P(SharedSandboxTest, FromInsideNoNameIsTakenOverAndNoResultErased) {
  const std::string mine = Spawn("true", {"--name", "deploy"});
  AwaitEnd(mine);
  const std::string started_outside = StartIn("dev", "echo READY");
  OutputIn("dev", "ptyctl spawn --name deploy cat; ptyctl spawn --name web cat");
  EXPECT_EQ(StatusOf("deploy")["id"], mine);
  EXPECT_EQ(StatusOf("web")["sandbox"], "dev");
  EXPECT_CONTAINS(RunIn("dev", "ptyctl rm " + started_outside).out, "from inside a sandbox");
  OutputIn("dev", "ptyctl rm deploy");
}

TEST_P(SharedSandboxTest, SessionsFromInsideCountAgainstTheSandboxAndNotAnOwner) {
  UseShared("quotas.sessions_per_owner = 2");
  const std::string result = PtyctlOk({"--owner", "tool", "spawn", "true"});
  AwaitEnd(result);
  OutputIn("dev", "for i in 1 2 3; do ptyctl wait $(ptyctl --owner tool spawn true); done");
  EXPECT_EQ(StatusOf(result)["result"], "success");
  EXPECT_CONTAINS(RunIn("dev", "for o in a b c; do ptyctl --owner $o spawn cat; done").out,
                  "the quota per sandbox is 2");
}

TEST_P(SharedSandboxTest, OnlyAProfileThatSaysSoHasAnInnerSocket) {
  const Finished run = Ptyctl({"run", "--profile", "sandbox", "--sandbox", "plain", "--cwd",
                               work_.path(), "--", "ptyctl", "list"});
  EXPECT_EQ(run.status, 125);
  EXPECT_CONTAINS(run.out, "cannot reach the supervisor");
}

TEST_P(SharedSandboxTest, TooManyInnerClientsWaitAndCostTheUserNoConnection) {
  const std::string id = StartIn("dev", R"(exec python3 -uc '
import socket
held = [socket.socket(socket.AF_UNIX) for _ in range(600)]
for client in held: client.connect("/run/ptyd/sandbox.sock")
print("READY"); input()')");
  PtyctlOk({"write", id, "\r"});
  EXPECT_EQ(AwaitEnd(id)["result"], "success");
  OutputIn("dev", "ptyctl list");
}

class LentSandboxTest : public SharedSandboxTest {};
INSTANTIATE_TEST_SUITE_P(, LentSandboxTest, testing::Values(Mode::kSystem),
                         testing::PrintToStringParamName());

TEST_P(LentSandboxTest, RootInsideIsNoMoreThanAnybodyInside) {
  const TempDir work("root", "/srv");
  const std::string outside = Spawn("exec cat");
  const Finished run = Ptyctl({"run", "--profile", "shared", "--cwd", work.path(), "--", "sh", "-c",
                               "ptyctl status " + outside + "; echo x > /proc/sys/kernel/hostname"},
                              "root");
  EXPECT_CONTAINS(run.out, "not found");
  EXPECT_CONTAINS(run.out, "Read-only file system");
}

TEST_P(LentSandboxTest, RootInsideCannotGetHoldOfTheLaunchersFile) {
  const TempDir work("root", "/srv");
  const Finished run = Ptyctl({"run", "--profile", "shared", "--cwd", work.path(), "--", "sh", "-c",
                               R"(echo '#include <stdlib.h>
          __attribute__((constructor)) void f() { unsetenv("LD_PRELOAD");
            _Exit(system("readlink /proc/$PPID/exe")); }' | cc -shared -fPIC -xc -o show.so -
          ptyctl run --env LD_PRELOAD=$PWD/show.so -- /proc/self/exe)"},
                              "root");
  EXPECT_CONTAINS(run.out, "/memfd:ptyd-launch");
}

TEST_P(LentSandboxTest, AnAccountOutsideTheGroupHasTheInnerSocketOfItsCaller) {
  const TempDir work("carol", "/srv");
  UseShared("[profiles.lent]\nallow = ['alice']\nrun_as = 'carol'\nsandbox.sessions = true");
  const Args run = {"run",
                    "--profile",
                    "lent",
                    "--sandbox",
                    "dev",
                    "--cwd",
                    work.path(),
                    "--",
                    "sh",
                    "-c",
                    "true | ptyctl run -- id -un | cat"};
  EXPECT_EQ(PtyctlOk(run), "carol");
}

TEST_P(LentSandboxTest, WhoeverLosesTheProfileCanStartNoMoreFromInside) {
  const std::string id = StartIn("dev", "echo READY; read line; ptyctl run -- true");
  UsePolicy(DefaultProfileWith("[profiles.shared]\nallow = ['bob']\nsandbox.sessions = true"));
  PtyctlOk({"write", id, "\r"});
  EXPECT_EQ(AwaitEnd(id)["exitCode"], 125);
  EXPECT_CONTAINS(RawOutput(id), "you may not use the profile shared");
}

}  // namespace
}  // namespace ptyd::test
