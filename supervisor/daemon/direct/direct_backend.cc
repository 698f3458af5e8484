#include "supervisor/daemon/direct/direct_backend.h"

#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <cerrno>
#include <deque>
#include <optional>
#include <utility>

#include "base/paths.h"
#include "base/socket.h"
#include "proto/errors.h"
#include "proto/features.h"
#include "supervisor/ipc/process_tree.h"
#include "supervisor/ipc/reaper_messages.h"

namespace ptyd {
namespace {

constexpr char kLauncherProgram[] = "ptyd-launch";
// Few enough that the socket always has room for a stop.
constexpr size_t kMaxPendingSignals = 32;

wire::Outcome::Result ResultOf(const ReaperReport& end) {
  if (end.cause == ReaperReport::kDeadline) return wire::Outcome::TIMEOUT;
  if (end.cause == ReaperReport::kStop) return wire::Outcome::STOPPED;
  if (end.code != CLD_EXITED) return wire::Outcome::SIGNAL;
  return end.status == 0 ? wire::Outcome::SUCCESS : wire::Outcome::EXIT_CODE;
}

// Without a report the reaper was killed, and the result is lost.
UnitEnd EndOf(const std::optional<ReaperReport>& report) {
  UnitEnd end{.ended_at_us = UnixMicrosNow()};
  if (!report) return end;
  end.outcome.set_result(ResultOf(*report));
  end.outcome.set_exec_main_code(report->code);
  end.outcome.set_exec_main_status(report->status);
  end.usage.set_cpu_us(report->cpu_us);
  return end;
}

// The daemon's side of one reaper. It owns itself until the reaper has gone.
class ProcessTree : public std::enable_shared_from_this<ProcessTree> {
 public:
  ProcessTree(Loop& loop, UnitListener& listener) : loop_(loop), listener_(&listener) {}

  absl::Status Start(const UnitSpec& spec, rlim_t fd_limit, UniqueFd launcher_socket) {
    PTYD_ASSIGN_OR_RETURN(SocketPair sockets, MakeSocketPair(SOCK_SEQPACKET));
    PTYD_ASSIGN_OR_RETURN(
        auto watch, loop_.Watch(sockets.ours.get(), EPOLLIN, [this](uint32_t) { OnReadable(); }));
    const std::string program = ProgramPath(kReaperProgram);
    const Child child = StartClean(
        {program, ProgramPath(kLauncherProgram), std::to_string(spec.limits.timeout_ms()),
         spec.no_new_privileges ? "1" : "0", std::to_string(fd_limit)},
        launcher_socket.get(), sockets.theirs.get());
    if (child.error != 0) return ErrnoError(child.error, program);
    pid_ = child.pid;
    socket_ = std::move(sockets.ours);
    subscription_ = std::move(watch);
    self_ = shared_from_this();
    return absl::OkStatus();
  }

  void FailSoon(const absl::Status& cause) {
    failure_ = cause;
    self_ = shared_from_this();
    subscription_ = loop_.After(Duration::zero(), [this] { Finish(); });
  }

  void Silence() { listener_ = nullptr; }

  void Stop() {
    if (!std::exchange(stop_sent_, true)) Send({.kind = ReaperOrder::kStop});
  }

  void Kill(int signal, bool all_processes, std::function<void(absl::Status)> done) {
    const auto kind = all_processes ? ReaperOrder::kSignalAll : ReaperOrder::kSignalMain;
    if (signal_callbacks_.size() >= kMaxPendingSignals) {
      done(MakeError(wire::Error::LIMIT_REACHED, "too many signals are under way"));
    } else if (Send({.kind = kind, .signal = signal})) {
      signal_callbacks_.push_back(std::move(done));
    } else {
      done(SignalStatus(ESRCH));
    }
  }

  wire::Usage Usage() const {
    if (!socket_) return EndOf(end_).usage;
    uint64_t cpu_us = 0;
    for (const pid_t pid : DescendantsOf(pid_)) cpu_us += CpuMicros(pid);
    wire::Usage usage;
    usage.set_cpu_us(cpu_us);
    return usage;
  }

  void Release(std::function<void()> done) {
    Stop();
    released_ = std::move(done);
    if (!self_) std::exchange(released_, nullptr)();
  }

 private:
  static absl::Status SignalStatus(int error) {
    if (error == ESRCH) return MakeError(wire::Error::SESSION_ENDED, "the command has ended");
    return error == 0 ? absl::OkStatus() : ErrnoError(error, "cannot send the signal");
  }

  bool Send(const ReaperOrder& order) {
    return socket_ && send(socket_.get(), &order, sizeof(order), MSG_DONTWAIT | MSG_NOSIGNAL) > 0;
  }

  void OnReadable() {
    ReaperReport report;
    const ssize_t count = recv(socket_.get(), &report, sizeof(report), MSG_DONTWAIT);
    // A reaper that left orders unread gives ECONNRESET once, ahead of its last reports.
    if (count < 0) return;
    if (count == 0) {
      Finish();
    } else {
      OnReport(report);
    }
  }

