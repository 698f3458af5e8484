#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "client/web/failure.h"
#include "client/web/shells.h"
#include "ptyd/sandbox.h"
#include "ptyd/session.h"
#include "ptyd/text.h"

// The JSON that the gateway sends. Bytes that are not UTF-8 become U+FFFD.
namespace ptyd::web {

// The three families of routes, which word the same things differently.
enum class Dialect {
  // /pty and /event.
  kPty,
  // /api/pty and /api/event.
  kApi,
  // /web, for the page.
  kPage,
};

std::string FailureJson(Dialect dialect, const Failure& failure, std::string_view session);
std::string TicketJson(std::string_view ticket);
std::string AddressJson(std::string_view url, const std::optional<std::string>& password);

// opencode's API.
std::string InfoJson(const SessionInfo& session);
std::string InfoListJson(std::span<const SessionInfo> sessions);
std::string ShellListJson(std::span<const Shell> shells);
std::string LocatedJson(std::string_view directory, std::string_view data_json);
std::string CursorJson(uint64_t cursor, const std::optional<std::string>& connection, bool gap);

enum class PtyEvent { kConnected, kHeartbeat, kCreated, kUpdated, kExited, kDeleted };
std::string PtyEventJson(Dialect dialect, PtyEvent event, const SessionInfo& session = {},
                         std::string_view directory = "");

// The page's.
std::string SessionJson(const SessionInfo& session);
std::string SessionListJson(std::span<const SessionInfo> sessions);
std::string NoticeJson(std::string_view type);
std::string SessionNoticeJson(const SessionInfo& session);
std::string RemovedNoticeJson(std::string_view id);
std::string ResizeNoticeJson(TerminalSize size);

struct HostRequest {
  SandboxInfo sandbox;
  Reach::Request request;
};
std::string RequestsNoticeJson(std::span<const HostRequest> requests);
std::string MatchesJson(const Text& matches);

}  // namespace ptyd::web
