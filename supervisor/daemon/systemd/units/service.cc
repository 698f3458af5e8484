#include "supervisor/daemon/systemd/units/service.h"

#include <sys/epoll.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/log.h"
#include "proto/errors.h"
#include "supervisor/daemon/loop/fd_reserve.h"
#include "supervisor/daemon/systemd/dbus/sdbus_compat.h"
#include "supervisor/daemon/systemd/processes/logins.h"
#include "supervisor/daemon/systemd/processes/user_signal.h"
#include "supervisor/daemon/systemd/units/runtime_space.h"

namespace ptyd {
namespace {

constexpr char kNoSuchProcess[] = "org.freedesktop.systemd1.NoSuchProcess";
constexpr char kUnitExists[] = "org.freedesktop.systemd1.UnitExists";
constexpr std::chrono::milliseconds kRetryPause{500};
// systemd waits for the cgroup itself, so only a process stuck in the kernel makes us look twice.
constexpr std::chrono::milliseconds kEmptyCheckInterval{50};

}  // namespace

void Service::Start(const std::shared_ptr<const UniqueFd>& launcher_socket,
                    std::function<void()> answered) {
  logins_at_start_ = LoginsVersion();
  const Bus::Done finish = [self = shared_from_this(),
                            answered = std::move(answered)](const absl::Status& status) {
    answered();
    self->OnStartAnswered(status);
  };
  const Bus::Done start = [self = shared_from_this(), launcher_socket,
                           finish](const absl::Status& limits_set) {
    if (!limits_set.ok()) return finish(limits_set);
    self->context_.bus.Call(
        manager::StartTransientUnit(self->spec_, self->context_.settings, launcher_socket), finish);
  };
  if (const std::optional<std::string> shared = SharedSlice(spec_)) {
    context_.bus.Call(manager::SetLimits(*shared, spec_.shared_limits), start);
  } else {
    start(absl::OkStatus());
  }
}

void Service::OnStartAnswered(const absl::Status& status) {
  // The Bus sent the call again after losing the reply, and the first attempt had worked.
  const bool repeated = IsBusError(status, kUnitExists);
  if (!status.ok() && !repeated) {
    absl::Status cause = CheckRuntimeSpace(context_.mode);
    cause.Update(Annotate(status, "systemd refused the unit"));
    return ReportMissing(cause);
  }
  phase_ = Phase::kTracking;
  if (repeated || missed_signals_) Refresh();
  if (stop_wanted_) SendStop();
  Evaluate();
}

void Service::Adopt() {
  phase_ = Phase::kTracking;
  adopting_ = true;
  Refresh();
}

void Service::Stop() {
  if (std::exchange(stop_wanted_, true)) return;
  if (phase_ == Phase::kTracking) SendStop();
}

void Service::SendStop() {
  const std::shared_ptr<Service> self = shared_from_this();
  const auto asked_us = static_cast<uint64_t>(context_.loop.Now().time_since_epoch().count());
  // After a failed attempt the unit is thawed, and its command can exit by itself before the next
  // attempt. The result must still be `stopped`, so the time of this request is kept.
  context_.stops.Stop(
      spec_.name, {.on_done = [self] { self->Resync(); },
                   .on_failed_attempt = [self, asked_us] { self->failed_stop_us_ = asked_us; }});
}

void Service::Kill(int signal, bool all_processes, std::function<void(absl::Status)> done) {
  context_.bus.Call(
      manager::KillUnit(spec_.name, signal, all_processes),
      [was_started = phase_ != Phase::kStarting,
       done = std::move(done)](const absl::Status& status) {
        const bool gone = IsBusError(status, kNoSuchUnit) || IsBusError(status, kNoSuchProcess);
        done(gone && was_started ? MakeError(wire::Error::SESSION_ENDED, "the command has ended")
                                 : Annotate(status, "cannot send the signal"));
      });
}

void Service::KillAsUser(int signal, bool all_processes, pid_t main_pid,
                         std::function<void(absl::Status)> done) {
  const uid_t user = spec_.run_as_uid;
  // In these two cases the manager has the same rights as the user.
  if (context_.mode == wire::MODE_USER || user == 0)
    return Kill(signal, all_processes, std::move(done));
  // The main pid can be reused once that process has ended, and without the bus we would not know.
  if (!context_.bus.connected()) {
    return done(MakeError(wire::Error::UNAVAILABLE, "the daemon cannot reach systemd over D-Bus"));
  }
  if (properties_.end.exec_main_code != 0) main_pid = 0;
  const std::string cgroup = all_processes ? context_.cgroups.PathOf(slice_) : "";
  context_.worker.Post(spec_.caller_uid, [=, done = std::move(done)]() -> Worker::Completion {
    return [done, sent = SignalAs(user, signal, main_pid, cgroup)] { done(sent); };
  });
}

void Service::Release(std::function<void()> done) {
  phase_ = Phase::kOver;
  context_.stops.Stop(slice_, {.on_done = std::move(done)});
}

void Service::OnPropertiesChanged(sdbus::Message& signal) {
  if (phase_ == Phase::kOver) return;
  std::string interface;
  signal >> interface;
  // systemd sends two signals for one change: the Service properties, which hold the exit status,
  // and then the Unit properties, which hold the state. A connection made between the two gets only
  // the Unit signal, and would see an end with no status. So that alone is not trusted.
  const bool is_service_signal = interface == "org.freedesktop.systemd1.Service";
  const bool follows_service_signal = std::exchange(got_service_signal_, is_service_signal);
  if (!is_service_signal && !follows_service_signal) return Resync();
  properties_.Merge(signal);
  if (!is_service_signal) Evaluate();
}

void Service::OnJobRemoved(const std::string& unit) {
  // A start job that failed or was cancelled changes no property.
  if (unit == spec_.name && properties_.end.active_enter_us == 0) Resync();
}

void Service::Resync() {
  if (phase_ == Phase::kStarting) missed_signals_ = true;
  if (phase_ == Phase::kTracking) Refresh();
}

void Service::Refresh() {
  auto fresh = std::make_shared<Properties>();
  context_.bus.Call(
      manager::GetAll(manager::UnitPath(spec_.name), fresh),
      [this, self = shared_from_this(), fresh](const absl::Status& status) {
        if (phase_ != Phase::kTracking) return;
        if (status.ok()) return OnRefreshed(*fresh);
        LogWarning(absl::StrCat(spec_.name, ": ", status.message(), "; trying again"));
        retry_timer_ = context_.loop.After(kRetryPause, [this] { Refresh(); });
      });
}

void Service::OnRefreshed(const Properties& properties) {
  properties_ = properties;
  // A unit that is gone has the same properties as one that is yet to start, except that the
  // latter has a job.
  if (properties_.end.active_enter_us == 0 && properties_.inactive_enter_monotonic_us == 0) {
    if (properties_.job_id != 0) return;
    return ReportMissing(stop_wanted_
                             ? MakeError(wire::Error::CANCELLED,
                                         "the session was stopped before its command started")
                             : MakeError(wire::Error::UNAVAILABLE,
                                         "systemd did not start the unit; the journal says why"));
  }
  Evaluate();
}

void Service::Evaluate() {
  const bool finished = properties_.inactive_enter_monotonic_us != 0;
  if (phase_ != Phase::kTracking || listener_ == nullptr) return;
  if (properties_.end.active_enter_us == 0 && !finished) return;
  // Until the hand-over, which also sets the text, the main process is only the launcher.
  if (adopting_ && spec_.hands_over && properties_.status_text.empty() && !finished) return;
  if (std::exchange(adopting_, false))
    listener_->OnUnitFound(static_cast<pid_t>(properties_.exec_main_pid));
  if (finished) {
    phase_ = Phase::kOver;
    properties_.end.failed_stop_us = failed_stop_us_;
    const Duration deadline = std::chrono::milliseconds(spec_.limits.timeout_ms());
    return ReportEndOnceEmpty(
        {.outcome = DecideOutcome(properties_.end, deadline),
         .ended_at_us = static_cast<int64_t>(properties_.inactive_enter_unix_us)});
  }
  // The cgroup is missing if the command has just ended.
  if (const absl::Status watched = WatchFreezer();
      !watched.ok() && ErrnoOf(watched) != ENOENT && ErrnoOf(watched) != ENODEV) {
    LogWarning(absl::StrCat("a freeze of ", spec_.name, " would not show: ", watched.message()));
  }
  if (properties_.active_state == "deactivating" && !std::exchange(reported_stopping_, true)) {
    listener_->OnUnitStopping();
  }
}

// systemd announces neither a freeze nor a thaw, but the kernel does.
absl::Status Service::WatchFreezer() {
  if (cgroup_events_) return absl::OkStatus();
  PTYD_ASSIGN_OR_RETURN(UniqueFd events, context_.cgroups.OpenEvents(slice_, spec_.name));
  PTYD_RETURN_IF_ERROR(CheckFdReserve(events.get()));
  cgroup_events_ = std::move(events);
  PTYD_ASSIGN_OR_RETURN(freezer_watch_, context_.loop.Watch(cgroup_events_.get(), EPOLLPRI,
                                                            [this](uint32_t) { ReadFreezer(); }));
  ReadFreezer();
  return absl::OkStatus();
}

void Service::ReadFreezer() {
  std::array<char, 256> events{};
  const ssize_t size = pread(cgroup_events_.get(), events.data(), events.size(), 0);
  // A cgroup that is gone would poll as changed for ever.
  if (size <= 0 || phase_ != Phase::kTracking || listener_ == nullptr)
    return freezer_watch_.reset();
  const bool frozen = std::string_view(events.data(), static_cast<size_t>(size)).find("frozen 1") !=
                      std::string_view::npos;
  if (std::exchange(reported_frozen_, frozen) == frozen) return;
  if (!frozen) context_.stops.RetryNow(spec_.name);
  listener_->OnUnitFrozen(frozen);
}

void Service::ReportMissing(const absl::Status& cause) {
  phase_ = Phase::kOver;
  if (listener_ != nullptr) listener_->OnUnitMissing(cause);
}

void Service::ReportEndOnceEmpty(UnitEnd end) {
  if (CgroupMayBePopulated(context_.cgroups.PathOf(slice_))) {
    empty_check_ =
        context_.loop.After(kEmptyCheckInterval, [this, end] { ReportEndOnceEmpty(end); });
    return;
  }
  end.usage = context_.cgroups.FinalUsageOf(slice_);
  // A unit that never ran opened no login, and has no start time to tell older logins by.
  const bool may_have_logins =
      properties_.end.active_enter_us != 0 && logins_at_start_ != LoginsVersion();
  if (listener_ == nullptr || !may_have_logins) return ReportEnd(end);
  LoginSweep::Run(context_, listener_->Marks(), properties_.end.active_enter_us,
                  [self = shared_from_this(), end](bool escaped) mutable {
                    end.outcome.set_processes_escaped(escaped);
                    self->ReportEnd(end);
                  });
}

void Service::ReportEnd(const UnitEnd& end) {
  if (listener_ != nullptr) listener_->OnUnitEnded(end);
}

}  // namespace ptyd
