#include <gtest/gtest.h>

#include "supervisor/launch/record.h"
#include "supervisor/launch/rules.h"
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
                    .sandbox = {{true, false, {"/r"}, {"/w"}, {"/h"}}}}};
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
  EXPECT_FALSE(DecodeLaunchRecord(std::string(bytes).replace(bytes.find('1'), 1, "2")));
  EXPECT_FALSE(DecodeLaunchRecord(bytes.insert(bytes.size() - 1, std::string("Z\0", 2))));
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
  EXPECT_EQ(ResolveRulePath("/bin//./sh", ""), fs::canonical("/bin/sh"));
  const Scratch home;
  fs::permissions(home.path(), fs::perms::all);
  fs::create_symlink("/etc", home.path() + "/work");
  EXPECT_EQ(ResolveRulePath("~/work/", home.path()), home.path() + "/work");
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