  void OnReport(const ReaperReport& report) {
    if (report.kind == ReaperReport::kEnded) end_ = report;
    if (report.kind == ReaperReport::kCannotStart) {
      failure_ = ErrnoError(report.error, "cannot start " + ProgramPath(kLauncherProgram));
    }
    if (report.kind == ReaperReport::kSignalled) AnswerSignal(report.error);
    if (report.kind == ReaperReport::kStopping && listener_ != nullptr) listener_->OnUnitStopping();
  }

  void AnswerSignal(int error) {
    if (signal_callbacks_.empty()) return;
    const std::function<void(absl::Status)> done = std::move(signal_callbacks_.front());
    signal_callbacks_.pop_front();
    done(SignalStatus(error));
  }

  void Finish() {
    const std::shared_ptr<ProcessTree> keep_alive = std::move(self_);
    subscription_.reset();
    socket_.Reset();
    // The socket closes only as the reaper exits, so this does not wait for anything else.
    if (pid_ != 0) TEMP_FAILURE_RETRY(waitpid(pid_, nullptr, 0));
    while (!signal_callbacks_.empty()) AnswerSignal(ESRCH);
    if (UnitListener* listener = std::exchange(listener_, nullptr)) {
      if (failure_.ok()) {
        listener->OnUnitEnded(EndOf(end_));
      } else {
        listener->OnUnitMissing(WithReason(wire::Error::UNAVAILABLE, failure_));
      }
    }
    if (released_) std::exchange(released_, nullptr)();
  }

  Loop& loop_;
  UnitListener* listener_;
  std::shared_ptr<ProcessTree> self_;
  pid_t pid_ = 0;
  UniqueFd socket_;
  std::unique_ptr<Subscription> subscription_;
  bool stop_sent_ = false;
  std::deque<std::function<void(absl::Status)>> signal_callbacks_;
  std::function<void()> released_;
  absl::Status failure_;
  std::optional<ReaperReport> end_;
};

class DirectUnit : public Unit {
 public:
  explicit DirectUnit(std::shared_ptr<ProcessTree> tree) : tree_(std::move(tree)) {}
  ~DirectUnit() override { tree_->Silence(); }

  void Stop() override { tree_->Stop(); }
  void Kill(int signal, bool all_processes, std::function<void(absl::Status)> done) override {
    tree_->Kill(signal, all_processes, std::move(done));
  }
  wire::Usage Usage() const override { return tree_->Usage(); }
  void Release(std::function<void()> done) override { tree_->Release(std::move(done)); }

 private:
  std::shared_ptr<ProcessTree> tree_;
};

absl::Status CheckAccess(const std::string& path, int mode) {
  if (access(path.c_str(), mode) == 0) return absl::OkStatus();
  return WithReason(wire::Error::UNAVAILABLE, ErrnoError(errno, path));
}

// Each session costs the daemon several descriptors. Returns the soft limit as it was.
rlim_t RaiseFdLimit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const rlim_t inherited = std::exchange(limit.rlim_cur, limit.rlim_max);
  setrlimit(RLIMIT_NOFILE, &limit);
  return inherited;
}

class DirectBackend : public Backend {
 public:
  explicit DirectBackend(Loop& loop) : loop_(loop) {}

  wire::Mode mode() const override { return wire::MODE_DIRECT; }
  // The launcher builds a sandbox by itself, or refuses to run the command.
  std::set<std::string> features() const override { return {feature::kSandbox}; }

  absl::Status health() const override {
    PTYD_RETURN_IF_ERROR(CheckAccess(kOwnChildrenPath, R_OK));
    return CheckAccess(ProgramPath(kReaperProgram), X_OK);
  }

  void Ping(std::function<void(absl::StatusOr<std::string>)> done) override {
    const absl::Status status = health();
    done(status.ok() ? absl::StatusOr<std::string>("no service manager") : status);
  }

  std::unique_ptr<Unit> Start(const UnitSpec& spec, UniqueFd launcher_socket,
                              UnitListener& listener) override {
    auto tree = std::make_shared<ProcessTree>(loop_, listener);
    const absl::Status started = tree->Start(spec, commands_fd_limit_, std::move(launcher_socket));
    if (!started.ok()) tree->FailSoon(started);
    return std::make_unique<DirectUnit>(std::move(tree));
  }

  std::unique_ptr<Unit> Adopt(const UnitSpec& /*spec*/, UnitListener& listener) override {
    auto tree = std::make_shared<ProcessTree>(loop_, listener);
    tree->FailSoon(absl::NotFoundError("in direct mode sessions end with their daemon"));
    return std::make_unique<DirectUnit>(std::move(tree));
  }

  // An earlier daemon's reapers have stopped their own trees.
  void ReleaseStrays() override {}

 private:
  Loop& loop_;
  const rlim_t commands_fd_limit_ = RaiseFdLimit();
};

}  // namespace

std::unique_ptr<Backend> CreateDirectBackend(Loop& loop) {
  return std::make_unique<DirectBackend>(loop);
}

}  // namespace ptyd
