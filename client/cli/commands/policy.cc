#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/paths.h"
#include "client/cli/commands.h"
#include "client/cli/json.h"
#include "client/cli/spawn_options.h"
#include "client/command_line/print.h"
#include "client/command_line/values.h"

namespace ptyd::cli {
namespace {

constexpr int kExitWouldRefuse = 1;

class PolicyCheckCommand : public Command {
 public:
  void Declare(Options& options) override {
    options.Argument("FILE", file_);
    options.Details(
        "Reads FILE, or the system's policy, as the installed ptyd would, but with your own "
        "rights.\n"
        "It warns of names, paths, limits and sandboxes that cannot work on this host.\n"
        "No daemon is asked, and nothing changes until `systemctl reload ptyd`.");
    options.Example("ptyctl policy check new.toml", "Check a draft before installing it");
  }

  absl::StatusOr<int> Run(const Globals& globals) override {
    const Endpoint& endpoint = globals.connect.endpoint;
    if (!endpoint.host.empty()) {
      return absl::InvalidArgumentError("policy check reads local files: run it on that host");
    }
    if (file_ ? file_->empty() : endpoint.user || !endpoint.socket_path.empty()) {
      return absl::InvalidArgumentError("name the policy file to check");
    }
    const std::string daemon = ProgramPath("ptyd");
    const std::string flag = "--check-policy=" + file_.value_or("");
    execl(daemon.c_str(), "ptyd", flag.c_str(), nullptr);
    return ErrnoError(errno, "cannot run " + daemon);
  }

 private:
  std::optional<std::string> file_;
};

// The PATH that the command would get: the caller's, unless the spawn sets one.
std::string SearchPathOf(const SpawnOptions& spawn, const Surroundings& inherited) {
  std::string path = "/bin:/usr/bin";
  const auto take_from = [&](const std::vector<std::string>& env) {
    for (const std::string& variable : env) {
      if (variable.starts_with("PATH=")) path = variable.substr(variable.find('=') + 1);
    }
  };
  if (!spawn.clean_env) take_from(inherited.env);
  take_from(spawn.env);
  return path;
}

// The daemon opens no path for a client. So the directory and the program are resolved here, as the
// launcher would resolve them.
void ResolvePaths(SpawnOptions& spawn, const Surroundings& inherited) {
  namespace fs = std::filesystem;
  std::error_code error;
  const fs::path directory = fs::canonical(fs::path(inherited.cwd) / spawn.cwd, error);
  if (error) return;
  spawn.cwd = directory;
  if (spawn.argv.empty()) return;
  std::string& program = spawn.argv.front();
  const bool has_slash = program.find('/') != std::string::npos;
  const std::vector<std::string> places =
      absl::StrSplit(has_slash ? "." : SearchPathOf(spawn, inherited), ':');
  for (const std::string& place : places) {
    const fs::path found = fs::canonical(directory / place / program, error);
    if (error || fs::is_directory(found, error) || access(found.c_str(), X_OK) < 0) continue;
    program = found;
    return;
  }
}

Json ExplanationJson(const Explanation& explanation) {
  Json findings = Json::array();
  for (const Explanation::Finding& finding : explanation.findings) {
    findings.push_back({{"rule", finding.rule}, {"text", finding.text}});
  }
  const bool allowed = explanation.refusal.ok();
  return {{"allowed", allowed},
          {"profile", explanation.profile.empty() ? Json() : Json(explanation.profile)},
          {"refusal", allowed ? Json() : Json(std::string(explanation.refusal.message()))},
          {"findings", findings}};
}

std::string ExplanationText(const Explanation& explanation) {
  const std::string verdict = explanation.refusal.ok()
                                  ? "allowed, in the profile " + explanation.profile
                                  : absl::StrCat("refused: ", explanation.refusal.message());
  Table table;
  for (const Explanation::Finding& finding : explanation.findings) {
    table.AddRow({{"  " + finding.rule, Color::kDim}, {finding.text}});
  }
  return Printable(verdict) + "\n" + table.Render();
}

class PolicyExplainCommand : public Command {
 public:
  void Declare(Options& options) override {
    DeclareSpawnOptions(options, spawn_);
    options.MakeLastOptional();
    options.Value("--reach", "HOST[:PORT]", Parsing(NotEmpty, reach_),
                  "Ask about a connection from its sandbox; needs no command");
    options.Details(
        "Says whether the policy in force allows this command, and by which rules. Starts "
        "nothing.\n"
        "Exits 0 if it does, and 1 if it does not.");
    options.Example("ptyctl policy explain --profile sandbox -- make", "Could make run here?");
    options.Example("ptyctl policy explain --profile agent --reach example.org:22",
                    "Could an agent connect there?");
  }

  absl::StatusOr<int> Run(const Globals& globals) override {
    if (spawn_.argv.empty() && reach_.empty()) {
      return absl::InvalidArgumentError("COMMAND is missing; give one, or --reach");
    }
    PTYD_ASSIGN_OR_RETURN(Client client, Client::Connect(globals.connect));
    if (client.endpoint().host.empty()) ResolvePaths(spawn_, client.surroundings());
    PTYD_ASSIGN_OR_RETURN(const Explanation explanation, client.ExplainReach(spawn_, reach_));
    PTYD_RETURN_IF_ERROR(globals.json ? PrintJson(ExplanationJson(explanation))
                                      : Print(ExplanationText(explanation)));
    return explanation.refusal.ok() ? 0 : kExitWouldRefuse;
  }

 private:
  SpawnOptions spawn_;
  std::string reach_;
};

}  // namespace

std::unique_ptr<Command> MakePolicyCheckCommand() { return std::make_unique<PolicyCheckCommand>(); }

std::unique_ptr<Command> MakePolicyExplainCommand() {
  return std::make_unique<PolicyExplainCommand>();
}

}  // namespace ptyd::cli
