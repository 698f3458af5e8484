#pragma once

#include <sys/types.h>

#include <set>
#include <string>

namespace ptyd {

// The sandboxes whose requests for hosts one caller may answer.
struct Answerable {
  uid_t caller = 0;
  // Profiles without `approvers`, where each user answers for their own sandboxes.
  std::set<std::string> own;
  // Profiles whose `approvers` include the caller.
  std::set<std::string> everybodys;

  bool Includes(uid_t user, const std::string& profile) const {
    return caller == 0 || everybodys.contains(profile) || (user == caller && own.contains(profile));
  }
};

}  // namespace ptyd
