#include "supervisor/daemon/journal/fields.h"

#include <syslog.h>

#include <algorithm>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/escape.h"

namespace ptyd {
namespace {

// By wire::Outcome::Result and wire::Stopper::Kind.
constexpr std::array kResultNames = {"lost",    "success", "exit-code", "signal",
                                     "timeout", "stopped", "oom-kill"};
constexpr std::array kStopperNames = {"manager", "user", "lease", "recording", "sandbox"};
static_assert(kMessageIds.size() == wire::Record::Kind_ARRAYSIZE);
static_assert(kResultNames.size() == wire::Outcome::Result_ARRAYSIZE);
static_assert(kStopperNames.size() == wire::Stopper::Kind_ARRAYSIZE);

template <typename Enum, size_t kSize>
std::optional<Enum> Named(const std::array<const char*, kSize>& names, const std::string& name) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) return std::nullopt;
  return static_cast<Enum>(found - names.begin());
}

template <typename Integer>
Integer NumberIn(const std::string& text) {
  Integer value = 0;
  return absl::SimpleAtoi(text, &value) ? value : 0;
}

// For a message, where quotes and backslashes have a meaning too.
std::string EscapeForMessage(const std::string& text) {
  return EscapeUnreadable(absl::Utf8SafeCHexEscape(text));
}

// One line, in which no argument can pass for two, for another record or for an escape sequence.
std::string CommandText(const wire::Session& session) {
  const auto append = [](std::string* text, const std::string& argument) {
    const std::string escaped = EscapeForMessage(argument);
    const bool plain =
        escaped == argument && !argument.empty() && argument.find(' ') == std::string::npos;
    absl::StrAppend(text, plain ? "" : "\"", escaped, plain ? "" : "\"");
  };
  return absl::StrJoin(session.argv(), " ", append) + (session.argv_cut() ? " ..." : "");
}

std::string StopperText(const wire::Stopper& stopper) {
  switch (stopper.kind()) {
    case wire::Stopper::USER:
      return absl::StrCat("at the request of uid ", stopper.uid());
    case wire::Stopper::LEASE:
      return "because its client is gone";
    case wire::Stopper::RECORDING:
      return "because it cannot be recorded";
    case wire::Stopper::SANDBOX:
      return "because its sandbox is ending";
    default:
      return "at systemd's request";
  }
}

std::string ShellCommandText(const wire::ShellCommand& command) {
  return absl::StrCat(
      "\"", EscapeForMessage(command.text()), command.text_cut() ? "\" ..., " : "\", ",
      command.has_end() ? absl::StrCat("status ", command.end().exit_code()) : "status unknown");
}

std::string MessageText(const wire::Record& record) {
  const wire::Session& session = record.session();
  const std::string subject = absl::StrCat(session.id(), " of uid ", session.uid());
  switch (record.kind()) {
    case wire::Record::SPAWN:
      return absl::StrCat("Started ", subject, ": ", CommandText(session));
    case wire::Record::DENIAL:
      return absl::StrCat("Denied uid ", session.uid(), ": ", EscapeForMessage(record.reason()));
    case wire::Record::STOP:
      return absl::StrCat("Stopping ", subject, " ", StopperText(session.stopper()));
    case wire::Record::COMMAND:
      return absl::StrCat("Uid ", record.command().uid(), " reports a command in ", subject, ": ",
                          ShellCommandText(record.command()));
    default:
      return absl::StrCat(
          "Ended ", subject, ": ", kResultNames.at(session.outcome().result()),
          session.outcome().sandbox_ended() ? "; its sandbox had ended" : "",
          session.outcome().processes_escaped() ? "; processes that left its unit still run" : "");
  }
}

std::string HexFieldFor(const char* name) { return absl::StrCat(name, "_HEX"); }

class FieldList {
 public:
  void Add(const char* name, const absl::AlphaNum& value) {
    if (value.size() != 0) fields_.push_back(absl::StrCat(name, "=", value));
  }
  void AddText(const char* name, const std::string& text) {
    const std::string readable = EscapeUnreadable(text);
    Add(name, readable);
    if (readable != text) Add(HexFieldFor(name).c_str(), absl::BytesToHexString(text));
  }
  void AddUnlessZero(const char* name, int64_t value) {
    if (value != 0) Add(name, value);
  }
  std::vector<std::string> Take() { return std::move(fields_); }

 private:
  std::vector<std::string> fields_;
};

std::string ReadText(const FieldSource& field, const char* name) {
  const std::string hex = field(HexFieldFor(name).c_str());
  // Debian 13's Abseil deprecates this for a form that Debian 12's lacks.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  return hex.empty() ? field(name) : absl::HexStringToBytes(hex);
#pragma GCC diagnostic pop
}

