#include <unistd.h>

#include <csignal>

#include "absl/strings/str_split.h"
#include "client/cli/commands.h"
#include "client/cli/signals.h"
#include "client/command_line/values.h"
#include "client/mcp/server.h"

namespace ptyd::cli {
namespace {

absl::StatusOr<std::vector<std::string>> ParseVariableNames(std::string_view text) {
  if (text.find('=') != std::string_view::npos) {
    return absl::InvalidArgumentError("takes names, not NAME=value");
  }
  std::vector<std::string> names = absl::StrSplit(ToAbsl(text), ',', absl::SkipEmpty());
  return names;
}

absl::StatusOr<uint64_t> ParseSessionLimit(std::string_view text) {
  absl::StatusOr<uint64_t> count = ParseCount(text);
  if (count.ok() && *count == 0) return absl::InvalidArgumentError("must be at least 1");
  return count;
}

class McpCommand final : public Command {
 public:
  void Declare(Options& options) override {
    tools::ToolboxOptions& tools = server_.tools;
    options.Flag("--compact", tools.compact,
                 "Plain-text results, literal input, and the tool shell");
    options.Flag("--keep", tools.keep, "Leave the sessions running at the end; needs --owner");
    options.Flag("--record", tools.record,
                 "Record all commands, so that no output is out of reach");
    options.Value("--profile", "NAME", tools.profile, "The policy's profile for all commands");
    options.Value("--sandbox", "SANDBOX", Parsing(NotEmpty, tools.sandbox),
                  "Run all commands in the owner's sandbox of this name");
    options.Value("--pass-env", "NAME,...", Parsing(ParseVariableNames, tools.pass_env),
                  "The variables that commands get from here (default: PATH)");
    options.Value("--max-sessions", "N", Parsing(ParseSessionLimit, tools.limits.in_all),
                  "Of this server in all (default: 16)");
    options.Value("--max-sessions-per-owner", "N",
                  Parsing(ParseSessionLimit, tools.limits.per_owner), "Of one agent (default: 5)");
    options.Flag("--helper", server_.helper, "Serve the opencode plugin, which sets this itself");
    options.Details(
        "Offers the tools spawn, write, read, list and kill over the Model Context Protocol, on\n"
        "standard input and output. When the host goes away, its sessions are removed.\n"
        "--compact, which suits models best, adds the tool shell.");
    options.Example("ptyctl mcp --profile agent", "Confine its commands to this repository");
    options.Example("ptyctl mcp --keep --owner shop", "Let the next server find the sessions");
    options.Example("ptyctl -H build-box mcp", "Run the agent's commands on another machine");
  }

  absl::StatusOr<int> Run(const Globals& globals) override {
    PTYD_RETURN_IF_ERROR(Configure(globals.connect));
    // A host that has gone must not end us before its sessions are removed.
    std::signal(SIGPIPE, SIG_IGN);
    PTYD_ASSIGN_OR_RETURN(Pipe pipe, MakePipe());
    const SignalQueue signals(std::move(pipe), {SIGHUP, SIGINT, SIGTERM});
    PTYD_ASSIGN_OR_RETURN(Outlet output, Outlet::Create(STDOUT_FILENO));
    PTYD_ASSIGN_OR_RETURN(Pipe wake, MakePipe());
    mcp::Channel channel(STDIN_FILENO, std::move(output), signals.fd(), std::move(wake));
    PTYD_RETURN_IF_ERROR(mcp::Serve(channel, server_));
    return 0;
  }

 private:
  absl::Status Configure(const ConnectOptions& connect) {
    if (server_.tools.keep && connect.owner.empty()) {
      return absl::InvalidArgumentError("--keep needs --owner, or no agent could find them again");
    }
    if (server_.helper && !connect.endpoint.host.empty()) {
      return absl::InvalidArgumentError("--helper cannot check directories on another host");
    }
    server_.endpoint = connect.endpoint;
    server_.tools.keep_sandbox =
        server_.tools.keep || (!server_.tools.sandbox.empty() && !connect.owner.empty());
    server_.tools.profile_is_default = server_.helper && server_.tools.profile == "opencode";
    server_.owner = connect.owner;
    return absl::OkStatus();
  }

  mcp::ServerOptions server_;
};

}  // namespace

std::unique_ptr<Command> MakeMcpCommand() { return std::make_unique<McpCommand>(); }

}  // namespace ptyd::cli
