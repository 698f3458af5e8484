#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "supervisor/helpers/relay/finding.h"

namespace ptyd::relay {

// Follows TLS records up to the end of the ClientHello (RFC 8446), which may be spread over any
// number of them. If it has a server name (RFC 6066), that must be `host`.
class TlsCheck {
 public:
  Finding Inspect(std::string_view bytes, const std::string& host);

 private:
  std::string record_header_;
  size_t left_of_record_ = 0;
  std::string hello_;
};

}  // namespace ptyd::relay
