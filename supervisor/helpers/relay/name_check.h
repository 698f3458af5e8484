#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

#include "supervisor/helpers/relay/finding.h"
#include "supervisor/helpers/relay/http_check.h"
#include "supervisor/helpers/relay/tls_check.h"

namespace ptyd::relay {

// Many hosts share one address, and a server tells them apart by the name in a TLS hello or an HTTP
// request. So a sandbox could connect to an allowed host and ask for another. This watches what it
// sends, and refuses that.
//
// No byte is held back to see what follows, so a protocol that is neither of the two never stalls.
// The start of a wrong hello or header may pass, but not its last byte, and without that a server
// cannot act on it.
class NameCheck {
 public:
  NameCheck(std::string host, uint16_t port);

  // `bytes` are not empty, and start where the last Finding's cleared bytes end.
  Finding Inspect(std::string_view bytes);

 private:
  // Either protocol, or neither, may come next.
  struct Undecided {
    // A first byte that would suit TLS.
    std::string first;
  };

  Finding Decide(std::string_view bytes);

  std::string host_;
  bool web_port_;
  std::variant<Undecided, TlsCheck, HttpCheck> check_;
};

// What tells a client that began with `opening` that it is refused, and `why` if its protocol has
// room for that. Empty if the protocol is not known.
std::string RefusalFor(std::string_view opening, std::string_view why);

}  // namespace ptyd::relay
