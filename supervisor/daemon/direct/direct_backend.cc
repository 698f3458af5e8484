#include "supervisor/daemon/direct/direct_backend.h"

#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <cerrno>
#include <deque>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include "base/paths.h"
#include "base/socket.h"
#include "base/subprocess.h"
#include "proto/errors.h"
#include "proto/features.h"
#include "supervisor/daemon/session/process_usage.h"
#include "supervisor/daemon/session/signal_result.h"
#include "supervisor/ipc/channel.h"
#include "supervisor/ipc/launch_messages.h"
#include "supervisor/ipc/process_tree.h"
#include "supervisor/ipc/reaper_messages.h"

namespace ptyd {
namespace {

constexpr char kReaperProgram[] = "ptyd-reaper";
// Few enough that the socket always has room for a stop.
constexpr size_t kMaxPendingSignals = 32;

wire::Outcome::Result ResultOf(const reaper::Ended& end) {
  if (end.cause == reaper::Ended::kDeadline) return wire::Outcome::TIMEOUT;
  if (end.cause == reaper::Ended::kStop) return wire::Outcome::STOPPED;
  if (end.code != CLD_EXITED) return wire::Outcome::SIGNAL;
  return end.status == 0 ? wire::Outcome::SUCCESS : wire::Outcome::EXIT_CODE;
}

// Without a report the reaper was killed, and the result is lost.
UnitEnd EndOf(const std::optional<reaper::Ended>& report) {
  UnitEnd end{.ended_at_us = UnixMicrosNow()};
  if (!report) return end;
  end.outcome.set_result(ResultOf(*report));
  end.outcome.set_exec_main_code(report->code);
  end.outcome.set_exec_main_status(report->status);
  end.usage.set_cpu_us(report->cpu_us);
  return end;
}

// The daemon's side of one reaper. It keeps itself alive until the reaper has exited, since the
// session may let go of its Unit before that.
class ReaperClient : public std::enable_shared_from_this<ReaperClient> {
 public:
  ReaperClient(Loop& loop, UnitListener& listener) : loop_(loop), listener_(&listener) {}

  absl::Status Start(const UnitSpec& spec, rlim_t fd_limit, UniqueFd launcher_socket) {
    PTYD_ASSIGN_OR_RETURN(SocketPair sockets, MakeSocketPair(SOCK_SEQPACKET));
    ReaperChannel channel(std::move(sockets.ours), ipc::Blocking::kNo);
    PTYD_ASSIGN_OR_RETURN(auto watch,
                          loop_.Watch(channel.fd(), EPOLLIN, [this](uint32_t) { OnReadable(); }));
    const reaper::Start start{
        .timeout_ms = spec.limits.timeout_ms(),
        .no_new_privileges = spec.no_new_privileges,
        .fd_limit = fd_limit,
        .launcher = ProgramPath(spec.keeper ? kKeeperProgram : kLauncherProgram),
        .stop_grace_ms = static_cast<uint64_t>(spec.stop_grace().count()) * 1000};
    if (!channel.Send(start)) return ErrnoError(errno, "cannot instruct the reaper");
    const std::string program = ProgramPath(kReaperProgram);
    const Subprocess child = StartSubprocess(
        {.argv = {program}, .input = launcher_socket.get(), .output = sockets.theirs.get()});
    if (child.error != 0) return ErrnoError(child.error, program);
    pid_ = child.pid;
    channel_ = std::move(channel);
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
    if (!std::exchange(stop_sent_, true)) Send(reaper::Stop{});
  }

  void Kill(int signal, bool all_processes, std::function<void(absl::Status)> done) {
    if (signal_callbacks_.size() >= kMaxPendingSignals) {
      done(MakeError(wire::Error::LIMIT_REACHED, "too many signals are under way"));
    } else if (Send(reaper::Signal{signal, all_processes})) {
      signal_callbacks_.push_back(std::move(done));
    } else {
      done(SignalResult(0, 0));
    }
  }

