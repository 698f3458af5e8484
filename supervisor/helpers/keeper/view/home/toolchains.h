#pragma once

#include <map>
#include <string>
#include <vector>

#include "supervisor/helpers/keeper/view/home/real_home.h"

namespace ptyd {

// The programs that are installed in a real home. Only what they need in order to run is listed, so
// their caches and settings are the sandbox's own, and their tokens stay out.
struct Toolchains {
  // Real paths, by where programs look for them. The two differ if the user has made a link.
  std::map<std::string, std::string> places;
  // The real paths of files with tokens that lie in or beside those.
  std::vector<std::string> secrets;
};

Toolchains FindToolchains(const RealHome& home);

}  // namespace ptyd
