#include "supervisor/helpers/keeper/view/guard/patrol.h"

#include <sched.h>
#include <sys/epoll.h>
#include <sys/inotify.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "base/clock.h"
#include "proto/sandbox.pb.h"
#include "supervisor/helpers/keeper/view/file_view.h"
#include "supervisor/helpers/loop/event_loop.h"
#include "supervisor/ipc/launch_rules.h"

namespace ptyd::patrol {
namespace {

// Each kind of survey is followed by a rest that is this many times as long, and at least so long.
constexpr int kRestAfterGlance = 20;
constexpr Duration kMinRestAfterGlance = std::chrono::milliseconds(10);
constexpr int kRestAfterWalk = 100;
constexpr Duration kMinRestAfterWalk = std::chrono::seconds(5);

// A status must fit one message, with room for what others add to it.
constexpr size_t kMaxFlaggedBytes = size_t{24} << 10;
constexpr size_t kMaxProtectedBytes = size_t{8} << 10;

// Joining a namespace cannot be undone, so a child does it.
bool ProtectInside(int init, const std::vector<std::string>& paths) {
  const pid_t child = fork();
  if (child == 0) {
    if (setns(init, CLONE_NEWUSER | CLONE_NEWNS) < 0) _exit(EXIT_FAILURE);
    _exit(std::ranges::count_if(paths, ProtectInView) == std::ssize(paths) ? EXIT_SUCCESS
                                                                           : EXIT_FAILURE);
  }
  int status = -1;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

// If not all fit, those nearest the project's root are kept: they are the likeliest to be run.
void AddFlags(const std::map<std::string, std::string>& flags, wire::SandboxStatus& status) {
  std::vector<std::pair<std::string, std::string>> sorted(flags.begin(), flags.end());
  std::ranges::stable_sort(sorted, {},
                           [](const auto& flag) { return std::ranges::count(flag.first, '/'); });
  size_t bytes = 0;
  for (const auto& [path, reason] : sorted) {
    bytes += path.size() + reason.size();
    if (bytes > kMaxFlaggedBytes) {
      return status.set_flagged_incomplete(std::to_string(flags.size()) +
                                           " files are flagged, which is too many to list");
    }
    wire::FlaggedFile& file = *status.add_flagged();
    file.set_path(path);
    file.set_reason(reason);
  }
}

class Patrol {
 public:
  Patrol(const Baseline& baseline, UniqueFd socket, int init)
      : baseline_(baseline),
        init_(init),
        keeper_(std::move(socket), ipc::Blocking::kNo),
        places_(baseline.places),
        keeper_watch_(loop_.Watch(keeper_.fd(), EPOLLIN, [this](uint32_t) { OnKeeper(); })),
        walk_timer_(loop_.After(kMinRestAfterWalk, [this] { Walk(); })) {
    for (const std::string& path : PathsToProtect(baseline.survey, baseline.survey))
      mounted_[path] = baseline.survey.hazards.at(path).identity;
    // A user has only so many of these. Without one, the walks still find everything.
    if (changes_) changes_watch_ = loop_.Watch(changes_.get(), 0, [this](uint32_t) { Glance(); });
  }

  void Run() {
    Glance();
    loop_.Run();
  }

 private:
  void OnKeeper() {
    std::array<char, ipc::kMaxHeadBytes> buffer;
    ipc::Received<Order> received;
    while ((received = keeper_.Receive(buffer)).status == ipc::Arrival::kMessage)
      look_ = std::get<Look>(received.message).number;
    received.status == ipc::Arrival::kClosed ? loop_.Exit() : Walk();
  }

  void Walk() {
    const TimePoint start = MonotonicNow();
    places_ = FindPlaces(baseline_.scope);
    Glance();
    const Duration rest = std::max(kMinRestAfterWalk, kRestAfterWalk * (MonotonicNow() - start));
    walk_timer_ = loop_.After(rest, [this] { Walk(); });
  }

  void Glance() {
    const TimePoint start = MonotonicNow();
    std::array<char, 4096> events;
    while (read(changes_.get(), events.data(), events.size()) > 0) continue;
    const Survey survey = SurveyProject(baseline_.scope, places_);
    KeepProtected(survey);
    Tell(survey);
    if (!changes_watch_) return;
    // A directory may have changed between its survey and the start of its watch.
    const bool look_again = WatchOnly(survey.busy);
    changes_watch_->SetEvents(0);
    const Duration rest =
        std::max(kMinRestAfterGlance, kRestAfterGlance * (MonotonicNow() - start));
    glance_timer_ = loop_.After(
        rest, [this, look_again] { look_again ? Glance() : changes_watch_->SetEvents(EPOLLIN); });
  }

  // Returns whether any of them is new.
  bool WatchOnly(const std::set<std::string>& directories) {
    constexpr uint32_t kChanges =
        IN_CREATE | IN_MOVED_TO | IN_CLOSE_WRITE | IN_ONLYDIR | IN_DONT_FOLLOW;
    std::set<int> watches;
    for (const std::string& directory : directories)
      watches.insert(inotify_add_watch(changes_.get(), directory.c_str(), kChanges));
    watches.erase(-1);
    for (const int old : watches_) {
      if (!watches.contains(old)) inotify_rm_watch(changes_.get(), old);
    }
    std::swap(watches, watches_);
    return !std::ranges::includes(watches, watches_);
  }

  // What cannot be mounted is tried again next time, and is flagged meanwhile if it changes.
  void KeepProtected(const Survey& survey) {
    std::map<std::string, std::string> wanted;
    std::vector<std::string> bare;
    for (const std::string& path : PathsToProtect(baseline_.survey, survey)) {
      const std::string& identity = wanted[path] = survey.hazards.at(path).identity;
      const auto known = mounted_.find(path);
      if (known == mounted_.end() || known->second != identity) bare.push_back(path);
    }
    if (!bare.empty() && !ProtectInside(init_, bare)) {
      for (const std::string& path : bare) wanted.erase(path);
    }
    mounted_ = std::move(wanted);
  }

  void Tell(const Survey& survey) {
    wire::SandboxStatus status;
    size_t bytes = 0;
    for (const auto& [path, identity] : mounted_) {
      if ((bytes += path.size()) <= kMaxProtectedBytes) status.add_protected_paths(path);
    }
    for (const std::string& gap :
         {baseline_.survey.incomplete, survey.incomplete, survey.failure}) {
      if (!gap.empty()) status.set_flagged_incomplete(gap);
    }
    AddFlags(Flags(baseline_.survey, survey), status);
    // A survey goes by paths, but the sandbox keeps the very directory that the keeper is in.
    if (const std::string& root = baseline_.scope.project.root; RealPath(".") != root)
      status.set_flagged_incomplete("the project is no longer at " + root);
    std::pair report(look_, status.SerializeAsString());
    if (report != reported_ && keeper_.Send(Findings{report.first, report.second}))
      reported_ = std::move(report);
  }

  const Baseline& baseline_;
  const int init_;
  helper::EventLoop loop_;
  const ipc::Channel<Report, Order> keeper_;
  const UniqueFd changes_{inotify_init1(IN_NONBLOCK | IN_CLOEXEC)};
  std::set<int> watches_;
  Places places_;
  // The identity of each file that is read-only inside, by its path.
  std::map<std::string, std::string> mounted_;
  uint64_t look_ = 0;
  std::pair<uint64_t, std::string> reported_;
  std::unique_ptr<helper::EventLoop::FdWatch> keeper_watch_;
  std::unique_ptr<helper::EventLoop::FdWatch> changes_watch_;
  std::unique_ptr<helper::EventLoop::Timer> walk_timer_;
  std::unique_ptr<helper::EventLoop::Timer> glance_timer_;
};

}  // namespace

void Run(const Baseline& baseline, UniqueFd socket, int init) {
  Patrol(baseline, std::move(socket), init).Run();
}

}  // namespace ptyd::patrol
