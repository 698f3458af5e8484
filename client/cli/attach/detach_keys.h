#pragma once

#include <string>
#include <string_view>

namespace ptyd::cli {

// Finds C-] d among a person's keys. C-] twice is one C-], and before any other key it is itself.
class DetachKeys {
 public:
  // The keys that are for the session. Those after a detach are dropped.
  std::string Filter(std::string_view keys);
  bool detached() const { return detached_; }

 private:
  bool after_prefix_ = false;
  bool detached_ = false;
};

}  // namespace ptyd::cli
