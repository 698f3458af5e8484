#include "client/lib/convert.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/session_variables.h"
#include "base/utf8.h"
#include "proto/errors.h"
#include "proto/limits.h"

namespace ptyd::client {
namespace {

// The public enums repeat the protocol's numbers, so that a cast converts them.
template <typename Enum>
constexpr bool SameNumber(Enum ours, int theirs) {
  return static_cast<int>(ours) == theirs;
}
static_assert(SameNumber(SessionState::kExited, wire::State_MAX));
static_assert(SameNumber(Mode::kDirect, wire::Mode_MAX));
static_assert(SameNumber(Outcome::Result::kOomKill, wire::Outcome::Result_MAX));
static_assert(SameNumber(Stopper::Kind::kSandbox, wire::Stopper::Kind_MAX));
static_assert(SameNumber(Activity::Waiting::kNo, wire::Activity::Waiting_MAX));
static_assert(SameNumber(HistoryRecord::Kind::kCommand, wire::Record::Kind_MAX));
static_assert(SameNumber(SignalTarget::kForeground, wire::Signal::Target_MAX));

WallTime DecodeTime(int64_t micros) { return WallTime(std::chrono::microseconds(micros)); }

uint32_t EncodeMillis(std::chrono::milliseconds time) {
  return static_cast<uint32_t>(std::clamp<int64_t>(time.count(), 0, UINT32_MAX));
}

Limits DecodeLimits(const wire::Limits& limits) {
  return {std::chrono::milliseconds(limits.timeout_ms()), limits.memory_bytes(), limits.tasks(),
          limits.cpu_percent()};
}

wire::Limits EncodeLimits(const Limits& limits) {
  wire::Limits encoded;
  encoded.set_timeout_ms(static_cast<uint64_t>(limits.timeout.count()));
  encoded.set_memory_bytes(limits.memory_bytes);
  encoded.set_tasks(limits.tasks);
  encoded.set_cpu_percent(limits.cpu_percent);
  return encoded;
}

Usage DecodeUsage(const wire::Usage& usage) {
  Usage decoded;
  if (usage.has_cpu_us()) decoded.cpu = std::chrono::microseconds(usage.cpu_us());
  if (usage.has_peak_memory_bytes()) decoded.peak_memory_bytes = usage.peak_memory_bytes();
  if (usage.has_memory_bytes()) decoded.memory_bytes = usage.memory_bytes();
  return decoded;
}

// As much as fits, in whole characters.
std::string StartOf(std::string_view text, size_t max_bytes) {
  size_t size = std::min(text.size(), max_bytes);
  while (size > 0 && size < text.size() && IsContinuationByte(text[size])) --size;
  return std::string(text.substr(0, size));
}

wire::ShellCommand EncodeCommand(const ShellCommand& command) {
  wire::ShellCommand encoded;
  encoded.set_id(command.id);
  encoded.set_text(StartOf(command.text, kMaxKeptCommandBytes));
  encoded.set_text_cut(command.text_cut || encoded.text().size() < command.text.size());
  encoded.set_description(StartOf(command.description, kMaxDescriptionBytes));
  encoded.set_key(command.key);
  return encoded;
}

ShellCommand DecodeCommand(const wire::ShellCommand& command) {
  ShellCommand decoded{.id = command.id(),
                       .text = command.text(),
                       .text_cut = command.text_cut(),
                       .description = command.description(),
                       .key = command.key(),
                       .uid = command.uid(),
                       .started_at = DecodeTime(command.started_at_us()),
                       .cursor = command.cursor(),
                       .newlines = command.newlines(),
                       .inputs = command.inputs(),
                       .omitted_before = command.omitted_before()};
  if (command.has_end()) {
    const wire::CommandEnd& end = command.end();
    decoded.end = {end.exit_code(), std::chrono::microseconds(end.duration_us()), end.not_run()};
  }
  return decoded;
}

void DecodeOptionalParts(const wire::Session& session, SessionInfo& info) {
  if (session.state() == wire::STATE_EXITED || session.has_outcome()) {
    const wire::Outcome& outcome = session.outcome();
    info.outcome = {static_cast<Outcome::Result>(outcome.result()), outcome.exec_main_code(),
                    outcome.exec_main_status(), outcome.sandbox_ended()};
  }
  if (session.has_stopper()) {
    info.stopper = {static_cast<Stopper::Kind>(session.stopper().kind()), session.stopper().uid()};
  }
  if (session.started_at_us() != 0) info.started_at = DecodeTime(session.started_at_us());
  if (session.ended_at_us() != 0) info.ended_at = DecodeTime(session.ended_at_us());
  if (session.has_activity()) info.activity = Decode(session.activity());
  info.recording_error = session.recording_error();
  if (session.has_command()) info.command = DecodeCommand(session.command());
  info.description = session.description();
  info.piped_output = session.piped_output();
  for (const wire::Annotation& note : session.annotations()) {
    info.annotations[note.key()] = note.value();
  }
}

template <typename Message>
void AddAnnotations(const Annotations& annotations, Message& message) {
  for (const auto& [key, value] : annotations) {
    wire::Annotation& annotation = *message.add_annotations();
    annotation.set_key(key);
    annotation.set_value(value);
  }
}

// "NAME=value" for either that or a bare "NAME".
absl::StatusOr<std::string_view> AssignmentFor(const std::string& entry,
                                               const Surroundings& inherited) {
  const size_t equals = entry.find('=');
  if (equals == 0 || entry.empty()) {
    return MakeError(wire::Error::BAD_REQUEST,
                     absl::StrCat("the variable \"", entry, "\" is not of the form NAME=value"));
  }
  if (equals != std::string::npos) return entry;
  for (const std::string& assignment : inherited.env) {
    if (assignment.starts_with(entry + "=")) return assignment;
  }
  return MakeError(wire::Error::BAD_REQUEST,
                   absl::StrCat("the variable \"", entry, "\" is not set; give it as NAME=value"));
}

// A variable that is set again keeps its place and takes the later value.
absl::Status AddEnvironment(const SpawnOptions& options, const Surroundings& inherited,
                            wire::Spawn& spawn) {
  std::map<std::string_view, std::string*> by_name;
  const auto set = [&](std::string_view entry) {
    const size_t equals = entry.find('=');
    if (equals == 0 || equals == std::string_view::npos) return;
    std::string*& slot = by_name[entry.substr(0, equals)];
    if (slot == nullptr) slot = spawn.add_env();
    *slot = entry;
  };
  if (!options.clean_env) {
    std::ranges::for_each(inherited.env, set);
    set(kAskForSessionVariables);
  }
  // make and others believe this variable without checking it.
  if (!options.cwd.empty() && by_name.contains("PWD")) *by_name["PWD"] = "PWD=" + spawn.cwd();
  for (const std::string& entry : options.env) {
    PTYD_ASSIGN_OR_RETURN(const std::string_view assignment, AssignmentFor(entry, inherited));
    set(assignment);
    spawn.add_named_variables(entry.substr(0, entry.find('=')));
  }
  spawn.set_follow_ssh_agent(options.follow_ssh_agent && !options.clean_env &&
                             std::ranges::count(spawn.named_variables(), kSshAgentVariable) == 0);
  return absl::OkStatus();
}

absl::StatusOr<std::string> AbsoluteDirectory(const std::string& cwd, const std::string& base) {
  if (cwd.starts_with('/')) return cwd;
  if (base.empty()) {
    return MakeError(wire::Error::BAD_DIRECTORY, "the current directory no longer exists");
  }
  if (cwd.empty()) return base;
  return absl::StrCat(base, base.ends_with('/') ? "" : "/", cwd);
}

void AddPlainFields(const SpawnOptions& options, wire::Spawn& spawn) {
  spawn.mutable_argv()->Assign(options.argv.begin(), options.argv.end());
  if (options.size != TerminalSize{}) *spawn.mutable_size() = Encode(options.size, options.pixels);
  spawn.set_name(options.name);
  spawn.set_title(options.title);
  spawn.set_description(StartOf(options.description, kMaxDescriptionBytes));
  spawn.set_profile(options.profile);
  spawn.set_record(options.record);
  spawn.set_sandbox(options.sandbox);
  *spawn.mutable_limits() = EncodeLimits(options.limits);
  spawn.set_token(options.token);
  if (options.lease) *spawn.mutable_lease() = Encode(*options.lease);
  if (options.cwd_identity) {
    spawn.mutable_cwd_identity()->set_device(options.cwd_identity->device);
    spawn.mutable_cwd_identity()->set_inode(options.cwd_identity->inode);
  }
  spawn.set_piped_input(options.piped_input);
  spawn.set_piped_output(options.piped_output);
  spawn.set_pipes(options.pipes);
  AddAnnotations(options.annotations, spawn);
}

bool HasOverlongLine(std::string_view data) {
  for (const absl::string_view line : absl::StrSplit(ToAbsl(data), absl::ByAnyChar("\n\r\x04"))) {
    if (line.size() > kMaxCanonicalLineBytes) return true;
  }
  return false;
}

}  // namespace

TerminalSize Decode(const wire::Size& size) { return {size.cols(), size.rows()}; }

Gap Decode(const wire::Gap& gap) { return {gap.from(), gap.to(), gap.unknown_size()}; }

Activity Decode(const wire::Activity& activity) {
  return {activity.foreground_pid(),
          activity.foreground_program(),
          activity.busy(),
          activity.password_prompt(),
          static_cast<Activity::Waiting>(activity.waiting_for_input()),
          static_cast<Activity::SuspendKey>(activity.suspend_key()),
          activity.shell_at_prompt(),
          activity.inputs()};
}

SessionInfo Decode(const wire::Session& session) {
  SessionInfo info{.id = session.id(),
                   .unit_name = session.unit_name(),
                   .name = session.name(),
                   .title = session.title(),
                   .uid = session.uid(),
                   .run_as_uid = session.run_as_uid(),
                   .owner = session.owner(),
                   .profile = session.profile(),
                   .argv = {session.argv().begin(), session.argv().end()},
                   .argv_cut = session.argv_cut(),
                   .cwd = session.cwd(),
                   .pid = session.pid(),
                   .size = Decode(session.size()),
                   .cursor = session.cursor(),
                   .first_cursor = session.first_cursor(),
                   .newlines = session.newlines(),
                   .state = static_cast<SessionState>(session.state()),
                   .frozen = session.frozen(),
                   .usage = DecodeUsage(session.usage()),
                   .limits = DecodeLimits(session.limits()),
                   .viewers = session.viewers(),
                   .leased = session.leased(),
                   .recorded = session.recorded(),
                   .processes_escaped = session.outcome().processes_escaped(),
                   .sandbox = session.sandbox(),
                   .sandbox_id = session.sandbox_id(),
                   .pipes = session.pipes(),
                   .input_ended = session.input_ended(),
                   .output_ended = session.output_ended()};
  DecodeOptionalParts(session, info);
  for (const wire::Viewer& viewer : session.attached()) {
    info.attached.push_back({.uid = viewer.uid(),
                             .read_only = viewer.read_only(),
                             .since = WallTime(std::chrono::microseconds(viewer.since_us())),
                             .place = {viewer.place().terminal(), viewer.place().host()}});
  }
  return info;
}

Chunk Decode(wire::Chunk&& chunk) {
  std::vector<SizeChange> sizes;
  for (const wire::SizeChange& change : chunk.sizes()) {
    sizes.push_back({change.cursor(), {change.size().cols(), change.size().rows()}});
  }
  return {.gap = chunk.has_gap() ? std::optional(Decode(chunk.gap())) : std::nullopt,
          .cursor = chunk.cursor(),
          .data = std::move(*chunk.mutable_data()),
          .newlines_before = chunk.newlines_before(),
          .end_cursor = chunk.end_cursor(),
          .exited = chunk.exited(),
          .sizes = std::move(sizes),
          .parts = {chunk.parts().begin(), chunk.parts().end()}};
}

Explanation Decode(const wire::Explanation& explanation) {
  Explanation decoded{.profile = explanation.profile(),
                      .repository_sandbox = explanation.repository_sandbox()};
  if (explanation.has_refusal()) decoded.refusal = FromWire(explanation.refusal());
  for (const auto& finding : explanation.findings()) {
    decoded.findings.push_back({finding.rule(), finding.text()});
  }
  return decoded;
}

HistoryRecord Decode(const wire::Record& record) {
  return {static_cast<HistoryRecord::Kind>(record.kind()), DecodeTime(record.time_us()),
          Decode(record.session()), record.reason(),
          record.has_command() ? std::optional(DecodeCommand(record.command())) : std::nullopt};
}

RecordingPage Decode(const wire::Recording& recording) {
  RecordingPage page{.next_offset = recording.next_offset()};
  if (recording.has_session()) page.session = Decode(recording.session());
  if (recording.has_ending()) page.ending = Decode(recording.ending());
  for (const wire::Recording::Entry& entry : recording.entries()) {
    const std::chrono::microseconds time(entry.time_us());
    if (entry.has_output()) page.entries.push_back({time, entry.output(), entry.standard_error()});
    if (entry.has_resize()) page.entries.push_back({time, Decode(entry.resize())});
    if (entry.has_gap()) page.entries.push_back({time, Decode(entry.gap())});
    if (entry.has_cut()) page.entries.push_back({time, RecordingPage::Cut{}});
  }
  return page;
}

RecordingInfo Decode(const wire::RecordingInfo& recording) {
  return {Decode(recording.session()), recording.audit(), recording.open(), recording.disk_bytes()};
}

wire::ListRecordings Encode(const RecordingFilter& filter) {
  // Zero would mean no bound.
  const auto micros = [](WallTime time) {
    return std::max<int64_t>(time.time_since_epoch().count(), 1);
  };
  wire::ListRecordings list;
  if (filter.since) list.set_since_us(micros(*filter.since));
  if (filter.until) list.set_until_us(micros(*filter.until));
  if (filter.uid) list.set_uid(*filter.uid);
  return list;
}

ServerInfo Decode(const wire::Welcome& welcome, const wire::Health& health) {
  return {.mode = static_cast<Mode>(welcome.mode()),
          .version = welcome.daemon_version(),
          .features = {welcome.features().begin(), welcome.features().end()},
          .missing = {welcome.missing().begin(), welcome.missing().end()},
          .uid = welcome.uid(),
          .manager = health.manager(),
          .policy_path = health.policy_path(),
          .sandbox_id = welcome.sandbox_id(),
          .profiles = {health.profiles_to_try().begin(), health.profiles_to_try().end()}};
}

Written Decode(const wire::Written& written, std::string_view data) {
  return {written.start_cursor(), written.cursor(),
          written.canonical(),    written.canonical() && HasOverlongLine(data),
          written.inputs(),       written.overtaken(),
          written.pipes()};
}

wire::Size Encode(TerminalSize size, PixelSize pixels) {
  wire::Size encoded;
  encoded.set_cols(size.cols);
  encoded.set_rows(size.rows);
  encoded.set_width_pixels(pixels.width);
  encoded.set_height_pixels(pixels.height);
  return encoded;
}

wire::Lease Encode(const Lease& lease) {
  wire::Lease encoded;
  encoded.set_token(lease.token);
  encoded.set_grace_ms(EncodeMillis(lease.grace));
  encoded.set_lossless(lease.lossless);
  encoded.set_covers_sandbox(lease.covers_sandbox);
  return encoded;
}

wire::Update Encode(const UpdateOptions& options) {
  wire::Update update;
  if (options.title) update.set_title(*options.title);
  AddAnnotations(options.annotations, update);
  return update;
}

wire::Watch Encode(const WatchOptions& options) {
  wire::Watch watch;
  if (options.since) watch.set_since(*options.since);
  watch.set_no_output(options.no_output);
  watch.set_window_bytes(options.window_bytes);
  watch.set_lease_token(options.lease_token);
  watch.set_viewer(options.viewer);
  watch.set_read_only(options.read_only);
  watch.set_activity(options.activity);
  if (options.place) {
    watch.mutable_place()->set_terminal(options.place->terminal.substr(0, kMaxPlaceBytes));
    watch.mutable_place()->set_host(options.place->host.substr(0, kMaxPlaceBytes));
  }
  watch.set_command(options.command);
  return watch;
}

wire::Write Encode(const WriteOptions& options) {
  wire::Write write;
  write.set_stall_timeout_ms(EncodeMillis(options.stall_timeout));
  write.set_secret(options.secret);
  if (options.if_inputs) write.set_if_inputs(*options.if_inputs);
  if (options.command) *write.mutable_command() = EncodeCommand(*options.command);
  write.set_end_input(options.end_input);
  return write;
}

absl::StatusOr<wire::Spawn> Encode(const SpawnOptions& options, const Surroundings& inherited) {
  wire::Spawn spawn;
  PTYD_ASSIGN_OR_RETURN(*spawn.mutable_cwd(), AbsoluteDirectory(options.cwd, inherited.cwd));
  if (!options.sandbox_directory.empty()) {
    PTYD_ASSIGN_OR_RETURN(*spawn.mutable_sandbox_directory(),
                          AbsoluteDirectory(options.sandbox_directory, inherited.cwd));
  }
  PTYD_RETURN_IF_ERROR(AddEnvironment(options, inherited, spawn));
  spawn.set_umask(options.umask.value_or(inherited.umask));
  AddPlainFields(options, spawn);
  return spawn;
}

}  // namespace ptyd::client
