// Sessions leave systemd the descriptors that it needs to reload.

#include <sys/resource.h>

#include <cmath>
#include <filesystem>

#include "absl/strings/str_cat.h"
#include "tests/system/survival/managed.h"

namespace ptyd::test {
namespace {

// Lowers the RLIMIT_NOFILE of the systemd that runs `daemon`, for as long as this object lives.
class LimitedManager {
 public:
  LimitedManager(const Daemon& daemon, rlim_t limit)
      : pid_(std::stoi(OutputOf({.argv = {"ps", "-o", "ppid=", std::to_string(daemon.pid())}}))) {
    if (prlimit(pid_, RLIMIT_NOFILE, nullptr, &usual_) < 0) Abandon("cannot read systemd's limit");
    const rlimit low{limit, usual_.rlim_max};
    if (prlimit(pid_, RLIMIT_NOFILE, &low, nullptr) < 0) Abandon("cannot lower systemd's limit");
  }
  LimitedManager(const LimitedManager&) = delete;
  LimitedManager& operator=(const LimitedManager&) = delete;
  ~LimitedManager() { prlimit(pid_, RLIMIT_NOFILE, &usual_, nullptr); }

  double CountFds() const {
    const std::filesystem::directory_iterator fds(absl::StrCat("/proc/", pid_, "/fd"));
    return static_cast<double>(std::distance(begin(fds), end(fds)));
  }

 private:
  pid_t pid_;
  rlimit usual_{};
};

TEST_P(Managed, ASessionThatWouldKeepSystemdFromReloadingIsRefused) {
  const LimitedManager manager(daemon(), 1200);
  const double fds_before = manager.CountFds();
  const std::string first = Spawn("exec cat");
  // The next daemon must count what it finds.
  daemon().Crash();
  const Args spawn = {"spawn", "--", "cat"};
  size_t sessions = 1;
  Finished last = Ptyctl(spawn);
  for (; last.status == 0; last = Ptyctl(spawn)) ++sessions;
  EXPECT_EQ(last.status, 125);
  EXPECT_CONTAINS(last.err, "systemd could not reload, since its RLIMIT_NOFILE is only 1200");
  EXPECT_TRUE(Eventually([&] { return StoredFds() == 2 * sessions; })) << StoredFds();

  // For each session the daemon assumes what this systemd really holds, or one more.
  const double each = (manager.CountFds() - fds_before) / static_cast<double>(sessions);
  EXPECT_LE(sessions, (1200 - 512) / (2 * std::lround(each))) << each;
  EXPECT_GE(sessions, (1200 - 512) / (2 * std::lround(each + 1))) << each;

  PtyctlOk({"rm", first});
  ASSERT_TRUE(Eventually([&] {
    return (last = Ptyctl({"spawn", "--name", "late", "cat"})).status == 0;
  })) << last;
  daemon().Systemctl({"daemon-reexec"});
  AwaitHealth();
  daemon().Crash();
  PtyctlOk({"write", "late", "still here\n"});
  AwaitOutput("late", "still here");
}

TEST_P(Managed, FinishedSessionsMakeWayWithinSystemdsLimit) {
  const LimitedManager manager(daemon(), 640);
  Driver client = Connect();
  // Their files alone would fill the room twice over.
  for (int i = 0; i < 64; ++i)
    ASSERT_EQ(Ending(client.AwaitEnd(client.Spawn("true"))), "SUCCESS 1 0");
}

}  // namespace
}  // namespace ptyd::test
