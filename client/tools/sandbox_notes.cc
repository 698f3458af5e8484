#include "client/tools/sandbox_notes.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/escape.h"
#include "client/tools/results.h"

namespace ptyd::tools {
namespace {

// Of each list. Some hosts cut a tool's description at 2,048 characters.
constexpr size_t kMaxListedBytes = 200;
constexpr size_t kMaxExplainedHosts = 4;

constexpr char kDoNotWorkAround[] =
    " Do not work around these limits; tell the user what you need.";

// " LABEL: a, b and 3 more.", or nothing for no items.
std::string Listing(const char* label, const std::vector<std::string>& items) {
  std::vector<std::string> shown;
  size_t bytes = 0;
  for (const std::string& item : items) {
    bytes += item.size();
    if (!shown.empty() && bytes > kMaxListedBytes) break;
    shown.push_back(EscapeUnreadable(item));
  }
  if (shown.empty()) return "";
  const size_t more = items.size() - shown.size();
  return absl::StrCat(" ", label, ": ", absl::StrJoin(shown, ", "),
                      more > 0 ? absl::StrCat(" and ", more, " more.") : ".");
}

std::vector<std::string> RelativeTo(const std::string& project, std::vector<std::string> paths) {
  for (std::string& path : paths) {
    if (path.starts_with(project + "/")) path.erase(0, project.size() + 1);
  }
  return paths;
}

std::string DescribeHosts(const SandboxStatus& status) {
  if (status.network) return "";
  const Reach& reach = status.reach;
  if (reach.closed || (reach.hosts.empty() && !reach.asks)) {
    return " There is no network but its own localhost.";
  }
  return absl::StrCat(
      " It has its own localhost.", Listing("Reachable hosts", reach.hosts),
      reach.asks ? " Any other host waits for the user's consent." : " Any other host is refused.");
}

std::string AskUserToAllow(const SessionInfo& session, const std::string& host) {
  return absl::StrCat("If you need it, ask the user to run, outside the sandbox: ",
                      "`ptyctl sandbox allow ", session.sandbox_id, " ", host, "`.");
}

}  // namespace

std::string DescribeView(const SandboxStatus& status) {
  std::vector<std::string> writable = status.writable;
  writable.emplace_back("its own /tmp");
  return absl::StrCat(
      Listing("Writable", writable).substr(1),
      status.private_home.empty() ? "" : " The home is a private one, not the user's.",
      Listing("Read-only in the project", RelativeTo(status.project, status.protected_paths)),
      Listing("Hidden, so that what is there seems not to exist", status.hidden),
      Listing("Readable all the same", status.readable), " All else is read-only.",
      DescribeHosts(status), kDoNotWorkAround);
}

std::string ForecastView(const Explanation& explanation, bool named) {
  const std::string rule = absl::StrCat("profiles.", explanation.profile, ".sandbox");
  const auto finding = std::ranges::find(explanation.findings, rule, &Explanation::Finding::rule);
  if (finding == explanation.findings.end() && !explanation.repository_sandbox) return "";
  const char* writable =
      explanation.repository_sandbox || named
          ? "Commands run in one sandbox, and share its localhost and /tmp. Writable: the project, "
            "whatever `workdir` is, and that /tmp."
          : "Each command runs in a sandbox of its own. Writable: its `workdir`, and a /tmp that "
            "ends with it.";
  const std::string verdict = finding == explanation.findings.end()
                                  ? ""
                                  : absl::StrCat(" The policy says: ", finding->text, ".");
  return absl::StrCat(writable,
                      " The rest of the user's home is hidden, so that what is there seems not to "
                      "exist, and all else is read-only, unless the policy opens more.",
                      verdict, kDoNotWorkAround);
}

void AddUnreached(const Reach& reach, const SessionInfo& session, Json& result) {
  size_t explained = 0;
  for (const Reach::Request& request : reach.requests) {
    const std::string host = HostAndPort(request.host, request.port);
    result["waitingHosts"].push_back(host);
    if (++explained > kMaxExplainedHosts) continue;
    AddNote(absl::StrCat("A connection to ", host, " waits for the user's consent. ",
                         AskUserToAllow(session, host)),
            result);
  }
  for (const Reach::Refusal& refusal : reach.refusals) {
    const std::string host = HostAndPort(refusal.host, refusal.port);
    result["refusedHosts"].push_back(host);
    if (++explained > kMaxExplainedHosts) continue;
    AddNote(absl::StrCat("The sandbox refused ", host, ": ", refusal.text, ". ",
                         refusal.answerable
                             ? AskUserToAllow(session, host)
                             : "If you need it, tell the user: only the policy can allow it."),
            result);
  }
  if (reach.closed)
    AddNote("The sandbox's relay died, so it reaches no host. Tell the user.", result);
}

}  // namespace ptyd::tools
