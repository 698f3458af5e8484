#pragma once

#include <cstdint>
#include <string>
#include <vector>

// A profile names files by path, and the user whom it binds can often change what a path leads to:
// by putting a link in its place, or by taking away the right to look. So every path in a rule goes
// through ResolveRulePath, which says what it could find out and what it could not.
namespace ptyd {

// Which symbolic links are followed.
enum class Links : uint8_t {
  // For a rule that gives something: only those that nobody but root can have made. So /bin may
  // lead to /usr/bin, but a user gains nothing by putting a link in the place of ~/work.
  kRoots,
  // For a rule that takes something away.
  kAll,
};

struct RulePath {
  enum State : uint8_t {
    kFound,
    kMissing,
    // The last of `steps` is somebody else's directory, which this user may not enter.
    kBarred,
    // The last of `steps` is a link that was not followed.
    kUsersLink,
    // There is no telling what is there, and `error` says why. Never take this for kMissing.
    kUnknown,
  };

  State state = kFound;
  int error = 0;
  // Absolute, with no "." or "..". Past the last of `steps` it is as the rule wrote it.
  std::string path;
  // The real path of each directory, link and file that was reached, in order.
  std::vector<std::string> steps;
};

// `entry` is absolute, or starts with "~" for `home`. Call it before entering a user namespace, in
// which root's files no longer look like root's.
RulePath ResolveRulePath(const std::string& entry, const std::string& home, Links links);

std::string ExpandHome(const std::string& entry, const std::string& home);

}  // namespace ptyd
