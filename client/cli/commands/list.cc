#include <algorithm>
#include <future>

#include "client/cli/commands.h"
#include "client/cli/json.h"
#include "client/cli/session_cells.h"
#include "client/command_line/print.h"
#include "client/command_line/values.h"

namespace ptyd::cli {
namespace {

absl::StatusOr<HostSessions> ListHost(const ConnectOptions& options) {
  PTYD_ASSIGN_OR_RETURN(Client client, Client::Connect(options));
  absl::StatusOr<std::vector<SessionInfo>> sessions = client.List();
  if (sessions.ok()) return HostSessions{options.endpoint, *std::move(sessions)};
  const std::string& host = options.endpoint.host;
  return host.empty() ? sessions.status() : Annotate(sessions.status(), host);
}

std::vector<std::future<absl::StatusOr<HostSessions>>> AskEveryHost(const Globals& globals) {
  std::vector<std::future<absl::StatusOr<HostSessions>>> answers;
  ConnectOptions options = globals.connect;
  if (globals.hosts.empty())
    answers.push_back(std::async(std::launch::deferred, ListHost, options));
  for (const std::string& host : globals.hosts) {
    options.endpoint.host = host;
    answers.push_back(std::async(std::launch::async, ListHost, options));
  }
  return answers;
}

std::string TimeCell(const SessionInfo& session) {
  if (!session.started_at) return "-";
  const auto time = std::max(session.ended_at.value_or(WallNow()) - *session.started_at, {});
  return FormatDuration(std::chrono::floor<std::chrono::seconds>(time));
}

// "alice on pts/3", "alice on pts/3 +2". `status` names them all.
std::string AttachedCell(const SessionInfo& session, const Endpoint& endpoint) {
  if (session.viewers == 0) return "-";
  // Release 0.1.0 only counts them.
  if (session.attached.empty()) return std::to_string(session.viewers);
  ViewerInfo newest = session.attached.back();
  newest.read_only = false;
  const size_t others = session.attached.size() - 1;
  return FormatViewer(newest, endpoint) + (others > 0 ? " +" + std::to_string(others) : "");
}

std::string RenderList(std::span<const HostSessions> hosts, const Globals& globals) {
  const bool all_users = globals.connect.all_users;
  Table table;
  table.AddHeader({"HOST", "ID", "NAME", "USER", "OWNER", "STATE", "ATTACHED", "TIME", "COMMAND"});
  for (const auto& [endpoint, sessions] : hosts) {
    for (const SessionInfo& session : sessions) {
      table.AddRow({{endpoint.host},
                    {session.id},
                    {OrDash(session.name)},
                    {all_users ? FormatUser(session.uid, endpoint) : ""},
                    {OrDash(session.owner)},
                    StateCell(session),
                    {AttachedCell(session, endpoint)},
                    {TimeCell(session)},
                    CommandCell(session)});
    }
  }
  if (globals.hosts.size() <= 1) table.DropColumn("HOST");
  if (!all_users) table.DropColumn("USER");
  table.DropColumnOfDashes("OWNER");
  table.DropColumnOfDashes("ATTACHED");
  return table.Render();
}

class ListCommand final : public Command {
 public:
  void Declare(Options& options) override {
    options.Details(
        "A running session's state adds `input` if it waits for some, `password` if that is one, "
        "or\n"
        "`busy` while a shell runs a job. With several -H it asks the hosts at once, and names "
        "those\n"
        "that failed.");
    options.Example("ptyctl list -H build1 -H build2", "List the sessions of two machines");
    options.Example("sudo ptyctl list --all-users", "List everybody's");
  }

  absl::StatusOr<int> Run(const Globals& globals) override {
    std::vector<HostSessions> hosts;
    int exit_status = 0;
    for (auto& pending : AskEveryHost(globals)) {
      absl::StatusOr<HostSessions> answer = pending.get();
      if (answer.ok()) {
        hosts.push_back(*std::move(answer));
      } else {
        Warn(ToStd(answer.status().message()));
        exit_status = kExitFailure;
      }
    }
    if (hosts.empty()) return exit_status;
    PTYD_RETURN_IF_ERROR(globals.json ? PrintListJson(hosts) : Print(RenderList(hosts, globals)));
    return exit_status;
  }
};

}  // namespace

std::unique_ptr<Command> MakeListCommand() { return std::make_unique<ListCommand>(); }

}  // namespace ptyd::cli
