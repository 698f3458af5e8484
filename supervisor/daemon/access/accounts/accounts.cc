#include "supervisor/daemon/access/accounts/accounts.h"

#include <grp.h>
#include <pwd.h>

#include <cerrno>

#include "proto/errors.h"
#include "proto/limits.h"

namespace ptyd {
namespace {

// A group's entry lists all its members.
constexpr size_t kMaxEntryBytes = 16 * kMiB;
constexpr int kUsualGroupCount = 64;

Account FromEntry(const passwd& user) {
  return {user.pw_name, user.pw_uid, user.pw_gid, user.pw_dir, user.pw_shell};
}

gid_t FromEntry(const group& entry) { return entry.gr_gid; }

// Calls one of getpwnam_r's family, with ever more room.
template <typename Result, typename Key, typename Entry>
absl::StatusOr<std::optional<Result>> LookUp(int (*get)(Key, Entry*, char*, size_t, Entry**),
                                             Key key) {
  int error = ERANGE;
  for (size_t size = 4 * kKiB; error == ERANGE && size <= kMaxEntryBytes; size *= 4) {
    std::vector<char> buffer(size);
    Entry entry{};
    Entry* found = nullptr;
    error = get(key, &entry, buffer.data(), buffer.size(), &found);
    if (found != nullptr) return std::optional<Result>(FromEntry(entry));
  }
  if (error == 0 || error == ENOENT) return std::optional<Result>();
  return WithReason(wire::Error::UNAVAILABLE, ErrnoError(error, "cannot read the user database"));
}

class LibcAccounts : public Accounts {
 public:
  absl::StatusOr<std::optional<Account>> UserById(uid_t uid) const override {
    return LookUp<Account>(getpwuid_r, uid);
  }

  absl::StatusOr<std::optional<Account>> UserByName(const std::string& name) const override {
    return LookUp<Account>(getpwnam_r, name.c_str());
  }

  absl::StatusOr<std::optional<gid_t>> GroupByName(const std::string& name) const override {
    return LookUp<gid_t>(getgrnam_r, name.c_str());
  }

  absl::StatusOr<std::vector<gid_t>> GroupsOf(const Account& account) const override {
    std::vector<gid_t> groups;
    int count = kUsualGroupCount;
    // A call that lacks room says how much it needs.
    while (static_cast<size_t>(count) > groups.size()) {
      groups.resize(static_cast<size_t>(count));
      if (getgrouplist(account.name.c_str(), account.gid, groups.data(), &count) < 0) continue;
      groups.resize(static_cast<size_t>(count));
      return groups;
    }
    return MakeError(wire::Error::UNAVAILABLE, "cannot list the groups of " + account.name);
  }
};

}  // namespace

const Accounts& SystemAccounts() {
  static const LibcAccounts accounts;
  return accounts;
}

}  // namespace ptyd
