#pragma once

#include <cstdint>
#include <string>

#include "supervisor/daemon/session/outcome.h"

namespace sdbus {
class Message;
}

namespace ptyd {

// The properties of systemd's objects that ptyd looks at.
struct Properties {
  // Units.
  std::string active_state;
  uint32_t job_id = 0;
  uint64_t inactive_enter_monotonic_us = 0;
  uint64_t inactive_enter_unix_us = 0;
  // Services.
  uint32_t exec_main_pid = 0;
  std::string status_text;
  uint32_t fd_store_max = 0;
  ServiceEnd end;
  // The manager.
  std::string control_group;
  std::string version;

  // Reads an a{sv}, keeping what it does not mention. Throws as sdbus-c++ does.
  void Merge(sdbus::Message& message);

 private:
  bool ReadValue(const std::string& name, sdbus::Message& message);
};

}  // namespace ptyd
