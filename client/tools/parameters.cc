#include "client/tools/parameters.h"

#include <algorithm>
#include <csignal>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "client/tools/errors.h"
#include "client/tools/escapes.h"
#include "client/tools/limits.h"
#include "client/tools/schema.h"
#include "ptyd/text.h"

namespace ptyd::tools {
namespace {

absl::Status ValidateFor(const char* tool, Style style, const Json& arguments) {
  return Validate(arguments, FindDefinition(style, tool)->fields);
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

absl::StatusOr<std::optional<WaitParameters>> WaitOf(const Json& arguments, Style style) {
  const Json& wait = Member(arguments, "wait");
  if (wait.is_null()) return std::optional<WaitParameters>();
  WaitParameters parsed = {.pattern = ValueOf<std::string>(wait, "for"),
                           .screen = ValueOf<std::string>(wait, "screen"),
                           .screen_gone = ValueOf<std::string>(wait, "screenGone"),
                           .input = ValueOf<bool>(wait, "input"),
                           .timeout = kDefaultWait};
  PTYD_RETURN_IF_ERROR(Blame("wait.for", CheckPattern(parsed.pattern)));
  PTYD_RETURN_IF_ERROR(Blame("wait.screen", CheckPattern(parsed.screen)));
  PTYD_RETURN_IF_ERROR(Blame("wait.screenGone", CheckPattern(parsed.screen_gone)));
  if (const auto idle = OptionalOf<int64_t>(wait, "idleMs")) parsed.idle.emplace(*idle);
  const auto timeout = OptionalOf<int64_t>(wait, "timeoutMs");
  if (timeout) parsed.timeout = std::chrono::milliseconds(*timeout);
  const bool has_condition = parsed.idle || ValueOf<bool>(wait, "exit") ||
                             !parsed.pattern.empty() || !parsed.screen.empty() ||
                             !parsed.screen_gone.empty();
  // In the JSON style, a timeout alone is a pause.
  if (!has_condition && (!timeout || style == Style::kCompact)) {
    parsed.input = OptionalOf<bool>(wait, "input").value_or(true);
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

absl::StatusOr<std::string> InputOf(const Json& arguments, Style style) {
  auto input = ValueOf<std::string>(arguments, "data");
  if (!OptionalOf<bool>(arguments, "literal").value_or(style == Style::kCompact)) {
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

absl::StatusOr<ShellParameters> ParseShell(const Json& arguments) {
  PTYD_RETURN_IF_ERROR(ValidateFor("shell", Style::kCompact, arguments));
  const auto id = ValueOf<std::string>(arguments, "id");
  const std::chrono::milliseconds timeout(
      OptionalOf<int64_t>(arguments, "timeoutMs").value_or(kDefaultWait.count()));
  return ShellParameters{.command = ValueOf<std::string>(arguments, "command"),
                         .id = id.empty() ? kDefaultShellName : id,
                         .description = ValueOf<std::string>(arguments, "description"),
                         // Models ask for minutes. The command loses nothing by a shorter wait.
                         .timeout = std::min(timeout, kMaxWait)};
}

absl::StatusOr<SpawnParameters> ParseSpawn(const Json& arguments, Style style) {
  PTYD_RETURN_IF_ERROR(ValidateFor("spawn", style, arguments));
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
  PTYD_ASSIGN_OR_RETURN(spawn.wait, WaitOf(arguments, style));
  return spawn;
}

absl::StatusOr<WriteParameters> ParseWrite(const Json& arguments, Style style) {
  PTYD_RETURN_IF_ERROR(ValidateFor("write", style, arguments));
  WriteParameters write = {.id = ValueOf<std::string>(arguments, "id"),
                           .typing = {.paste = ValueOf<bool>(arguments, "paste"),
                                      .keys = ValueOf<std::vector<std::string>>(arguments, "keys")},
                           .size = SizeOf(arguments)};
  if (Member(arguments, "data").is_null() && write.typing.keys.empty() &&
      write.size == TerminalSize{}) {
    return BadParameter("data is required");
  }
  PTYD_RETURN_IF_ERROR(Blame("keys", CheckKeys(write.typing.keys)));
  PTYD_ASSIGN_OR_RETURN(write.typing.text, InputOf(arguments, style));
  PTYD_ASSIGN_OR_RETURN(write.wait, WaitOf(arguments, style));
  return write;
}

absl::StatusOr<ReadParameters> ParseRead(const Json& arguments, Style style) {
  PTYD_RETURN_IF_ERROR(ValidateFor("read", style, arguments));
  ReadParameters read = {.id = ValueOf<std::string>(arguments, "id"),
                         .since = OptionalOf<uint64_t>(arguments, "since"),
                         .offset = OptionalOf<uint64_t>(arguments, "offset"),
                         .limit = OptionalOf<uint64_t>(arguments, "limit"),
                         .tail = OptionalOf<uint64_t>(arguments, "tail"),
                         .column = ValueOf<uint64_t>(arguments, "column"),
                         .pattern = ValueOf<std::string>(arguments, "pattern"),
                         .ignore_case = ValueOf<bool>(arguments, "ignoreCase"),
                         .screen = ValueOf<bool>(arguments, "screen")};
  PTYD_RETURN_IF_ERROR(Blame("pattern", CheckPattern(read.pattern)));
  PTYD_ASSIGN_OR_RETURN(read.wait, WaitOf(arguments, style));
  return read;
}

absl::Status ParseList(const Json& arguments) { return Validate(arguments, {}); }

absl::StatusOr<KillParameters> ParseKill(const Json& arguments) {
  PTYD_RETURN_IF_ERROR(ValidateFor("kill", Style::kJson, arguments));
  KillParameters kill = {.id = ValueOf<std::string>(arguments, "id"),
                         .cleanup = ValueOf<bool>(arguments, "cleanup")};
  PTYD_ASSIGN_OR_RETURN(kill.signal, SignalOf(arguments));
  return kill;
}

}  // namespace ptyd::tools
