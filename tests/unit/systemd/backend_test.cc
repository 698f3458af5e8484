// Bus, Service and StopJobs together, through the Backend interface and real D-Bus messages.

#include <fcntl.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <future>
#include <optional>
#include <stdexcept>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/io.h"
#include "proto/errors.h"
#include "supervisor/daemon/systemd/systemd_backend.h"
#include "supervisor/daemon/systemd/units/slice_names.h"
#include "tests/unit/policy/scratch.h"
#include "tests/unit/session/fake_loop.h"
#include "tests/unit/systemd/scripted_manager.h"

namespace ptyd::test {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Message = ScriptedManager::Message;

constexpr char kUnknownUnit[] = "org.freedesktop.systemd1.NoSuchUnit";

const UnitState kRunning{.active_state = "active", .active_enter = 100, .main_pid = 42};

// The command exits by itself at `time`.
UnitState Exited(int status, uint64_t time = 200) {
  return {.active_enter = 100,
          .active_exit = time,
          .inactive_enter = time,
          .main_pid = 42,
          .main_code = CLD_EXITED,
          .main_status = status,
          .main_exit = time};
}

struct EventLog : UnitListener {
  void OnUnitMissing(const absl::Status& cause) override {
    events.push_back(absl::StrCat("missing: ", cause.message()));
  }
  void OnUnitFound(pid_t pid) override { events.push_back(absl::StrCat("found ", pid)); }
  void OnUnitStopping() override { events.emplace_back("stopping"); }
  void OnUnitFrozen(bool frozen) override { events.emplace_back(frozen ? "frozen" : "thawed"); }
  void OnUnitEnded(const UnitEnd& end) override {
    events.push_back(absl::StrCat(wire::Outcome::Result_Name(end.outcome.result()), " ",
                                  end.outcome.exec_main_status()));
    ended = true;
  }
  SessionMarks Marks() const override {
    looked_for_logins = true;
    return {};
  }

  std::vector<std::string> events;
  bool ended = false;
  mutable bool looked_for_logins = false;
};

class BackendTest : public testing::Test {
 protected:
  void SetUp() override {
    std::ofstream(scratch_.path() + "/cgroup.controllers") << "pids\n";
    setenv("DBUS_SESSION_BUS_ADDRESS", ("unix:path=" + scratch_.path() + "/bus").c_str(), 1);
    // Connecting blocks until the manager has answered.
    auto connecting = std::async(std::launch::async,
                                 [this] { return SystemdBackend::Create(loop_, wire::MODE_USER); });
    while (connecting.wait_for(milliseconds(0)) != std::future_status::ready) manager_.Serve();
    backend_ = connecting.get().value();
  }

  // Lets both sides deal with all that has been sent, while `time` passes for the daemon.
  void Settle(Duration time = {}) {
    loop_.Run(time);
    while (manager_.Serve()) loop_.Run();
  }

  // For what involves a worker thread.
  void SettleUntil(const std::function<bool()>& reached) {
    const TimePoint deadline = MonotonicNow() + seconds(30);
    for (Settle(); !reached(); Settle()) {
      if (MonotonicNow() > deadline) throw std::runtime_error("the awaited event did not come");
      std::this_thread::yield();
    }
  }

  Message Expect(const std::string& description) {
    SettleUntil([this] { return manager_.has_call(); });
    Message call = manager_.TakeCall();
    EXPECT_EQ(ScriptedManager::Describe(call), description);
    return call;
  }
  Message ExpectStart() { return Expect("StartTransientUnit " + spec_.name); }
  Message ExpectStop() { return Expect("StopUnit " + spec_.name); }

  void ExpectNoCall(Duration time = {}) {
    Settle(time);
    if (manager_.has_call()) ADD_FAILURE() << ScriptedManager::Describe(manager_.TakeCall());
  }

  void AnswerRead(const UnitState& state) {
    ScriptedManager::ReplyWithState(Expect("GetAll"), state);
    Settle();
  }

  void Announce(const UnitState& state) {
    manager_.SignalServiceProperties(spec_.name, state);
    manager_.SignalUnitProperties(spec_.name, state);
    Settle();
  }

  void Start() { unit_ = backend_->Start(spec_, OpenFile("/dev/null", O_RDONLY).value(), log_); }

  void StartAndRun() {
    Start();
    ScriptedManager::ReplyWithJob(ExpectStart(), 1);
    Announce(kRunning);
  }

  // The daemon connects again during the next Expect.
  void DropConnection() {
    manager_.Disconnect();
    loop_.Run(seconds(1));
  }

  std::vector<std::string> EventsUpToTheEnd() {
    SettleUntil([this] { return log_.ended; });
    return log_.events;
  }

