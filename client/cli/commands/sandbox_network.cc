// `ptyctl sandbox log`, `requests`, `allow`, `deny` and `publish`.

#include <algorithm>
#include <chrono>
#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/cli/commands.h"
#include "client/cli/json.h"
#include "client/command_line/print.h"
#include "client/command_line/values.h"
#include "client/json/sandbox.h"

namespace ptyd::cli {
namespace {

// The widths are fixed, because a log that is followed cannot be measured first.
std::string RenderLogEntry(const SandboxLogEntry& entry) {
  std::string line = entry.time ? FormatTime(*entry.time) + "  " : "";
  if (entry.time && !entry.verdict.empty()) {
    absl::StrAppendFormat(&line, "%-9s  %-32s  %s", entry.verdict,
                          HostAndPort(entry.host, entry.port), entry.rule);
    if (entry.sent && entry.received) {
      absl::StrAppend(&line, "  sent ", FormatBytes(*entry.sent), ", received ",
                      FormatBytes(*entry.received));
    }
    if (!entry.text.empty()) line += "  ";
  }
  return Printable(line + entry.text) + "\n";
}

class SandboxLogCommand final : public Command {
 public:
  void Declare(Options& options) override {
    options.Argument("SANDBOX", sandbox_);
    options.Flag("-f,--follow", reading_.follow, "Go on until the sandbox ends");
    options.Flag("--denied", denied_, "Only what was refused");
    options.Details(
        "Each line has the time, the verdict, the host and port, and the rule that decided; and\n"
        "the bytes, once a connection is closed. Inside a sandbox, SANDBOX can be left out.");
    options.Example("ptyctl sandbox log --denied shop", "See why an install failed");
  }

  absl::StatusOr<int> Run(const Globals& globals) override {
    PTYD_ASSIGN_OR_RETURN(Client client, Client::Connect(globals.connect));
    const std::string name = sandbox_.value_or(client.server().sandbox_id);
    if (name.empty()) return absl::InvalidArgumentError("name one of `ptyctl sandbox list`");
    PTYD_ASSIGN_OR_RETURN(SandboxLog log, client.ReadSandboxLog(name, reading_));
    while (true) {
      PTYD_ASSIGN_OR_RETURN(const std::optional<SandboxLogEntry> entry, log.Next());
      if (!entry) return 0;
      // A gap may have held refusals.
      if (denied_ && entry->verdict != "denied" && entry->verdict != "gap") continue;
      PTYD_RETURN_IF_ERROR(globals.json ? PrintJson(json::LogEntryJson(*entry))
                                        : Print(RenderLogEntry(*entry)));
    }
  }

 private:
  std::optional<std::string> sandbox_;
  SandboxLogOptions reading_;
  bool denied_ = false;
};

std::string TimeLeft(const Reach::Request& request) {
  const auto left = request.expires - std::chrono::system_clock::now();
  return FormatDuration(std::max(std::chrono::ceil<std::chrono::seconds>(left), {}));
}

class SandboxRequestsCommand final : public Command {
 public:
  void Declare(Options& options) override {
    options.Details(
        "Under a profile with unlisted = \"ask\", a connection to a host that the policy does not\n"
        "list waits for `ptyctl sandbox allow` or `deny`, and fails when no time is left.");
    options.Example("ptyctl sandbox requests", "See who wants which host");
  }

  absl::StatusOr<int> Run(const Globals& globals) override {
    PTYD_ASSIGN_OR_RETURN(Client client, Client::Connect(globals.connect));
    PTYD_ASSIGN_OR_RETURN(const std::vector<SandboxInfo> sandboxes, SandboxesOfConcern(client));
    table_.AddHeader({"ID", "SANDBOX", "USER", "OWNER", "LEFT", "HOST"});
    int exit_status = 0;
    for (const SandboxInfo& sandbox : sandboxes) {
      const absl::Status added = AddRequestsOf(sandbox, client);
      if (added.ok() || GetErrorReason(added) == ErrorReason::kSessionNotFound) continue;
      Warn(absl::StrCat(sandbox.name, ": ", added.message()));
      exit_status = kExitFailure;
    }
    PTYD_RETURN_IF_ERROR(globals.json ? PrintJson(list_) : Print(table_.Render()));
    return exit_status;
  }

