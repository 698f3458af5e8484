#pragma once

#include <string>

#include "base/status.h"
#include "base/unique_fd.h"
#include "supervisor/helpers/keeper/view/home/real_home.h"

namespace ptyd {

// One of the homes that base/sandbox_homes.h describes.
struct PrivateHome {
  // The directory that holds all of them.
  std::string store;
  std::string files;
  // While this is open, the home cannot be deleted.
  UniqueFd lock;
};

// Makes it first if need be.
absl::StatusOr<PrivateHome> OpenPrivateHome(const RealHome& home, const std::string& profile,
                                            const std::string& project);

}  // namespace ptyd
