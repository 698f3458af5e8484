#include "client/tools/permissions.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <set>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/escape.h"
#include "base/io.h"
#include "client/tools/errors.h"
#include "client/tools/shell_line.h"

namespace ptyd::tools {
namespace {

namespace fs = std::filesystem;

constexpr char kShellPermission[] = "shell";

bool NeedsNoQuotes(unsigned char c) {
  return absl::ascii_isalnum(c) ||
         std::string_view("%+,-./:=@_").find(static_cast<char>(c)) != std::string_view::npos;
}

std::string QuoteWord(const std::string& word) {
  if (!word.empty() && std::ranges::all_of(word, NeedsNoQuotes)) return word;
  if (std::ranges::any_of(word, absl::ascii_iscntrl)) {
    return absl::StrCat("$'", absl::Utf8SafeCHexEscape(word), "'");
  }
  return absl::StrCat("'", absl::StrReplaceAll(word, {{"'", R"('\'')"}}), "'");
}

std::string QuoteAssignment(const std::string& assignment) {
  const size_t value = assignment.find('=') + 1;
  return assignment.substr(0, value) + QuoteWord(assignment.substr(value));
}

std::string DescribeInput(const WriteParameters& write) {
  const Typing& typing = write.typing;
  if (typing.write.secret) return " (hidden: password prompt)";
  std::string input;
  if (!typing.text.empty()) {
    input = absl::StrCat(typing.paste ? " paste" : "", " \"", absl::Utf8SafeCHexEscape(typing.text),
                         "\"");
  }
  if (!typing.keys.empty()) absl::StrAppend(&input, " keys ", QuoteCommand(typing.keys));
  if (write.size.cols > 0) absl::StrAppend(&input, " cols ", write.size.cols);
  if (write.size.rows > 0) absl::StrAppend(&input, " rows ", write.size.rows);
  return input;
}

// Its lines stay lines, but nothing in it can redraw the prompt.
std::string ShowLine(const std::string& line) {
  const auto show = [](std::string* out, absl::string_view part) {
    *out += EscapeUnreadable(absl::StrReplaceAll(part, {{"\t", " "}}));
  };
  return absl::StrJoin(absl::StrSplit(absl::StripAsciiWhitespace(line), '\n'), "\n", show);
}

bool IsWithin(const fs::path& path, const std::string& root) {
  std::error_code error;
  const fs::path real_root = fs::canonical(root, error);
  return !error && std::ranges::mismatch(real_root, path).in1 == real_root.end();
}

// Path and identity come from one open directory, so that no rename can set them apart.
absl::StatusOr<Workdir> Identify(const fs::path& path) {
  PTYD_ASSIGN_OR_RETURN(const UniqueFd directory, OpenFile(path, O_PATH | O_DIRECTORY));
  struct stat info = {};
  if (fstat(directory.get(), &info) != 0) return ErrnoError(errno, path.native());
  std::error_code error;
  const fs::path real = fs::read_symlink(absl::StrCat("/proc/self/fd/", directory.get()), error);
  if (error) return ErrnoError(error.value(), path.native());
  return Workdir{.path = real, .identity = {.device = info.st_dev, .inode = info.st_ino}};
}

}  // namespace

std::string QuoteCommand(const std::vector<std::string>& argv) {
  std::vector<std::string> words;
  std::ranges::transform(argv, std::back_inserter(words), QuoteWord);
  // Left bare, a program called A=B would read as an assignment.
  if (!argv.empty() && words[0] == argv[0] && argv[0].find('=') != std::string::npos) {
    words[0] = absl::StrCat("'", argv[0], "'");
  }
  return absl::StrJoin(words, " ");
}

PermissionRequest AskToRun(const std::string& line) {
  const ShellLine split = SplitShellLine(line);
  PermissionRequest request = {kShellPermission, {ShowLine(line)}};
  std::set<std::string> asked = {request.resources[0]};
  for (const std::string& command : split.commands) {
    if (asked.insert(ShowLine(command)).second) request.resources.push_back(ShowLine(command));
  }
  // With the tag, no rule for one program allows it.
  if (!split.understood) request.resources.push_back("<unparsed> " + request.resources[0]);
  return request;
}

PermissionRequest AskToSpawn(const SpawnParameters& spawn) {
  const std::string command = QuoteCommand(spawn.argv);
  if (spawn.env.empty()) return {kShellPermission, {command}};
  std::string assignments;
  for (const std::string& variable : spawn.env) assignments += QuoteAssignment(variable) + " ";
  // The bare command too, or any variable would get `rm` past a rule that denies "rm *".
  return {kShellPermission, {assignments + command, command}};
}

// The tag comes first, so that a rule that allows "git *" does not allow typing into git's pager.
PermissionRequest AskToWrite(const SessionInfo& session, const WriteParameters& write) {
  return {kShellPermission,
          {absl::StrCat("<stdin> ", QuoteCommand(session.argv), " <<<", DescribeInput(write))}};
}

PermissionRequest AskToKill(const SessionInfo& session, const KillParameters& kill) {
  const std::string signal = kill.signal ? " " + SignalName(*kill.signal) : "";
  return {kShellPermission, {absl::StrCat("<kill", signal, "> ", QuoteCommand(session.argv))}};
}

absl::StatusOr<Workdir> ResolveWorkdir(const Approver& approver, const std::string& workdir) {
  absl::StatusOr<Workdir> found = Identify(fs::path(approver.directory) / workdir);
  if (!found.ok()) return BadParameter(absl::StrCat("workdir: ", found.status().message()));
  // opencode gives "/" as the worktree of a directory that is in no repository.
  const bool in_worktree = approver.worktree != "/" && IsWithin(found->path, approver.worktree);
  found->outside_project = !in_worktree && !IsWithin(found->path, approver.directory);
  return found;
}

PermissionRequest AskToEnter(const Workdir& workdir) {
  return {"external_directory", {fs::path(workdir.path) / "*"}};
}

}  // namespace ptyd::tools
