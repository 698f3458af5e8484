#include "client/lib/ssh_agent/agent_link.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/random.h"

namespace ptyd::client {
namespace {

using Path = std::filesystem::path;

constexpr size_t kAgentLinkDigits = 16;

std::array<Path, 2> PlacesForAgentLinks() {
  return {absl::StrCat("/run/user/", geteuid(), "/ptyd-agents"),
          absl::StrCat("/tmp/ptyd-agents-", geteuid())};
}

// Whoever else could write there could give a session an agent of their own.
bool IsPrivateDirectory(const Path& directory) {
  struct stat found {};
  return lstat(directory.c_str(), &found) == 0 && S_ISDIR(found.st_mode) &&
         found.st_uid == geteuid() && (found.st_mode & (S_IRWXG | S_IRWXO)) == 0;
}

bool MakePrivateDirectory(const Path& directory) {
  mkdir(directory.c_str(), S_IRWXU);
  return IsPrivateDirectory(directory);
}

Path TextOfLink(const Path& link) {
  std::error_code ignored;
  return std::filesystem::read_symlink(link, ignored);
}

// In one step, so that ssh never finds it missing.
void ReplaceLink(const Path& link, const Path& text) {
  const Path draft = link.parent_path() / RandomHex(kAgentLinkDigits);
  if (symlink(text.c_str(), draft.c_str()) == 0) std::rename(draft.c_str(), link.c_str());
}

}  // namespace

std::optional<AgentLink> AgentLink::Create(const Path& first_agent) {
  for (const Path& place : PlacesForAgentLinks()) {
    std::optional<AgentLink> link = Open(place / RandomHex(kAgentLinkDigits) / "agent");
    if (!link) continue;
    // Until the command has a pid of its own.
    link->KeepFor(getpid());
    if (first_agent.empty()) return link;
    ReplaceLink(link->directory_ / "first", first_agent);
    link->PointAt(first_agent);
    if (link->agent() == first_agent) return link;
  }
  return std::nullopt;
}

std::optional<AgentLink> AgentLink::Open(const Path& path) {
  const AgentLink link(path.parent_path());
  const Path place = link.directory_.parent_path();
  const std::string name = link.directory_.filename();
  const bool well_formed = std::ranges::count(PlacesForAgentLinks(), place) > 0 &&
                           std::ranges::all_of(name, absl::ascii_isxdigit) && path == link.path();
  if (!well_formed || !MakePrivateDirectory(place) || !MakePrivateDirectory(link.directory_)) {
    return std::nullopt;
  }
  return link;
}

void AgentLink::RemoveAbandoned() {
  for (const Path& place : PlacesForAgentLinks()) {
    if (!IsPrivateDirectory(place)) continue;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(place, error), end; !error && entry != end;
         entry.increment(error)) {
      pid_t pid = 0;
      const bool known = absl::SimpleAtoi(TextOfLink(entry->path() / "pid").string(), &pid);
      if (known && kill(pid, 0) < 0 && errno == ESRCH) AgentLink(entry->path()).Remove();
    }
  }
}

Path AgentLink::agent() const { return TextOfLink(path()); }

Path AgentLink::first_agent() const { return TextOfLink(directory_ / "first"); }

void AgentLink::PointAt(const Path& agent) const { ReplaceLink(path(), agent); }

void AgentLink::KeepFor(pid_t pid) const { ReplaceLink(directory_ / "pid", absl::StrCat(pid)); }

void AgentLink::Remove() const {
  std::error_code ignored;
  std::filesystem::remove_all(directory_, ignored);
}

Path FindAgentSocket(const Path& path) {
  std::error_code ignored;
  const Path real = std::filesystem::canonical(path, ignored);
  return std::filesystem::is_socket(real, ignored) ? real : "";
}

}  // namespace ptyd::client
