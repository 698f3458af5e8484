// Kills the daemon at random moments while sessions print, take input, start and end, and while
// `ptyctl run` carries piped input and output for readers that are slow or stopped.
// PTYD_CHAOS_KILLS, PTYD_CHAOS_SESSIONS and PTYD_CHAOS_SEED choose the run.

#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <iostream>
#include <random>
#include <thread>

#include "absl/strings/str_cat.h"
#include "base/paths.h"
#include "tests/support/client.h"
#include "tests/system/survival/managed.h"

namespace ptyd::test {
namespace {

using std::chrono::milliseconds;

constexpr int kPipers = 4;

int Knob(const char* name, int otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::stoi(value) : otherwise;
}

int Between(std::mt19937& random, int low, int high) {
  return std::uniform_int_distribution(low, high)(random);
}

struct Tally {
  std::atomic<uint64_t> kills;
  std::atomic<uint64_t> sessions;
  std::atomic<uint64_t> bytes;
  std::atomic<uint64_t> gaps;
  std::atomic<uint64_t> bytes_in_gaps;
  std::atomic<uint64_t> writes;
  std::atomic<uint64_t> writes_in_doubt;
  std::atomic<uint64_t> whole_runs;
  std::atomic<uint64_t> failed_runs;
};

struct Plan {
  int lines = 0;
  int inputs = 0;
  // As chaos_actor takes it.
  int ending = 0;
  // Lets the deadline end it, at whatever point it has reached.
  bool deadline = false;
};

Plan MakePlan(std::mt19937& random) {
  const std::array endings = {Between(random, 1, 100), -SIGTERM, -SIGHUP, 0, 0};
  const auto choice = static_cast<size_t>(Between(random, 0, endings.size() - 1));
  return {Between(random, 1, 8000), Between(random, 0, 40), endings.at(choice),
          choice == endings.size() - 1};
}

std::string PlannedResult(const Plan& plan) {
  if (plan.ending > 0) return absl::StrCat("exit-code ", plan.ending);
  if (plan.ending < 0) return absl::StrCat("signal ", -plan.ending);
  return plan.deadline ? "timeout 15" : "stopped 15";
}

// One session from its spawn to its removal, through the client library.
class Play {
 public:
  Play(Client& client, const Plan& plan, std::string log, Tally& tally)
      : client_(client), plan_(plan), log_(std::move(log)), tally_(tally) {}

  void Run() {
    const SessionInfo started = Must(client_.Spawn(Options()));
    id_ = started.id;
    Stream stream = Must(client_.Watch(id_, {.since = 0}));
    for (int input = 0; input < plan_.inputs; ++input) {
      const std::string line = absl::StrCat("input ", input);
      inputs_.emplace_back(line, Type(line));
      Collect(stream, After(milliseconds(20)));
    }
    while (Type("end") == kInDoubt) continue;
    if (plan_.ending == 0 && !plan_.deadline) StopWhenDone();
    if (!Collect(stream, After(2 * kPatience))) Abandon(id_ + " never ended");
    CheckResult(started, Must(client_.Status(id_)));
    CheckOutput();
    CheckInput();
    Must(client_.Remove(id_));
    ++tally_.sessions;
  }

 private:
  enum Fate : uint8_t { kDelivered, kInDoubt, kTooLate };

  SpawnOptions Options() const {
    return {.argv = {ProgramPath("chaos_actor"), log_, std::to_string(plan_.lines),
                     std::to_string(plan_.ending)},
            .cwd = "/",
            .limits = {.timeout = milliseconds(plan_.deadline ? 3000 : 0)},
            .piped_input = true,
            .piped_output = true};
  }

  Fate Type(const std::string& line) {
    const absl::Status status = client_.Write(id_, line + "\n").status();
    ++tally_.writes;
    if (status.ok()) return kDelivered;
    if (GetErrorReason(status) == ErrorReason::kSessionEnded) return kTooLate;
    if (GetErrorReason(status) != ErrorReason::kPartlyDelivered) Must(status);
    ++tally_.writes_in_doubt;
    return kInDoubt;
  }

  void StopWhenDone() {
    if (!Eventually([&] { return Exists(log_) && Contents(log_).ends_with("done\n"); }))
      Abandon(id_ + " is stuck");
    Must(client_.Stop(id_));
  }

  // Returns whether the session has ended.
  bool Collect(Stream& stream, Deadline deadline) {
    while (const std::optional<Event> next = Must(stream.Next(deadline))) {
      if (std::holds_alternative<event::Ended>(*next)) return true;
      if (std::holds_alternative<Gap>(*next)) pieces_.emplace_back();
      if (const auto* output = std::get_if<event::Output>(&*next)) pieces_.back() += output->data;
    }
    return false;
  }

