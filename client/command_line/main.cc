#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/paths.h"
#include "client/command_line/command.h"
#include "client/command_line/password_agent.h"
#include "client/command_line/print.h"
#include "client/command_line/suggest.h"
#include "client/command_line/values.h"

namespace ptyd::cli {
namespace {

constexpr char kHelpFooter[] = R"(
ID is a session's name, its unit's name, its id, or the start of that, such as pty_3fa8. SANDBOX is
a sandbox's name or id. `ptyctl help COMMAND` describes one command.

Examples:
  ptyctl run --timeout 10min -- make -j8
  ptyctl spawn --name web -- python3 -m http.server
  ptyctl read --follow web
  ptyctl -H build1 list

Exit status: the command's own, or 128+N after signal N; 124 for a deadline; 125 if ptyctl or
the supervisor failed; 126 if the command cannot be executed; 127 if it was not found.
)";

absl::Status SettleGlobals(const CommandEntry& entry, Globals& globals) {
  Endpoint& endpoint = globals.connect.endpoint;
  if (endpoint.user && !endpoint.socket_path.empty()) {
    return absl::InvalidArgumentError("--user and --socket name two daemons; give one");
  }
  if (globals.hosts.size() > 1 && !entry.takes_many_hosts) {
    return absl::InvalidArgumentError("only `list` takes more than one -H");
  }
  if (std::ranges::count(globals.hosts, "") > 0) {
    return absl::InvalidArgumentError("--host: must not be empty");
  }
  if (!globals.hosts.empty()) endpoint.host = globals.hosts.front();
  return absl::OkStatus();
}

// Another host's polkit cannot use an agent on this one.
bool MayNeedPassword(const ConnectOptions& connect) {
  return connect.all_users && !connect.no_ask_password && connect.endpoint.host.empty();
}

std::string Section(const char* title, const std::string& body) {
  return body.empty() ? "" : absl::StrCat("\n", title, ":\n", body);
}

std::string SummaryOf(const CommandEntry& entry) {
  if (entry.alias.empty()) return std::string(entry.summary);
  return absl::StrFormat("%s (also: %s)", entry.summary, entry.alias);
}

std::string GeneralHelp(const Options& global_options) {
  std::string commands;
  for (const CommandEntry& entry : Commands()) {
    if (entry.summary.empty()) continue;
    absl::StrAppendFormat(&commands, "  %-17s %s\n", entry.name, SummaryOf(entry));
  }
  return absl::StrCat("Usage: ptyctl [OPTIONS] COMMAND ...\n\n",
                      "Runs terminal commands under ptyd, and reads, steers and stops them.\n",
                      Section("Commands", commands),
                      Section("Options", global_options.DescribeOptions()), kHelpFooter);
}

std::string CommandHelp(const CommandEntry& entry, const Options& options) {
  std::string text =
      absl::StrFormat("Usage: ptyctl %s [OPTIONS]%s\n\n", entry.name, options.Synopsis());
  if (!entry.summary.empty()) absl::StrAppend(&text, SummaryOf(entry), ".\n");
  if (!options.details().empty()) absl::StrAppend(&text, ToAbsl(options.details()), "\n");
  return absl::StrCat(text, Section("Options", options.DescribeOptions()),
                      Section("Examples", options.DescribeExamples()),
                      "\nThe options of `ptyctl --help` apply too.\n");
}

absl::Status Misuse(const absl::Status& mistake, std::string_view command) {
  const std::string help = command.empty() ? "ptyctl" : absl::StrCat("ptyctl ", ToAbsl(command));
  return absl::InvalidArgumentError(absl::StrCat(mistake.message(), "\nTry `", help, " --help`."));
}

absl::StatusOr<int> Succeed(std::string_view text) {
  PTYD_RETURN_IF_ERROR(Print(text));
  return 0;
}

// `group` is "" or, as in "policy ", the first word of a command's name.
std::string SuggestCommand(const std::string& group, const std::string& word) {
  std::vector<std::string> choices;
  for (const CommandEntry& entry : Commands()) {
    for (std::string_view name : {entry.name, entry.alias}) {
      if (entry.summary.empty() || !name.starts_with(group)) continue;
      name.remove_prefix(group.size());
      choices.emplace_back(name.substr(0, name.find(' ')));
    }
  }
  if (group.empty()) choices.emplace_back("help");
  return DidYouMean(word, choices);
}

// Leaves `words` starting with the last word of the command's name.
absl::StatusOr<const CommandEntry*> FindCommand(std::span<char*>& words) {
  const std::string first = words[0];
  const std::string second = words.size() > 1 ? words[1] : "";
  const std::string both = second.empty() ? first : first + " " + second;
  std::string choices;
  for (const CommandEntry& entry : Commands()) {
    if (entry.IsCalled(first)) return &entry;
    if (entry.IsCalled(both)) {
      words = words.subspan(1);
      return &entry;
    }
    if (!entry.name.starts_with(first + " ")) continue;
    absl::StrAppend(&choices, choices.empty() ? "; use `" : " or `", ToAbsl(entry.name), "`");
  }
  const std::string& name = choices.empty() ? first : both;
  const std::string guess =
      choices.empty() ? SuggestCommand("", first) : SuggestCommand(first + " ", second);
  return Misuse(absl::InvalidArgumentError(absl::StrCat("unknown command \"", name, "\"",
                                                        guess.empty() ? choices : guess)),
                "");
}

absl::StatusOr<int> DescribeCommand(std::span<char*> words) {
  PTYD_ASSIGN_OR_RETURN(const CommandEntry* entry, FindCommand(words));
  const std::unique_ptr<Command> command = entry->make();
  Options options;
  command->Declare(options);
  return Succeed(CommandHelp(*entry, options));
}

absl::Status SuggestName(absl::Status failure, const Options& options, const Globals& globals) {
  if (GetErrorReason(failure) != ErrorReason::kSessionNotFound) return failure;
  absl::StatusOr<Client> client = ConnectQuietly(globals);
  if (!client.ok()) return failure;
  for (const auto& [name, value] : options.given_arguments()) {
    if (name == "ID") failure = SuggestSession(failure, value, *client);
    if (name == "SANDBOX") failure = SuggestSandbox(failure, value, *client);
  }
  return failure;
}

absl::StatusOr<int> RunSubcommand(std::span<char*> words, const Options& global_options,
                                  Globals& globals) {
  PTYD_ASSIGN_OR_RETURN(const CommandEntry* entry, FindCommand(words));
  const std::unique_ptr<Command> command = entry->make();
  Options options;
  command->Declare(options);
  options.Inherit(global_options);
  absl::Status parsed = options.Parse(words);
  if (options.help_wanted()) return Succeed(CommandHelp(*entry, options));
  parsed.Update(SettleGlobals(*entry, globals));
  if (!parsed.ok()) return Misuse(parsed, entry->name);
  // Not for `mcp` or `web`, whose sessions a program names.
  globals.connect.loose_sessions = options.Takes("ID") || options.Takes("SANDBOX");
  if (MayNeedPassword(globals.connect)) StartPasswordAgent();
  absl::StatusOr<int> status = command->Run(globals);
  StopPasswordAgent();
  return status.ok() ? status : SuggestName(status.status(), options, globals);
}

absl::StatusOr<int> RunPtyctl(std::span<char*> arguments) {
  Globals globals{.command_line = arguments.data()};
  Options global_options;
  DeclareGlobals(global_options, globals);
  Options options = global_options;
  bool version_wanted = false;
  options.Flag("--version", version_wanted, "Print the version");
  std::vector<std::string> words;
  options.CommandLine(words);
  const absl::Status parsed = options.Parse(arguments);
  if (version_wanted) return Succeed(absl::StrCat("ptyctl ", Version(), "\n"));
  if (options.help_wanted() || (!words.empty() && words[0] == "help" && words.back() == "help")) {
    return Succeed(GeneralHelp(options));
  }
  if (!parsed.ok()) return Misuse(parsed, "");
  if (words[0] == "help") return DescribeCommand(arguments.last(words.size() - 1));
  return RunSubcommand(arguments.last(words.size()), global_options, globals);
}

int ExitStatusOfError(const absl::Status& error) {
  switch (GetErrorReason(error)) {
    case ErrorReason::kCommandNotFound:
      return kExitNotFound;
    case ErrorReason::kCannotExecute:
      return kExitCannotExecute;
    default:
      return kExitFailure;
  }
}

// If standard output were closed, the daemon's socket could get its number, and we would print a
// session's output into that socket.
void FillClosedStandardStreams() {
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) {
    if (fcntl(fd, F_GETFD) < 0) open("/dev/null", O_RDONLY | O_CLOEXEC);
  }
}

}  // namespace

