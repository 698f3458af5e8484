#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "base/status.h"

namespace ptyd {

struct Account {
  std::string name;
  uid_t uid = 0;
  gid_t gid = 0;
  std::string home;
  std::string shell;
};

// The user database. Any call can block for long. "There is none" is an answer; an error means that
// the database could not say, which must never be taken for one.
class Accounts {
 public:
  virtual ~Accounts() = default;

  virtual absl::StatusOr<std::optional<Account>> UserById(uid_t uid) const = 0;
  virtual absl::StatusOr<std::optional<Account>> UserByName(const std::string& name) const = 0;
  virtual absl::StatusOr<std::optional<gid_t>> GroupByName(const std::string& name) const = 0;
  virtual absl::StatusOr<std::vector<gid_t>> GroupsOf(const Account& account) const = 0;
};

// The C library's.
const Accounts& SystemAccounts();

}  // namespace ptyd
