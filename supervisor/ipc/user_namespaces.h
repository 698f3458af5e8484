#pragma once

#include <fstream>
#include <string>

// The kernel settings that keep user namespaces, and so sandboxes, from ordinary users. The keeper
// names them when it fails, and the daemon warns ahead of that.
namespace ptyd {

struct NamespaceSwitch {
  const char* path;
  // The value that is in the way.
  const char* off;
};

inline constexpr NamespaceSwitch kNamespaceSwitches[] = {
    {"/proc/sys/user/max_user_namespaces", "0"},
    {"/proc/sys/kernel/unprivileged_userns_clone", "0"}};

// Ubuntu's, from 24.04. It spares programs whose AppArmor profile says so, so only a trial tells
// whether it is in the way.
inline constexpr NamespaceSwitch kAppArmorSwitch = {
    "/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1"};

inline constexpr char kAppArmorAdvice[] =
    "the sandbox cannot make a user namespace, as AppArmor restricts them "
    "(kernel.apparmor_restrict_unprivileged_userns). Fix: sudo ln -sf "
    "/usr/share/ptyd/apparmor/ptyd-keeper /etc/apparmor.d/ && sudo apparmor_parser -r "
    "/etc/apparmor.d/ptyd-keeper";

inline bool IsOff(const NamespaceSwitch& setting) {
  std::string value;
  std::ifstream(setting.path) >> value;
  return value == setting.off;
}

}  // namespace ptyd
