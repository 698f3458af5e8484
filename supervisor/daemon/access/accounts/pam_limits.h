#pragma once

#include <sys/resource.h>

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/status.h"
#include "supervisor/daemon/access/accounts/accounts.h"

// The limits that pam_limits gives an account when it logs in. The module can only apply them to
// the process that loads it, which must be root's to raise any. So ptyd reads the same files, which
// are root's own, by the rules of limits.conf(5).
namespace ptyd {

// What the files do not mention is absent. The maps are by RLIMIT_ number, in setrlimit's units.
struct AccountLimits {
  std::map<int, rlim_t> soft;
  std::map<int, rlim_t> hard;
  std::optional<int> niceness;
  bool no_new_privileges = false;
};

// limits.conf and limits.d/*.conf in `directory`, joined. One that cannot be read is an error.
absl::StatusOr<std::string> ReadLimitsFiles(const std::string& directory);

// Like pam_limits, it skips a line that it does not understand. `account` is not root.
absl::StatusOr<AccountLimits> FindAccountLimits(std::string_view text, const Account& account,
                                                const Accounts& accounts);

}  // namespace ptyd
