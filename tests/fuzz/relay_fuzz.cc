// All that ptyd-relay reads from a sandbox: DNS queries, TLS hellos and HTTP requests.

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "supervisor/helpers/relay/bytes.h"
#include "supervisor/helpers/relay/dns.h"
#include "supervisor/helpers/relay/name_check.h"
#include "supervisor/ipc/channel.h"
#include "supervisor/ipc/relay_messages.h"
#include "tests/fuzz/fuzz.h"

namespace ptyd::fuzz {
namespace {

void RequireSendable(const relay::Report& report) {
  const std::string bytes = ipc::Encode(report);
  Require(bytes.size() <= ipc::kMaxHeadBytes && ipc::Decode<relay::Report>(bytes).has_value(),
          "the keeper can read the report");
}

void CheckQuery(std::string_view packet) {
  const std::optional<relay::DnsQuery> query = relay::ParseDnsQuery(packet);
  if (!query) return;
  RequireSendable(relay::LookUp{1, query->name});
  const std::string reply = relay::DnsReply(*query, 0xc6130001);
  Require(reply.size() <= 512, "a reply fits a plain DNS packet");
  Require(!relay::ParseDnsQuery(reply), "a reply is not taken for a query");
}

std::string FaultIn(const std::vector<std::string_view>& reads, uint16_t port) {
  relay::NameCheck check("a.test", port);
  uint64_t cleared = 0;
  for (std::string_view read : reads) {
    while (!read.empty()) {
      if (cleared == 0) {
        const relay::Finding finding = check.Inspect(read);
        Require((finding.cleared == 0) != finding.fault.empty(), "bytes pass, or have a fault");
        if (finding.cleared == 0) return finding.fault;
        cleared = finding.cleared;
      }
      const size_t passed = std::min<uint64_t>(cleared, read.size());
      read.remove_prefix(passed);
      cleared -= passed;
    }
  }
  return "";
}

// As the content of a hello's extensions, which a fuzzer would take long to reach through the
// lengths around them.
std::string InHello(std::string_view extensions) {
  const auto counted = [](size_t size, const std::string& content) {
    std::string bytes;
    relay::AppendNumber(bytes, size, content.size());
    return bytes + content;
  };
  const std::string start(2 + 32 + 1 + 2 + 1, '\0');
  return "\x16\3\1" + counted(2, "\1" + counted(3, start + counted(2, std::string(extensions))));
}

void CheckStream(std::string_view bytes, uint16_t port) {
  const std::string fault = FaultIn({bytes}, port);
  Require(FaultIn(Split(bytes), port) == fault, "how a stream is cut up changes nothing");
  RequireSendable(relay::WrongName{1, fault});
  relay::RefusalFor(bytes, fault);
}

}  // namespace
}  // namespace ptyd::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace fuzz = ptyd::fuzz;
  const std::string_view bytes = fuzz::Bytes(data, size);
  fuzz::CheckQuery(bytes);
  fuzz::CheckStream(bytes, 443);
  fuzz::CheckStream(bytes, 8443);
  fuzz::CheckStream(fuzz::InHello(bytes), 443);
  fuzz::CheckStream("POST / HTTP/1.1\r\n" + std::string(bytes), 80);
  return 0;
}