void AddIdentity(const wire::Session& session, FieldList& fields) {
  fields.Add(kUidField, session.uid());
  fields.AddText(kOwnerField, session.owner());
  fields.Add(kSessionField, session.id());
  fields.Add(kUnitField, session.unit_name());
  fields.AddText(kNameField, session.name());
  fields.AddText("PTYD_PROFILE", session.profile());
  fields.AddText("PTYD_SANDBOX", session.sandbox());
  fields.Add("PTYD_SANDBOX_ID", session.sandbox_id());
  if (!session.id().empty()) fields.Add("PTYD_RUN_AS_UID", session.run_as_uid());
  fields.AddUnlessZero("PTYD_PID", session.pid());
  fields.AddUnlessZero("PTYD_STARTED_USEC", session.started_at_us());
}

void ReadIdentity(const FieldSource& field, wire::Session& session) {
  session.set_uid(NumberIn<uint32_t>(field(kUidField)));
  session.set_owner(ReadText(field, kOwnerField));
  session.set_id(field(kSessionField));
  session.set_unit_name(field(kUnitField));
  session.set_name(ReadText(field, kNameField));
  session.set_profile(ReadText(field, "PTYD_PROFILE"));
  session.set_sandbox(ReadText(field, "PTYD_SANDBOX"));
  session.set_sandbox_id(field("PTYD_SANDBOX_ID"));
  session.set_run_as_uid(NumberIn<uint32_t>(field("PTYD_RUN_AS_UID")));
  session.set_pid(NumberIn<int32_t>(field("PTYD_PID")));
  session.set_started_at_us(NumberIn<int64_t>(field("PTYD_STARTED_USEC")));
}

void AddCommand(const wire::Session& session, FieldList& fields) {
  std::string argv;
  for (const std::string& argument : session.argv()) argv.append(argument).push_back('\0');
  fields.Add("PTYD_COMMAND", CommandText(session));
  fields.Add("PTYD_ARGV", argv);
  fields.AddUnlessZero("PTYD_ARGV_CUT", session.argv_cut() ? 1 : 0);
  fields.AddText("PTYD_CWD", session.cwd());
  fields.AddText("PTYD_DESCRIPTION", session.description());
}

void ReadCommand(const FieldSource& field, wire::Session& session) {
  std::vector<std::string> argv = absl::StrSplit(field("PTYD_ARGV"), '\0');
  argv.pop_back();
  for (std::string& argument : argv) session.add_argv(std::move(argument));
  session.set_argv_cut(!field("PTYD_ARGV_CUT").empty());
  session.set_cwd(ReadText(field, "PTYD_CWD"));
  session.set_description(ReadText(field, "PTYD_DESCRIPTION"));
}

void AddStopper(const wire::Stopper& stopper, FieldList& fields) {
  fields.Add("PTYD_STOPPER", kStopperNames.at(stopper.kind()));
  if (stopper.kind() == wire::Stopper::USER) fields.Add("PTYD_STOPPER_UID", stopper.uid());
}

void ReadStopper(const FieldSource& field, wire::Session& session) {
  const auto kind = Named<wire::Stopper::Kind>(kStopperNames, field("PTYD_STOPPER"));
  if (!kind) return;
  session.mutable_stopper()->set_kind(*kind);
  session.mutable_stopper()->set_uid(NumberIn<uint32_t>(field("PTYD_STOPPER_UID")));
}

void AddEnd(const wire::Session& session, FieldList& fields) {
  const wire::Usage& usage = session.usage();
  fields.Add("PTYD_RESULT", kResultNames.at(session.outcome().result()));
  fields.Add("PTYD_EXEC_MAIN_CODE", session.outcome().exec_main_code());
  fields.Add("PTYD_EXEC_MAIN_STATUS", session.outcome().exec_main_status());
  fields.AddUnlessZero("PTYD_PROCESSES_ESCAPED", session.outcome().processes_escaped() ? 1 : 0);
  fields.AddUnlessZero("PTYD_SANDBOX_ENDED", session.outcome().sandbox_ended() ? 1 : 0);
  fields.Add("PTYD_ENDED_USEC", session.ended_at_us());
  fields.Add("PTYD_OUTPUT_BYTES", session.cursor());
  if (usage.has_cpu_us()) fields.Add("PTYD_CPU_USEC", usage.cpu_us());
  if (usage.has_peak_memory_bytes()) fields.Add("PTYD_PEAK_MEMORY", usage.peak_memory_bytes());
}

void ReadEnd(const FieldSource& field, wire::Session& session) {
  wire::Outcome& outcome = *session.mutable_outcome();
  outcome.set_result(Named<wire::Outcome::Result>(kResultNames, field("PTYD_RESULT"))
                         .value_or(wire::Outcome::LOST));
  outcome.set_exec_main_code(NumberIn<int32_t>(field("PTYD_EXEC_MAIN_CODE")));
  outcome.set_exec_main_status(NumberIn<int32_t>(field("PTYD_EXEC_MAIN_STATUS")));
  outcome.set_processes_escaped(!field("PTYD_PROCESSES_ESCAPED").empty());
  outcome.set_sandbox_ended(!field("PTYD_SANDBOX_ENDED").empty());
  session.set_ended_at_us(NumberIn<int64_t>(field("PTYD_ENDED_USEC")));
  session.set_cursor(NumberIn<uint64_t>(field("PTYD_OUTPUT_BYTES")));
  if (const std::string cpu = field("PTYD_CPU_USEC"); !cpu.empty()) {
    session.mutable_usage()->set_cpu_us(NumberIn<uint64_t>(cpu));
  }
  if (const std::string memory = field("PTYD_PEAK_MEMORY"); !memory.empty()) {
    session.mutable_usage()->set_peak_memory_bytes(NumberIn<uint64_t>(memory));
  }
}