  void CheckResult(const SessionInfo& started, const SessionInfo& ended) const {
    const Outcome outcome = ended.outcome.value_or(Outcome{});
    EXPECT_EQ(absl::StrCat(ToAbsl(ResultName(outcome.result)), " ", outcome.exec_main_status),
              PlannedResult(plan_))
        << id_;
    EXPECT_EQ(ended.pid, started.pid) << id_;
    EXPECT_GT(ended.pid, 0) << id_;
  }

  // The pieces must follow one another, and bytes may be missing only where a gap parts them.
  void CheckOutput() {
    std::string printed;
    for (int line = 0; line < plan_.lines; ++line) absl::StrAppend(&printed, "<", line, ">\n");
    ASSERT_TRUE(printed.starts_with(pieces_[0])) << id_ << " " << Printable(pieces_[0]);
    size_t end = 0;
    for (const std::string& piece : pieces_) {
      const size_t at = printed.find(piece, end);
      ASSERT_NE(at, std::string::npos) << id_ << " " << Printable(piece);
      tally_.bytes_in_gaps += at - end;
      tally_.bytes += piece.size();
      end = at + piece.size();
    }
    tally_.gaps += pieces_.size() - 1;
    const bool ends_in_gap = pieces_.size() > 1 && pieces_.back().empty();
    EXPECT_TRUE(plan_.deadline || ends_in_gap || printed.ends_with(pieces_.back())) << id_;
    EXPECT_TRUE(plan_.deadline || pieces_.size() > 1 || end == printed.size()) << id_;
  }

  // One start, and each line once and in order. Only a line in doubt may be missing.
  void CheckInput() const {
    const std::string log = Contents(log_);
    std::string expected = "start\n";
    for (const auto& [line, fate] : inputs_) {
      if (fate == kDelivered || (fate == kInDoubt && Contains(log, line + "\n")))
        expected += line + "\n";
    }
    expected += "done\n";
    EXPECT_EQ(log, plan_.deadline ? expected.substr(0, log.size()) : expected) << id_;
  }

