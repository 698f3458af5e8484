// A stop is repeated until systemd has carried it out.

#include <csignal>

#include "absl/strings/str_cat.h"
#include "base/random.h"
#include "tests/system/survival/managed.h"

namespace ptyd::test {
namespace {

// While it lives, a stop job for `unit` waits in systemd's queue, behind one that does not end.
class JobBlocker {
 public:
  JobBlocker(const Daemon& daemon, std::string unit) : daemon_(daemon), unit_(std::move(unit)) {
    OutputOf({.argv = {"systemd-run", daemon.mode() == Mode::kUser ? "--user" : "--system",
                       "--collect", absl::StrCat("--unit=", name_), "--property=After=" + unit_,
                       "--property=KillSignal=SIGCONT", "sleep", "300"},
              .user = daemon.user()});
    daemon_.Systemctl({"stop", "--no-block", name_});
  }
  JobBlocker(const JobBlocker&) = delete;
  JobBlocker& operator=(const JobBlocker&) = delete;
  ~JobBlocker() { kill(std::stoi(daemon_.Property(name_, "MainPID")), SIGKILL); }

  std::string AwaitJob() const {
    std::string job;
    if (!Eventually([&] { return !(job = daemon_.Property(unit_, "Job")).empty(); }))
      Abandon(unit_ + " has no job");
    return job;
  }
  void CancelJob() const { daemon_.Systemctl({"cancel", AwaitJob()}); }

 private:
  const std::string name_ = "blocker-" + RandomHex(8) + ".service";
  const Daemon& daemon_;
  const std::string unit_;
};

TEST_P(Managed, AStopWhoseJobIsCancelledOrReplacedIsRepeated) {
  Driver client = Connect();
  const wire::Session session = client.Spawn(SpawnRequest({"sleep", "300"}));
  {
    const JobBlocker blocker(daemon(), session.unit_name());
    client.Send(StopRequest(session.id()));
    blocker.CancelJob();
    blocker.AwaitJob();
    daemon().Systemctl({"start", "--no-block", session.unit_name()});
  }
  EXPECT_EQ(Ending(client.AwaitEnd(session.id())), "STOPPED 2 15");
}

TEST_P(Managed, ACommandThatOutrunsARepeatedStopIsNoSuccess) {
  Driver client = Connect();
  const std::string id = client.SpawnReady("trap 'exit 0' USR1; echo READY; read line");
  const wire::Session session = client.Status(id);
  const JobBlocker blocker(daemon(), session.unit_name());
  client.Send(StopRequest(id));
  blocker.CancelJob();
  blocker.AwaitJob();
  kill(session.pid(), SIGUSR1);
  EXPECT_EQ(Ending(client.AwaitEnd(id)), "STOPPED 1 0");
}

TEST_P(Managed, AStopBelowAFrozenSliceIsCarriedOut) {
  Driver client = Connect();
  const std::string id = client.SpawnReady("trap '' TERM; echo READY; read line");
  const std::string slice = absl::StrCat("ptyd-u", LookUp("alice").uid, ".slice");
  daemon().Systemctl({"freeze", slice});
  // With this, it exits with 0 as soon as it is thawed.
  client.Write(id, "\n");
  client.Send(StopRequest(id));
  EXPECT_NE(client.Status(id).state(), wire::STATE_RUNNING);
  // Once systemd has answered this, it has had the stop too.
  wire::Request check;
  check.mutable_check();
  client.Call(check);
  daemon().Systemctl({"thaw", slice});
  EXPECT_EQ(client.AwaitEnd(id).outcome().result(), wire::Outcome::STOPPED);
  EXPECT_TRUE(Eventually([&] { return daemon().SessionUnits().empty(); }));
}

TEST_P(Managed, AReleaseWhoseJobIsCancelledIsRepeated) {
  Driver client = Connect();
  const std::string id = client.SpawnReady("echo READY; read line");
  {
    const JobBlocker blocker(daemon(), daemon().Property(client.Status(id).unit_name(), "Slice"));
    client.Write(id, "\n");
    blocker.CancelJob();
  }
  EXPECT_TRUE(Eventually([&] { return daemon().SessionUnits().empty(); }));
}

TEST_P(Managed, TheStopOfAStrayIsRepeated) {
  const std::string hex = RandomHex(32);
  const std::string unit = "pty-" + hex + ".service";
  OutputOf({.argv = {"systemd-run", mode() == Mode::kUser ? "--user" : "--system", "--collect",
                     "--unit=" + unit, "--slice=ptyd-u1-" + hex + ".slice", "sleep", "300"},
            .user = daemon().user()});
  {
    const JobBlocker blocker(daemon(), unit);
    daemon().Restart();
    blocker.CancelJob();
  }
  EXPECT_TRUE(Eventually([&] { return daemon().SessionUnits().empty(); }));
}

}  // namespace
}  // namespace ptyd::test
