#pragma once

#include <string>
#include <vector>

#include "base/socket.h"
#include "supervisor/daemon/access/accounts/accounts.h"
#include "supervisor/daemon/access/policy/policy.h"

// Finds which profile a caller gets, by matching the names in a policy with the user database.
// A `confine` entry comes first, then the profile that was asked for, then `default_for`.
// Every function here can block.
namespace ptyd {

struct ProfileChoice {
  const Profile* profile = nullptr;
  // The list that lets the caller use it, and the entry there.
  std::string rule;
  std::string entry;
};

// `wanted` is empty for the caller's default.
absl::StatusOr<ProfileChoice> ChooseProfile(const Policy& policy, const Accounts& accounts,
                                            const Credentials& caller, const std::string& wanted);

absl::StatusOr<Answerable> MatchApprovers(const Policy& policy, const Accounts& accounts,
                                          const Credentials& caller);

// The profile's `run_as`, unless that account is root or can reach the daemon's socket.
absl::StatusOr<Account> FindRunAsAccount(const Profile& profile, const Accounts& accounts);

// Warnings about names that match no account. They are not errors, because accounts come and go
// and a directory server can be down.
std::vector<std::string> FindUnknownNames(const Policy& policy, const Accounts& accounts);

}  // namespace ptyd
