#pragma once

#include <cstddef>
#include <cstdint>

#include "base/status.h"
#include "base/unique_fd.h"
#include "client/web/http/http.h"

namespace ptyd::web {

inline constexpr size_t kMaxConnections = 256;

struct Listener {
  UniqueFd socket;
  uint16_t port = 0;
};

// On 127.0.0.1. With 0 the kernel picks the port.
absl::StatusOr<Listener> ListenOnLoopback(uint16_t port);

// Gives each connection a thread, so a peer that stalls holds up only itself.
[[noreturn]] void ServeForever(const Listener& listener, const Handler& handler);

}  // namespace ptyd::web
