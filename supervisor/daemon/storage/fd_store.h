#pragma once

#include <string>

#include "base/status.h"

namespace ptyd {

// Keeps copies of descriptors for the next daemon.
class FdStore {
 public:
  virtual ~FdStore() = default;
  virtual absl::Status Keep(const std::string& name, int fd) = 0;
  virtual void Forget(const std::string& name) = 0;
};

}  // namespace ptyd
