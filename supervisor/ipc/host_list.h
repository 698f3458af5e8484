#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "supervisor/ipc/host_name.h"
#include "supervisor/ipc/network_rules.h"

// What a policy's `hosts`, `denied_hosts` and `unlisted` say about one host and port. A sandbox's
// keeper enforces this, and the daemon uses the same code to check a policy and to explain it.
//
//   "example.org"      that name: in `hosts` on ports 80 and 443, in `denied_hosts` on every port
//   "example.org:22"   that name, on that port only
//   "*.example.org"    every name below it, at any depth, but not example.org itself
//   "@npm"             a preset, which stands for several of the above
namespace ptyd {

inline constexpr uint16_t kHttpPort = 80;
inline constexpr uint16_t kHttpsPort = 443;

// What is wrong with an entry, as the rest of a sentence that starts with it.
std::optional<std::string> CheckHostEntry(std::string_view entry);

struct HostVerdict {
  enum Kind : uint8_t { kAllow, kDeny, kAsk };

  Kind kind = kDeny;
  // The key that decides, and its entry if it is a list.
  std::string key;
  std::string entry;
};

class HostList {
 public:
  explicit HostList(const NetworkRules& rules);

  // Port 0 stands for a look-up of the name, which passes if a connection to some port could.
  HostVerdict Judge(const Destination& destination) const;

 private:
  struct Pattern {
    Destination destination;
    bool below = false;
    std::string entry;

    bool Names(std::string_view host) const;
  };

  static std::vector<Pattern> Compile(const std::vector<std::string>& entries);

  std::vector<Pattern> allowed_;
  std::vector<Pattern> denied_;
  bool ask_;
};

}  // namespace ptyd
