#include "supervisor/daemon/systemd/processes/logins.h"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <map>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/io.h"
#include "base/log.h"
#include "proto/limits.h"
#include "supervisor/daemon/systemd/dbus/manager_calls.h"

namespace ptyd {
namespace {

// sd-login reads these files too, but gives no login's scope, and its start only from version 254.
constexpr char kLoginsDirectory[] = "/run/systemd/sessions";
constexpr size_t kMaxLoginFileBytes = 64 * kKiB;
constexpr std::chrono::milliseconds kLoginCheckInterval{20};
// What outlasts KILL by this long is stuck in the kernel.
constexpr std::chrono::seconds kLoginKillPatience{5};
// A login's last process can still be on its way out when the unit has ended.
constexpr std::chrono::milliseconds kLoginExitPatience{500};

using LoginFields = std::map<std::string, std::string>;

absl::StatusOr<std::vector<LoginFields>> ReadLoginsSince(uint64_t since_us) {
  std::vector<LoginFields> logins;
  std::error_code error;
  for (std::filesystem::directory_iterator file(kLoginsDirectory, error), end;
       !error && file != end; file.increment(error)) {
    // Beside each login there can be a FIFO, and a file that is still being written.
    if (file->path().filename().string().find('.') != std::string::npos) continue;
    const absl::StatusOr<std::string> text = ReadFile(file->path(), kMaxLoginFileBytes);
    if (ErrnoOf(text.status()) == ENOENT) continue;
    PTYD_RETURN_IF_ERROR(text.status());
    LoginFields fields;
    for (const absl::string_view line : absl::StrSplit(*text, '\n')) {
      fields.insert(
          std::pair<std::string, std::string>(absl::StrSplit(line, absl::MaxSplits('=', 1))));
    }
    uint64_t started_us = 0;
    if (absl::SimpleAtoi(fields["MONOTONIC"], &started_us) && started_us >= since_us)
      logins.push_back(std::move(fields));
  }
  if (error && error.value() != ENOENT) return ErrnoError(error.value(), kLoginsDirectory);
  return logins;
}

absl::StatusOr<std::vector<LoginSweep::Login>> FindLogins(const ManagerContext& context,
                                                          const SessionMarks& marks,
                                                          uint64_t since_us) {
  // A service cannot replace an id that it has inherited, and a user's manager always has one.
  const bool has_own_id = context.mode == wire::MODE_SYSTEM && marks.audit_session != 0 &&
                          marks.audit_session != AuditSessionOf(1);
  const auto has_the_id = [&](pid_t pid) { return AuditSessionOf(pid) == marks.audit_session; };
  std::vector<LoginSweep::Login> found;
  PTYD_ASSIGN_OR_RETURN(std::vector<LoginFields> logins, ReadLoginsSince(since_us));
  for (LoginFields& fields : logins) {
    if (fields["SCOPE"].empty()) continue;
    const std::string cgroup =
        context.cgroups.LoginPath(context.mode, fields["UID"], fields["SCOPE"]);
    const bool on_the_terminal = !marks.terminal.empty() && fields["TTY"] == marks.terminal;
    // logind's own note of the id will not do: newer versions make none in a container.
    const bool ours =
        on_the_terminal || (has_own_id && std::ranges::any_of(ProcessesIn(cgroup), has_the_id));
    if (ours && CgroupMayBePopulated(cgroup)) found.push_back({fields["SCOPE"], cgroup});
  }
  return found;
}

}  // namespace

int64_t LoginsVersion() {
  struct stat directory {};
  if (stat(kLoginsDirectory, &directory) < 0) return 0;
  return directory.st_mtim.tv_sec * 1'000'000'000 + directory.st_mtim.tv_nsec;
}

void LoginSweep::Run(const ManagerContext& context, SessionMarks marks, uint64_t since_us,
                     Done done) {
  const std::shared_ptr<LoginSweep> sweep(new LoginSweep(context, std::move(done)));
  context.worker.Post([sweep, marks = std::move(marks), since_us]() -> Worker::Completion {
    return [sweep, logins = FindLogins(sweep->context_, marks, since_us)] {
      if (logins.ok()) return sweep->Stop(*logins);
      // An escape that cannot be ruled out is reported as one.
      LogWarning(absl::StrCat("cannot look for a session's logins: ", logins.status().message()));
      sweep->done_(true);
    };
  });
}

void LoginSweep::Stop(std::vector<Login> logins) {
  logins_ = std::move(logins);
  stopped_at_ = context_.loop.Now();
  if (context_.mode != wire::MODE_SYSTEM) return AwaitEmpty();
  for (const Login& login : logins_) {
    LogInfo(absl::StrCat("stopping ", login.scope, ", a login from a session that has ended"));
    context_.stops.Stop(login.scope, {});
  }
  AwaitEmpty();
}

void LoginSweep::AwaitEmpty() {
  std::erase_if(logins_, [](const Login& login) { return !CgroupMayBePopulated(login.cgroup); });
  const Duration waited = context_.loop.Now() - stopped_at_;
  const Duration patience = context_.mode == wire::MODE_SYSTEM
                                ? Duration(kStopGrace + kLoginKillPatience)
                                : kLoginExitPatience;
  if (logins_.empty() || waited >= patience) return done_(!logins_.empty());
  // The scope's own grace is a minute and a half.
  if (waited >= kStopGrace && !std::exchange(killed_, true)) {
    for (const Login& login : logins_) {
      Bus::Method kill = manager::KillUnit(login.scope, SIGKILL, /*all_processes=*/true);
      kill.repeatable = true;
      context_.bus.Call(std::move(kill), [](const absl::Status&) {});
    }
  }
  // The timer keeps the sweep alive until it has fired.
  next_check_ =
      context_.loop.After(kLoginCheckInterval, [self = shared_from_this()] { self->AwaitEmpty(); });
}

}  // namespace ptyd
