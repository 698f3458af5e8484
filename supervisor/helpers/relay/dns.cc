#include "supervisor/helpers/relay/dns.h"

#include "supervisor/helpers/relay/bytes.h"
#include "supervisor/ipc/host_name.h"

namespace ptyd::relay {
namespace {

constexpr size_t kDnsHeaderBytes = 12;
constexpr uint32_t kIsReply = 0x8000;
constexpr uint32_t kOpcode = 0x7800;
constexpr uint32_t kRecursionDesired = 0x0100;
constexpr uint32_t kRecursionAvailable = 0x0080;
constexpr uint32_t kNoSuchName = 3;
constexpr uint32_t kTypeA = 1;
constexpr uint32_t kClassInternet = 1;
// Longer lengths are pointers, and a first question has nothing to point at.
constexpr size_t kMaxLabelLength = 63;
constexpr uint32_t kPointerToQuestion = 0xc000 | kDnsHeaderBytes;
constexpr uint32_t kTimeToLiveSeconds = 60;

}  // namespace

std::optional<DnsQuery> ParseDnsQuery(std::string_view packet) {
  ByteReader reader(packet);
  reader.Bytes(2);  // The id.
  if ((reader.Number(2) & (kIsReply | kOpcode)) != 0 || reader.Number(2) != 1) return std::nullopt;
  reader.Bytes(6);  // The counts of other records, which are ignored.
  DnsQuery query;
  for (std::string_view label; !(label = reader.Counted(1)).empty();) {
    if (!query.name.empty()) query.name += '.';
    for (const char c : label) query.name += c > ' ' && c <= '~' && c != '.' ? c : '?';
    if (label.size() > kMaxLabelLength || query.name.size() > kMaxHostNameBytes)
      return std::nullopt;
  }
  const uint32_t type = reader.Number(2);
  query.wants_ipv4 = reader.Number(2) == kClassInternet && type == kTypeA;
  if (!reader.ok()) return std::nullopt;
  query.echo = packet.substr(0, packet.size() - reader.left());
  return query;
}

std::string DnsReply(const DnsQuery& query, uint32_t ipv4) {
  ByteReader header(query.echo);
  const bool has_record = ipv4 != 0 && query.wants_ipv4;
  std::string reply(header.Bytes(2));
  const uint32_t flags = (header.Number(2) & kRecursionDesired) | kIsReply | kRecursionAvailable;
  AppendNumber(reply, 2, flags | (ipv4 == 0 ? kNoSuchName : 0));
  // The counts of questions, answers, authorities and additions.
  for (const uint32_t count : {1, has_record ? 1 : 0, 0, 0}) AppendNumber(reply, 2, count);
  reply.append(query.echo, kDnsHeaderBytes);
  if (!has_record) return reply;
  for (const uint32_t field : {kPointerToQuestion, kTypeA, kClassInternet})
    AppendNumber(reply, 2, field);
  AppendNumber(reply, 4, kTimeToLiveSeconds);
  AppendNumber(reply, 2, sizeof ipv4);
  AppendNumber(reply, 4, ipv4);
  return reply;
}

}  // namespace ptyd::relay
