#include "supervisor/daemon/session/describe.h"

#include <algorithm>

#include "proto/limits.h"
#include "supervisor/daemon/storage/encoded_fields.h"

namespace ptyd {
namespace {

constexpr size_t kBriefArgvBytes = 4 * kKiB;

// Gives whether another argument may follow.
bool AddBriefArgument(std::string_view argument, size_t& room, wire::Session& out) {
  if (room > 0) out.add_argv(std::string(argument.substr(0, room)));
  out.set_argv_cut(argument.size() > room || room == 0);
  room -= std::min(room, argument.size() + 1);
  return !out.argv_cut();
}

void DescribeBriefArgv(std::string_view encoded_argv, wire::Session& out) {
  size_t room = kBriefArgvBytes;
  while (const std::optional<EncodedField> argument = TakeField(encoded_argv)) {
    if (!AddBriefArgument(argument->bytes, room, out)) return;
  }
}

void DescribeSpec(const stored::Spec& spec, wire::Session& out) {
  out.set_id(spec.id());
  out.set_unit_name(spec.unit_name());
  out.set_description(spec.description());
  out.set_uid(spec.uid());
  out.set_run_as_uid(spec.run_as_uid());
  out.set_owner(spec.owner());
  out.set_profile(spec.profile());
  out.set_cwd(spec.cwd());
  out.set_started_at_us(spec.started_at_us());
  *out.mutable_limits() = spec.limits();
  out.set_sandbox(spec.sandbox());
  out.set_sandbox_id(spec.sandbox_id());
  out.set_ssh_agent_link(spec.ssh_agent_link());
  out.set_pipes(spec.pipes());
  out.set_recorded(IsRecorded(spec));
  out.set_piped_output(spec.piped_output());
}

void DescribeStatus(const stored::Status& status, wire::Session& out) {
  out.set_state(status.state());
  out.set_pid(status.pid());
  *out.mutable_size() = status.size();
  out.set_title(status.title());
  *out.mutable_annotations() = status.annotations();
  out.set_leased(status.has_lease());
  out.set_input_ended(status.input_ended());
  out.set_output_ended(status.output_ended());
  out.set_recording_error(status.recording_error());
  if (status.has_stopper()) *out.mutable_stopper() = status.stopper();
  if (status.state() != wire::STATE_EXITED) return;
  *out.mutable_outcome() = status.outcome();
  *out.mutable_usage() = status.usage();
  out.set_ended_at_us(status.ended_at_us());
}

}  // namespace

wire::Session Describe(const Session& session, Detail detail) {
  wire::Session out;
  DescribeSpec(session.spec(), out);
  out.set_name(session.name());
  if (detail == Detail::kBrief) DescribeBriefArgv(session.encoded_argv(), out);
  DescribeStatus(session.status(), out);
  out.set_cursor(session.ring().end());
  out.set_first_cursor(session.ring().start());
  out.set_newlines(session.ring().newlines());
  out.set_frozen(session.frozen());
  out.set_viewers(session.viewers());
  for (const SessionViewer* viewer : session.attached()) *out.add_attached() = viewer->described;
  return out;
}

void CopyBriefArgv(const google::protobuf::RepeatedPtrField<std::string>& argv,
                   wire::Session& out) {
  size_t room = kBriefArgvBytes;
  for (const std::string& argument : argv) {
    if (!AddBriefArgument(argument, room, out)) return;
  }
}

wire::Record SessionRecord(wire::Record::Kind kind, const Session& session) {
  wire::Record record;
  record.set_kind(kind);
  record.set_time_us(UnixMicrosNow());
  *record.mutable_session() = Describe(session, Detail::kBrief);
  record.set_reason(std::string(session.launch_failure().message()));
  return record;
}

wire::Record DenialRecord(uid_t uid, const std::string& owner, const absl::Status& cause) {
  wire::Record record;
  record.set_kind(wire::Record::DENIAL);
  record.set_time_us(UnixMicrosNow());
  record.mutable_session()->set_uid(uid);
  record.mutable_session()->set_owner(owner);
  record.set_reason(std::string(cause.message()));
  return record;
}

}  // namespace ptyd
