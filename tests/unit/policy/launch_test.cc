#include <gtest/gtest.h>

#include "supervisor/helpers/launch/release_0_1.h"
#include "supervisor/ipc/launch_record.h"
#include "supervisor/ipc/launch_rules.h"
#include "supervisor/ipc/rule_path.h"
#include "tests/unit/policy/scratch.h"

namespace ptyd {
namespace {

LaunchRecord FullRecord() {
  return {.argv = {"sh", "", ".", "a\nb\xff"},
          .env = {"A=1", "B="},
          .cwd = "/srv",
          .cwd_identity = {{UINT64_MAX, 7}},
          .umask = 077,
          .profile = "p",
          .rules = {.home = "/home/alice",
                    .directories = {"~/a", "/b"},
                    .programs = {"/bin/sh"},
                    .sandbox = {{true, false, {"/r"}, {"/w"}, {"/h"}}}},
          .inheritance = {.limits = {{RLIMIT_CPU, {0, 1}}, {RLIMIT_AS, {2, RLIM_INFINITY}}},
                          .only_lower = true,
                          .niceness = -3,
                          .login_uid = 0},
          .trial = true};
}

TEST(LaunchRecord, SurvivesEncoding) {
  for (const LaunchRecord& record : {FullRecord(), LaunchRecord{.argv = {""}, .cwd = "/"}}) {
    EXPECT_TRUE(DecodeLaunchRecord(EncodeLaunchRecord(record)) == record);
  }
}

TEST(LaunchRecord, NoTruncationIsAcceptedSinceItWouldDropRules) {
  const std::string bytes = EncodeLaunchRecord(FullRecord());
  for (size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_FALSE(DecodeLaunchRecord(bytes.substr(0, size))) << size;
  }
}

TEST(LaunchRecord, AnotherVersionOrAnUnknownFieldIsRefused) {
  std::string bytes = EncodeLaunchRecord(FullRecord());
  EXPECT_FALSE(DecodeLaunchRecord(std::string(bytes).replace(bytes.find('2'), 1, "3")));
  const std::string fields = bytes.substr(kLaunchRecordVersion.size() + sizeof(uint32_t));
  const std::string version(kLaunchRecordVersion);
  EXPECT_TRUE(DecodeLaunchRecord(version + ipc::Encode(fields)));
  EXPECT_FALSE(DecodeLaunchRecord(version + ipc::Encode(fields + ipc::Encode(true))));
}

TEST(LaunchRecord, OneThatTheFirstReleaseQueuedIsUnderstood) {
  constexpr char kBytes[] = "ptyd-launch 1\natrue\0eA=1\0c/srv\0u18\0pbox\0h/home/a\0S\0H/h\0.";
  const LaunchRecord expected{.argv = {"true"},
                              .env = {"A=1"},
                              .cwd = "/srv",
                              .profile = "box",
                              .rules = {.home = "/home/a", .sandbox = {{.hidden = {"/h"}}}}};
  EXPECT_TRUE(release_0_1::DecodeLaunchRecord({kBytes, sizeof kBytes - 1}) == expected);
}

TEST(LaunchRecord, EveryFieldOfTheFirstReleaseIsUnderstoodAndNoOther) {
  constexpr char kBytes[] =
      "ptyd-launch 1\nash\0a\0a.\0aa\nb\xff\0eA=1\0eB=\0c/srv\0d18446744073709551615\0i7\0u63\0pp\0"
      "h/home/alice\0D~/a\0D/b\0P/bin/sh\0S\0N\0L\0R/r\0W/w\0H/h\0.";
  std::string bytes(kBytes, sizeof kBytes - 1);
  LaunchRecord expected = FullRecord();
  expected.inheritance = {};
  expected.trial = false;
  EXPECT_TRUE(release_0_1::DecodeLaunchRecord(bytes) == expected);
  for (size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_FALSE(release_0_1::DecodeLaunchRecord(bytes.substr(0, size))) << size;
  }
  bytes.insert(bytes.size() - 1, std::string("Z\0", 2));
  EXPECT_FALSE(release_0_1::DecodeLaunchRecord(bytes));
}

TEST(RulePaths, MissingIsToldFromCannotLook) {
  namespace fs = std::filesystem;
  const Scratch home;
  fs::permissions(home.path(), fs::perms::all);
  fs::create_directories(home.path() + "/a/b");
  fs::create_symlink("a/b/..", home.path() + "/up");
  fs::create_symlink("loop", home.path() + "/loop");
  fs::create_symlink("nowhere", home.path() + "/dangling");
  const auto resolve = [&](const std::string& entry, Links links = Links::kAll) {
    return ResolveRulePath(entry, home.path(), links);
  };
  EXPECT_EQ(resolve("~/up/b").state, RulePath::kFound);
  EXPECT_EQ(resolve("~/up/b").path, home.path() + "/a/b");
  EXPECT_EQ(resolve("~/up/b", Links::kRoots).state, RulePath::kUsersLink);
  EXPECT_EQ(resolve("~/dangling", Links::kRoots).state, RulePath::kUsersLink);
  for (const char* entry : {"~/a/none/x", "~/dangling", "/dev/null/x"}) {
    EXPECT_EQ(resolve(entry).state, RulePath::kMissing) << entry;
  }
  for (const auto& [name, error] :
       {std::pair(std::string("loop"), ELOOP), std::pair(std::string(256, 'x'), ENAMETOOLONG)}) {
    EXPECT_EQ(resolve("~/" + name).state, RulePath::kUnknown);
    EXPECT_EQ(resolve("~/" + name).error, error);
  }
}

TEST(LaunchRules, WithinMeansWholeComponents) {
  EXPECT_TRUE(IsWithin("/srv", "/srv"));
  EXPECT_TRUE(IsWithin("/srv/a", "/srv"));
  EXPECT_TRUE(IsWithin("/srv", "/"));
  EXPECT_FALSE(IsWithin("/srv2", "/srv"));
  EXPECT_FALSE(IsWithin("/", "/srv"));
}

TEST(LaunchRules, FollowsOnlyRootsLinks) {
  namespace fs = std::filesystem;
  EXPECT_EQ(ResolveRulePath("/bin//./sh", "", Links::kRoots).path, fs::canonical("/bin/sh"));
  const Scratch home;
  fs::permissions(home.path(), fs::perms::all);
  fs::create_symlink("/etc", home.path() + "/work");
  EXPECT_EQ(ResolveRulePath("~/work/", home.path(), Links::kRoots).path, home.path() + "/work");
  EXPECT_TRUE(CheckDirectory({.home = home.path(), .directories = {"~/work"}}, "/etc"));
}

TEST(LaunchRules, ASandboxRefusesDirectoriesThatWouldUndoIt) {
  const LaunchRules rules{.home = "/srv/homes/alice", .sandbox = {{.hidden = {"~/secret"}}}};
  for (const char* directory :
       {"/", "/srv", "/srv/homes", "/srv/homes/alice", "/srv/homes/alice/.ssh",
        "/srv/homes/alice/.config/app", "/srv/homes/alice/secret/x", "/home", "/tmp", "/run/user/1",
        "/dev/shm", "/proc/1", "/sys/fs/cgroup"}) {
    EXPECT_TRUE(CheckDirectory(rules, directory)) << directory;
  }
  for (const char* directory :
       {"/srv/app", "/srv/homes/alice/app", "/srv/homes/alice/app/.git", "/tmp/app", "/running"}) {
    EXPECT_FALSE(CheckDirectory(rules, directory)) << directory;
  }
}

}  // namespace
}  // namespace ptyd
