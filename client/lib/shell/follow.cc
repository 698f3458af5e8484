#include "client/lib/shell/follow.h"

#include <algorithm>
#include <chrono>
#include <csignal>
#include <string>
#include <utility>
#include <variant>

#include "absl/strings/str_cat.h"
#include "client/lib/shell/prompt.h"

namespace ptyd::client {
namespace {

// A program also waits in raw mode for the terminal's answer to a query, or between the frames of a
// spinner. It asks for input only if it has been quiet for this long.
constexpr std::chrono::milliseconds kQuietBeforeAsking{300};

std::string WhyItStopped(ExecResult::Reason reason, const SessionInfo& session) {
  using enum ExecResult::Reason;
  const std::string program = session.activity.value_or(Activity{}).foreground_program;
  switch (reason) {
    case kRunning:
      return "the command is still running";
    case kInput:
      return absl::StrCat(program, " is waiting for input");
    case kPassword:
      return absl::StrCat(program, " wants a password");
    case kShellEnded:
      return absl::StrCat("the shell has ended, with status ",
                          ExitStatus(session.outcome.value_or(Outcome{})));
    case kUnmarked:
      return "the shell is at a prompt, but no end of the command was seen, so its status is "
             "unknown";
    case kIncomplete:
      return "the command is incomplete, as with an open quote, block or here-document, so none "
             "of it was run";
    default:
      return "";
  }
}

}  // namespace

CommandFollower::CommandFollower(Client& client, Stream& stream, ShellCommand command,
                                 CommandKey key, const ExecOptions& options)
    : client_(client),
      stream_(stream),
      command_(std::move(command)),
      key_(std::move(key)),
      options_(options),
      kept_end_(stream.session().cursor),
      begin_by_(After(kShellAnswerTime)),
      search_(key_.begin_token),
      output_(command_, stream.session().size, options) {}

absl::StatusOr<ExecResult> CommandFollower::Run() {
  while (true) {
    const absl::StatusOr<std::optional<Reason>> reason = Step();
    if (options_.interrupt_on_cancel &&
        GetErrorReason(reason.status()) == ErrorReason::kCancelled) {
      PTYD_RETURN_IF_ERROR(client_.With({.canceller = Canceller::None()})
                               .Signal(stream_.session().id, SIGINT, SignalTarget::kForeground));
    }
    PTYD_RETURN_IF_ERROR(reason.status());
    if (*reason) return Conclude(**reason);
  }
}

absl::StatusOr<std::optional<ExecResult::Reason>> CommandFollower::Step() {
  const bool caught_up = stream_.cursor() >= kept_end_;
  if (caught_up && command_.end) {
    // The marks have left the ring, but an earlier caller saw them.
    if (command_.end->not_run) return Reason::kIncomplete;
    end_ = EndMark{command_.end->exit_code, command_.end->duration, ""};
    return Reason::kFinished;
  }
  Deadline deadline = began_ ? options_.deadline : std::max(options_.deadline, begin_by_);
  if (!caught_up || stream_.session().outcome) deadline = kNoDeadline;
  // A flood always has another event ready.
  if (Deadline::clock::now() >= deadline) return Reason::kRunning;
  PTYD_ASSIGN_OR_RETURN(const std::optional<Event> event,
                        stream_.Next(std::min(deadline, asking_at_)));
  if (!event) return asking_at_ <= deadline ? Reason::kInput : Reason::kRunning;
  if (const auto* output = std::get_if<event::Output>(&*event)) return OnOutput(output->data);
  if (const auto* activity = std::get_if<Activity>(&*event)) return OnActivity(*activity);
  if (const auto* gap = std::get_if<Gap>(&*event)) PTYD_RETURN_IF_ERROR(OnGap(*gap));
  if (const auto* resized = std::get_if<event::Resized>(&*event)) output_.Resize(resized->size);
  if (std::holds_alternative<event::Disconnected>(*event)) asking_at_ = kNoDeadline;
  if (std::holds_alternative<event::Ended>(*event)) return Reason::kShellEnded;
  return std::nullopt;
}

absl::StatusOr<std::optional<ExecResult::Reason>> CommandFollower::OnOutput(
    std::string_view bytes) {
  if (asking_at_ != kNoDeadline) asking_at_ = After(kQuietBeforeAsking);
  const size_t fed = search_.held() + bytes.size();
  MarkSearch::Split split = search_.Feed(bytes);
  if (!began_) {
    output_.Skip(split.before);
    if (!split.fields) return std::nullopt;
    output_.Skip(std::string(fed - split.before.size() - split.after.size(), ' '));
    if (*split.fields == kIncompleteField) return Reason::kIncomplete;
    BeginOutput();
    split = search_.Feed(split.after);
  }
  PTYD_RETURN_IF_ERROR(output_.Add(split.before));
  if (!split.fields) return std::nullopt;
  end_ = EndMark::Parse(*split.fields);
  return end_ ? Reason::kFinished : Reason::kUnmarked;
}

void CommandFollower::BeginOutput() {
  began_ = true;
  search_ = MarkSearch(key_.end_token);
}

absl::Status CommandFollower::OnGap(const Gap& gap) {
  if (began_) PTYD_RETURN_IF_ERROR(output_.Add(search_.TakeHeld()));
  BeginOutput();
  PTYD_ASSIGN_OR_RETURN(const uint64_t newlines, NewlinesAfter(client_, stream_, gap));
  output_.AddGap(gap, newlines);
  return absl::OkStatus();
}

// A program's wait is reported only after all that it printed before, so no mark is on its way.
absl::StatusOr<std::optional<ExecResult::Reason>> CommandFollower::OnActivity(
    const Activity& activity) {
  asking_at_ = kNoDeadline;
  if (activity.inputs < command_.inputs || activity.waiting_for_input != Activity::Waiting::kYes)
    return std::nullopt;
  // Any other shell is one that the command has started.
  const bool same_shell = activity.foreground_pid == key_.shell || !activity.busy;
  if (same_shell && ShellKindOf(activity.shell_at_prompt)) {
    // Ctrl-C can make the terminal drop a mark.
    never_began_ = !began_ && activity.inputs == command_.inputs;
    return Reason::kUnmarked;
  }
  if (!began_ || !options_.return_for_input) return std::nullopt;
  if (activity.password_prompt) return Reason::kPassword;
  // A write of nothing tells the terminal's mode.
  PTYD_ASSIGN_OR_RETURN(const Written written, client_.Write(stream_.session().id, ""));
  if (written.inputs != activity.inputs) return std::nullopt;
  if (written.canonical) return Reason::kInput;
  asking_at_ = After(kQuietBeforeAsking);
  return std::nullopt;
}

absl::StatusOr<ExecResult> CommandFollower::Conclude(Reason reason) {
  ExecResult result{.reason = reason, .session = stream_.session(), .command_id = command_.id};
  result.detail = WhyItStopped(reason, result.session);
  const auto now = std::chrono::floor<std::chrono::microseconds>(WallTime::clock::now());
  result.duration = std::max(result.session.ended_at.value_or(now) - command_.started_at, {});
  if (end_) {
    result.exit_code = end_->exit_code;
    result.duration = end_->duration.value_or(result.duration);
    result.cwd = end_->cwd;
  }
  const bool not_run = reason == Reason::kIncomplete || never_began_;
  if (!command_.end && (end_ || not_run)) {
    // The result matters more than its record, which the next Exec would make.
    client_
        .EndCommand(result.session.id, command_.id,
                    {result.exit_code.value_or(0), result.duration, not_run})
        .IgnoreError();
  }
  PTYD_RETURN_IF_ERROR(output_.Conclude(end_ || reason == Reason::kShellEnded, result));
  result.text.exited = reason == Reason::kShellEnded;
  return result;
}

}  // namespace ptyd::client
