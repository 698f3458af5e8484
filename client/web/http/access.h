#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "base/status.h"
#include "client/web/http/http.h"
#include "client/web/http/url.h"

// Who may use the gateway. Every local user can reach loopback, and so can every web site that
// the user visits.
namespace ptyd::web {

inline constexpr char kUserName[] = "opencode";
inline constexpr std::chrono::seconds kTicketLifetime{60};
inline constexpr size_t kMaxTickets = 1024;

class Access {
 public:
  // `origins` are allowed beside 127.0.0.1 and localhost at `port`.
  Access(const std::string& password, uint16_t port, std::vector<std::string> origins);

  // A foreign Host is a site that has pointed its name at loopback. A foreign Origin is a site
  // that uses a password which the browser remembers.
  absl::Status CheckSite(const Request& request) const;

  absl::Status CheckPassword(const Request& request, const Url& url) const;

 private:
  std::string credentials_;
  std::vector<std::string> origins_;
  std::vector<std::string> hosts_;
};

// A browser cannot put a password in a WebSocket's headers, so it trades it for a ticket, which
// opens one session once. Safe for many threads.
class Tickets {
 public:
  // Past the limit, the oldest ticket is void.
  std::string Issue(std::string_view session, TimePoint now);
  absl::Status Redeem(std::string_view ticket, std::string_view session, TimePoint now);

 private:
  struct Ticket {
    std::string secret;
    std::string session;
    TimePoint expiry;
  };

  std::mutex mutex_;
  std::deque<Ticket> tickets_;
};

}  // namespace ptyd::web
