#include "client/tools/environment.h"

#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/session_variables.h"

namespace ptyd::tools {
namespace {

using Variables = std::map<std::string, std::string>;

constexpr size_t kPasswdBufferBytes = 16'384;

void CopyVariables(const std::vector<std::string>& names, const std::vector<std::string>& from,
                   Variables& to) {
  for (const std::string& assignment : from) {
    const std::pair<std::string, std::string> parts =
        absl::StrSplit(assignment, absl::MaxSplits('=', 1));
    if (std::ranges::find(names, parts.first) != names.end()) to[parts.first] = parts.second;
  }
}

// A host may run with a private HOME or none, so the account's own entry wins.
void SetLocalAccount(Variables& variables) {
  std::array<char, kPasswdBufferBytes> buffer = {};
  passwd entry = {};
  passwd* found = nullptr;
  getpwuid_r(geteuid(), &entry, buffer.data(), buffer.size(), &found);
  if (found == nullptr) return;
  variables["HOME"] = entry.pw_dir;
  variables["USER"] = entry.pw_name;
  variables["LOGNAME"] = entry.pw_name;
  variables["SHELL"] = entry.pw_shell;
}

}  // namespace

std::vector<std::string> AgentEnvironment(const Client& client,
                                          const std::vector<std::string>& pass_env) {
  Variables variables = {
      {"LANG", "C.UTF-8"}, {"TERM", "xterm-256color"}, {"PATH", "/usr/bin:/bin"}};
  for (const char* pager : {"PAGER", "GIT_PAGER", "MANPAGER", "SYSTEMD_PAGER"}) {
    variables[pager] = "cat";
  }
  variables[kSessionVariable] = "";
  const std::vector<std::string> host = client.surroundings().env;
  CopyVariables({"HOME", "USER", "LOGNAME", "SHELL"}, host, variables);
  if (client.endpoint().host.empty()) SetLocalAccount(variables);
  CopyVariables(pass_env, host, variables);

  std::vector<std::string> env;
  env.reserve(variables.size());
  for (const auto& [name, value] : variables) env.push_back(absl::StrCat(name, "=", value));
  return env;
}

}  // namespace ptyd::tools
