#include <gtest/gtest.h>

#include "absl/strings/str_replace.h"
#include "proto/errors.h"
#include "supervisor/daemon/access/policy/policy_file.h"

namespace ptyd {
namespace {

absl::StatusOr<Policy> Parse(const std::string& text) { return ParsePolicy(text, "p.toml", 8192); }

TEST(PolicyParser, TheShippedFileStatesTheBuiltInDefaults) {
  const absl::StatusOr<Policy> policy = Parse(ShippedPolicyText());
  ASSERT_TRUE(policy.ok()) << policy.status();
  EXPECT_EQ(policy->ProfileNames(), "agent, default, opencode, sandbox");
  EXPECT_EQ(policy->profiles[2].unit_prefix, "opencode-pty");
  EXPECT_TRUE(policy->profiles[3].launch.sandbox == SandboxRules{.readable = {"/var/lib/dpkg"}});
  const HostRules defaults;
  EXPECT_EQ(policy->host.connections_per_uid, defaults.connections_per_uid);
  EXPECT_EQ(policy->host.spawns_per_second, defaults.spawns_per_second);
  EXPECT_EQ(policy->host.spawn_burst, defaults.spawn_burst);
  EXPECT_EQ(policy->host.retention.time, defaults.retention.time);
  EXPECT_EQ(policy->host.recordings.total_bytes, defaults.recordings.total_bytes);
  EXPECT_EQ(policy->host.recordings.time, defaults.recordings.time);
  EXPECT_EQ(policy->profiles[0].quotas.per_host, Quotas().per_host);
  EXPECT_EQ(policy->profiles[0].quotas.per_uid, Quotas().per_uid);
  EXPECT_EQ(policy->profiles[0].quotas.per_owner, Quotas().per_owner);
}

TEST(PolicyParser, TheShippedExampleWorksOnceUncommented) {
  const std::string text = ShippedPolicyText();
  const std::string example = text.substr(text.find("# [profiles.confined]"));
  const absl::StatusOr<Policy> policy =
      Parse(absl::StrReplaceAll(example, {{"# ", ""}, {"#", ""}}));
  ASSERT_TRUE(policy.ok()) << policy.status();
  const Profile& agent = policy->profiles.at(0);
  EXPECT_EQ(agent.limits.timeout_ms(), 12 * 3'600'000);
  EXPECT_EQ(agent.limits.memory_bytes(), 8192 * kMiB);
  EXPECT_EQ(agent.shared_limits.cpu_percent(), 800);
  EXPECT_EQ(agent.recording_bytes, 64 * kMiB);
  EXPECT_TRUE(agent.launch.sandbox.value_or(SandboxRules()).private_home);
}

TEST(PolicyParser, ABomAndCrlfChangeNothing) {
  const auto policy =
      Parse("\xef\xbb\xbf" + absl::StrReplaceAll(ShippedPolicyText(), {{"\n", "\r\n"}}));
  ASSERT_TRUE(policy.ok()) << policy.status();
  EXPECT_EQ(policy->profiles.at(2).unit_prefix, "opencode-pty");
  EXPECT_EQ(Parse("\xef\xbb\xbf[profiles.a]\r\n\r\nrun_as = 1\r\n").status().message(),
            "p.toml:3: profiles.a.run_as: expected a string in quotes");
}

TEST(PolicyParser, AProfileInheritsTheQuotasThatItDoesNotSet) {
  const auto policy =
      Parse("[profiles.a]\nquotas.sessions_per_owner = 2\n[quotas]\nsessions_per_user = 5");
  ASSERT_TRUE(policy.ok()) << policy.status();
  EXPECT_EQ(policy->profiles[0].quotas.per_uid, 5);
  EXPECT_EQ(policy->profiles[0].quotas.per_owner, 2);
}

TEST(PolicyParser, NamesTheLineAndTheCause) {
  const std::pair<std::string, std::string> faults[] = {
      {"allow = [\"alice\"", "p.toml:2: Error while parsing array"},
      {"alow = []", "p.toml:2: profiles.a.alow: unknown key; expected allow, "},
      {"run_as = 'bob'\nalow = ['alice']", "p.toml:3: profiles.a.alow: unknown key"},
      {"[profile.b]", "p.toml:2: profile: unknown key"},
      {"sandbox.netwrok = true", "p.toml:2: profiles.a.sandbox.netwrok: unknown key"},
      {"limits.tasks = 0\n[profiles.b]\nx = 1",
       "p.toml:2: profiles.a.limits.tasks: must be a whole"},
      {"shared_limits.timeout = '1h'", "shared_limits.timeout: unknown key"},
      {"allow = 'alice'", "allow: must be a list"},
      {"allow = [\n'alice',\n'%staff']", R"(p.toml:4: profiles.a.allow: "%staff" must be "USER")"},
      {"confine = ['alice, bob']", "must be \"USER\""},
      {"sandbox = true", "sandbox: must be a table"},
      {"sandbox.network = 'no'", "network: must be true or false"},
      {"sandbox.readable = ['/run/']", "way out of the sandbox"},
      {"sandbox.writable = ['/']", "way out of the sandbox"},
      {"sandbox.project = 'repo'", R"(project: "repo" must be "directory" or "repository")"},
      {"sandbox.home = true", "home: expected a string"},
      {"sandbox = {home = 'private', readable = ['~/']}", "home: cannot be private while"},
      {"sandbox.protected = ['/etc']", "must be relative to the project"},
      {"sandbox.protected = ['**/']", "must be relative to the project"},
      {"sandbox.protected = ['a/../../b']", "through .."},
      {"sandbox.protected = ['*.sh']", "only in a leading **/"},
      {"sandbox.protected = ['@all']", "there is @usual"},
      {"limits.memory = 'lots'", "limits.memory: "},
      {"limits.memory = 512", "limits.memory: must be from 1M"},
      {"limits.timeout = 1.5", "timeout: must be a string such as"},
      {"limits.tasks = -1", "tasks: must be a whole number"},
      {"unit_prefix = 'a/b'", "must be 1 to 32"},
      {"[profiles.'A b']", "profiles.A b: must be 1 to 32"},
      {"directories = ['work']", "must start with /"},
      {"directories = ['/srv/*']", "without *"},
      {"directories = ['/srv/../etc']", "through .."},
      {"directories = []", "is empty"},
      {R"(directories = ["/a\u0000D/"])", "must not hold a NUL"},
      {"programs = ['/bin/ls']", "needs an `environment` list"},
      {"environment = ['A=b']", "not a variable's name"},
      {"allow = ['alice']\nrun_as = 'root'", "p.toml:3: profiles.a.run_as: cannot be root"},
      {"run_as = 'bob'", "name its callers"},
      {"run_as = 'bob'\ndefault_for = ['*']", "name its callers"},
      {"confine = ['x']\n[profiles.b]\nconfine = ['x']", "also in profiles.a.confine"},
      {"[quotas]\nsessions_per_host = 4097", "p.toml:3: quotas.sessions_per_host: 4097 sessions"},
      {"quotas.sessions_per_host = 4001", "FileDescriptorStoreMax=8192 it holds 4000"},
      {"recording.max_size = '2G'", "max_size: must be from 64K to 512M"},
  };
  for (const auto& [text, message] : faults) {
    const absl::Status status = Parse("[profiles.a]\n" + text).status();
    EXPECT_EQ(ReasonOf(status), wire::Error::BROKEN_POLICY) << text;
    EXPECT_PRED_FORMAT2(testing::IsSubstring, message, std::string(status.message()));
  }
}

TEST(PolicyParser, RefusesWhatItCouldNotServe) {
  EXPECT_EQ(Parse("").status().message(), "p.toml:1: profiles: there must be at least one");
  EXPECT_EQ(Parse("version = 2\n[profiles.a]").status().message(),
            "p.toml:1: version: this ptyd reads version 1");
  EXPECT_FALSE(ParsePolicy("[profiles.a]", "p.toml", 100).ok());
  EXPECT_TRUE(ParsePolicy("[profiles.a]", "p.toml", 0).ok());
}

}  // namespace
}  // namespace ptyd
