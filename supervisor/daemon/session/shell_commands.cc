#include "supervisor/daemon/session/shell_commands.h"

#include <utility>

#include "base/clock.h"
#include "supervisor/daemon/loop/token_bucket.h"
#include "supervisor/daemon/session/describe.h"
#include "supervisor/daemon/session/session.h"

namespace ptyd {
namespace {

// By default journald drops a service's entries past 10,000 in 30 s, whoever caused them.
constexpr TokenBucket::Rate kCommandRecordRate{.per_second = 10, .burst = 500};

}  // namespace

void ShellCommands::Begin(const wire::ShellCommand& asked, uid_t caller) {
  if (session_.exited() || asked.id() == last().id()) return;
  RecordWithinRate();
  wire::ShellCommand command;
  command.set_id(asked.id());
  command.set_text(asked.text());
  command.set_text_cut(asked.text_cut());
  command.set_description(asked.description());
  command.set_key(asked.key());
  command.set_uid(caller);
  command.set_started_at_us(UnixMicrosNow());
  command.set_cursor(session_.ring().end());
  command.set_newlines(session_.ring().newlines());
  if (file_.status().command_unrecorded()) command.set_omitted_before(last().omitted_before() + 1);
  if (last().end().not_run()) command.set_omitted_before(last().omitted_before());
  file_.Update([&](stored::Status& status) {
    *status.mutable_command() = std::move(command);
    status.set_command_unrecorded(true);
  });
}

void ShellCommands::NoteTyped(const wire::ShellCommand& command, uint64_t inputs) {
  if (command.id() == 0 || command.id() != last().id()) return;
  file_.Update([&](stored::Status& status) { status.mutable_command()->set_inputs(inputs); });
}

void ShellCommands::End(const wire::CommandEnd& end) {
  if (end.id() == 0 || end.id() != last().id() || last().has_end()) return;
  file_.Update([&](stored::Status& status) {
    // Field by field, since unknown ones could be of any size.
    wire::CommandEnd& kept = *status.mutable_command()->mutable_end();
    kept.set_exit_code(end.exit_code());
    kept.set_duration_us(end.duration_us());
    kept.set_not_run(end.not_run());
    if (end.not_run()) status.set_command_unrecorded(false);
  });
  RecordWithinRate();
}

void ShellCommands::RecordWithinRate() {
  Share& share = session_.share();
  if (file_.status().command_unrecorded() &&
      share.command_records.TryTake(share.Now(), kCommandRecordRate)) {
    RecordLast();
  }
}

void ShellCommands::RecordLast() {
  if (!file_.status().command_unrecorded()) return;
  wire::Record record = SessionRecord(wire::Record::COMMAND, session_);
  *record.mutable_command() = last();
  audit_.Write(record);
  file_.Update([](stored::Status& status) { status.set_command_unrecorded(false); });
}

}  // namespace ptyd
