#include "client/lib/shell/prompt.h"

#include <algorithm>
#include <variant>

#include "base/random.h"
#include "client/lib/shell/banner.h"
#include "proto/errors.h"

namespace ptyd::client {
namespace {

// Enough for a prompt, and for the echo of the line that is typed at it.
constexpr size_t kRecentBytes = 4096;

void AppendKeepingEnd(std::string& text, std::string_view more) {
  text += more;
  text.erase(0, text.size() - std::min(text.size(), kRecentBytes));
}

}  // namespace

absl::StatusOr<uint64_t> NewlinesAfter(Client& client, const Stream& stream, const Gap& gap) {
  PTYD_ASSIGN_OR_RETURN(const Chunk next, client.Read(stream.session().id, gap.to, 1));
  return next.newlines_before;
}

absl::Status ShellPrompt::Recall() {
  const uint64_t end = stream_.cursor();
  const auto size = static_cast<uint32_t>(std::min<uint64_t>(end, kRecentBytes));
  if (size == 0) return absl::OkStatus();
  PTYD_ASSIGN_OR_RETURN(const Chunk chunk, client_.Read(stream_.session().id, end - size, size));
  if (chunk.next_cursor() == end) recent_ = chunk.data;
  return absl::OkStatus();
}

absl::StatusOr<std::optional<Event>> ShellPrompt::Next(Deadline deadline) {
  // A flood always has another event ready.
  if (Deadline::clock::now() >= deadline) return std::nullopt;
  PTYD_ASSIGN_OR_RETURN(std::optional<Event> event, stream_.Next(deadline));
  if (!event) return event;
  if (const auto* output = std::get_if<event::Output>(&*event))
    newlines_ += static_cast<uint64_t>(std::ranges::count(output->data, '\n'));
  if (const auto* gap = std::get_if<Gap>(&*event)) {
    PTYD_ASSIGN_OR_RETURN(newlines_, NewlinesAfter(client_, stream_, *gap));
  }
  if (std::holds_alternative<event::Ended>(*event)) {
    return MakeError(wire::Error::SESSION_ENDED, "the session has ended, so nothing was run");
  }
  return event;
}

bool ShellPrompt::untouched() const { return activity_.inputs == (last_ ? last_->inputs : 0); }

absl::StatusOr<bool> ShellPrompt::Await(Deadline patience, Deadline long_patience) {
  for (Deadline deadline = After(kShellAnswerTime);;) {
    PTYD_ASSIGN_OR_RETURN(const std::optional<Event> event, Next(deadline));
    if (!event) return false;
    if (const auto* output = std::get_if<event::Output>(&*event))
      AppendKeepingEnd(recent_, output->data);
    const auto* activity = std::get_if<Activity>(&*event);
    if (activity == nullptr || activity->inputs < typed_) continue;
    activity_ = *activity;
    if (at_prompt()) return true;
    waited_ = true;
    const bool asks = activity_.waiting_for_input == Activity::Waiting::kYes;
    const bool may_be_shell = activity_.busy || ShellKindOf(activity_.foreground_program);
    if (asks && !may_be_shell) return false;
    const bool is_due = untouched() && (!last_ || last_->end) && may_be_shell && !asks;
    deadline = is_due ? std::max(patience, long_patience) : patience;
  }
}

absl::StatusOr<bool> ShellPrompt::Clear() {
  PTYD_ASSIGN_OR_RETURN(const Written written, client_.Write(stream_.session().id, "\x03",
                                                             {.if_inputs = activity_.inputs}));
  if (written.overtaken) return false;
  typed_ = written.inputs;
  return Await(After(kShellAnswerTime), kNoWait);
}

// As a paste, the line passes key bindings by, such as vi's and those that close brackets.
std::string ShellPrompt::KeysFor(const std::string& line) const {
  const size_t mode = recent_.rfind("\033[?2004");
  const bool pastes = mode != std::string::npos && recent_.compare(mode, 8, "\033[?2004h") == 0;
  return pastes ? "\033[200~" + line + "\033[201~\r" : line + "\r";
}

absl::StatusOr<ShellPrompt::Reading> ShellPrompt::StartReading(std::string_view command) {
  const std::string token = RandomHex(8);
  const std::string line = ReadingLine(kind(), token);
  const std::string id = stream_.session().id;
  Client steady = client_.With({.canceller = Canceller::None()});
  PTYD_ASSIGN_OR_RETURN(const Written written,
                        steady.Write(id, KeysFor(line), {.if_inputs = activity_.inputs}));
  if (written.overtaken) return Reading{.state = Reading::State::kOvertaken};
  absl::StatusOr<Reading> reading = AwaitReady(token, line.size(), written.inputs, command);
  // The shell must not be left reading.
  if (GetErrorReason(reading.status()) == ErrorReason::kCancelled)
    steady.Write(id, "\x03", {.if_inputs = written.inputs}).IgnoreError();
  return reading;
}

absl::StatusOr<ShellPrompt::Reading> ShellPrompt::AwaitReady(const std::string& token,
                                                             size_t line_length, uint64_t inputs,
                                                             std::string_view command) {
  MarkSearch search(token);
  std::string echo;
  for (const Deadline deadline = After(kShellAnswerTime);;) {
    PTYD_ASSIGN_OR_RETURN(const std::optional<Event> event, Next(deadline));
    if (!event) return Reading{};
    const auto* activity = std::get_if<Activity>(&*event);
    if (activity != nullptr && activity->inputs >= inputs && !activity->shell_at_prompt.empty()) {
      return Reading{};
    }
    const auto* output = std::get_if<event::Output>(&*event);
    if (output == nullptr) continue;
    const MarkSearch::Split split = search.Feed(output->data);
    AppendKeepingEnd(echo, split.before);
    if (!split.fields) continue;
    return Reading{
        .state = Reading::State::kReady,
        .has_functions = HasFunctions(*split.fields),
        .banner = CommandBanner({stream_.session().size, recent_, echo, line_length}, command),
        .inputs = inputs};
  }
}

}  // namespace ptyd::client
