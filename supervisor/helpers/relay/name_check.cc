#include "supervisor/helpers/relay/name_check.h"

#include <utility>

#include "supervisor/helpers/relay/bytes.h"
#include "supervisor/ipc/host_list.h"

namespace ptyd::relay {
namespace {

constexpr char kTlsMajorVersion = 3;

// Not only a handshake: a server may skip other records that come before the hello.
bool IsTlsRecordType(char byte) { return byte >= 20 && byte <= 24; }

// RFC 4253: a version, and then SSH_MSG_DISCONNECT, whose text ssh prints.
std::string SshDisconnect(std::string_view why) {
  constexpr uint32_t kDisconnect = 1;
  constexpr uint32_t kHostNotAllowed = 1;
  constexpr size_t kBlockBytes = 8;
  std::string payload;
  AppendNumber(payload, 1, kDisconnect);
  AppendNumber(payload, 4, kHostNotAllowed);
  AppendNumber(payload, 4, why.size());
  payload += why;
  AppendNumber(payload, 4, 0);  // No language.
  const size_t padding = 2 * kBlockBytes - (4 + 1 + payload.size()) % kBlockBytes;
  std::string reply = "SSH-2.0-ptyd\r\n";
  AppendNumber(reply, 4, 1 + payload.size() + padding);
  AppendNumber(reply, 1, padding);
  return reply + payload + std::string(padding, '\0');
}

}  // namespace

NameCheck::NameCheck(std::string host, uint16_t port)
    : host_(std::move(host)), web_port_(port == kHttpPort || port == kHttpsPort) {}

Finding NameCheck::Inspect(std::string_view bytes) {
  if (auto* tls = std::get_if<TlsCheck>(&check_)) return tls->Inspect(bytes, host_);
  auto* http = std::get_if<HttpCheck>(&check_);
  if (http == nullptr) return Decide(bytes);
  Finding finding = http->Inspect(bytes, host_);
  if (http->done() && http->upgrades()) {
    check_ = Undecided();
  } else if (http->done()) {
    check_ = HttpCheck(web_port_, /*expected=*/true);
  }
  return finding;
}

// On other ports than the web's, a binary protocol can start with any byte, so TLS takes two.
Finding NameCheck::Decide(std::string_view bytes) {
  std::string& first = std::get<Undecided>(check_).first;
  if (first.empty() && IsTlsRecordType(bytes.front())) {
    first = bytes.front();
    return {1};
  }
  if (!first.empty() && (web_port_ || bytes.front() == kTlsMajorVersion)) {
    TlsCheck tls;
    tls.Inspect(first, host_);
    check_ = std::move(tls);
  } else if (first.empty() && CouldStartHttp(bytes.front())) {
    check_ = HttpCheck(web_port_, /*expected=*/false);
  } else {
    return {Finding::kEverything};
  }
  return Inspect(bytes);
}

std::string RefusalFor(std::string_view opening, std::string_view why) {
  // A fatal alert, access_denied.
  if (opening.starts_with('\x16')) return {"\x15\x03\x03\x00\x02\x02\x31", 7};
  if (opening.starts_with("SSH-")) return SshDisconnect(why);
  if (!StartsLikeRequest(opening)) return "";
  return "HTTP/1.1 403 Refused by the sandbox\r\nContent-Type: text/plain\r\n"
         "X-Content-Type-Options: nosniff\r\nConnection: close\r\nContent-Length: " +
         std::to_string(why.size() + 1) + "\r\n\r\n" + std::string(why) + "\n";
}

}  // namespace ptyd::relay
