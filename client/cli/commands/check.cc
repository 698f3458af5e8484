#include "absl/strings/str_cat.h"
#include "client/cli/commands.h"
#include "client/cli/json.h"
#include "client/command_line/print.h"
#include "proto/features.h"
#include "ptyd/bridge.h"

namespace ptyd::cli {
namespace {

struct Shortfall {
  std::string_view feature;
  const char* effect;
  // The cgroup controller that it needs, if any.
  const char* controller = nullptr;
};

constexpr Shortfall kShortfalls[] = {
    {feature::kUnits, "commands are not systemd units, so systemctl does not see them"},
    {feature::kSurvival, "sessions end when the daemon does"},
    {feature::kHistory, "no history is kept"},
    {feature::kMemoryLimit, "--memory is refused", "memory"},
    {feature::kTaskLimit, "--tasks is refused", "pids"},
    {feature::kCpuLimit, "--cpu is refused", "cpu"},
    {feature::kSandbox, "sandboxed profiles are refused. Fix: allow user namespaces"},
    {feature::kSharedSandboxes, "--sandbox and the profile agent are refused"},
    {feature::kRootPolicy, "the policy is the user's own, and confines nobody"},
};

std::string ControllerAdvice(const char* controller, Mode mode) {
  const std::string cause = absl::StrCat(": no ", controller, " cgroup controller. Fix: ");
  if (mode == Mode::kUser) {
    return absl::StrCat(cause, "add it to Delegate= in a drop-in for user@.service");
  }
  return cause + "use cgroup v2 (systemd.unified_cgroup_hierarchy=1), or give it to this container";
}

std::string DescribeMissing(const std::string& name, Mode mode) {
  for (const Shortfall& shortfall : kShortfalls) {
    if (shortfall.feature != name) continue;
    const bool fixable = shortfall.controller != nullptr && mode != Mode::kDirect;
    return absl::StrCat(name, ": ", shortfall.effect,
                        fixable ? ControllerAdvice(shortfall.controller, mode) : "");
  }
  return name;
}

std::string DescribeServer(const ServerInfo& server, const Endpoint& endpoint,
                           const Readiness& readiness) {
  Table table;
  table.KeepWhole();
  const auto add = [&](const char* label, const std::string& value, Color color = Color::kNone) {
    if (!value.empty()) table.AddRow({{label, Color::kBold}, {value, color}});
  };
  const bool ready = readiness.refusal.ok();
  add("Daemon:",
      absl::StrCat("ptyd ", server.version, ready ? ", ready" : ", cannot start commands"),
      ready ? Color::kGreen : Color::kRed);
  add("Mode:", std::string(ModeName(server.mode)));
  add("Host:", endpoint.host);
  add("Socket:", endpoint.socket_path);
  if (!server.sandbox_id.empty()) {
    add("Sandbox:", "you are inside " + server.sandbox_id + "; see `ptyctl sandbox status`");
  }
  add("Manager:", server.manager);
  add("Policy:", server.policy_path);
  for (const std::string& name : server.missing) {
    add("Missing:", DescribeMissing(name, server.mode), Color::kYellow);
  }
  for (const std::string& problem : readiness.problems) add("Problem:", problem, Color::kYellow);
  return table.Render();
}

class CheckCommand final : public Command {
 public:
  void Declare(Options& options) override {
    options.Details(
        "It exits with 0 only if the supervisor answers, is who it should be and can start\n"
        "commands in your default profile. It tries each profile that you may use, but runs no\n"
        "command, and lists what cannot work and what this mode or host does not give.");
    options.Example("ptyctl -H build1 check", "Check another machine");
  }

  absl::StatusOr<int> Run(const Globals& globals) override {
    ConnectOptions strict = globals.connect;
    strict.allow_broken_policy = false;
    PTYD_ASSIGN_OR_RETURN(Client client, Client::Connect(strict));
    PTYD_ASSIGN_OR_RETURN(const Readiness readiness, client.TryProfiles());
    if (!globals.json) {
      PTYD_RETURN_IF_ERROR(Print(DescribeServer(client.server(), client.endpoint(), readiness)));
    }
    PTYD_RETURN_IF_ERROR(readiness.refusal);
    if (!globals.json) return 0;
    PTYD_RETURN_IF_ERROR(PrintServerJson(client.server(), client.endpoint(), readiness.problems));
    return 0;
  }
};

class BridgeCommand final : public Command {
 public:
  void Declare(Options& options) override {
    options.Details("`ptyctl -H` runs this on the other host, to reach the supervisor there.");
  }

  absl::StatusOr<int> Run(const Globals& globals) override {
    PTYD_RETURN_IF_ERROR(ServeBridge(globals.connect.endpoint));
    return 0;
  }
};

}  // namespace

std::unique_ptr<Command> MakeCheckCommand() { return std::make_unique<CheckCommand>(); }
std::unique_ptr<Command> MakeBridgeCommand() { return std::make_unique<BridgeCommand>(); }

}  // namespace ptyd::cli
