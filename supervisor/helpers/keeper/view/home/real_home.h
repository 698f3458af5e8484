#pragma once

#include <optional>
#include <string>
#include <vector>

namespace ptyd {

// The user's real home, from which a sandbox is given things that no rule names.
struct RealHome {
  // Without links.
  std::string path;
  // The profile's `writable` paths.
  std::vector<std::string> writable;

  // Where `entry`, an absolute path, leads or would lead. People link their dot-directories to
  // other disks, so a link is followed, unless it lies where a sandbox could have put it.
  std::optional<std::string> Follow(const std::string& entry) const;
};

}  // namespace ptyd