  Client& client_;
  const Plan plan_;
  const std::string log_;
  Tally& tally_;
  std::string id_;
  // The output, cut at each gap.
  Args pieces_{""};
  std::vector<std::pair<std::string, Fate>> inputs_;
};

void KeepPlaying(const std::stop_token& stop, Client client, const std::string& user, int seed,
                 Tally& tally) try {
  const TempDir dir(user);
  const ActAs caller(user);
  std::mt19937 random(seed);
  for (int round = 0; !stop.stop_requested(); ++round) {
    Play(client, MakePlan(random), dir / std::to_string(round), tally).Run();
  }
} catch (const std::exception& abandoned) {
  ADD_FAILURE() << abandoned.what();
}

// One `ptyctl run` that copies its input to a file and to its output, and notes an EOF. With
// --pipe, it copies it to its standard error too.
class PipedRun {
 public:
  PipedRun(Command ptyctl, std::mt19937& random)
      : dir_(ptyctl.user),
        ptyctl_(std::move(ptyctl)),
        random_(random),
        pipes_(Between(random, 0, 1) == 1) {
    for (int line = Between(random, 1, 150'000); line > 0; --line)
      absl::StrAppend(&input_, "<", line, ">\n");
    PutFile(dir_ / "input", input_, ptyctl_.user);
    ptyctl_.cwd = dir_.path();
    ptyctl_.argv.insert(ptyctl_.argv.begin(), {"sh", "-c", "exec \"$@\" <input", "sh"});
    const Args run = pipes_ ? Args{"run", "--pipe", "sh", "-c", "tee copy /dev/stderr && touch eof"}
                            : Args{"run", "sh", "-c", "tee copy && touch eof"};
    ptyctl_.argv.insert(ptyctl_.argv.end(), run.begin(), run.end());
  }

  void Run(Tally& tally) {
    Process run(ptyctl_);
    for (int stalls = Between(random_, 0, 3); stalls > 0; --stalls) Stall(run);
    const Finished finished = run.Wait();
    ++(finished.status == 0 ? tally.whole_runs : tally.failed_runs);
    Check(finished);
  }

 private:
  // Reads a little more, and then nothing for a while, with ptyctl blocked or stopped.
  void Stall(Process& run) {
    const size_t goal = run.out().size() + static_cast<size_t>(Between(random_, 0, 300'000));
    run.ReadUntil("output", [&] { return run.out().size() >= goal || !IsAlive(run.pid()); });
    if (!IsAlive(run.pid())) return;
    if (Between(random_, 0, 1) == 0) kill(run.pid(), SIGSTOP);
    std::this_thread::sleep_for(milliseconds(Between(random_, 0, 800)));
    kill(run.pid(), SIGCONT);
  }

  void Check(const Finished& finished) const {
    const std::string copy = Exists(dir_ / "copy") ? Contents(dir_ / "copy") : "";
    const bool saw_eof = Exists(dir_ / "eof");
    EXPECT_TRUE(input_.starts_with(copy)) << "the input has a hole: " << finished;
    EXPECT_TRUE(!saw_eof || copy == input_) << "an early EOF: " << finished;
    if (finished.status == 0) {
      EXPECT_TRUE(saw_eof && finished.out == input_) << finished;
      EXPECT_TRUE(finished.err == (pipes_ ? input_ : "")) << finished;
      return;
    }
    EXPECT_EQ(finished.status, 125) << finished;
    EXPECT_TRUE(Contains(finished.err, "input was lost") ||
                (!pipes_ && Contains(finished.err, "gap: the daemon")))
        << finished;
  }

  const TempDir dir_;
  Command ptyctl_;
  std::mt19937& random_;
  const bool pipes_;
  std::string input_;
};

void KeepPiping(const std::stop_token& stop, const Command& ptyctl, int seed, Tally& tally) try {
  std::mt19937 random(seed);
  while (!stop.stop_requested()) PipedRun(ptyctl, random).Run(tally);
  // Now that the kills are over, so that not every run can get by with a failure.
  PipedRun(ptyctl, random).Run(tally);
} catch (const std::exception& abandoned) {
  ADD_FAILURE() << abandoned.what();
}

// One kill in four comes while the daemon is still recovering from the last.
void KillRepeatedly(Daemon& daemon, int kills, std::mt19937& random, Tally& tally) {
  pid_t victim = 0;
  for (int i = 0; i < kills && !testing::Test::HasFailure(); ++i) {
    const pid_t last = victim;
    ASSERT_TRUE(Eventually([&] { return (victim = daemon.pid()) != 0 && victim != last; }));
    if (Between(random, 0, 3) != 0) {
      const Connection answering(daemon.socket_path(), daemon.user());
      std::this_thread::sleep_for(milliseconds(Between(random, 0, 600)));
    }
    ASSERT_EQ(kill(victim, SIGKILL), 0) << "the daemon died by itself";
    ++tally.kills;
  }
}

TEST_P(Managed, Chaos) {
  const int kills = Knob("PTYD_CHAOS_KILLS", 15);
  const int sessions = Knob("PTYD_CHAOS_SESSIONS", 12);
  const int seed = Knob("PTYD_CHAOS_SEED", 1);
  daemon().Restart();
  PtyctlOk({"run", "--", "true"});
  const size_t fds_before = daemon().CountFds();
  Tally tally;
  {
    std::vector<std::jthread> players;
    for (int i = 0; i < sessions; ++i) {
      const std::string user = mode() == Mode::kSystem && i % 2 == 1 ? "bob" : "alice";
      players.emplace_back(KeepPlaying, ConnectAs(daemon(), user), user, seed * 1000 + i,
                           std::ref(tally));
    }
    for (int i = 0; i < kPipers; ++i) {
      players.emplace_back(KeepPiping, PtyctlCommand({}), seed * 1000 + sessions + i,
                           std::ref(tally));
    }
    std::mt19937 random(seed);
    KillRepeatedly(daemon(), kills, random, tally);
    for (std::jthread& player : players) player.request_stop();
  }
  std::cout << tally.kills << " kills, seed " << seed << ": " << tally.sessions << " sessions, "
            << tally.bytes << " bytes read, " << tally.gaps << " gaps that hid "
            << tally.bytes_in_gaps << " bytes, " << tally.writes << " writes, "
            << tally.writes_in_doubt << " of them in doubt, " << tally.whole_runs << " whole runs, "
            << tally.failed_runs << " that said what they lost\n";
  EXPECT_GE(tally.whole_runs, kPipers);
  EXPECT_GE(tally.sessions, sessions);
  EXPECT_EQ(PtyctlJson({"list"}, "alice").size(), 0);
  if (mode() == Mode::kSystem) {
    EXPECT_EQ(PtyctlJson({"list"}, "bob").size(), 0);
  }
  EXPECT_TRUE(Eventually([&] { return daemon().SessionUnits().empty(); }))
      << testing::PrintToString(daemon().SessionUnits());
  EXPECT_TRUE(Eventually([&] { return StoredFds() == 0; })) << StoredFds();
  EXPECT_TRUE(Eventually([&] { return daemon().CountFds() <= fds_before; }))
      << daemon().CountFds() << " > " << fds_before;
}

}  // namespace
}  // namespace ptyd::test
