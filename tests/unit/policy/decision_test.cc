#include "supervisor/daemon/access/spawn/decision.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>

#include "proto/errors.h"
#include "proto/features.h"
#include "supervisor/daemon/access/accounts/pam_limits.h"
#include "supervisor/daemon/access/problems.h"
#include "supervisor/daemon/access/spawn/profile_choice.h"
#include "supervisor/daemon/session/caller_process.h"
#include "tests/unit/policy/scratch.h"

namespace ptyd {
namespace {

using Variables = std::vector<std::string>;

constexpr gid_t kStaff = 50;
constexpr gid_t kAgents = 51;
constexpr gid_t kPtyd = 52;

// alice is in ptyd and agents; bob in no group. Asking about "down" fails.
class FakeAccounts : public Accounts {
 public:
  absl::StatusOr<std::optional<Account>> UserById(uid_t uid) const override {
    return Find(&Account::uid, uid);
  }
  absl::StatusOr<std::optional<Account>> UserByName(const std::string& name) const override {
    if (name == "down") return absl::UnavailableError("no directory server");
    return Find(&Account::name, name);
  }
  absl::StatusOr<std::optional<gid_t>> GroupByName(const std::string& name) const override {
    return groups_.contains(name) ? std::optional(groups_.at(name)) : std::nullopt;
  }
  absl::StatusOr<std::vector<gid_t>> GroupsOf(const Account& account) const override {
    return account.name == "alice" ? std::vector{kPtyd, kAgents} : std::vector{account.gid};
  }

 private:
  template <typename Key>
  std::optional<Account> Find(Key Account::*field, const Key& key) const {
    const auto found = std::ranges::find(users_, key, field);
    return found != users_.end() ? std::optional(*found) : std::nullopt;
  }

  std::vector<Account> users_ = {{"toor", 0, 0, "/root", "/bin/sh"},
                                 {"alice", 1000, 1000, "/home/alice", "/bin/sh"},
                                 {"bob", 1001, 1001, "/home/bob", "/bin/zsh"}};
  std::map<std::string, gid_t> groups_ = {{"staff", kStaff}, {"agents", kAgents}, {"ptyd", kPtyd}};
};

class DecisionTest : public testing::Test {
 protected:
  DecisionTest() {
    spawn_.add_argv("true");
    spawn_.set_cwd("/srv/app");
  }

  static Policy PolicyOf(const std::string& profiles) {
    return ParsePolicy("[profiles]\n" + profiles, "p.toml", 0).value();
  }

  absl::StatusOr<Grant> Decide(const std::string& profiles) {
    return DecideSpawn(PolicyOf(profiles), setup_, caller_, spawn_);
  }

  // The profile granted, or the refusal.
  std::string Verdict(const std::string& profiles, const std::string& wanted = "") {
    spawn_.set_profile(wanted);
    const absl::StatusOr<Grant> grant = Decide(profiles);
    return grant.ok() ? grant->profile : std::string(grant.status().message());
  }

  LaunchRecord RecordFor(const std::string& profiles) {
    return DecodeLaunchRecord(Decide(profiles).value().launch_record).value_or(LaunchRecord());
  }

