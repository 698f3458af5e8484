#include "client/tools/parameters.h"

#include <csignal>
#include <iterator>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "client/tools/errors.h"
#include "client/tools/escapes.h"
#include "client/tools/limits.h"
#include "client/tools/schema.h"
#include "proto/limits.h"
#include "ptyd/text.h"

namespace ptyd::tools {
namespace {

using enum Field::Type;

// clang-format off
constexpr Field kWaitFields[] = {
    {.name = "for", .type = kText, .description = "RE2 pattern in the new output, colours removed. Echoed input counts too.", .max = kMaxPatternChars},
    {.name = "idleMs", .type = kInteger, .description = "No output for this long.", .min = 1, .max = kMaxWait.count()},
    {.name = "exit", .description = "The command ends. That ends any wait."},
    {.name = "input", .description = "The command is waiting for input."},
    {.name = "timeoutMs", .type = kInteger, .description = "Default 30000, at most 55000.", .max = kMaxWait.count()},
};
constexpr Field kWaitField = {.name = "wait", .type = kObject, .description = "Return when the first of these holds, with the new output.", .fields = kWaitFields, .field_count = std::size(kWaitFields)};
constexpr Field kIdField = {.name = "id", .type = kBytes, .required = true, .min = 1, .max = kMaxIdBytes};
constexpr Field kColsField = {.name = "cols", .type = kInteger, .min = 1, .max = kMaxCols};
constexpr Field kRowsField = {.name = "rows", .type = kInteger, .min = 1, .max = kMaxRows};

constexpr Field kSpawnFields[] = {
    {.name = "command", .type = kBytes, .description = "One program. No shell is involved.", .required = true, .min = 1, .max = kMaxProgramBytes},
    {.name = "description", .type = kText, .description = "What it is for, in a few words.", .required = true, .max = kMaxDescriptionChars},
    {.name = "args", .type = kList},
    {.name = "workdir", .type = kBytes, .description = "Default: the project's directory.", .max = kMaxWorkdirBytes},
    {.name = "env", .type = kMap},
    {.name = "title", .type = kText, .max = kMaxTitleChars},
    {.name = "notifyOnExit", .description = "Get a pty.exit notice when it ends."},
    {.name = "timeoutSeconds", .type = kInteger, .description = "Stop it after this long, at most 3600. Default: never.", .min = 1, .max = kMaxTimeoutSeconds},
    kColsField, kRowsField, kWaitField,
};
constexpr Field kWriteFields[] = {
    kIdField,
    {.name = "data", .type = kData, .description = R"(Text to type; may be empty. \n \r \t \xNN \uNNNN \\ are decoded.)", .required = true},
    {.name = "literal", .description = "Do not decode escapes."},
    {.name = "keys", .type = kList, .description = "Pressed after data: Enter, Escape, Tab, Up, C-c, M-x, F5."},
    {.name = "paste", .description = "Send data as a paste, for several lines in an editor or REPL."},
    kColsField, kRowsField, kWaitField,
};
constexpr Field kReadFields[] = {
    kIdField,
    {.name = "offset", .type = kInteger, .description = "Only lines numbered above this."},
    {.name = "limit", .type = kInteger, .description = "Default 500 lines, at most 2000.", .min = 1, .max = kMaxReadLines},
    {.name = "pattern", .type = kText, .description = "Only lines that match this RE2 pattern.", .max = kMaxPatternChars},
    {.name = "ignoreCase"},
    {.name = "since", .type = kInteger, .description = "Only output after this cursor, from an earlier result."},
    {.name = "tail", .type = kInteger, .description = "Only the last so many lines.", .min = 1, .max = kMaxReadLines},
    {.name = "screen", .description = "Show the screen as a person would see it, instead of lines."},
    kWaitField,
};
constexpr Field kKillFields[] = {
    kIdField,
    {.name = "cleanup", .description = "Also remove the session and its output."},
    {.name = "signal", .type = kBytes, .description = "Only send this signal, such as INT or HUP.", .max = 16},
};
// clang-format on

Json Define(const char* name, std::span<const Field> fields, bool read_only,
            const char* description) {
  return {{"name", name},
          {"description", description},
          {"inputSchema", SchemaOf(fields)},
          {"annotations", {{"readOnlyHint", read_only}}}};
}

// These read what Validate has passed.

template <typename T>
std::optional<T> OptionalOf(const Json& object, const char* name) {
  const Json& value = Member(object, name);
  return value.is_null() ? std::nullopt : std::optional(value.get<T>());
}

template <typename T>
T ValueOf(const Json& object, const char* name) {
  return OptionalOf<T>(object, name).value_or(T{});
}

TerminalSize SizeOf(const Json& arguments) {
  return {.cols = ValueOf<uint32_t>(arguments, "cols"),
          .rows = ValueOf<uint32_t>(arguments, "rows")};
}

absl::Status Blame(const char* name, const absl::Status& status) {
  return status.ok() ? status : BadParameter(absl::StrCat(name, ": ", status.message()));
}

absl::StatusOr<std::optional<WaitParameters>> WaitOf(const Json& arguments) {
  const Json& wait = Member(arguments, "wait");
  if (wait.is_null()) return std::optional<WaitParameters>();
  WaitParameters parsed = {.pattern = ValueOf<std::string>(wait, "for"),
                           .input = ValueOf<bool>(wait, "input"),
                           .timeout = kDefaultWait};
  PTYD_RETURN_IF_ERROR(Blame("wait.for", CheckPattern(parsed.pattern)));
  if (const auto idle = OptionalOf<int64_t>(wait, "idleMs")) parsed.idle.emplace(*idle);
  if (const auto timeout = OptionalOf<int64_t>(wait, "timeoutMs")) {
    parsed.timeout = std::chrono::milliseconds(*timeout);
  }
  return std::optional(std::move(parsed));
}

// As a shell would take it, so that a permission prompt shows it for what it is.
bool IsVariableName(const std::string& name) {
  const auto allowed = [](unsigned char c) { return absl::ascii_isalnum(c) || c == '_'; };
  return !name.empty() && std::ranges::all_of(name, allowed) &&
         !absl::ascii_isdigit(static_cast<unsigned char>(name[0]));
}

absl::StatusOr<std::vector<std::string>> EnvOf(const Json& arguments) {
  std::vector<std::string> env;
  for (const auto& [name, value] : Member(arguments, "env").items()) {
    if (!IsVariableName(name)) {
      return BadParameter("env takes only names of letters, digits and _, with no digit first");
    }
    env.push_back(absl::StrCat(name, "=", value.get<std::string>()));
  }
  return env;
}

absl::StatusOr<std::string> InputOf(const Json& arguments) {
  auto input = ValueOf<std::string>(arguments, "data");
  if (!ValueOf<bool>(arguments, "literal")) {
    PTYD_ASSIGN_OR_RETURN(input, DecodeEscapes(input));
  }
  if (input.size() <= kMaxInputBytes) return input;
  return Refusal(absl::StrCat("data has ", input.size(), " bytes, over the UTF-8 byte limit of ",
                              kMaxInputBytes, ". Send it in parts, or put it in a file."));
}

absl::StatusOr<std::optional<int>> SignalOf(const Json& arguments) {
  const std::string name = absl::AsciiStrToUpper(ValueOf<std::string>(arguments, "signal"));
  if (name.empty()) return std::optional<int>();
  for (int number = 1; number < NSIG; ++number) {
    const std::string known = SignalName(number);
    if (name == known || "SIG" + name == known || name == std::to_string(number)) {
      return std::optional(number);
    }
  }
  return BadParameter("signal must be a signal's name, such as INT, HUP or KILL");
}

}  // namespace

Json ToolDefinitions() {
  return Json::array({
      Define("spawn", kSpawnFields, false,
             "Start a command on its own terminal: a server, build, REPL, debugger or editor. It "
             "runs on between calls. Add `wait` to get its output in the same call: {for: "
             "\"localhost:\\\\d+\"}, {input: true} or {exit: true}. Never sleep or poll."),
      Define("write", kWriteFields, false,
             "Type into a session. Add `wait` to get only the answer in the same call: data "
             "\"1+1\\n\", wait {input: true}. A full-screen program gives its screen."),
      Define("read", kReadFields, true,
             "Read a session's output as numbered lines of clean text. With `wait`, wait for what "
             "you have not read yet, and get only that."),
      Define("list", {}, true, "List your sessions, with their state or how they ended."),
      Define("kill", kKillFields, false,
             "Stop a session and all that it started: TERM, then KILL after 2 s. Its output stays "
             "readable unless `cleanup` is set."),
  });
}

absl::StatusOr<SpawnParameters> ParseSpawn(const Json& arguments) {
  PTYD_RETURN_IF_ERROR(Validate(arguments, kSpawnFields));
  SpawnParameters spawn = {
      .argv = ValueOf<std::vector<std::string>>(arguments, "args"),
      .description = ValueOf<std::string>(arguments, "description"),
      .workdir = ValueOf<std::string>(arguments, "workdir"),
      .title = ValueOf<std::string>(arguments, "title"),
      .notify_on_exit = ValueOf<bool>(arguments, "notifyOnExit"),
      .timeout = std::chrono::seconds(ValueOf<int64_t>(arguments, "timeoutSeconds")),
      .size = SizeOf(arguments)};
  spawn.argv.insert(spawn.argv.begin(), ValueOf<std::string>(arguments, "command"));
  PTYD_ASSIGN_OR_RETURN(spawn.env, EnvOf(arguments));
  PTYD_ASSIGN_OR_RETURN(spawn.wait, WaitOf(arguments));
  return spawn;
}

absl::StatusOr<WriteParameters> ParseWrite(const Json& arguments) {
  PTYD_RETURN_IF_ERROR(Validate(arguments, kWriteFields));
  WriteParameters write = {.id = ValueOf<std::string>(arguments, "id"),
                           .typing = {.paste = ValueOf<bool>(arguments, "paste"),
                                      .keys = ValueOf<std::vector<std::string>>(arguments, "keys")},
                           .size = SizeOf(arguments)};
  if (Member(arguments, "data").is_null() && write.typing.keys.empty() &&
      write.size == TerminalSize{}) {
    return BadParameter("data is required");
  }
  PTYD_RETURN_IF_ERROR(Blame("keys", CheckKeys(write.typing.keys)));
  PTYD_ASSIGN_OR_RETURN(write.typing.text, InputOf(arguments));
  PTYD_ASSIGN_OR_RETURN(write.wait, WaitOf(arguments));
  return write;
}

absl::StatusOr<ReadParameters> ParseRead(const Json& arguments) {
  PTYD_RETURN_IF_ERROR(Validate(arguments, kReadFields));
  ReadParameters read = {.id = ValueOf<std::string>(arguments, "id"),
                         .since = OptionalOf<uint64_t>(arguments, "since"),
                         .offset = OptionalOf<uint64_t>(arguments, "offset"),
                         .limit = OptionalOf<uint64_t>(arguments, "limit"),
                         .tail = OptionalOf<uint64_t>(arguments, "tail"),
                         .pattern = ValueOf<std::string>(arguments, "pattern"),
                         .ignore_case = ValueOf<bool>(arguments, "ignoreCase"),
                         .screen = ValueOf<bool>(arguments, "screen")};
  PTYD_RETURN_IF_ERROR(Blame("pattern", CheckPattern(read.pattern)));
  PTYD_ASSIGN_OR_RETURN(read.wait, WaitOf(arguments));
  return read;
}

absl::Status ParseList(const Json& arguments) { return Validate(arguments, {}); }

absl::StatusOr<KillParameters> ParseKill(const Json& arguments) {
  PTYD_RETURN_IF_ERROR(Validate(arguments, kKillFields));
  KillParameters kill = {.id = ValueOf<std::string>(arguments, "id"),
                         .cleanup = ValueOf<bool>(arguments, "cleanup")};
  PTYD_ASSIGN_OR_RETURN(kill.signal, SignalOf(arguments));
  return kill;
}

}  // namespace ptyd::tools