  UnitSpec spec_{.name = "pty-" + std::string(32, 'a') + ".service",
                 .hex = std::string(32, 'a'),
                 .profile = "agents",
                 .caller_uid = 7};
  Scratch scratch_;
  FakeLoop loop_;
  EventLog log_;
  std::unique_ptr<SystemdBackend> backend_;
  std::unique_ptr<Unit> unit_;
  // Its cgroup leads from /sys/fs/cgroup to the scratch directory. It is destroyed first, which
  // frees a thread that is still connecting.
  ScriptedManager manager_{scratch_.path() + "/bus", "/../../.." + scratch_.path()};
};

TEST_F(BackendTest, AUnitIsFollowedFromSignalsAlone) {
  StartAndRun();
  Announce(Exited(3));
  EXPECT_THAT(EventsUpToTheEnd(), ElementsAre("EXIT_CODE 3"));
  ExpectNoCall();
}

TEST_F(BackendTest, AnEndWithoutItsStatusIsReadAgain) {
  StartAndRun();
  manager_.SignalUnitProperties(spec_.name, Exited(3));
  AnswerRead(Exited(3));
  EXPECT_THAT(EventsUpToTheEnd(), ElementsAre("EXIT_CODE 3"));
}

TEST_F(BackendTest, AnEndThatIsAnnouncedBeforeTheStartIsAnsweredCounts) {
  Start();
  const Message start = ExpectStart();
  Announce(Exited(0));
  EXPECT_THAT(log_.events, IsEmpty());
  ScriptedManager::ReplyWithJob(start, 1);
  EXPECT_THAT(EventsUpToTheEnd(), ElementsAre("SUCCESS 0"));
}

TEST_F(BackendTest, ASignalThatIsAddressedToTheDaemonIsIgnored) {
  StartAndRun();
  manager_.signal_destination = ":1.1";
  Announce(Exited(0));
  manager_.signal_destination = "";
  Announce(Exited(3));
  EXPECT_THAT(EventsUpToTheEnd(), ElementsAre("EXIT_CODE 3"));
}

TEST_F(BackendTest, AUnitHasNotEndedWhileItsCgroupHasAProcess) {
  const std::string cgroup = scratch_.path() + "/ptyd.slice/ptyd-u7.slice/" + SessionSlice(spec_);
  std::filesystem::create_directories(cgroup);
  std::ofstream(cgroup + "/cgroup.events") << "populated 1\n";
  StartAndRun();
  Announce(Exited(0));
  Settle(seconds(10));
  EXPECT_THAT(log_.events, IsEmpty());
  std::ofstream(cgroup + "/cgroup.events") << "populated 0\n";
  Settle(seconds(1));
  EXPECT_THAT(EventsUpToTheEnd(), ElementsAre("SUCCESS 0"));
}

TEST_F(BackendTest, AStartWhoseReplyIsLostIsRepeatedAndFindsItsUnit) {
  Start();
  ExpectStart();
  DropConnection();
  ScriptedManager::ReplyWithError(ExpectStart(), "org.freedesktop.systemd1.UnitExists");
  AnswerRead(Exited(3));
  EXPECT_THAT(EventsUpToTheEnd(), ElementsAre("EXIT_CODE 3"));
}

TEST_F(BackendTest, AnEndDuringALostConnectionIsFound) {
  StartAndRun();
  DropConnection();
  EXPECT_THAT(std::string(backend_->health().message()), HasSubstr("cannot reach systemd"));
  AnswerRead(Exited(3));
  EXPECT_THAT(EventsUpToTheEnd(), ElementsAre("EXIT_CODE 3"));
}

TEST_F(BackendTest, AnEndDuringAReloadIsFound) {
  StartAndRun();
  manager_.SignalReloaded();
  AnswerRead(Exited(3));
  EXPECT_THAT(EventsUpToTheEnd(), ElementsAre("EXIT_CODE 3"));
}

TEST_F(BackendTest, AKillWhoseReplyIsLostFailsAndIsNotRepeated) {
  StartAndRun();
  std::vector<wire::Error::Reason> answers;
  unit_->Kill(SIGINT, false, [&](const absl::Status& sent) { answers.push_back(ReasonOf(sent)); });
  Expect("KillUnit " + spec_.name);
  DropConnection();
  AnswerRead(kRunning);
  ExpectNoCall(seconds(10));
  EXPECT_THAT(answers, ElementsAre(wire::Error::UNAVAILABLE));
}

TEST_F(BackendTest, ARefusedStartIsReportedAndNotRepeated) {
  Start();
  ScriptedManager::ReplyWithError(ExpectStart(), "org.freedesktop.DBus.Error.InvalidArgs");
  ExpectNoCall(seconds(10));
  EXPECT_THAT(log_.events, ElementsAre(HasSubstr("missing: systemd refused the unit")));
}

TEST_F(BackendTest, NothingStartsWithoutItsSharedLimits) {
  spec_.shared_limits.set_tasks(5);
  Start();
  ScriptedManager::ReplyWithError(Expect("SetUnitProperties ptyd-u7-agents.slice"),
                                  "org.freedesktop.DBus.Error.AccessDenied");
  ExpectNoCall(seconds(10));
  EXPECT_THAT(log_.events, ElementsAre(HasSubstr("missing: ")));
}

TEST_F(BackendTest, ACancelledStartJobMeansThatThereIsNoUnit) {
  Start();
  ScriptedManager::ReplyWithJob(ExpectStart(), 1);
  manager_.SignalJobRemoved(1, spec_.name, "canceled");
  AnswerRead({});
  EXPECT_THAT(log_.events, ElementsAre(HasSubstr("missing: systemd did not start the unit")));
}

TEST_F(BackendTest, AnAdoptedUnitThatWaitsForItsJobIsNotMissing) {
  unit_ = backend_->Adopt(spec_, log_);
  AnswerRead({.job = 1});
  EXPECT_THAT(log_.events, IsEmpty());
  Announce(kRunning);
  EXPECT_THAT(log_.events, ElementsAre("found 42"));
}

TEST_F(BackendTest, LoginsAreLookedForWhenAnAdoptedUnitHasEnded) {
  unit_ = backend_->Adopt(spec_, log_);
  AnswerRead(Exited(0));
  EXPECT_THAT(EventsUpToTheEnd(), ElementsAre("found 42", "SUCCESS 0"));
  EXPECT_TRUE(log_.looked_for_logins);
}

// With no start time, every old login that once had the same terminal would pass for its own.
TEST_F(BackendTest, NoLoginIsLookedForIfTheUnitNeverRan) {
  unit_ = backend_->Adopt(spec_, log_);
  AnswerRead({.active_state = "failed", .inactive_enter = 100, .result = "resources"});
  EXPECT_THAT(EventsUpToTheEnd(), ElementsAre("found 0", "LOST 0"));
  EXPECT_FALSE(log_.looked_for_logins);
}

TEST_F(BackendTest, AStopWaitsUntilTheStartIsAnswered) {
  Start();
  const Message start = ExpectStart();
  unit_->Stop();
  ExpectNoCall();
  ScriptedManager::ReplyWithJob(start, 1);
  ExpectStop();
}

TEST_F(BackendTest, ACancelledStopIsRepeatedAfterAThawWithGrowingPauses) {
  StartAndRun();
  unit_->Stop();
  uint32_t job = 1;
  for (const milliseconds pause : {milliseconds(0), milliseconds(50), milliseconds(100)}) {
    ScriptedManager::ReplyWithJob(ExpectStop(), ++job);
    manager_.SignalJobRemoved(job, spec_.name, "canceled");
    if (pause.count() > 0) ExpectNoCall(pause - milliseconds(1));
    Settle(milliseconds(1));
    ScriptedManager::ReplyWithError(Expect("ThawUnit " + spec_.name), "test.NotFrozen");
  }
  ScriptedManager::ReplyWithJob(ExpectStop(), ++job);
  manager_.SignalJobRemoved(job, spec_.name, "done");
  AnswerRead(kRunning);
  ExpectNoCall(seconds(10));
}

TEST_F(BackendTest, ACommandThatExitsAfterAFailedStopIsNoSuccess) {
  StartAndRun();
  unit_->Stop();
  ScriptedManager::ReplyWithJob(ExpectStop(), 2);
  manager_.SignalJobRemoved(2, spec_.name, "frozen");
  Announce(Exited(0, static_cast<uint64_t>(loop_.Now().time_since_epoch().count()) + 1));
  EXPECT_THAT(EventsUpToTheEnd(), ElementsAre("STOPPED 0"));
}

TEST_F(BackendTest, AReleaseIsDoneOnlyWhenItsOwnJobIs) {
  StartAndRun();
  int released = 0;
  unit_->Release([&] { ++released; });
  unit_.reset();
  const std::string slice = SessionSlice(spec_);
  ScriptedManager::ReplyWithJob(Expect("StopUnit " + slice), 3);
  manager_.SignalJobRemoved(2, slice, "done");
  ExpectNoCall();
  EXPECT_EQ(released, 0);
  manager_.SignalJobRemoved(3, slice, "done");
  ExpectNoCall();
  EXPECT_EQ(released, 1);
}

TEST_F(BackendTest, AStopJobThatEndedUnseenIsAskedForAgain) {
  StartAndRun();
  int released = 0;
  unit_->Release([&] { ++released; });
  const std::string stop = "StopUnit " + SessionSlice(spec_);
  ScriptedManager::ReplyWithJob(Expect(stop), 2);
  Settle();
  DropConnection();
  ScriptedManager::ReplyWithError(Expect(stop), kUnknownUnit);
  ExpectNoCall(seconds(10));
  EXPECT_EQ(released, 1);
}

}  // namespace
}  // namespace ptyd::test
