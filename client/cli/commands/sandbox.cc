// `ptyctl sandbox list`, `status` and `rm`.

#include <algorithm>
#include <chrono>
#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/escape.h"
#include "client/cli/commands.h"
#include "client/cli/json.h"
#include "client/command_line/print.h"
#include "client/command_line/values.h"
#include "client/json/sandbox.h"

namespace ptyd::cli {
namespace {

size_t LiveSessionsIn(const SandboxInfo& sandbox, const std::vector<SessionInfo>& sessions) {
  return static_cast<size_t>(std::ranges::count_if(sessions, [&](const SessionInfo& session) {
    return session.sandbox_id == sandbox.id && !session.outcome;
  }));
}

Color ColorOfSandbox(const SandboxInfo& sandbox) {
  return sandbox.state == SessionState::kRunning ? Color::kGreen : Color::kDim;
}

class SandboxListCommand final : public Command {
 public:
  void Declare(Options& options) override {
    options.Details("SESSIONS counts those that still run in it.");
    options.Example("ptyctl --json sandbox list", "For a script");
  }

  absl::StatusOr<int> Run(const Globals& globals) override {
    PTYD_ASSIGN_OR_RETURN(Client client, Client::Connect(globals.connect));
    PTYD_ASSIGN_OR_RETURN(const std::vector<SandboxInfo> sandboxes, client.ListSandboxes());
    PTYD_ASSIGN_OR_RETURN(const auto sessions, client.List({.brief_activity = true}));
    Json list = Json::array();
    Table table;
    table.AddHeader({"ID", "NAME", "USER", "OWNER", "PROFILE", "STATE", "SESSIONS", "DIRECTORY"});
    for (const SandboxInfo& sandbox : sandboxes) {
      const size_t live = LiveSessionsIn(sandbox, sessions);
      list.emplace_back(json::SandboxJson(sandbox))["sessions"] = live;
      table.AddRow({{sandbox.id},
                    {sandbox.name},
                    {FormatUser(sandbox.uid, client.endpoint())},
                    {sandbox.owner.empty() ? "-" : sandbox.owner},
                    {sandbox.profile},
                    {std::string(StateName(sandbox.state)), ColorOfSandbox(sandbox)},
                    {std::to_string(live)},
                    {sandbox.directory}});
    }
    PTYD_RETURN_IF_ERROR(globals.json ? PrintJson(list) : Print(table.Render()));
    return 0;
  }
};

// Labels, each with any number of values below one another. An empty value is left out.
class Sheet {
 public:
  Sheet() { table_.KeepWhole(); }

  void Add(std::string_view label, const std::string& value, Color color = Color::kNone) {
    if (value.empty()) return;
    const bool repeated = std::exchange(last_label_, label) == label;
    table_.AddRow(
        {{std::string(repeated ? "" : label), Color::kBold}, {EscapeUnreadable(value), color}});
  }

  void AddEach(std::string_view label, const std::vector<std::string>& values) {
    for (const std::string& value : values) Add(label, value);
  }

  std::string Render() const { return table_.Render(); }

