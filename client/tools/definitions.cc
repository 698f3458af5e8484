#include "client/tools/definitions.h"

#include <algorithm>
#include <iterator>

#include "client/tools/limits.h"
#include "proto/limits.h"
#include "ptyd/shell.h"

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

constexpr ToolDefinition kJsonTools[] = {
    {"spawn", kSpawnFields, false,
     "Start a command on its own terminal: a server, build, REPL, debugger or editor. It runs on between calls. "
     R"(Add `wait` to get its output in the same call: {for: "localhost:\\d+"}, {input: true} or {exit: true}. Never sleep or poll.)"},
    {"write", kWriteFields, false,
     R"(Type into a session. Add `wait` to get only the answer in the same call: data "1+1\n", wait {input: true}. )"
     "A full-screen program gives its screen."},
    {"read", kReadFields, true,
     "Read a session's output as numbered lines of clean text. With `wait`, wait for what you have not read yet, and get only that."},
    {"list", {}, true, "List your sessions, with their state or how they ended."},
    {"kill", kKillFields, false,
     "Stop a session and all that it started: TERM, then KILL after 2 s. Its output stays readable unless `cleanup` is set."},
};

// Three tools have these, so only the description of spawn explains them.
constexpr Field kCompactWaitFields[] = {
    {.name = "for", .type = kText, .max = kMaxPatternChars},
    {.name = "screen", .type = kText, .max = kMaxPatternChars},
    {.name = "screenGone", .type = kText, .max = kMaxPatternChars},
    {.name = "idleMs", .type = kInteger, .min = 1, .max = kMaxWait.count()},
    {.name = "exit"},
    {.name = "input"},
    {.name = "timeoutMs", .type = kInteger, .max = kMaxWait.count()},
};
constexpr Field kCompactWaitField = {.name = "wait", .type = kObject, .fields = kCompactWaitFields, .field_count = std::size(kCompactWaitFields)};

constexpr Field kShellFields[] = {
    {.name = "command", .type = kBytes, .description = "Run exactly as written; it can have many lines.", .required = true, .min = 1, .max = kMaxExecBytes},
    {.name = "id", .type = kBytes, .description = R"(The shell's name, by default "shell". A new name starts another.)", .max = kMaxIdBytes},
    {.name = "timeoutMs", .type = kInteger, .description = "How long to wait: 30000, at most 55000. Then the command runs on."},
    {.name = "description", .type = kText, .description = "What it is for.", .max = kMaxDescriptionChars},
};
constexpr Field kCompactSpawnFields[] = {
    {.name = "command", .type = kBytes, .description = "One program; no shell.", .required = true, .min = 1, .max = kMaxProgramBytes},
    {.name = "description", .type = kText, .description = "What it is for.", .required = true, .max = kMaxDescriptionChars},
    {.name = "args", .type = kList},
    {.name = "workdir", .type = kBytes, .max = kMaxWorkdirBytes},
    {.name = "env", .type = kMap},
    {.name = "title", .type = kText, .max = kMaxTitleChars, .listed = false},
    {.name = "notifyOnExit"},
    {.name = "timeoutSeconds", .type = kInteger, .description = "Stop it after this long.", .min = 1, .max = kMaxTimeoutSeconds},
    kColsField, kRowsField, kCompactWaitField,
};
constexpr Field kCompactWriteFields[] = {
    kIdField,
    {.name = "data", .type = kData, .description = "Typed as it is, with no escapes. A newline is Enter."},
    {.name = "literal", .listed = false},
    {.name = "keys", .type = kList, .description = "Pressed after data: Enter, Escape, Up, C-c, M-x, F5, Click@ROW,COL, WheelDown@ROW,COL."},
    {.name = "paste", .description = "For several lines in an editor or REPL."},
    kColsField, kRowsField, kCompactWaitField,
};
constexpr Field kCompactReadFields[] = {
    kIdField,
    {.name = "offset", .type = kInteger, .description = "Skip lines up to this number."},
    {.name = "limit", .type = kInteger, .min = 1, .max = kMaxReadLines},
    {.name = "column", .type = kInteger},
    {.name = "pattern", .type = kText, .description = "Only lines that match (RE2).", .max = kMaxPatternChars},
    {.name = "ignoreCase"},
    {.name = "since", .type = kInteger},
    {.name = "tail", .type = kInteger, .min = 1, .max = kMaxReadLines},
    {.name = "screen", .description = "The whole screen."},
    kCompactWaitField,
};

constexpr ToolDefinition kCompactTools[] = {
    {"shell", kShellFields, false,
     "Run a command in your bash, and get its exit status and output. The directory, variables and jobs last from call to call. "
     "If it still runs or asks for input, go on with read or write and `wait`, which give its status in the end."},
    {"spawn", kCompactSpawnFields, false,
     "Start a server, REPL, debugger or editor on its own terminal. Never sleep or poll: `wait` returns the new output "
     "once one of these holds. for: it matches (RE2). screen, screenGone: the screen matches, or no longer does. "
     "input: the program waits for input. idleMs. exit. {} means input or exit. timeoutMs is 30000, at most 55000."},
    {"write", kCompactWriteFields, false,
     "Type into a session. Add `wait`, as in spawn, to get the answer. A full-screen program gives the rows that changed, "
     "as ROW|text, with highlighted text marked «so»."},
    {"read", kCompactReadFields, true, "Read a session's lines. With `wait`, wait for those that you have not read."},
    {"list", {}, true, "List your sessions."},
    {"kill", kKillFields, false, "Stop a session and all that it started."},
};
// clang-format on

}  // namespace

std::span<const ToolDefinition> ToolsOf(Style style) {
  if (style == Style::kCompact) return kCompactTools;
  return kJsonTools;
}

const ToolDefinition* FindDefinition(Style style, std::string_view name) {
  const std::span<const ToolDefinition> tools = ToolsOf(style);
  const auto found = std::ranges::find(tools, name, &ToolDefinition::name);
  return found == tools.end() ? nullptr : &*found;
}

Json ToolDefinitions(Style style) {
  Json definitions = Json::array();
  for (const ToolDefinition& tool : ToolsOf(style)) {
    definitions.push_back({{"name", tool.name},
                           {"description", tool.description},
                           {"inputSchema", SchemaOf(tool.fields)},
                           {"annotations", {{"readOnlyHint", tool.read_only}}}});
  }
  return definitions;
}

}  // namespace ptyd::tools
