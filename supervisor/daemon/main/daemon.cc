#include "supervisor/daemon/main/daemon.h"

#include <malloc.h>

#include <algorithm>
#include <csignal>
#include <functional>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/log.h"
#include "supervisor/daemon/access/policy_gatekeeper.h"
#include "supervisor/daemon/loop/share.h"
#include "supervisor/daemon/loop/worker.h"
#include "supervisor/daemon/main/exit_deadline.h"
#include "supervisor/daemon/main/listener.h"
#include "supervisor/daemon/main/platform.h"
#include "supervisor/daemon/recording/recorder.h"
#include "supervisor/daemon/screen/screens.h"
#include "supervisor/daemon/server/server.h"
#include "supervisor/daemon/session/quotas.h"
#include "supervisor/daemon/session/recovery.h"
#include "supervisor/daemon/systemd/background_logins.h"
#include "supervisor/daemon/systemd/event_loop.h"
#include "supervisor/daemon/systemd/notify.h"

namespace ptyd {
namespace {

// How long an exit waits for launches and replies that are under way, and for sessions to stop.
constexpr std::chrono::milliseconds kHandOverPatience{500};
constexpr std::chrono::seconds kStopPatience{60};
// How long it then waits for its workers. After a stop, no daemon comes to finish their work.
constexpr std::chrono::seconds kWorkersHandOverPatience{2};
constexpr std::chrono::seconds kWorkersStopPatience{10};
constexpr std::chrono::milliseconds kExitCheckInterval{5};
// Each user keeps six busy at most.
constexpr size_t kMaxShareThreads = 192;

class Daemon {
 public:
  Daemon(EventLoop& loop, Shares& shares, Platform platform, std::unique_ptr<Gatekeeper> gatekeeper)
      : loop_(loop),
        platform_(std::move(platform)),
        gatekeeper_(std::move(gatekeeper)),
        context_{shares, *platform_.backend, *platform_.fd_store, *platform_.audit},
        sandboxes_(context_.fd_store, registry_),
        spawner_(context_, registry_, sandboxes_, *gatekeeper_),
        leases_(shares, registry_),
        retention_(loop, registry_, gatekeeper_->host_rules().retention),
        screens_(CreateScreens(loop, registry_)) {}

  absl::Status Start(UniqueFd listener, std::map<std::string, UniqueFd> stored) {
    const wire::Mode mode = context_.backend.mode();
    PTYD_ASSIGN_OR_RETURN(recordings_,
                          CreateRecorder(loop_, registry_, *gatekeeper_, RecordingDirectory(mode)));
    if (platform_.system_manager != nullptr) logins_.emplace(*platform_.system_manager, registry_);
    RecoverSessions(context_, registry_, sandboxes_, std::move(stored));
    if (logins_) logins_->SetEnabled(gatekeeper_->host_rules().keep_user_manager);
    const Services services{context_.backend, *gatekeeper_,    context_.audit, registry_,
                            sandboxes_,       spawner_,        leases_,        *screens_,
                            *recordings_,     context_.shares, loop_.figures()};
    const std::optional<uid_t> only_uid =
        mode == wire::MODE_SYSTEM ? std::nullopt : std::optional(geteuid());
    PTYD_ASSIGN_OR_RETURN(
        server_, Server::Create(loop_, context_.shares, services, std::move(listener), only_uid));

    PTYD_RETURN_IF_ERROR(loop_.OnSignal(SIGHUP, [this] { Reload(); }));
    PTYD_RETURN_IF_ERROR(
        loop_.OnSignal(SIGUSR2, [this] { Leave(platform_.fd_store_capacity == 0); }));
    const auto terminate = [this] {
      platform_.is_stopping_for_good([this](bool for_good) { Leave(for_good); });
    };
    PTYD_RETURN_IF_ERROR(loop_.OnSignal(SIGTERM, terminate));
    PTYD_RETURN_IF_ERROR(loop_.OnSignal(SIGINT, terminate));
    if (!gatekeeper_->health().ok()) LogError(ToStd(gatekeeper_->health().message()));
    NotifyManager("READY=1");
    return absl::OkStatus();
  }

