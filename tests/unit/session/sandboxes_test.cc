#include <fcntl.h>

#include <list>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "supervisor/ipc/keeper_messages.h"
#include "tests/unit/session/session_fixture.h"

namespace ptyd::test {
namespace {

class SandboxesTest : public SessionFixture {
 protected:
  // An empty `sandbox` gets one without a name.
  void Ask(const std::string& sandbox) {
    wire::Spawn& spawn = spawns_.emplace_back(SpawnNamed(""));
    spawn.set_profile(sandbox.empty() ? "agent" : "");
    spawn.set_sandbox(sandbox);
    ++unanswered_;
    host_.core->spawner.Spawn({alice_, no_owner_, spawn},
                              [this](const auto& /*session*/) { --unanswered_; });
    host_.loop.Run();
  }

  void Exec(const Session& session, LaunchReport::Kind kind = LaunchReport::kExecuting) {
    host_.CommandOf(session).Report(kind);
    host_.loop.Run();
  }

  // Gives the keeper, whose one session runs.
  Session& MakeSandbox(const std::string& name) {
    Ask(name);
    Session& keeper = *host_.sessions().back();
    Exec(keeper);
    Exec(*host_.sessions().back());
    return keeper;
  }

  void Say(const Session& keeper, const keeper::Report& report) {
    const ipc::Channel<keeper::Report, keeper::Order> channel(
        UniqueFd(fcntl(host_.CommandOf(keeper).sandbox.get(), F_DUPFD_CLOEXEC, 0)),
        ipc::Blocking::kNo);
    channel.Send(report);
    host_.loop.Run();
  }

  void TakeRandomStep(std::mt19937& random) {
    const std::vector<Session*> sessions = host_.sessions();
    const auto step = random() % 12;
    if (step < 2 || sessions.empty()) return Ask(std::string(random() % 3, 'x'));
    Session& session = *sessions[random() % sessions.size()];
    const bool has_unit =
        !session.exited() && host_.backend.units().contains(session.spec().unit_name());
    if (step < 7 && has_unit) {
      Exec(session, step == 6 ? LaunchReport::kDenied : LaunchReport::kExecuting);
    }
    if (step == 7 && has_unit) host_.End(session);
    if (step == 8) session.Remove({});
    if (step == 9 && has_unit && session.is_keeper()) Say(session, keeper::WantConnection{});
    if (step == 10) host_.loop.Run(kFakeIdleTime / 4);
    if (step == 11 && random() % 4 == 0) {
      unanswered_ = 0;
      host_.Restart();
    }
    host_.loop.Run();
  }

  // Plays systemd, which ends each unit that was told to stop.
  void EndStoppedUnits() {
    for (bool again = true; std::exchange(again, false);) {
      for (auto& [name, command] : host_.backend.units()) {
        if (!command.told_to_stop || command.listener == nullptr) continue;
        command.End(wire::Outcome::STOPPED);
        host_.loop.Run();
        again = true;
        break;
      }
    }
  }

  int unanswered_ = 0;

 private:
  const Credentials alice_{.uid = kAliceUid};
  const std::string no_owner_;
  std::list<wire::Spawn> spawns_;
};

TEST_F(SandboxesTest, TheIdleTimeStartsAfreshWithEachSession) {
  const Session& keeper = MakeSandbox("dev");
  host_.End(*host_.sessions().back());
  host_.loop.Run(kFakeIdleTime - std::chrono::seconds(1));
  Ask("dev");
  Exec(*host_.sessions().back());
  host_.End(*host_.sessions().back());
  host_.loop.Run(kFakeIdleTime - std::chrono::seconds(1));
  EXPECT_FALSE(host_.CommandOf(keeper).told_to_stop);
  host_.loop.Run(std::chrono::seconds(1));
  EXPECT_TRUE(host_.CommandOf(keeper).told_to_stop);
}

TEST_F(SandboxesTest, TheStatusOfAnEndingSandboxIsItsLast) {
  const Session& keeper = MakeSandbox("");
  host_.End(*host_.sessions().back());
  wire::SandboxQuery query;
  query.mutable_status();
  std::string answers;
  const auto ask = [&] {
    return host_.core->sandboxes.Ask(keeper, kAliceUid, query, [&](const auto& answer) {
      answers += answer.value_or("failed");
    });
  };
  const auto early = ask();
  Say(keeper, keeper::Answer{keeper::kLastStatus, "last,"});
  EXPECT_EQ(answers, "");
  host_.End(keeper);
  const auto late = ask();
  host_.loop.Run();
  EXPECT_EQ(answers, "last,last,");
}

TEST_F(SandboxesTest, InAnyOrderOfEventsEverySpawnIsAnsweredAndNothingIsLeft) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    for (int step = 0; step < 60; ++step) TakeRandomStep(random);
    for (Session* session : host_.core->registry.Select({.kinds = Scope::kKeepers})) {
      session->Remove({});
    }
    EndStoppedUnits();
    EXPECT_EQ(unanswered_, 0);
    for (Session* session : host_.sessions()) {
      ASSERT_TRUE(session->exited());
      session->Remove({});
    }
    host_.loop.Run();
    ASSERT_EQ(host_.backend.units().size(), 0);
    ASSERT_EQ(host_.store.fds.size(), 0);
  }
}

}  // namespace
}  // namespace ptyd::test
