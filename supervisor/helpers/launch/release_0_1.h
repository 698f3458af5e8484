#pragma once

#include <optional>
#include <string_view>

#include "supervisor/ipc/channel.h"
#include "supervisor/ipc/launch_messages.h"
#include "supervisor/ipc/launch_record.h"

// The formats of a daemon of release 0.1. This launcher meets them in a launch that was queued
// before an upgrade, and from an old daemon that has not been restarted since. They never change.
namespace ptyd::release_0_1 {

// In place of a LaunchOrder. The descriptors are the same.
inline constexpr std::string_view kLaunchOrder = "L";

// Takes any bytes.
std::optional<LaunchRecord> DecodeLaunchRecord(std::string_view bytes);

void SendLaunchReport(const ipc::PacketSocket& socket, const LaunchReport& report);

}  // namespace ptyd::release_0_1
