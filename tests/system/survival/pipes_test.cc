// Sessions with pipes outlive the daemon as others do.

#include <string>

#include "tests/system/survival/managed.h"

namespace ptyd::test {
namespace {

TEST_P(Managed, PipesAndTheEndOfTheirInputSurviveKills) {
  const TempDir dir;
  const std::string id = Spawn("mkfifo go; cat; echo ended; read x <go; echo late; echo last >&2",
                               {"--pipe", "--cwd", dir.path()});
  PtyctlOk({"write", id, "one "});
  daemon().Crash();
  PtyctlOk({"write", "--eof", id, "two "});
  AwaitOutput(id, "ended");
  daemon().Crash();
  EXPECT_EQ(StatusOf(id)["inputEnded"], true);
  EXPECT_EQ(StoredFds(), 3);

  const std::string unit = StatusOf(id)["unitName"].text();
  Suspend();
  PutFile(dir / "go", "\n", "alice");
  AwaitInactive(unit);
  daemon().Crash();
  EXPECT_EQ(AwaitEnd(id)["result"], "success");
  EXPECT_EQ(PtyctlOk({"read", "--raw", "--stdout", id}), "one two ended\nlate");
  EXPECT_EQ(PtyctlOk({"read", "--raw", "--stderr", id}), "last");
  EXPECT_TRUE(Eventually([&] { return StoredFds() == 1; })) << StoredFds();
}

TEST_P(Managed, PipesThatTheFdStoreWouldDropAreRefused) {
  UsePolicy("[quotas]\nsessions_per_host = 2\n[profiles.default]\ndefault_for = ['*']\n");
  OverrideService("FileDescriptorStoreMax=7");
  Spawn("cat", {"--pipe"});
  daemon().Restart();
  const Finished refused = Ptyctl({"spawn", "--pipe", "--", "cat"});
  EXPECT_EQ(refused.status, 125);
  EXPECT_CONTAINS(refused.err, "fd store is at its limit of 7");
  Spawn("cat");
  EXPECT_TRUE(Eventually([&] { return StoredFds() == 6; })) << StoredFds();
}

}  // namespace
}  // namespace ptyd::test