 private:
  Table table_;
  std::string_view last_label_;
};

void AddFileView(const SandboxStatus& status, Sheet& sheet) {
  sheet.Add("Project:", status.project);
  if (!status.private_home.empty())
    sheet.Add("Home:", "a private one in place of the user's, kept in " + status.private_home);
  sheet.AddEach("Writable:", status.writable);
  sheet.Add("Writable:", "/tmp, which is its own");
  sheet.AddEach("Protected:", status.protected_paths);
  sheet.AddEach("Hidden:", status.hidden);
  sheet.AddEach("Readable:", status.readable);
  sheet.Add("Readable:", "all else that is not hidden");
}

std::string DescribeNetwork(const SandboxStatus& status) {
  if (status.network) return "the host's";
  if (status.reach.closed) return "only its own loopback, because its relay has died";
  return status.reach.asks ? "its own loopback; a person is asked about hosts that are not listed"
                           : "its own loopback; hosts that are not listed are refused";
}

void AddNetwork(const SandboxStatus& status, const Endpoint& endpoint, Sheet& sheet) {
  const Reach& reach = status.reach;
  sheet.Add("Network:", DescribeNetwork(status));
  sheet.Add("Hosts:", absl::StrJoin(reach.hosts, " "));
  sheet.Add("Denied hosts:", absl::StrJoin(reach.denied_hosts, " "));
  sheet.Add("Host's ports:", absl::StrJoin(reach.host_ports, " "));
  for (const Reach::Published& published : reach.published) {
    sheet.Add("Published:", absl::StrCat(published.port, " at 127.0.0.1:", published.host_port));
  }
  for (const Reach::Answer& answer : reach.answers) {
    sheet.Add("Answered:", absl::StrCat(HostAndPort(answer.host, answer.port),
                                        answer.allow ? ", allowed by " : ", denied by ",
                                        FormatUser(answer.uid, endpoint)));
  }
  for (const Reach::Refusal& refusal : reach.refusals) {
    sheet.Add("Refused:",
              absl::StrCat(HostAndPort(refusal.host, refusal.port), ": ", refusal.text,
                           refusal.count > 1 ? absl::StrCat(" (", refusal.count, " times)") : ""));
  }
  for (const Reach::Request& request : reach.requests) {
    sheet.Add("Waiting for:", HostAndPort(request.host, request.port), Color::kYellow);
  }
}

std::string RenderSandbox(const SandboxInfo& sandbox, const SandboxStatus& status,
                          const Endpoint& endpoint) {
  Sheet sheet;
  sheet.Add("ID:", sandbox.id);
  sheet.Add("Name:", sandbox.name);
  sheet.Add("State:", std::string(StateName(sandbox.state)), ColorOfSandbox(sandbox));
  sheet.Add("Unit:", sandbox.unit_name);
  sheet.Add("User:", FormatUser(sandbox.uid, endpoint));
  sheet.Add("Owner:", sandbox.owner);
  sheet.Add("Profile:", sandbox.profile);
  sheet.Add("Started:", sandbox.started_at ? FormatTime(*sandbox.started_at) : "");
  sheet.Add("Processes:", status.own_processes ? "it sees only its own" : "it sees the host's");
  sheet.Add("Sessions:", status.inner_socket ? "can be started from inside" : "");
  AddFileView(status, sheet);
  AddNetwork(status, endpoint, sheet);
  for (const FlaggedFile& file : status.flagged) {
    sheet.Add("Flagged:", file.path + " " + file.reason, Color::kRed);
  }
  if (!status.flagged_incomplete.empty()) {
    sheet.Add("Flagged:", "perhaps more: " + status.flagged_incomplete, Color::kRed);
  }
  return sheet.Render();
}

class SandboxStatusCommand final : public Command {
 public:
  void Declare(Options& options) override {
    options.Argument("SANDBOX", sandbox_);
    options.Details(
        "Flagged files are ones that it has made or changed, and that git, an editor or an agent\n"
        "host would run outside. Read them before you do. Inside a sandbox, SANDBOX can be left\n"
        "out.");
    options.Example("ptyctl --json sandbox status shop | jq .flagged", "List the flagged files");
  }

  absl::StatusOr<int> Run(const Globals& globals) override {
    PTYD_ASSIGN_OR_RETURN(Client client, Client::Connect(globals.connect));
    const std::string name = sandbox_.value_or(client.server().sandbox_id);
    if (name.empty()) return absl::InvalidArgumentError("name one of `ptyctl sandbox list`");
    PTYD_ASSIGN_OR_RETURN(const SandboxInfo sandbox, client.FindSandbox(name));
    PTYD_ASSIGN_OR_RETURN(const SandboxStatus status, client.DescribeSandbox(sandbox.id));
    PTYD_RETURN_IF_ERROR(globals.json ? PrintJson(json::SandboxJson(sandbox, status))
                                      : Print(RenderSandbox(sandbox, status, client.endpoint())));
    return 0;
  }

 private:
  std::optional<std::string> sandbox_;
};

class SandboxRemoveCommand final : public Command {
 public:
  void Declare(Options& options) override {
    options.Argument("SANDBOX", sandboxes_);
    options.Details("Its /tmp goes with it. The project and a private home stay.");
    options.Example("ptyctl sandbox rm shop", "Stop all that runs in the sandbox shop");
  }

  absl::StatusOr<int> Run(const Globals& globals) override {
    PTYD_ASSIGN_OR_RETURN(Client client, Client::Connect(globals.connect));
    int exit_status = 0;
    for (const std::string& sandbox : sandboxes_) {
      const absl::Status removed = client.RemoveSandbox(sandbox);
      if (removed.ok()) continue;
      Warn(ToStd(removed.message()));
      exit_status = kExitFailure;
    }
    return exit_status;
  }

 private:
  std::vector<std::string> sandboxes_;
};

}  // namespace

std::unique_ptr<Command> MakeSandboxListCommand() { return std::make_unique<SandboxListCommand>(); }

std::unique_ptr<Command> MakeSandboxStatusCommand() {
  return std::make_unique<SandboxStatusCommand>();
}

std::unique_ptr<Command> MakeSandboxRemoveCommand() {
  return std::make_unique<SandboxRemoveCommand>();
}

}  // namespace ptyd::cli
