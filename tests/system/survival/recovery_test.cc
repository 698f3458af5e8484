// What the next daemon makes of work that was cut off, and of state that is damaged.

#include <fcntl.h>
#include <sys/mman.h>

#include <csignal>
#include <filesystem>

#include "absl/strings/str_cat.h"
#include "base/io.h"
#include "supervisor/daemon/storage/session_file.h"
#include "tests/system/survival/managed.h"

namespace ptyd::test {
namespace {

// The stored state of a daemon's only session. No test can time a kill to fall within one system
// call, so these leave the marks that the daemon has set at that moment.
std::shared_ptr<SessionHeader> MapHeader(pid_t daemon) {
  for (const auto& fd :
       std::filesystem::directory_iterator(absl::StrCat("/proc/", daemon, "/fd"))) {
    std::error_code closed;
    if (!Contains(read_symlink(fd.path(), closed), "memfd:ptyd-session")) continue;
    const UniqueFd file = Must(OpenFile(fd.path(), O_RDWR));
    void* memory =
        mmap(nullptr, sizeof(SessionHeader), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
    if (memory == MAP_FAILED) Must(ErrnoError(errno, "mmap"));
    return {static_cast<SessionHeader*>(memory),
            [](SessionHeader* header) { munmap(header, sizeof(*header)); }};
  }
  Abandon("the daemon has no session file");
}

// Kills the daemon once `spawn` is stored, while the call that starts its unit waits in the bus.
void CutSpawn(const Daemon& daemon, const wire::Request& spawn, bool lose_the_call) {
  const pid_t victim = daemon.pid();
  const pid_t bus = std::stoi(daemon.Property("dbus.service", "MainPID"));
  Driver client(daemon, "alice");
  const Suspended held(bus);
  client.Send(spawn);
  ASSERT_TRUE(Eventually([&] { return !client.List().empty(); }));
  ASSERT_EQ(Ending(client.List()[0]), "STATE_STARTING");
  kill(victim, SIGKILL);
  ASSERT_TRUE(Eventually([&] { return !IsAlive(victim); }));
  if (lose_the_call) daemon.Systemctl({"restart", "dbus.service"});
}

TEST_P(Managed, ASpawnThatACrashCutRunsOnce) {
  // The bus must die with the call unread. If anyone but systemd kills it, systemd can reconnect
  // before it learns of the death, and then hangs for 90 s.
  OverrideService("KillSignal=SIGKILL", "dbus.service");
  for (const bool lose_the_call : {false, true}) {
    SCOPED_TRACE(lose_the_call);
    const TempDir dir;
    wire::Request spawn = ScriptRequest("echo ran >> " + dir / "log" + "; read line");
    spawn.mutable_spawn()->set_token("token");
    CutSpawn(daemon(), spawn, lose_the_call);
    Driver after = Connect();
    const std::string id = after.Spawn(spawn).id();
    after.Write(id, "\n");
    EXPECT_EQ(Ending(after.AwaitEnd(id)), "SUCCESS 1 0");
    EXPECT_EQ(Contents(dir / "log"), "ran\n");
    after.Remove(id);
    EXPECT_EQ(after.List().size(), 0);
    EXPECT_TRUE(Eventually([&] { return daemon().SessionUnits().empty() && StoredFds() == 0; }));
  }
}

TEST_P(Managed, AWriteThatSigkillCutMayBePartlyDelivered) {
  const std::string id = Connect().SpawnReady(kCat);
  wire::Request write = WriteRequest(id, "in doubt");
  write.mutable_write()->set_writer(7);
  Suspend();
  MapHeader(daemon().pid())->writers.Begin(write.write(), MonotonicNow());
  daemon().Crash();
  Driver after = Connect();
  write.mutable_write()->set_retry(true);
  const wire::Reply reply = after.Ask(write);
  EXPECT_EQ(Refusal(reply), "PARTLY_DELIVERED");
  EXPECT_CONTAINS(reply.error().message(), "may be partly delivered");
  after.Write(id, "next\n");
  EXPECT_EQ(after.AwaitOutput(id, "next"), "READY");
}

TEST_P(Managed, AReadThatSigkillCutIsAGap) {
  const std::string id = Connect().SpawnReady(kCat);
  Suspend();
  MapHeader(daemon().pid())->reading = 1;
  daemon().Crash();
  Driver after = Connect();
  after.Write(id, "next\n");
  after.AwaitOutput(id, "next");
  const wire::Chunk first = after.Call(ReadRequest(id)).chunk();
  EXPECT_EQ(first.data(), "READY");
  const wire::Chunk second = after.Call(ReadRequest(id, first.data().size())).chunk();
  EXPECT_TRUE(second.gap().unknown_size());
  EXPECT_EQ(second.data().substr(0, 4), "next");
}

TEST_P(Managed, StateThatCannotBeReadIsLostAndItsCommandIsStopped) {
  for (const auto field : {&SessionHeader::version, &SessionHeader::ring_bytes}) {
    const wire::Session session = Connect().Spawn(ScriptRequest("trap '' HUP; exec sleep 300"));
    Suspend();
    (*MapHeader(daemon().pid())).*field = 999;
    daemon().Crash();
    EXPECT_EQ(Ending(Connect().AwaitEnd(session.id())), "LOST 0 0");
    EXPECT_NE(Ptyctl({"wait", session.id()}).status, 0);
    EXPECT_TRUE(
        Eventually([&] { return !IsAlive(session.pid()) && daemon().SessionUnits().empty(); }));
    Connect().Remove(session.id());
    EXPECT_TRUE(Eventually([&] { return StoredFds() == 0; }));
  }
}

TEST_P(Managed, AResultThatSystemdNoLongerHasIsLost) {
  const wire::Session session = Connect().Spawn(ScriptRequest("exec sleep 300"));
  Suspend();
  daemon().Systemctl({"stop", daemon().Property(session.unit_name(), "Slice")});
  ASSERT_TRUE(Eventually([&] { return daemon().SessionUnits().empty(); }));
  daemon().Crash();
  EXPECT_EQ(Ending(Connect().AwaitEnd(session.id())), "LOST 0 0");
}

TEST_P(Managed, AResultThatARestartOfTheUnitOverwroteIsLost) {
  const wire::Session session = Connect().Spawn(ScriptRequest("exec sleep 300"));
  Suspend();
  daemon().Systemctl({"restart", session.unit_name()});
  AwaitInactive(session.unit_name());
  daemon().Crash();
  EXPECT_EQ(Ending(Connect().AwaitEnd(session.id())), "LOST 0 0");
}

}  // namespace
}  // namespace ptyd::test