 private:
  void Reload() {
    if (const absl::Status reloaded = gatekeeper_->Reload(); !reloaded.ok()) {
      return LogError(absl::StrCat("the policy was not reloaded: ", reloaded.message()));
    }
    retention_.SetRetention(gatekeeper_->host_rules().retention);
    if (logins_) logins_->SetEnabled(gatekeeper_->host_rules().keep_user_manager);
    LogInfo("the policy was reloaded");
  }

  void Leave(bool stop_sessions) {
    if (stopping_sessions_) return;
    stopping_sessions_ = stop_sessions;
    server_->Drain();
    ExitWhenSettled(loop_.Now() + (stop_sessions ? Duration(kStopPatience) : kHandOverPatience));
  }

  void ExitWhenSettled(TimePoint deadline) {
    bool settled = true;
    for (const auto& [sequence, session] : registry_.sessions()) {
      // Each time, as a spawn may still have been on its way through the policy.
      if (stopping_sessions_) session->Stop({});
      settled &= stopping_sessions_ ? session->released()
                                    : session->status().state() != wire::STATE_STARTING;
    }
    // A client that does not read gets no longer than in a hand-over.
    if (settled) deadline = std::min<TimePoint>(deadline, loop_.Now() + kHandOverPatience);
    if ((settled && server_->flushed()) || loop_.Now() >= deadline) {
      SetExitDeadline(stopping_sessions_ ? kWorkersStopPatience : kWorkersHandOverPatience);
      return loop_.Exit();
    }
    exit_check_ = loop_.After(kExitCheckInterval, [this, deadline] { ExitWhenSettled(deadline); });
  }

  EventLoop& loop_;
  Platform platform_;
  std::unique_ptr<Gatekeeper> gatekeeper_;
  SessionContext context_;
  Registry registry_;
  Sandboxes sandboxes_;
  Spawner spawner_;
  Leases leases_;
  RetentionTimer retention_;
  std::optional<BackgroundLogins> logins_;
  std::unique_ptr<Screens> screens_;
  std::unique_ptr<Recordings> recordings_;
  std::unique_ptr<Server> server_;
  bool stopping_sessions_ = false;
  std::unique_ptr<Subscription> exit_check_;
};

// Before any thread exists, so that all of them inherit the mask.
void BlockHandledSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGHUP, SIGUSR2, SIGTERM, SIGINT, SIGPIPE}) sigaddset(&signals, signal);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

// Left to itself, malloc raises both after a large request, and each thread then keeps up to 64
// MiB.
void KeepLittleFreedMemory() {
  mallopt(M_TRIM_THRESHOLD, 1 * kMiB);
  mallopt(M_MMAP_THRESHOLD, 2 * kMiB);
}

}  // namespace

absl::Status RunDaemon(const DaemonOptions& options) {
  BlockHandledSignals();
  KeepLittleFreedMemory();
  InheritedFds inherited = TakeInheritedFds();
  PTYD_ASSIGN_OR_RETURN(const auto listener,
                        Listener::Claim(options, std::move(inherited.listener)));
  PTYD_ASSIGN_OR_RETURN(const auto loop, EventLoop::Create());
  // Before all else, since any part of the daemon can hold a claim on a share.
  PTYD_ASSIGN_OR_RETURN(std::unique_ptr<Worker> worker, Worker::Create(*loop, kMaxShareThreads));
  Shares shares(*loop,
                [threads = worker.get()](Worker::Job job) { threads->Post(std::move(job)); });
  const std::unique_ptr<Worker> worker_ends_before_shares = std::move(worker);
  PTYD_ASSIGN_OR_RETURN(Platform platform, Platform::Create(*loop, options.mode, inherited.stored));
  const GatekeeperOptions policy{.mode = options.mode,
                                 .policy_path = options.policy_path,
                                 .features = platform.backend->features(),
                                 .fd_store_capacity = platform.fd_store_capacity,
                                 .socket_path = options.socket_path,
                                 .check_host = platform.check_host};
  PTYD_ASSIGN_OR_RETURN(auto gatekeeper, CreateGatekeeper(*loop, policy, platform.authority.get()));

  Daemon daemon(*loop, shares, std::move(platform), std::move(gatekeeper));
  PTYD_RETURN_IF_ERROR(daemon.Start(listener->TakeSocket(), std::move(inherited.stored)));
  return loop->Run();
}

}  // namespace ptyd
