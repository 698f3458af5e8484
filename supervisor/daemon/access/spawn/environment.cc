#include "supervisor/daemon/access/spawn/environment.h"

#include <algorithm>
#include <set>

#include "base/session_variables.h"
#include "supervisor/daemon/access/spawn/secrets.h"

namespace ptyd {
namespace {

using Variables = std::map<std::string, std::string>;

constexpr char kDefaultTerm[] = "xterm-256color";
constexpr char kDefaultSearchPath[] = "/usr/local/bin:/usr/bin:/bin";

std::string_view NameOfVariable(std::string_view variable) {
  return variable.substr(0, variable.find('='));
}

bool MatchesAny(std::string_view name, const std::vector<std::string>& patterns) {
  return std::ranges::any_of(patterns, [name](std::string_view pattern) {
    return pattern.ends_with('*') ? name.starts_with(pattern.substr(0, pattern.size() - 1))
                                  : name == pattern;
  });
}

bool LetsThrough(const EnvironmentRules& rules, std::string_view name) {
  return (!rules.allowed || MatchesAny(name, *rules.allowed)) && !MatchesAny(name, rules.unset);
}

// A caller with nobody at the keyboard needs these, and `cat` can do less than any pager.
bool TurnsPagerOff(const EnvironmentRules& rules, std::string_view variable) {
  constexpr std::string_view kNoPager[] = {"PAGER=cat", "GIT_PAGER=cat", "MANPAGER=cat",
                                           "SYSTEMD_PAGER=cat"};
  return std::ranges::count(kNoPager, variable) > 0 &&
         !MatchesAny(NameOfVariable(variable), rules.unset);
}

// A pattern in `environment` names nothing in particular, so it lets no credential through.
bool NamesSecret(const EnvironmentRules& rules, std::string_view name) {
  return !rules.secrets || MatchesAny(name, *rules.secrets) ||
         (rules.allowed && std::ranges::count(*rules.allowed, name) > 0);
}

// What a command gets unless the caller's environment says otherwise.
Variables DefaultVariables(const EnvironmentRules& rules, const Account& account) {
  Variables defaults = {{"TERM", kDefaultTerm}};
  if (!rules.allowed) return defaults;
  defaults.insert({{"PATH", kDefaultSearchPath},
                   {"HOME", account.home},
                   {"USER", account.name},
                   {"LOGNAME", account.name},
                   {"SHELL", account.shell}});
  return defaults;
}

// The session has no id yet, so the launcher fills that in.
Variables SessionVariables(const Profile& profile, const std::string& sandbox_name) {
  Variables variables = {{kSessionVariable, ""}, {kProfileVariable, profile.name}};
  if (!sandbox_name.empty()) variables[kSandboxVariable] = sandbox_name;
  std::erase_if(variables, [&](const auto& variable) {
    return MatchesAny(variable.first, profile.environment.unset);
  });
  return variables;
}

// Only where the caller's own agent would get through, and never into a sandbox or another account.
bool FollowsSshAgent(const Profile& profile, const wire::Spawn& spawn) {
  const EnvironmentRules& rules = profile.environment;
  if (spawn.ssh_agent_link().empty() || profile.launch.sandbox || !profile.run_as.empty())
    return false;
  return LetsThrough(rules, kSshAgentVariable) && !rules.set.contains(kSshAgentVariable) &&
         NamesSecret(rules, kSshAgentVariable);
}

}  // namespace

Environment BuildEnvironment(const Profile& profile, const Account& account,
                             const wire::Spawn& spawn, const std::string& sandbox_name) {
  const EnvironmentRules& rules = profile.environment;
  Variables added = DefaultVariables(rules, account);
  const std::set<std::string_view> named(spawn.named_variables().begin(),
                                         spawn.named_variables().end());
  Environment environment{.follows_ssh_agent = FollowsSshAgent(profile, spawn)};
  if (environment.follows_ssh_agent) added[kSshAgentVariable] = spawn.ssh_agent_link();
  for (const std::string& variable : spawn.env()) {
    std::string name(NameOfVariable(variable));
    if (name == kProfileVariable || name == kSandboxVariable) continue;
    if (name == kSshAgentVariable && environment.follows_ssh_agent) continue;
    if (name == kSessionVariable) {
      added.merge(SessionVariables(profile, sandbox_name));
    } else if (!LetsThrough(rules, name) && !TurnsPagerOff(rules, variable)) {
      environment.dropped.push_back(std::move(name));
    } else if (!NamesSecret(rules, name) && !named.contains(name) &&
               LooksLikeCredential(variable)) {
      environment.withheld.push_back(std::move(name));
    } else if (!rules.set.contains(name)) {
      environment.variables.push_back(variable);
      added.erase(name);
    } else if (variable != name + '=' + rules.set.at(name)) {
      environment.replaced.push_back(std::move(name));
    }
  }
  for (const auto& [name, value] : rules.set) added[name] = value;
  for (const auto& [name, value] : added) {
    environment.variables.emplace_back(name).append("=").append(value);
  }
  return environment;
}

}  // namespace ptyd
