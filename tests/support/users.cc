#include "tests/support/users.h"

#include <grp.h>
#include <pwd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "tests/support/check.h"

namespace ptyd::test {
namespace {

constexpr int kMostGroups = 64;

Account ThisThreadsAccount() {
  std::vector<gid_t> groups(kMostGroups);
  groups.resize(static_cast<size_t>(getgroups(kMostGroups, groups.data())));
  return {.uid = geteuid(), .gid = getegid(), .groups = groups};
}

}  // namespace

Account LookUp(const std::string& user) {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> strings{};
  getpwnam_r(user.c_str(), &entry, strings.data(), strings.size(), &found);
  if (found == nullptr) Abandon("no user " + user + "; system tests run inside tests/testbed");
  int count = kMostGroups;
  std::vector<gid_t> groups(kMostGroups);
  getgrouplist(user.c_str(), entry.pw_gid, groups.data(), &count);
  groups.resize(static_cast<size_t>(count));
  return {user, entry.pw_uid, entry.pw_gid, groups, entry.pw_dir};
}

// The C library's wrappers would change every thread.
bool Become(const Account& account, bool for_good) {
  return syscall(SYS_setresuid, 0, 0, 0) == 0 &&
         syscall(SYS_setgroups, account.groups.size(), account.groups.data()) == 0 &&
         syscall(SYS_setresgid, account.gid, account.gid, account.gid) == 0 &&
         syscall(SYS_setresuid, account.uid, account.uid, for_good ? account.uid : 0) == 0;
}

ActAs::ActAs(const std::string& user) : before_(ThisThreadsAccount()) {
  if (!Become(LookUp(user), /*for_good=*/false)) Abandon("cannot become " + user);
}

ActAs::~ActAs() {
  if (!Become(before_, /*for_good=*/false)) std::abort();
}

}  // namespace ptyd::test
