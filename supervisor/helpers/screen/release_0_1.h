#pragma once

#include <optional>
#include <string_view>

#include "supervisor/ipc/channel.h"
#include "supervisor/ipc/screen_messages.h"

// The formats of a daemon of release 0.1. An upgrade does not restart a user's own daemon, which
// goes on starting whichever ptyd-screen is installed. They never change.
namespace ptyd::screen::release_0_1 {

// Whether `packet` is how such a daemon begins.
bool IsFirstOrder(std::string_view packet);

std::optional<Order> DecodeOrder(std::string_view packet);
bool SendReport(const ipc::PacketSocket& socket, const Report& report);

}  // namespace ptyd::screen::release_0_1
