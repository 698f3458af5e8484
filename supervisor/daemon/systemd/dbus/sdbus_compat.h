#pragma once

#include <fcntl.h>
#include <sdbus-c++/sdbus-c++.h>

#include <cstdint>
#include <memory>
#include <string>
#include <utility>

// All that differs between sdbus-c++ 1.2 (Debian 12) and 2.x (Debian 13).
namespace ptyd::sdbus_compat {

#if PTYD_SDBUS_MAJOR >= 2

using ServiceName = sdbus::ServiceName;
using ObjectPath = sdbus::ObjectPath;
using InterfaceName = sdbus::InterfaceName;
using MethodName = sdbus::MethodName;

inline bool ProcessOne(sdbus::IConnection& connection) { return connection.processPendingEvent(); }

inline void AddMatch(sdbus::IConnection& connection, const std::string& rule,
                     sdbus::message_handler handler) {
  connection.addMatch(rule, std::move(handler));
}

inline void CallAsync(sdbus::IProxy& proxy, const sdbus::MethodCall& call,
                      sdbus::async_reply_handler handler, uint64_t timeout_us) {
  proxy.callMethodAsync(call, std::move(handler), timeout_us);
}

#else

using ServiceName = std::string;
using ObjectPath = std::string;
using InterfaceName = std::string;
using MethodName = std::string;

inline bool ProcessOne(sdbus::IConnection& connection) {
  return connection.processPendingRequest();
}

inline void AddMatch(sdbus::IConnection& connection, const std::string& rule,
                     sdbus::message_handler handler) {
  connection.addMatch(rule, std::move(handler), sdbus::floating_slot);
}

inline void CallAsync(sdbus::IProxy& proxy, const sdbus::MethodCall& call,
                      sdbus::async_reply_handler handler, uint64_t timeout_us) {
  proxy.callMethod(call, std::move(handler), timeout_us);
}

#endif

// UnixFd's own duplicates are not close-on-exec.
inline sdbus::UnixFd Duplicate(int fd) { return {fcntl(fd, F_DUPFD_CLOEXEC, 3), sdbus::adopt_fd}; }

// A header field of a message, as versions 1 and 2 give it.
inline bool IsSet(const std::string& field) { return !field.empty(); }
inline bool IsSet(const char* field) { return field != nullptr; }

}  // namespace ptyd::sdbus_compat
