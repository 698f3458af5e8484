#pragma once

#include <cstddef>
#include <string>

#include "supervisor/daemon/access/policy/policy.h"

namespace ptyd {

const char* SystemPolicyPath();
// policy/policy.toml, as built in.
const char* ShippedPolicyText();

// Where a user's own daemon looks. Empty if the user has no home.
std::string UserPolicyPath();

enum class PolicyOwner : uint8_t { kRoot, kAnyone };

absl::StatusOr<Policy> LoadPolicy(const std::string& path, PolicyOwner owner,
                                  size_t fd_store_capacity);

}  // namespace ptyd
