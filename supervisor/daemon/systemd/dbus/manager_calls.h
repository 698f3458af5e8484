#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/unique_fd.h"
#include "supervisor/daemon/session/interfaces/backend.h"
#include "supervisor/daemon/systemd/dbus/bus.h"
#include "supervisor/daemon/systemd/dbus/properties.h"

// Every call that ptyd makes on systemd, each ready for Bus::Call. A reply is stored through a
// shared pointer, because it can arrive after the caller has gone.
namespace ptyd::manager {

inline constexpr char kService[] = "org.freedesktop.systemd1";
inline constexpr char kPath[] = "/org/freedesktop/systemd1";
// The unit of whoever asks.
inline constexpr char kOwnUnitPath[] = "/org/freedesktop/systemd1/unit/self";

std::string UnitPath(const std::string& unit);

struct LaunchSettings {
  std::string launcher_path;
  std::string keeper_path;
  // A user's manager runs everything as that user, and refuses User=.
  bool set_user = false;
};

Bus::Method StartTransientUnit(const UnitSpec& spec, const LaunchSettings& settings,
                               std::shared_ptr<const UniqueFd> standard_input);
// Sets a slice's limits, until the next boot.
Bus::Method SetLimits(const std::string& slice, const wire::Limits& limits);
Bus::Method StartUnit(const std::string& unit);
Bus::Method StopUnit(const std::string& unit);
Bus::Method ThawUnit(const std::string& unit);
Bus::Method KillUnit(const std::string& unit, int signal, bool all_processes);
Bus::Method Subscribe();
Bus::Method GetAll(const std::string& path, std::shared_ptr<Properties> out);
Bus::Method GetVersion(std::shared_ptr<std::string> out);
Bus::Method ListUnits(std::vector<std::string> patterns,
                      std::shared_ptr<std::vector<std::string>> out);

}  // namespace ptyd::manager
