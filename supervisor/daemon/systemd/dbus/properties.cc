#include "supervisor/daemon/systemd/dbus/properties.h"

#include "supervisor/daemon/systemd/dbus/sdbus_compat.h"

namespace ptyd {
namespace {

template <typename Value>
bool ReadVariant(sdbus::Message& message, const char* signature, Value& value) {
  message.enterVariant(signature);
  message >> value;
  message.exitVariant();
  return true;
}

}  // namespace

void Properties::Merge(sdbus::Message& message) {
  message.enterContainer("{sv}");
  while (message.enterDictEntry("sv")) {
    std::string name;
    message >> name;
    if (!ReadValue(name, message)) {
      sdbus::Variant skipped;
      message >> skipped;
    }
    message.exitDictEntry();
  }
  message.clearFlags();
  message.exitContainer();
}

bool Properties::ReadValue(const std::string& name, sdbus::Message& in) {
  if (name == "ActiveState") return ReadVariant(in, "s", active_state);
  if (name == "InactiveEnterTimestampMonotonic")
    return ReadVariant(in, "t", inactive_enter_monotonic_us);
  if (name == "InactiveEnterTimestamp") return ReadVariant(in, "t", inactive_enter_unix_us);
  if (name == "ActiveEnterTimestampMonotonic") return ReadVariant(in, "t", end.active_enter_us);
  if (name == "ActiveExitTimestampMonotonic") return ReadVariant(in, "t", end.active_exit_us);
  if (name == "ExecMainExitTimestampMonotonic") return ReadVariant(in, "t", end.exec_main_exit_us);
  if (name == "ExecMainCode") return ReadVariant(in, "i", end.exec_main_code);
  if (name == "ExecMainStatus") return ReadVariant(in, "i", end.exec_main_status);
  if (name == "ExecMainPID") return ReadVariant(in, "u", exec_main_pid);
  if (name == "StatusText") return ReadVariant(in, "s", status_text);
  if (name == "Result") return ReadVariant(in, "s", end.result);
  if (name == "FileDescriptorStoreMax") return ReadVariant(in, "u", fd_store_max);
  if (name == "ControlGroup") return ReadVariant(in, "s", control_group);
  if (name == "Version") return ReadVariant(in, "s", version);
  if (name != "Job") return false;
  sdbus::Struct<uint32_t, sdbus::ObjectPath> job;
  ReadVariant(in, "(uo)", job);
  job_id = std::get<0>(job);
  return true;
}

}  // namespace ptyd
