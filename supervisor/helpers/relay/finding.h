#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "supervisor/ipc/host_name.h"

namespace ptyd::relay {

// What a check makes of the next bytes that the sandbox sends on a connection.
struct Finding {
  static constexpr uint64_t kEverything = UINT64_MAX;

  // So many may pass, counted from the first of those. It can be more than were shown, as when a
  // body follows. The check must next be shown the bytes after them.
  uint64_t cleared = 0;
  // Why none may, if `cleared` is 0.
  std::string fault;
};

// A fault unless `named` is `host`. `where` is the place that names it.
inline std::string CompareNames(std::string_view where, std::string_view named,
                                const std::string& host) {
  if (CanonicalHostName(named) == host) return "";
  std::string fault = std::string(where) + " names ";
  for (const char c : named.substr(0, kMaxHostNameBytes)) fault += c > ' ' && c <= '~' ? c : '?';
  return named.empty() ? fault + "nothing" : fault;
}

}  // namespace ptyd::relay
