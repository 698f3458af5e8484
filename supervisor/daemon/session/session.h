#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "proto/ptyd.pb.h"
#include "supervisor/daemon/loop/observer_list.h"
#include "supervisor/daemon/loop/share.h"
#include "supervisor/daemon/session/command_files.h"
#include "supervisor/daemon/session/interfaces/audit.h"
#include "supervisor/daemon/session/interfaces/backend.h"
#include "supervisor/daemon/session/interfaces/grant.h"
#include "supervisor/daemon/session/launch.h"
#include "supervisor/daemon/session/pipes/pipes.h"
#include "supervisor/daemon/session/sandbox/keeper_channel.h"
#include "supervisor/daemon/session/shell_commands.h"
#include "supervisor/daemon/session/terminal/hangup.h"
#include "supervisor/daemon/session/terminal/terminal_io.h"
#include "supervisor/daemon/storage/fd_store.h"
#include "supervisor/daemon/storage/session_file.h"

namespace ptyd {

class Session;

// A session is never destroyed from inside one of these, so they may call anything on it.
class SessionObserver {
 public:
  virtual ~SessionObserver() = default;

  // The ring has grown. Observers read it by a cursor of their own.
  virtual void OnOutput(Session& /*session*/) {}
  // The terminal has taken input.
  virtual void OnInput(Session& /*session*/) {}
  virtual void OnResize(Session& /*session*/) {}
  // Anything else that Describe shows. At `exited`, the ring is final.
  virtual void OnChange(Session& /*session*/) {}
  // The last call. The session is destroyed right after it, unless the observer shares it.
  virtual void OnRemoved(Session& /*session*/) {}
};

// A stream that shows a session on a terminal.
struct SessionViewer {
  wire::Viewer described;
  // It came through a sandbox's inner socket.
  bool from_inside = false;
  // Ends the stream, at the request of that uid. Empty if its client would not understand that.
  std::function<void(uid_t)> detach;
};

// What a session was last found to be doing and using, and how it stood then. See activity_probe.h.
struct ActivitySurvey {
  std::optional<wire::Activity> activity;
  wire::Usage usage;
  uint64_t inputs = 0;
  uint64_t cursor = 0;
};

// What sessions use. All of it outlives them.
struct SessionContext {
  Shares& shares;
  Backend& backend;
  FdStore& fd_store;
  Audit& audit;
};

// One command, from its launch until it is forgotten: its terminal or pipes, its unit, and the file
// in which all that must survive a restart is kept.
//
//   STARTING --exec worked--> RUNNING --stop, deadline--> STOPPING --no process left--> EXITED
//      |                         '--------------------no process left------------------^  |
//      '--exec failed: it becomes EXITED, and removes itself                              |
//                              removed by a client, its lease, a quota or its age <-------'
//
// At EXITED the output is complete and the result is stored; the unit is then released. The Spawner
// makes sessions, the Registry owns them, and whoever wants to follow one calls Observe. Destroying
// a Session, as the daemon does when it restarts, leaves the command and its file alone.
class Session : public std::enable_shared_from_this<Session>, private UnitListener {
 public:
  // `pty` is unset if the session has pipes or has ended, or its terminal was not kept.
  Session(const SessionContext& context, std::unique_ptr<SessionFile> file, std::optional<Pty> pty);

  // Exactly one of these comes first. After an error from Start, nothing is left to undo.
  absl::Status Start(const Grant& grant, const CommandFiles& command, int sandbox_socket);
  void Resume(StoredFds& stored);
  // A command is held back until its required and its requested recording have each told this, and
  // never runs if either is an error.
  void OnRecordingBegun(const absl::Status& result);
  void NoteRecordingError(const absl::Status& cause);
  // The output from `cursor` on is not on disk yet, and must stay in the ring. Unset: none must.
  void KeepForRecording(std::optional<uint64_t> cursor);

  const std::string& id() const { return spec().id(); }
  const std::string& name() const {
    return status().name().empty() ? spec().name() : status().name();
  }
  // Its owner's. All work for the session is scheduled there.
  Share& share() const { return share_; }
  const stored::Spec& spec() const { return file_->spec(); }
  std::string_view encoded_argv() const { return file_->encoded_argv(); }
  const stored::Status& status() const { return file_->status(); }
  bool is_keeper() const { return spec().has_keeper(); }
  bool exited() const { return status().state() == wire::STATE_EXITED; }
  // Its command has started, and its terminal is open.
  bool running() const { return io_.pty() != nullptr && status().pid() != 0; }
  Ring ring() const { return file_->ring(); }

  // Set if the command never ran. Such a session removes itself.
  const absl::Status& launch_failure() const { return launch_failure_; }
  // The launch failed only because the last daemon ended before it had asked for the unit.
  bool missed_its_start() const { return missed_its_start_; }
  // Exited, and its unit is unloaded.
  bool released() const { return exited() && !unit_; }