  FakeAccounts accounts_;
  DaemonSetup setup_{.features = {feature::kMemoryLimit, feature::kSandbox},
                     .accounts = &accounts_};
  Credentials caller_{.uid = 1000, .gid = 1000, .groups = {kStaff}};
  wire::Spawn spawn_;
};

TEST_F(DecisionTest, TheMostParticularDefaultWins) {
  const std::string by_group = "a.default_for = ['*']\nb.default_for = ['@staff']\n";
  EXPECT_EQ(Verdict(by_group), "b");
  EXPECT_EQ(Verdict(by_group + "c.default_for = ['alice']"), "c");
  EXPECT_EQ(Verdict(by_group + "c.default_for = ['bob']"), "b");
  EXPECT_EQ(Verdict(by_group + "c.default_for = ['@1000']"),
            "the policy is ambiguous: you are in both profiles.b.default_for and "
            "profiles.c.default_for");
  EXPECT_EQ(Verdict("a.allow = ['*']"), "you have no default profile; name one of: a");
}

TEST_F(DecisionTest, ExplainsWhatWouldHappenToAHost) {
  const auto explain = [this](const std::string& sandbox, const std::string& host) {
    spawn_.set_reach(host);
    const wire::Explanation said =
        ExplainSpawn(PolicyOf("a.default_for = ['*']\n" + sandbox), setup_, caller_, spawn_);
    if (said.has_refusal()) return "refused: " + said.refusal().message();
    const auto found = std::ranges::find_if(said.findings(), [](const auto& finding) {
      return finding.text().starts_with("registry.npmjs.org");
    });
    return found == said.findings().end() ? "nothing" : found->text();
  };
  EXPECT_EQ(explain("a.sandbox.hosts = ['@npm']", "Registry.npmjs.org"),
            "registry.npmjs.org:443 is allowed by \"@npm\"");
  EXPECT_EQ(explain("a.sandbox.unlisted = 'ask'", "registry.npmjs.org:22"),
            "registry.npmjs.org:22 waits up to 1min for a person's answer, as it is not in hosts");
  EXPECT_EQ(explain("a.sandbox.denied_hosts = ['*.test']", "a.test:80"),
            "refused: a.test:80 is denied by \"*.test\" (profiles.a.sandbox.denied_hosts)");
  EXPECT_EQ(explain("", "registry.npmjs.org"),
            "registry.npmjs.org:443 is not restricted: the command has the host's network");
  EXPECT_EQ(explain("", "https://a.test/"),
            "refused: \"https://a.test/\" is a URL; write only its host: \"a.test\"");
}

TEST_F(DecisionTest, ANamedProfileNeedsTheCallerInAList) {
  EXPECT_EQ(Verdict("a.allow = ['1000']", "a"), "a");
  EXPECT_EQ(Verdict("a.allow = ['@staff']", "a"), "a");
  EXPECT_EQ(Verdict("a.allow = ['bob', 'ghost', '@agents']", "a"),
            "you may not use the profile a (profiles.a.allow)");
  EXPECT_EQ(Verdict("a.allow = ['*']", "b"), "there is no profile \"b\"; there are: a");
}

TEST_F(DecisionTest, ConfinementHoldsEvenIfTheProcessLacksTheGroup) {
  const std::string profiles = "a.default_for = ['alice']\nb.confine = ['@agents']";
  EXPECT_EQ(Verdict(profiles), "b");
  EXPECT_EQ(Verdict(profiles, "b"), "b");
  EXPECT_EQ(Verdict(profiles, "a"), "you are confined to the profile b (profiles.b.confine)");
}

TEST_F(DecisionTest, ProblemsNameEachLimitThatCannotBeEnforced) {
  const std::vector<std::string> problems = FindProblems(
      PolicyOf("a.limits = {memory = '1G', timeout = '1s'}\nb.shared_limits.tasks = 9"),
      setup_.features, accounts_);
  ASSERT_EQ(problems.size(), 1);
  EXPECT_TRUE(problems[0].ends_with("(profiles.b.shared_limits.tasks)"));
}

TEST_F(DecisionTest, AnAccountsLimitsAreReadAsPamReadsThem) {
  const auto limits_in = [&](std::string_view text) {
    return FindAccountLimits(text, {"alice", 1000, 1000}, accounts_).value();
  };
  const AccountLimits limits = limits_in(
      "@:51 hard nice -5\n@51:51 hard nproc 1\n999:1001 hard as 99999999999999999999\n"
      "alice hard core -1\n* hard rss\n@ghosts hard rss 1\n#* hard rss 1\n* - nonewprivs 1");
  const std::map<int, rlim_t> expected = {
      {RLIMIT_NICE, 25}, {RLIMIT_AS, RLIM_INFINITY}, {RLIMIT_CORE, RLIM_INFINITY}};
  EXPECT_EQ(limits.hard, expected);
  EXPECT_TRUE(limits.soft.empty());
  EXPECT_TRUE(limits.no_new_privileges);
  EXPECT_TRUE(limits_in("* hard nofile 9\n@agents -").hard.empty());
  EXPECT_EQ(limits_in("* hard nofile 9\nbob -").hard.size(), 1);
}

TEST_F(DecisionTest, AnAccountsBanOnNewPrivilegesHoldsForAnOrdinaryCaller) {
  const Scratch scratch;
  setup_.limits_directory = scratch.path();
  caller_.pid = getpid();
  caller_.when_connected = std::make_shared<CallerProcess>(CallerProcess{.ordinary = true});
  EXPECT_FALSE(Decide("a.default_for = ['*']").value().no_new_privileges);
  std::ofstream(scratch.path() + "/limits.conf") << "alice - nonewprivs 1\n";
  EXPECT_TRUE(Decide("a.default_for = ['*']").value().no_new_privileges);
}

TEST_F(DecisionTest, AFailedLookUpFreesNobody) {
  EXPECT_EQ(Verdict("a.default_for = ['*']\nb.confine = ['down']"), "no directory server");
}

TEST_F(DecisionTest, AConfinedGroupThatIsNotFoundFreesNobodyButRoot) {
  const std::string profiles = "a.default_for = ['*']\nb.confine = ['@ghosts']";
  EXPECT_EQ(Verdict(profiles),
            "profiles.b.confine: \"@ghosts\" is not known on this host, so nobody who might be in "
            "it can spawn");
  EXPECT_EQ(Verdict(profiles + "\nc.confine = ['alice']"), "c");
  caller_.uid = 0;
  EXPECT_EQ(Verdict(profiles), "a");
}

TEST_F(DecisionTest, AGrantHoldsNoFieldThatWasNotChecked) {
  ASSERT_TRUE(spawn_.mutable_limits()->ParseFromString("\x78\x01"));  // Field 15.
  EXPECT_EQ(Decide("a.default_for = ['*']").value().limits.ByteSizeLong(), 0);
}

TEST_F(DecisionTest, UnknownNamesAreWarnedOf) {
  EXPECT_EQ(
      FindUnknownNames(PolicyOf("a.confine = ['alcie', '@staff', '*']"), accounts_),
      Variables{"profiles.a.confine: \"alcie\" is not known on this host, and matches nobody"});
}

TEST_F(DecisionTest, ARequestMayOnlyLowerACeiling) {
  const std::string profile = "a = {default_for = ['*'], limits = {timeout = '1h', memory = '1G'}}";
  spawn_.mutable_limits()->set_memory_bytes(kMiB);
  const wire::Limits limits = Decide(profile).value().limits;
  EXPECT_EQ(limits.memory_bytes(), kMiB);
  EXPECT_EQ(limits.timeout_ms(), 3'600'000);
  spawn_.mutable_limits()->set_memory_bytes(2048 * kMiB);
  EXPECT_EQ(Verdict(profile), "memory 2G is above the ceiling of 1G (profiles.a.limits.memory)");
  EXPECT_EQ(Verdict("a = {default_for = ['*'], shared_limits.memory = '1G'}"),
            "memory 2G is above the ceiling of 1G (profiles.a.shared_limits.memory)");
}

TEST_F(DecisionTest, WhatCannotBeEnforcedIsRefused) {
  setup_.features.clear();
  for (const std::string rule :
       {"limits.tasks = 9", "shared_limits.cpu_percent = 9", "sandbox = {}"}) {
    EXPECT_EQ(ReasonOf(Decide("a = {default_for = ['*'], " + rule + "}").status()),
              wire::Error::UNSUPPORTED);
  }
  spawn_.mutable_limits()->set_memory_bytes(kMiB);
  EXPECT_EQ(ReasonOf(Decide("a.default_for = ['*']").status()), wire::Error::UNSUPPORTED);
}

TEST_F(DecisionTest, TellsCredentialsFromOtherVariables) {
  const Variables plain = {"PWD=/srv",
                           "OLDPWD=/",
                           "TOKENIZERS_PARALLELISM=1",
                           "MAX_THINKING_TOKENS=9",
                           "GIT_AUTHOR_NAME=A",
                           "KEYTIMEOUT=1",
                           "PATH=/a@b:/c",
                           "PROXY_BYPASS=a",
                           "UPSTREAM=ssh://git@example.org:22/a",
                           "TERM=vt100"};
  for (const std::string& variable : plain) spawn_.add_env(variable);
  for (const char* variable :
       {"GH_TOKEN=x", "OPENAI_API_KEY=x", "AWS_SECRET_ACCESS_KEY=x", "PGPASSWORD=x", "DB_PASS=x",
        "MYSQL_PWD=x", "npm_config__authToken=x", "npm_config_//example.org/:_auth=x",
        "GOOGLE_APPLICATION_CREDENTIALS=x", "DATABASE_URL=postgres://me:word@db/a", "A=ghp_x",
        "B=-----BEGIN OPENSSH PRIVATE KEY-----", "GITHUB_TOKEN2=x"}) {
    spawn_.add_env(variable);
  }
  EXPECT_EQ(RecordFor("a = {default_for = ['*'], secret_environment = []}").env, plain);
  EXPECT_EQ(RecordFor("a.default_for = ['*']").env.size(), spawn_.env_size());
}

TEST_F(DecisionTest, ACredentialPassesIfTheProfileOrTheCallerNamesIt) {
  for (const char* variable : {"A_KEY=1", "B_KEY=2", "C_KEY=3", "D_KEY=4", "E_KEY=5", "TERM=t"})
    spawn_.add_env(variable);
  spawn_.add_named_variables("C_KEY");
  spawn_.add_named_variables("E_KEY");
  const std::string profile =
      "a = {default_for = ['*'], secret_environment = ['A_*'], environment = ['*', 'B_KEY'], "
      "unset_environment = ['E_KEY'], sandbox.project = 'repository'}";
  Variables passed = RecordFor(profile).env;
  std::erase_if(passed, [](const std::string& variable) { return variable[1] != '_'; });
  EXPECT_EQ(passed, (Variables{"A_KEY=1", "B_KEY=2", "C_KEY=3"}));
  const wire::Explanation explanation = ExplainSpawn(PolicyOf(profile), setup_, caller_, spawn_);
  EXPECT_TRUE(explanation.repository_sandbox());
  EXPECT_EQ(std::ranges::count(explanation.findings(), "drops D_KEY, unless named",
                               &wire::Explanation::Finding::text),
            1);
}

TEST_F(DecisionTest, FiltersTheEnvironment) {
  for (const char* variable : {"LC_ALL=C", "LD_PRELOAD=x", "PATH=/p", "A=1"})
    spawn_.add_env(variable);
  EXPECT_EQ(RecordFor("a.default_for = ['*']").env,
            (Variables{"LC_ALL=C", "LD_PRELOAD=x", "PATH=/p", "A=1", "TERM=xterm-256color"}));
  EXPECT_EQ(RecordFor("[profiles.a]\ndefault_for = ['*']\nenvironment = ['L*', 'A', 'PATH']\n"
                      "unset_environment = ['LD_*']\nset_environment = {A = '2'}")
                .env,
            (Variables{"LC_ALL=C", "PATH=/p", "A=2", "HOME=/home/alice", "LOGNAME=alice",
                       "SHELL=/bin/sh", "TERM=xterm-256color", "USER=alice"}));
}

TEST_F(DecisionTest, AnEnvironmentListLetsPagersBeTurnedOff) {
  for (const char* variable : {"PAGER=cat", "GIT_PAGER=sh", "MANPAGER=cat", "EDITOR=cat"})
    spawn_.add_env(variable);
  EXPECT_EQ(
      RecordFor("a = {default_for = ['*'], environment = [], unset_environment = ['MAN*']}").env,
      (Variables{"PAGER=cat", "HOME=/home/alice", "LOGNAME=alice",
                 "PATH=/usr/local/bin:/usr/bin:/bin", "SHELL=/bin/sh", "TERM=xterm-256color",
                 "USER=alice"}));
}

TEST_F(DecisionTest, AnotherAccountStartsFromNothing) {
  spawn_.add_env("PATH=/home/alice/bin");
  spawn_.set_umask(0);
  const LaunchRecord record = RecordFor("a = {default_for = ['alice'], run_as = 'bob'}");
  EXPECT_EQ(record.env,
            (Variables{"HOME=/home/bob", "LOGNAME=bob", "PATH=/usr/local/bin:/usr/bin:/bin",
                       "SHELL=/bin/zsh", "TERM=xterm-256color", "USER=bob"}));
  EXPECT_EQ(record.umask, 022);
  EXPECT_EQ(record.rules.home, "/home/bob");
}

TEST_F(DecisionTest, SomeAccountsAreNeverLent) {
  for (const std::string account : {"toor", "00", "alice", "ghost"}) {
    EXPECT_TRUE(Verdict("a = {default_for = ['alice'], run_as = '" + account + "'}")
                    .starts_with("cannot run as " + account));
  }
}

TEST_F(DecisionTest, AUsersOwnDaemonServesNobodyElse) {
  setup_.only_uid = 1000;
  EXPECT_EQ(ReasonOf(Decide("a = {default_for = ['alice'], run_as = 'bob'}").status()),
            wire::Error::UNSUPPORTED);
  caller_.uid = 0;
  EXPECT_EQ(Verdict("a.default_for = ['*']"), "this ptyd serves only uid 1000");
}

TEST_F(DecisionTest, OnlyAUsersOwnDaemonServesAUidWithNoAccount) {
  caller_.uid = 4242;
  EXPECT_EQ(Verdict("a.default_for = ['*']"), "uid 4242 has no account");
  setup_.only_uid = 4242;
  EXPECT_EQ(Verdict("a.default_for = ['*']"), "a");
}

}  // namespace
}  // namespace ptyd
