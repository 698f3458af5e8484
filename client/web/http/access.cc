#include "client/web/http/access.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/random.h"
#include "client/web/failure.h"

namespace ptyd::web {
namespace {

constexpr size_t kTicketDigits = 32;
constexpr uint16_t kHttpPort = 80;

// Takes the same time wherever the two differ, so that timing reveals nothing.
bool SameSecret(std::string_view given, std::string_view secret) {
  size_t difference = given.size() ^ secret.size();
  for (size_t i = 0; i < given.size(); ++i) {
    difference |= static_cast<uint8_t>(given[i] ^ secret[i % secret.size()]);
  }
  return difference == 0;
}

std::string EncodedCredentials(const Request& request, const Url& url) {
  if (const auto token = url.query.find("auth_token"); token != url.query.end()) {
    return token->second;
  }
  const auto header = request.headers.find("authorization");
  const absl::string_view scheme = "Basic ";
  if (header == request.headers.end() || !absl::StartsWithIgnoreCase(header->second, scheme)) {
    return "";
  }
  return header->second.substr(scheme.size());
}

absl::Status NotAllowed(absl::string_view header, absl::string_view value) {
  return Refusal(kForbidden, absl::StrCat(header, " not allowed: \"", value,
                                          "\"; ptyctl web takes more with --origin"));
}

}  // namespace

Access::Access(const std::string& password, uint16_t port, std::vector<std::string> origins)
    : credentials_(absl::StrCat(kUserName, ":", password)), origins_(std::move(origins)) {
  const std::string suffix = port == kHttpPort ? "" : absl::StrCat(":", port);
  origins_.push_back("http://127.0.0.1" + suffix);
  origins_.push_back("http://localhost" + suffix);
  for (const std::string& origin : origins_) hosts_.push_back(origin.substr(origin.rfind('/') + 1));
}

absl::Status Access::CheckSite(const Request& request) const {
  const auto host = request.headers.find("host");
  if (host == request.headers.end()) return NotAllowed("Host", "");
  if (!absl::c_linear_search(hosts_, absl::AsciiStrToLower(host->second))) {
    return NotAllowed("Host", host->second);
  }
  const auto origin = request.headers.find("origin");
  if (origin != request.headers.end() && !absl::c_linear_search(origins_, origin->second)) {
    return NotAllowed("Origin", origin->second);
  }
  return absl::OkStatus();
}

absl::Status Access::CheckPassword(const Request& request, const Url& url) const {
  const std::string encoded = EncodedCredentials(request, url);
  if (encoded.empty()) return Refusal(kUnauthorized, "Authentication required");
  std::string given;
  if (absl::Base64Unescape(encoded, &given) && SameSecret(given, credentials_)) {
    return absl::OkStatus();
  }
  return Refusal(kUnauthorized, "Wrong user name or password");
}

std::string Tickets::Issue(std::string_view session, TimePoint now) {
  const std::lock_guard lock(mutex_);
  if (tickets_.size() == kMaxTickets) tickets_.pop_front();
  tickets_.push_back({RandomHex(kTicketDigits), std::string(session), now + kTicketLifetime});
  return tickets_.back().secret;
}

absl::Status Tickets::Redeem(std::string_view ticket, std::string_view session, TimePoint now) {
  const std::lock_guard lock(mutex_);
  const auto found = absl::c_find_if(tickets_, [&](const Ticket& issued) {
    return SameSecret(ticket, issued.secret) && issued.session == session && now < issued.expiry;
  });
  if (found == tickets_.end()) {
    return Refusal(kForbidden, "The ticket is used, expired, or not for this session");
  }
  tickets_.erase(found);
  return absl::OkStatus();
}

}  // namespace ptyd::web