  // Null unless it is live and has a unit.
  UsageGauge Gauge() const;
  ActivitySurvey& last_survey() { return last_survey_; }
  // The part of its activity that takes no look at /proc. Unset unless the command is running.
  std::optional<wire::Activity> ProbeTerminal() const;

  [[nodiscard]] std::unique_ptr<Subscription> Observe(SessionObserver& observer) {
    return observers_.Add(observer);
  }

  TerminalIo& io() { return io_; }
  ShellCommands shell_commands() { return {*this, *file_, context_.audit}; }
  InputQueue& input() { return pipes_ ? pipes_->input() : io_.input(); }
  // An error that says what to do instead, if it has pipes.
  absl::Status RequireTerminal() const;
  absl::Status Resize(const wire::Size& size);
  // Unless `sender` is root, it reaches only what the session's user could kill(2).
  void Signal(const wire::Signal& signal, uid_t sender, std::function<void(absl::Status)> done);
  // The caller has checked that a new name is valid and free.
  absl::Status Update(const wire::Update& update);
  void Stop(const wire::Stopper& stopper);
  // Stops it, and has the Registry forget it once it has exited.
  void Remove(const wire::Stopper& stopper);

  void Acknowledge(uint64_t cursor);
  void DropLease();
  void StoreLeaseHolders(const std::set<pid_t>& processes);

  // ptyd-screen's opaque state, up to kMaxCheckpointBytes, kept across restarts.
  std::string_view checkpoint() const { return file_->header().checkpoint.Load(); }
  bool StoreCheckpoint(std::string_view bytes) { return file_->header().checkpoint.Store(bytes); }

  bool frozen() const { return frozen_; }
  uint32_t viewers() const { return static_cast<uint32_t>(viewers_.size()); }
  // Oldest first.
  const std::vector<const SessionViewer*>& attached() const { return viewers_; }
  // Remove `viewer` before it is destroyed, even if it has been detached.
  void AddViewer(const SessionViewer& viewer);
  void RemoveViewer(const SessionViewer& viewer);
  void DetachViewers(uid_t asker);

  // For a session in a shared sandbox, so that it can find out why it was killed.
  void SetKeeperChannel(std::shared_ptr<KeeperChannel> channel) { keeper_ = std::move(channel); }

  // For the Registry: takes it out of the fd store, and tells the observers.
  void Discard();

 private:
  void OnUnitMissing(const absl::Status& cause) override;
  void OnUnitFound(pid_t main_pid) override;
  void OnUnitStopping() override;
  void OnUnitFrozen(bool frozen) override;
  void OnUnitEnded(const UnitEnd& end) override;
  SessionMarks Marks() const override;

  absl::StatusOr<std::vector<UniqueFd>> OpenStreams();
  absl::Status KeepDescriptors();
  void ForgetStreams();
  // The lease or the stopper has changed, and with it how much may be read.
  void ReconsiderReading();
  void StartUnit();
  void StopUnit();
  void OnLaunched(const absl::StatusOr<pid_t>& pid);
  void MarkRunning(pid_t pid);
  void MarkStopping();
  void FinishOnceSandboxIsChecked(const UnitEnd& end);
  void Finish(const UnitEnd& end);
  void MarkExited(const UnitEnd& end);
  void ReleaseUnit();
  UnitSpec MakeUnitSpec() const;
  void Record(wire::Record::Kind kind);
  void NotifyChange() { observers_.Notify(&SessionObserver::OnChange, *this); }

  SessionContext context_;
  // Shared with the threads that work on its pipes.
  std::shared_ptr<SessionFile> file_;
  Share& share_;
  Allowance::Claim command_memory_;
  ObserverList<SessionObserver> observers_;
  TerminalIo io_;
  // Null unless it has pipes. `io_` then has no terminal.
  std::unique_ptr<Pipes> pipes_;
  // Set from Start until the unit is asked for, or the session is stopped.
  std::optional<UnitSpec> unit_to_start_;
  int awaited_recordings_ = 0;
  // Null before that, and once it is released.
  std::unique_ptr<Unit> unit_;
  std::unique_ptr<Subscription> end_without_unit_;
  std::unique_ptr<Launch> launch_;
  std::unique_ptr<Hangup> hangup_;
  std::shared_ptr<KeeperChannel> keeper_;
  std::unique_ptr<Subscription> sandbox_check_;
  ActivitySurvey last_survey_;
  absl::Status launch_failure_;
  bool missed_its_start_ = false;
  bool unit_stopping_ = false;
  // Somebody restarted the unit while no daemon ran, so systemd's result is not the command's.
  bool unit_was_restarted_ = false;
  bool frozen_ = false;
  std::vector<const SessionViewer*> viewers_;
};

}  // namespace ptyd