 private:
  absl::Status AddRequestsOf(const SandboxInfo& sandbox, Client& client) {
    if (sandbox.state != SessionState::kRunning) return absl::OkStatus();
    PTYD_ASSIGN_OR_RETURN(const Reach reach, client.DescribeReach(sandbox.id));
    // Whoever answers must see the whole name.
    table_.KeepWhole();
    for (const Reach::Request& request : reach.requests) {
      list_.push_back(json::RequestJson(sandbox, request));
      table_.AddRow({{sandbox.id},
                     {sandbox.name},
                     {FormatUser(sandbox.uid, client.endpoint())},
                     {sandbox.owner.empty() ? "-" : sandbox.owner},
                     {TimeLeft(request)},
                     {HostAndPort(request.host, request.port), Color::kYellow}});
    }
    return absl::OkStatus();
  }

  Table table_;
  Json list_ = Json::array();
};

class SandboxAnswerCommand final : public Command {
 public:
  explicit SandboxAnswerCommand(bool allow) : allow_(allow) {}

  void Declare(Options& options) override {
    options.Argument("SANDBOX", sandbox_);
    options.Argument("HOST[:PORT]", host_);
    options.Details(
        "The answer holds for all sessions of the sandbox, until it ends or you give another. It\n"
        "can come before the request, but cannot override the policy's lists. For another user's\n"
        "sandbox, give its id.");
    options.Example(
        allow_ ? "ptyctl sandbox allow shop example.org" : "ptyctl sandbox deny shop example.org",
        "Ports 80 and 443");
  }

  absl::StatusOr<int> Run(const Globals& globals) override {
    PTYD_ASSIGN_OR_RETURN(Client client, Client::Connect(globals.connect));
    PTYD_RETURN_IF_ERROR(client.AnswerRequest(sandbox_, host_, allow_));
    return 0;
  }

 private:
  const bool allow_;
  std::string sandbox_;
  std::string host_;
};

absl::StatusOr<uint32_t> ParsePublishedPort(std::string_view text) {
  const uint32_t port = ParseCount32(text).value_or(0);
  if (port >= 1 && port <= UINT16_MAX) return port;
  return absl::InvalidArgumentError(
      absl::StrCat("\"", ToAbsl(text), "\" is not a port from 1 to ", UINT16_MAX));
}

class SandboxPublishCommand final : public Command {
 public:
  void Declare(Options& options) override {
    options.Argument("SANDBOX", sandbox_);
    options.Argument("PORT[:HOSTPORT]", ports_);
    options.Details(
        "Prints the address, which every user of the host can reach while the sandbox lasts.\n"
        "Without HOSTPORT it has the same port if that is free, and otherwise any.");
    options.Example("ptyctl sandbox publish shop 5173", "Open its dev server in your browser");
  }

  absl::StatusOr<int> Run(const Globals& globals) override {
    const size_t colon = ports_.find(':');
    PTYD_ASSIGN_OR_RETURN(const uint32_t port, ParsePublishedPort(ports_.substr(0, colon)));
    uint32_t host_port = 0;
    if (colon != std::string::npos) {
      PTYD_ASSIGN_OR_RETURN(host_port, ParsePublishedPort(ports_.substr(colon + 1)));
    }
    PTYD_ASSIGN_OR_RETURN(Client client, Client::Connect(globals.connect));
    PTYD_ASSIGN_OR_RETURN(host_port, client.PublishPort(sandbox_, port, host_port));
    const std::string address = HostAndPort("127.0.0.1", host_port);
    PTYD_RETURN_IF_ERROR(
        globals.json ? PrintJson({{"port", port}, {"hostPort", host_port}, {"address", address}})
                     : Print(address + "\n"));
    return 0;
  }

 private:
  std::string sandbox_;
  std::string ports_;
};

}  // namespace

std::unique_ptr<Command> MakeSandboxLogCommand() { return std::make_unique<SandboxLogCommand>(); }

std::unique_ptr<Command> MakeSandboxRequestsCommand() {
  return std::make_unique<SandboxRequestsCommand>();
}

std::unique_ptr<Command> MakeSandboxAllowCommand() {
  return std::make_unique<SandboxAnswerCommand>(/*allow=*/true);
}

std::unique_ptr<Command> MakeSandboxDenyCommand() {
  return std::make_unique<SandboxAnswerCommand>(/*allow=*/false);
}

std::unique_ptr<Command> MakeSandboxPublishCommand() {
  return std::make_unique<SandboxPublishCommand>();
}

}  // namespace ptyd::cli