void AddShellCommand(const wire::ShellCommand& command, FieldList& fields) {
  fields.Add("PTYD_REPORTER_UID", command.uid());
  fields.AddText("PTYD_REPORTED_COMMAND", command.text());
  fields.AddUnlessZero("PTYD_REPORTED_COMMAND_CUT", command.text_cut() ? 1 : 0);
  fields.AddText("PTYD_REPORTED_DESCRIPTION", command.description());
  fields.Add("PTYD_COMMAND_STARTED_USEC", command.started_at_us());
  fields.AddUnlessZero("PTYD_OMITTED_COMMANDS", static_cast<int64_t>(command.omitted_before()));
  if (!command.has_end()) return;
  fields.Add("PTYD_REPORTED_STATUS", command.end().exit_code());
  fields.Add("PTYD_REPORTED_DURATION_USEC", command.end().duration_us());
}

void ReadShellCommand(const FieldSource& field, wire::ShellCommand& command) {
  command.set_uid(NumberIn<uint32_t>(field("PTYD_REPORTER_UID")));
  command.set_text(ReadText(field, "PTYD_REPORTED_COMMAND"));
  command.set_text_cut(!field("PTYD_REPORTED_COMMAND_CUT").empty());
  command.set_description(ReadText(field, "PTYD_REPORTED_DESCRIPTION"));
  command.set_started_at_us(NumberIn<int64_t>(field("PTYD_COMMAND_STARTED_USEC")));
  command.set_omitted_before(NumberIn<uint64_t>(field("PTYD_OMITTED_COMMANDS")));
  const std::string status = field("PTYD_REPORTED_STATUS");
  if (status.empty()) return;
  command.mutable_end()->set_exit_code(NumberIn<int32_t>(status));
  command.mutable_end()->set_duration_us(NumberIn<uint64_t>(field("PTYD_REPORTED_DURATION_USEC")));
}

wire::State StateAfter(wire::Record::Kind kind) {
  if (kind == wire::Record::SPAWN || kind == wire::Record::COMMAND) return wire::STATE_RUNNING;
  if (kind == wire::Record::STOP) return wire::STATE_STOPPING;
  return kind == wire::Record::END ? wire::STATE_EXITED : wire::STATE_STARTING;
}

}  // namespace

std::vector<std::string> JournalFields(const wire::Record& record, wire::Mode mode,
                                       const std::string& record_id) {
  const wire::Session& session = record.session();
  FieldList fields;
  fields.Add("MESSAGE", MessageText(record));
  fields.Add("MESSAGE_ID", kMessageIds.at(record.kind()));
  // journald counts warnings apart, so a flood of denials costs no other record.
  fields.Add("PRIORITY", record.kind() == wire::Record::DENIAL ? LOG_WARNING : LOG_INFO);
  // With this, `journalctl --unit` shows the record for the session's unit too.
  fields.Add(mode == wire::MODE_USER ? "USER_UNIT" : "OBJECT_SYSTEMD_UNIT", session.unit_name());
  fields.Add(kRecordIdField, record_id);
  fields.Add("PTYD_TIME_USEC", record.time_us());
  fields.AddText("PTYD_REASON", record.reason());
  AddIdentity(session, fields);
  AddCommand(session, fields);
  if (session.has_stopper()) AddStopper(session.stopper(), fields);
  if (record.kind() == wire::Record::END) AddEnd(session, fields);
  if (record.has_command()) AddShellCommand(record.command(), fields);
  return fields.Take();
}

std::vector<std::string> LossFields(uint64_t lost_records) {
  FieldList fields;
  fields.Add("MESSAGE",
             absl::StrCat("the journal fell behind, and ", lost_records, " records are lost"));
  fields.Add("MESSAGE_ID", kLossMessageId);
  fields.Add("PRIORITY", LOG_ERR);
  fields.Add("PTYD_LOST_RECORDS", lost_records);
  return fields.Take();
}

std::optional<wire::Record> RecordFromFields(const FieldSource& field) {
  const auto kind = Named<wire::Record::Kind>(kMessageIds, field("MESSAGE_ID"));
  if (!kind) return std::nullopt;
  wire::Record record;
  record.set_kind(*kind);
  record.set_time_us(NumberIn<int64_t>(field("PTYD_TIME_USEC")));
  record.set_reason(ReadText(field, "PTYD_REASON"));
  wire::Session& session = *record.mutable_session();
  session.set_state(StateAfter(*kind));
  ReadIdentity(field, session);
  ReadCommand(field, session);
  ReadStopper(field, session);
  if (*kind == wire::Record::END) ReadEnd(field, session);
  if (*kind == wire::Record::COMMAND) ReadShellCommand(field, *record.mutable_command());
  return record;
}

}  // namespace ptyd