  UsageGauge Gauge() const {
    if (!channel_)
      return [usage = EndOf(end_).usage](const wire::Usage&) { return UsageReading{usage}; };
    return [reaper = pid_](const wire::Usage&) {
      const std::vector<pid_t> pids = DescendantsOf(reaper);
      UsageReading reading;
      reading.usage.set_cpu_us(CpuMicrosOf(pids));
      reading.usage.set_memory_bytes(ResidentBytesOf(pids));
      return reading;
    };
  }

  void Release(std::function<void()> done) {
    Stop();
    released_ = std::move(done);
    if (!self_) std::exchange(released_, nullptr)();
  }

 private:
  using ReaperChannel = ipc::Channel<reaper::Order, reaper::Report>;

  bool Send(const reaper::Order& order) { return channel_ && channel_->Send(order); }

  void OnReadable() {
    reaper::ReportBuffer buffer;
    const ipc::Received<reaper::Report> received = channel_->Receive(buffer);
    if (received.status == ipc::Arrival::kClosed) return Finish();
    if (received.status != ipc::Arrival::kMessage) return;
    std::visit([this](const auto& report) { this->OnReport(report); }, received.message);
  }

  void OnReport(const reaper::CannotStart& report) {
    failure_ = ErrnoError(report.error, "cannot start " + ProgramPath(kLauncherProgram));
  }

  void OnReport(const reaper::Signalled& report) {
    if (signal_callbacks_.empty()) return;
    const std::function<void(absl::Status)> done = std::move(signal_callbacks_.front());
    signal_callbacks_.pop_front();
    done(SignalResult(report.sent, report.refused));
  }

  void OnReport(const reaper::Stopping& /*report*/) {
    if (listener_ != nullptr) listener_->OnUnitStopping();
  }

  void OnReport(const reaper::Ended& report) { end_ = report; }

  void Finish() {
    const std::shared_ptr<ReaperClient> keep_alive = std::move(self_);
    subscription_.reset();
    channel_.reset();
    // The socket closes only as the reaper exits, so this does not wait for anything else.
    if (pid_ != 0) TEMP_FAILURE_RETRY(waitpid(pid_, nullptr, 0));
    while (!signal_callbacks_.empty()) OnReport(reaper::Signalled{});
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
  std::shared_ptr<ReaperClient> self_;
  pid_t pid_ = 0;
  // Set while the reaper runs.
  std::optional<ReaperChannel> channel_;
  std::unique_ptr<Subscription> subscription_;
  bool stop_sent_ = false;
  std::deque<std::function<void(absl::Status)>> signal_callbacks_;
  std::function<void()> released_;
  absl::Status failure_;
  std::optional<reaper::Ended> end_;
};

class DirectUnit : public Unit {
 public:
  explicit DirectUnit(std::shared_ptr<ReaperClient> client) : reaper_(std::move(client)) {}
  ~DirectUnit() override { reaper_->Silence(); }

  void Stop() override { reaper_->Stop(); }
  void Kill(int signal, bool all_processes, std::function<void(absl::Status)> done) override {
    reaper_->Kill(signal, all_processes, std::move(done));
  }
  UsageGauge Gauge() const override { return reaper_->Gauge(); }
  void Release(std::function<void()> done) override { reaper_->Release(std::move(done)); }

 private:
  std::shared_ptr<ReaperClient> reaper_;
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
  std::set<std::string> features() const override {
    return {feature::kSandbox, feature::kSharedSandboxes, feature::kShellCommands};
  }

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
    auto client = std::make_shared<ReaperClient>(loop_, listener);
    const absl::Status started =
        client->Start(spec, commands_fd_limit_, std::move(launcher_socket));
    if (!started.ok()) client->FailSoon(started);
    return std::make_unique<DirectUnit>(std::move(client));
  }

  std::unique_ptr<Unit> Adopt(const UnitSpec& /*spec*/, UnitListener& listener) override {
    auto client = std::make_shared<ReaperClient>(loop_, listener);
    client->FailSoon(absl::NotFoundError("in direct mode sessions end with their daemon"));
    return std::make_unique<DirectUnit>(std::move(client));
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
