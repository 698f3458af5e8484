#pragma once

#include <sys/resource.h>

#include <map>
#include <optional>

namespace ptyd {

// What a command would have inherited had its caller run it. What is unset is left as it comes.
struct ProcessLimits {
  // By RLIMIT_ number.
  std::map<int, rlimit> resources;
  std::optional<int> niceness;
};

}  // namespace ptyd
