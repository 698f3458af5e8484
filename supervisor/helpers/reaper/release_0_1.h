#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "supervisor/ipc/channel.h"
#include "supervisor/ipc/reaper_messages.h"

// The formats of a daemon of release 0.1. An upgrade does not restart a user's own daemon, which
// goes on starting whichever ptyd-reaper is installed. They never change.
namespace ptyd::reaper::release_0_1 {

// Such a daemon sends no Start, but gives LAUNCHER TIMEOUT_MS NO_NEW_PRIVILEGES FD_LIMIT.
std::optional<Start> StartFromArguments(std::span<char*> argv);

std::optional<Order> DecodeOrder(std::string_view packet);
void SendReport(const ipc::PacketSocket& socket, const Report& report);

}  // namespace ptyd::reaper::release_0_1
