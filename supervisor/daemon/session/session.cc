#include "supervisor/daemon/session/session.h"

#include <sys/ioctl.h>
#include <termios.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/log.h"
#include "proto/errors.h"
#include "supervisor/daemon/session/describe.h"
#include "supervisor/daemon/session/terminal/activity.h"
#include "supervisor/daemon/session/validate.h"
#include "supervisor/daemon/storage/stored_names.h"

namespace ptyd {
namespace {

constexpr size_t kMaxRecordingErrorBytes = 256;

absl::Status SessionEnded() {
  return MakeError(wire::Error::SESSION_ENDED, "the session has ended");
}

absl::Status StoppedBeforeExec() {
  return MakeError(wire::Error::CANCELLED, "the session was stopped before its command started");
}

absl::Status EndedBeforeExec(const wire::Outcome& outcome) {
  if (outcome.result() == wire::Outcome::STOPPED) return StoppedBeforeExec();
  if (outcome.result() == wire::Outcome::TIMEOUT) {
    return MakeError(wire::Error::TIMED_OUT, "the deadline passed before the command started");
  }
  if (outcome.result() == wire::Outcome::OOM_KILL) {
    return MakeError(wire::Error::LIMIT_REACHED,
                     "the memory limit was reached before the command started");
  }
  return absl::InternalError(absl::StrCat(
      "ptyd-launch ended with ", outcome.exec_main_code() == CLD_EXITED ? "status " : "signal ",
      outcome.exec_main_status(), " before it started the command; the journal may say why"));
}

}  // namespace

Session::Session(const SessionContext& context, std::unique_ptr<SessionFile> file,
                 std::optional<Pty> pty)
    : context_(context),
      file_(std::move(file)),
      share_(context.shares.Of(spec().uid())),
      command_memory_(share_.memory, encoded_argv().size()),
      io_(share_, *file_, std::move(pty),
          {.on_output = [this] { observers_.Notify(&SessionObserver::OnOutput, *this); },
           .on_input = [this] { observers_.Notify(&SessionObserver::OnInput, *this); }}) {
  if (!spec().pipes()) return;
  pipes_ = std::make_unique<Pipes>(
      share_, file_, context_.fd_store,
      Pipes::Callbacks{
          .on_output = [this] { observers_.Notify(&SessionObserver::OnOutput, *this); },
          .on_change = [this] { NotifyChange(); },
          .on_drain_stalled = [this] { MarkStopping(); }});
}

absl::Status Session::Start(const Grant& grant, const CommandFiles& command, int sandbox_socket) {
  command_memory_.Resize(encoded_argv().size() + command.launch_record_bytes);
  PTYD_ASSIGN_OR_RETURN(const std::vector<UniqueFd> streams, OpenStreams());
  PTYD_ASSIGN_OR_RETURN(launch_,
                        Launch::Prepare(share_, {.session_id = id(), .pipes = spec().pipes()},
                                        command.launch_record.get(), streams, sandbox_socket,
                                        [this](const auto& pid) { OnLaunched(pid); }));
  // Stored before the unit exists, so that no command runs whose session the next daemon lacks.
  if (absl::Status kept = KeepDescriptors(); !kept.ok()) {
    ForgetStreams();
    return kept;
  }
  UnitSpec& unit = unit_to_start_.emplace(MakeUnitSpec());
  unit.no_new_privileges = grant.no_new_privileges;
  unit.process_limits = grant.process_limits;
  // A sandbox of the session's own takes up to two more tasks, which are not the command's.
  if (grant.sandboxed && !grant.keeper && unit.limits.tasks() != 0) {
    unit.limits.set_tasks(unit.limits.tasks() + 2);
  }
  awaited_recordings_ = int{spec().recording_required()} + int{spec().recording_requested()};
  if (awaited_recordings_ == 0) StartUnit();
  return absl::OkStatus();
}

absl::StatusOr<std::vector<UniqueFd>> Session::OpenStreams() {
  if (pipes_) return pipes_->Open();
  PTYD_RETURN_IF_ERROR(io_.Start());
  std::vector<UniqueFd> slave(1);
  PTYD_ASSIGN_OR_RETURN(slave.front(), io_.pty()->OpenSlave());
  return slave;
}

absl::Status Session::KeepDescriptors() {
  FdStore& store = context_.fd_store;
  PTYD_RETURN_IF_ERROR(pipes_ ? pipes_->Keep() : store.Keep(MasterName(id()), io_.pty()->master()));
  return store.Keep(FileName(id(), spec().uid()), file_->fd());
}

void Session::ForgetStreams() {
  pipes_ ? pipes_->Close() : context_.fd_store.Forget(MasterName(id()));
}

void Session::OnRecordingBegun(const absl::Status& result) {
  if (!unit_to_start_) return;
  if (!result.ok()) return launch_->Conclude(result);
  if (--awaited_recordings_ == 0) StartUnit();
}

void Session::NoteRecordingError(const absl::Status& cause) {
  file_->Update([&](stored::Status& status) {
    status.set_recording_error(std::string(cause.message().substr(0, kMaxRecordingErrorBytes)));
  });
  NotifyChange();
}

void Session::KeepForRecording(std::optional<uint64_t> cursor) {
  file_->set_unrecorded_from(cursor);
  ReconsiderReading();
}

void Session::StartUnit() {
  const std::optional<UnitSpec> unit = std::exchange(unit_to_start_, std::nullopt);
  if (unit) unit_ = context_.backend.Start(*unit, launch_->TakeLauncherSocket(), *this);
}

void Session::StopUnit() {
  if (unit_) return unit_->Stop();
  unit_to_start_.reset();
  end_without_unit_ =
      share_.After(Duration::zero(), [this] { OnUnitMissing(StoppedBeforeExec()); });
}

void Session::Resume(StoredFds& stored) {
  if (exited()) return;
  unit_ = context_.backend.Adopt(MakeUnitSpec(), *this);
  const absl::Status usable = pipes_                 ? pipes_->Recover(stored)
                              : io_.pty() != nullptr ? io_.Start()
                                                     : absl::DataLossError("it was not kept");
  if (!usable.ok()) {
    LogError(absl::StrCat("stopping ", id(), ", whose streams are unusable: ", usable.message()));
    file_->ring().MarkBreak();
  }
  if (!usable.ok() || status().has_stopper()) unit_->Stop();
}

UsageGauge Session::Gauge() const { return exited() || !unit_ ? nullptr : unit_->Gauge(); }

std::optional<wire::Activity> Session::ProbeTerminal() const {
  if (!running()) return std::nullopt;
  return ptyd::ProbeTerminal(io_.pty()->master(), status().pid());
}

absl::Status Session::RequireTerminal() const {
  if (!pipes_) return absl::OkStatus();
  return MakeError(wire::Error::UNSUPPORTED,
                   absl::StrCat(id(),
                                " has pipes and no terminal, so it has no screen or size; "
                                "read its output, and write to its input"));
}

absl::Status Session::Resize(const wire::Size& size) {
  PTYD_RETURN_IF_ERROR(RequireTerminal());
  PTYD_RETURN_IF_ERROR(ValidateSize(size));
  if (io_.pty() == nullptr) return SessionEnded();
  const wire::Size& old = status().size();
  const bool same_cells = size.cols() == old.cols() && size.rows() == old.rows();
  const bool no_pixels = size.width_pixels() == 0 && size.height_pixels() == 0;
  const bool same_pixels =
      size.width_pixels() == old.width_pixels() && size.height_pixels() == old.height_pixels();
  if (same_cells && (no_pixels || same_pixels)) return absl::OkStatus();
  PTYD_RETURN_IF_ERROR(io_.pty()->Resize(size));
  file_->Update([&](stored::Status& status) {
    status.mutable_size()->set_cols(size.cols());
    status.mutable_size()->set_rows(size.rows());
    status.mutable_size()->set_width_pixels(size.width_pixels());
    status.mutable_size()->set_height_pixels(size.height_pixels());
  });
  if (!same_cells) observers_.Notify(&SessionObserver::OnResize, *this);
  return absl::OkStatus();
}

void Session::Signal(const wire::Signal& signal, uid_t sender,
                     std::function<void(absl::Status)> done) {
  if (absl::Status valid = ValidateSignal(signal); !valid.ok()) return done(valid);
  const bool ended = pipes_ ? exited() || pipes_->output().draining() : io_.pty() == nullptr;
  if (ended) return done(SessionEnded());
  if (status().pid() == 0) {
    return done(MakeError(wire::Error::UNAVAILABLE, "the command has not started yet"));
  }
  // With no terminal, all of the command is in the foreground.
  if (signal.target() != wire::Signal::FOREGROUND || pipes_) {
    const bool all = signal.target() != wire::Signal::MAIN;
    if (sender == 0) return unit_->Kill(signal.number(), all, std::move(done));
    return unit_->KillAsUser(signal.number(), all, status().pid(), std::move(done));
  }
  const bool sent = ioctl(io_.pty()->master(), TIOCSIG, signal.number()) == 0;
  done(sent ? absl::OkStatus() : ErrnoError(errno, "cannot signal the foreground job"));
}

absl::Status Session::Update(const wire::Update& update) {
  if (update.has_title()) PTYD_RETURN_IF_ERROR(ValidateTitle(update.title()));
  PTYD_ASSIGN_OR_RETURN(Annotations annotations,
                        MergeAnnotations(status().annotations(), update.annotations()));
  file_->Update([&](stored::Status& status) {
    if (update.has_title()) status.set_title(update.title());
    if (!update.name().empty()) status.set_name(update.name());
    *status.mutable_annotations() = std::move(annotations);
  });
  NotifyChange();
  return absl::OkStatus();
}

void Session::Stop(const wire::Stopper& stopper) {
  if (exited() || status().has_stopper()) return;
  file_->Update([&](stored::Status& status) { *status.mutable_stopper() = stopper; });
  StopUnit();
  ReconsiderReading();
  if (status().state() == wire::STATE_STARTING) return;
  Record(wire::Record::STOP);
  MarkStopping();
}

void Session::Remove(const wire::Stopper& stopper) {
  file_->Update([](stored::Status& status) { status.set_removing(true); });
  Stop(stopper);
  NotifyChange();
}

void Session::Acknowledge(uint64_t cursor) {
  std::atomic<uint64_t>& acknowledged = file_->header().acknowledged;
  acknowledged = std::clamp<uint64_t>(cursor, acknowledged, ring().end());
  ReconsiderReading();
}

void Session::ReconsiderReading() { pipes_ ? pipes_->output().ReadIfDue() : io_.UpdateWatch(); }

void Session::DropLease() {
  file_->Update([](stored::Status& status) { status.clear_lease(); });
  ReconsiderReading();
  NotifyChange();
}

void Session::StoreLeaseHolders(const std::set<pid_t>& processes) {
  if (std::ranges::equal(status().lease_holders(), processes)) return;
  file_->Update([&](stored::Status& status) {
    status.mutable_lease_holders()->Assign(processes.begin(), processes.end());
  });
}

void Session::AddViewer(const SessionViewer& viewer) {
  viewers_.push_back(&viewer);
  NotifyChange();
}

void Session::RemoveViewer(const SessionViewer& viewer) {
  if (std::erase(viewers_, &viewer) > 0) NotifyChange();
}

void Session::DetachViewers(uid_t asker) {
  for (const SessionViewer* viewer : viewers_) {
    if (viewer->detach) viewer->detach(asker);
  }
  const auto detached = [](const SessionViewer* viewer) { return viewer->detach != nullptr; };
  if (std::erase_if(viewers_, detached) > 0) NotifyChange();
}

void Session::Discard() {
  context_.fd_store.Forget(FileName(id(), spec().uid()));
  observers_.Notify(&SessionObserver::OnRemoved, *this);
}

void Session::OnUnitMissing(const absl::Status& cause) {
  const Share::Meter meter(share_);
  if (launch_) {
    launch_->Conclude(cause);
  } else if (status().state() == wire::STATE_STARTING && launch_failure_.ok()) {
    launch_failure_ =
        MakeError(wire::Error::UNAVAILABLE, "the daemon restarted before the command did");
    missed_its_start_ = true;
  }
  Finish({.ended_at_us = UnixMicrosNow()});
}

void Session::OnUnitFound(pid_t main_pid) {
  // The launcher's report went to the last daemon. If the exec failed, the command's result and
  // output say so, as a shell's would.
  if (status().state() == wire::STATE_STARTING) MarkRunning(main_pid);
  unit_was_restarted_ = main_pid != status().pid();
}

void Session::OnUnitStopping() {
  const Share::Meter meter(share_);
  unit_stopping_ = true;
  if (status().state() != wire::STATE_STARTING) MarkStopping();
}

void Session::OnUnitFrozen(bool frozen) {
  const Share::Meter meter(share_);
  frozen_ = frozen;
  NotifyChange();
}

void Session::OnUnitEnded(const UnitEnd& end) {
  const Share::Meter meter(share_);
  if (launch_) launch_->Conclude(EndedBeforeExec(end.outcome));
  if (!unit_was_restarted_) return FinishOnceSandboxIsChecked(end);
  UnitEnd lost{.usage = end.usage, .ended_at_us = end.ended_at_us};
  lost.outcome.set_processes_escaped(end.outcome.processes_escaped());
  Finish(lost);
}

SessionMarks Session::Marks() const {
  return {.terminal = io_.pty() != nullptr ? TerminalName(io_.pty()->master()) : "",
          .audit_session = status().audit_session()};
}

void Session::OnLaunched(const absl::StatusOr<pid_t>& pid) {
  launch_.reset();
  command_memory_.Resize(encoded_argv().size());
  if (pid.ok()) return MarkRunning(*pid);
  launch_failure_ = pid.status();
  if (ReasonOf(launch_failure_) == wire::Error::DENIED) Record(wire::Record::DENIAL);
  Remove({});
}

void Session::MarkRunning(pid_t pid) {
  // The only files in /proc that are read on the loop: no process can make them block, and a moment
  // later this one may be gone.
  const uint32_t audit_session = AuditSessionOf(pid);
  // Otherwise the command has ended, and its pid may be a stranger's by now. With pipes
  // there is no terminal to ask, and `sudo -i` may already have left the unit.
  const bool is_ours = pipes_
                           ? RunsInUnit(pid, spec().unit_name()) || LoginUidOf(pid) == spec().uid()
                           : io_.pty() != nullptr && tcgetsid(io_.pty()->master()) == pid;
  file_->Update([&](stored::Status& status) {
    status.set_state(wire::STATE_RUNNING);
    status.set_pid(pid);
    if (is_ours) status.set_audit_session(audit_session);
  });
  Record(wire::Record::SPAWN);
  if (status().has_stopper()) Record(wire::Record::STOP);
  NotifyChange();
  if (unit_stopping_ || status().has_stopper()) MarkStopping();
}

void Session::MarkStopping() {
  if (unit_stopping_ && !hangup_ && io_.pty() != nullptr) {
    hangup_ = std::make_unique<Hangup>(share_, io_.pty()->master(), status().pid(), [this] {
      unit_->Kill(SIGHUP, false, [](const absl::Status&) {});
    });
  }
  if (status().state() == wire::STATE_STOPPING) return;
  file_->Update([](stored::Status& status) { status.set_state(wire::STATE_STOPPING); });
  NotifyChange();
}

// The end of a sandbox kills its sessions, and we can hear of that before we hear of its cause.
void Session::FinishOnceSandboxIsChecked(const UnitEnd& end) {
  const bool killed =
      end.outcome.result() == wire::Outcome::SIGNAL && end.outcome.exec_main_status() == SIGKILL;
  if (!keeper_ || !killed) return Finish(end);
  sandbox_check_ = keeper_->Ask(spec().uid(), "", kStopGrace, [this, end](const auto& answer) {
    UnitEnd explained = end;
    explained.outcome.set_sandbox_ended(ReasonOf(answer.status()) == wire::Error::SESSION_ENDED);
    Finish(explained);
  });
}

void Session::Finish(const UnitEnd& end) {
  hangup_.reset();
  frozen_ = false;
  if (pipes_) return pipes_->Drain([this, end] { MarkExited(end); });
  io_.DrainAndClose();
  MarkExited(end);
}

void Session::MarkExited(const UnitEnd& end) {
  const bool stopped = end.outcome.result() == wire::Outcome::STOPPED;
  const bool stopped_by_manager = stopped && !status().has_stopper();
  file_->Update([&](stored::Status& status) {
    status.set_state(wire::STATE_EXITED);
    *status.mutable_outcome() = end.outcome;
    *status.mutable_usage() = end.usage;
    status.set_ended_at_us(end.ended_at_us);
    status.set_exited_at_monotonic_us(share_.Now().time_since_epoch().count());
    if (stopped_by_manager) status.mutable_stopper()->set_kind(wire::Stopper::MANAGER);
    if (!stopped) status.clear_stopper();
    if (!launch_failure_.ok()) status.set_removing(true);
  });
  shell_commands().RecordLast();
  if (stopped_by_manager && launch_failure_.ok()) Record(wire::Record::STOP);
  if (launch_failure_.ok()) Record(wire::Record::END);
  NotifyChange();
  ReleaseUnit();
}

// The result is in the session's file now, so neither the unit nor its streams are needed.
void Session::ReleaseUnit() {
  ForgetStreams();
  if (!unit_) return;
  unit_->Release([weak = weak_from_this()] {
    const std::shared_ptr<Session> self = weak.lock();
    if (!self) return;
    const Share::Meter meter(self->share_);
    self->unit_.reset();
    self->NotifyChange();
  });
}

UnitSpec Session::MakeUnitSpec() const {
  return {.name = spec().unit_name(),
          .hex = spec().hex(),
          .profile = spec().profile(),
          .caller_uid = spec().uid(),
          .run_as_uid = spec().run_as_uid(),
          .limits = spec().limits(),
          .shared_limits = spec().shared_limits(),
          .keeper = is_keeper(),
          .hands_over = spec().hands_over(),
          .in_part = spec().in_part()};
}

void Session::Record(wire::Record::Kind kind) {
  const wire::Record record = SessionRecord(kind, *this);
  if (!is_keeper() || kind == wire::Record::DENIAL) share_.tally.Count(record);
  context_.audit.Write(record);
}

}  // namespace ptyd
