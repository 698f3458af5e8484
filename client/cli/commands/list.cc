#include <algorithm>
#include <future>

#include "client/cli/commands.h"
#include "client/cli/json.h"
#include "client/command_line/print.h"
#include "client/command_line/values.h"

namespace ptyd::cli {
namespace {

// A row is one line, however long the command.
constexpr size_t kMaxListedArguments = 32;

absl::StatusOr<HostSessions> ListHost(const ConnectOptions& options, const ListOptions& listing) {
  PTYD_ASSIGN_OR_RETURN(Client client, Client::Connect(options));
  absl::StatusOr<std::vector<SessionInfo>> sessions = client.List(listing);
  if (sessions.ok()) return HostSessions{options.endpoint, *std::move(sessions)};
  const std::string& host = options.endpoint.host;
  return host.empty() ? sessions.status() : Annotate(sessions.status(), host);
}

std::vector<std::future<absl::StatusOr<HostSessions>>> AskEveryHost(const Globals& globals) {
  std::vector<std::future<absl::StatusOr<HostSessions>>> answers;
  ConnectOptions options = globals.connect;
  const ListOptions listing{.brief_activity = !globals.json};
  if (globals.hosts.empty())
    answers.push_back(std::async(std::launch::deferred, ListHost, options, listing));
  for (const std::string& host : globals.hosts) {
    options.endpoint.host = host;
    answers.push_back(std::async(std::launch::async, ListHost, options, listing));
  }
  return answers;
}

std::string StateCell(const SessionInfo& session) {
  if (session.outcome) return FormatOutcome(*session.outcome);
  if (session.frozen) return "frozen";
  std::string text(StateName(session.state));
  const Activity activity = session.activity.value_or(Activity{});
  if (activity.password_prompt) return text + ", password";
  return activity.busy ? text + ", busy" : text;
}

std::string TimeCell(const SessionInfo& session) {
  using std::chrono::floor;
  if (!session.started_at) return "-";
  const WallTime now = floor<std::chrono::microseconds>(std::chrono::system_clock::now());
  const auto time = std::max(session.ended_at.value_or(now) - *session.started_at, {});
  return FormatDuration(floor<std::chrono::seconds>(time));
}

std::string CommandCell(const SessionInfo& session) {
  const size_t shown = std::min(session.argv.size(), kMaxListedArguments);
  std::string text = PrintableCommand(std::span(session.argv).first(shown));
  if (session.argv_cut || shown < session.argv.size()) text += " …";
  return session.title.empty() ? text : "[" + session.title + "] " + text;
}

// The columns that only some listings need.
struct ExtraColumns {
  bool host = false;
  bool user = false;
  bool owner = false;

  template <typename T>
  std::vector<T> Keep(std::vector<T> row) const {
    if (!owner) row.erase(row.begin() + 4);
    if (!user) row.erase(row.begin() + 3);
    if (!host) row.erase(row.begin());
    return row;
  }
};

std::vector<Table::Cell> SessionRow(const SessionInfo& session, const Endpoint& endpoint,
                                    const ExtraColumns& extra) {
  const auto or_dash = [](const std::string& text) { return text.empty() ? "-" : text; };
  return extra.Keep<Table::Cell>({{endpoint.host},
                                  {session.id},
                                  {or_dash(session.name)},
                                  {extra.user ? FormatUser(session.uid, endpoint) : ""},
                                  {or_dash(session.owner)},
                                  {StateCell(session), ColorOf(session)},
                                  {TimeCell(session)},
                                  {CommandCell(session)}});
}

std::string RenderList(std::span<const HostSessions> hosts, const Globals& globals) {
  const auto has_owner = [](const SessionInfo& session) { return !session.owner.empty(); };
  const auto any_owner = [&](const auto& host) {
    return std::ranges::any_of(host.sessions, has_owner);
  };
  const ExtraColumns extra{.host = globals.hosts.size() > 1,
                           .user = globals.connect.all_users,
                           .owner = std::ranges::any_of(hosts, any_owner)};
  Table table;
  table.AddHeader(
      extra.Keep<std::string>({"HOST", "ID", "NAME", "USER", "OWNER", "STATE", "TIME", "COMMAND"}));
  for (const auto& [endpoint, sessions] : hosts) {
    for (const SessionInfo& session : sessions) table.AddRow(SessionRow(session, endpoint, extra));
  }
  return table.Render();
}

class ListCommand final : public Command {
 public:
  void Declare(Options& options) override {
    options.Details("With several -H it asks the hosts at once, and names those that failed.");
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
