#pragma once

#include <cstdint>
#include <mutex>
#include <string>

#include "ptyd/client.h"

namespace ptyd::tools {

// The output that a call is waiting on, so that another thread can show a person how it goes.
// Thread-safe.
class Awaited {
 public:
  void Set(const std::string& session, uint64_t since);

  // Its last line that is not blank. Empty if there is none, or it cannot be read.
  std::string LatestLine(Client& client) const;

 private:
  mutable std::mutex mutex_;
  std::string session_;
  uint64_t since_ = 0;
};

}  // namespace ptyd::tools