bool ListsWithoutAsking(const Globals& globals) {
  return !globals.connect.all_users || geteuid() == 0;
}

absl::StatusOr<Client> ConnectQuietly(const Globals& globals) {
  if (!globals.hosts.empty()) return absl::UnavailableError("not over ssh");
  ConnectOptions options = globals.connect;
  options.all_users = options.all_users && ListsWithoutAsking(globals);
  options.reconnect_timeout = {};
  return Client::Connect(options);
}

void DeclareGlobals(Options& options, Globals& globals) {
  Endpoint& endpoint = globals.connect.endpoint;
  options.Flag("--user", endpoint.user, "Use your own daemon, not the system's");
  options.Value("--socket", "PATH", Parsing(NotEmpty, endpoint.socket_path),
                "Use the daemon at PATH; also $PTYD_SOCKET");
  options.Value("-H,--host", "[USER@]HOST", globals.hosts, "Use the daemon on HOST, through ssh");
  options.Value("--peer-uid", "UID", Parsing(ParseCount32, endpoint.peer_uid),
                "Expect UID, not root, to serve the socket");
  options.Value("--owner", "NAME", Parsing(NotEmpty, globals.connect.owner),
                "See and start only this owner's sessions");
  options.Flag("--all-users", globals.connect.all_users, "Also see other users' sessions");
  options.Flag("--no-ask-password", globals.connect.no_ask_password,
               "Fail where --all-users needs a password");
  options.Flag("--json", globals.json, "Print JSON");
}

}  // namespace ptyd::cli

int main(int argc, char** argv) {
  namespace cli = ptyd::cli;
  cli::FillClosedStandardStreams();
  const absl::StatusOr<int> status = cli::RunPtyctl({argv, static_cast<size_t>(argc)});
  if (status.ok()) return *status;
  cli::Warn(ptyd::ToStd(status.status().message()));
  return cli::ExitStatusOfError(status.status());
}
