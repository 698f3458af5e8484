#pragma once

#include <cstdint>
#include <string>

#include "base/unique_fd.h"
#include "supervisor/helpers/keeper/network/sockets.h"
#include "supervisor/ipc/host_name.h"
#include "supervisor/ipc/network_rules.h"

// Makes the far half of a connection. These block, so they run on the Dialer's threads.
namespace ptyd::network {

struct Dialed {
  // Unset if it failed.
  UniqueFd socket;
  // Where it leads, or why it failed.
  std::string text;
  // It was not tried, since no address of the name passed the rule in address_rule.h.
  bool not_public = false;
};

// Looks the name up once, and connects to the very addresses that it has checked. Behind a proxy,
// which looks the name up itself, the check holds only as far as the host can resolve it.
Dialed DialHost(const Destination& destination, const NetworkRules& rules);

// 127.0.0.1, or else ::1: a server that listens on "localhost" may have taken either.
Dialed DialLoopback(const Side& side, uint16_t port);

}  // namespace ptyd::network
