#include "client/cli/sandbox/report.h"

#include <chrono>

#include "absl/strings/str_cat.h"
#include "base/escape.h"
#include "client/command_line/print.h"

namespace ptyd::cli {
namespace {

// The keeper walks the project before it answers.
constexpr std::chrono::seconds kReportPatience{30};

// A name is unique only among one owner's sandboxes.
const std::string& SandboxHandle(const SessionInfo& session) {
  return session.owner.empty() ? session.sandbox : session.sandbox_id;
}

std::string AllowCommand(const SessionInfo& session, const std::string& host) {
  return absl::StrCat("ptyctl sandbox allow ", SandboxHandle(session), " ", host);
}

std::string WayToAsk(const Reach::Refusal& refusal, const SessionInfo& session, bool lasts) {
  const std::string host = HostAndPort(refusal.host, refusal.port);
  if (refusal.answerable && lasts) return ". To allow it: " + AllowCommand(session, host);
  if (!refusal.answerable && refusal.rule != "unlisted") return "";
  return absl::StrCat(". To allow it, have \"", host, "\" added to profiles.", session.profile,
                      ".sandbox.hosts in the policy",
                      refusal.answerable ? ", or use `ptyctl sandbox allow` while it runs" : "");
}

void WarnOfEach(const std::vector<std::string>& lines) {
  // Warn would take a newline in a file's name for the end of a line.
  for (const std::string& line : lines) Warn(EscapeUnreadable(line));
}

}  // namespace

std::vector<std::string> DescribeFlagged(const SandboxStatus& status) {
  std::vector<std::string> lines;
  lines.reserve(status.flagged.size() + 1);
  for (const FlaggedFile& file : status.flagged) {
    lines.push_back(absl::StrCat("flagged: ", file.path, " ", file.reason));
  }
  if (!status.flagged_incomplete.empty()) {
    lines.push_back("there may be more flagged files: " + status.flagged_incomplete);
  }
  return lines;
}

std::vector<std::string> DescribeUnreached(const Reach& reach, const SessionInfo& session,
                                           bool lasts) {
  std::vector<std::string> lines;
  for (const Reach::Refusal& refusal : reach.refusals) {
    if (refusal.last < session.started_at) continue;
    lines.push_back(absl::StrCat("the sandbox refused ", HostAndPort(refusal.host, refusal.port),
                                 ": ", refusal.text, WayToAsk(refusal, session, lasts)));
  }
  for (const Reach::Request& request : reach.requests) {
    const std::string host = HostAndPort(request.host, request.port);
    const Reach::Refusal unanswered{.host = request.host, .port = request.port, .answerable = true};
    lines.push_back(absl::StrCat("the sandbox asked for ", host, ", and has had no answer",
                                 WayToAsk(unanswered, session, lasts)));
  }
  if (reach.closed && lasts) lines.emplace_back("the sandbox's relay died, so it reaches no host");
  return lines;
}

void ReportSandbox(Client& client, const SessionInfo& session) {
  if (session.sandbox_id.empty()) return;
  // From inside, the sandbox can have another owner than its session.
  Client asker = client.With({.owner = "", .timeout = kReportPatience});
  if (!client.server().sandbox_id.empty()) {
    // Flagged files are for the person outside, who is told of them there.
    const Reach reach = asker.DescribeReach(session.sandbox_id).value_or(Reach{});
    return WarnOfEach(DescribeUnreached(reach, session, /*lasts=*/true));
  }
  const absl::StatusOr<SandboxStatus> status = asker.DescribeSandbox(session.sandbox_id);
  if (!status.ok()) {
    return Warn(absl::StrCat("the sandbox ", session.sandbox,
                             " was not searched for flagged files: ", status.status().message()));
  }
  const absl::StatusOr<SandboxInfo> sandbox = asker.FindSandbox(session.sandbox_id);
  const bool lasts = sandbox.ok() && sandbox->state == SessionState::kRunning;
  WarnOfEach(DescribeUnreached(status->reach, session, lasts));
  WarnOfEach(DescribeFlagged(*status));
}

}  // namespace ptyd::cli
