#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// As much of DNS (RFC 1035) as a resolver needs that makes up its answers and forwards nothing.
namespace ptyd::relay {

struct DnsQuery {
  // With "?" for each byte that is a dot within a label, or is not printable.
  std::string name;
  bool wants_ipv4 = false;
  // The header and the question, which the reply repeats.
  std::string echo;
};

// Unset unless `packet` is a standard query with one question.
std::optional<DnsQuery> ParseDnsQuery(std::string_view packet);

// If `ipv4` is 0 there is no such name. Otherwise that is the name's only record.
std::string DnsReply(const DnsQuery& query, uint32_t ipv4);

}  // namespace ptyd::relay
