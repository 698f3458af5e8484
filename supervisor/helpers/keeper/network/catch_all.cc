#include "supervisor/helpers/keeper/network/catch_all.h"

// The kernel's headers must follow the C library's, whose definitions they then leave out.
#include <net/if.h>
#include <sys/ioctl.h>
// clang-format off
#include <linux/netfilter.h>
#include <linux/netfilter/nf_tables.h>
#include <linux/netfilter/nfnetlink.h>
#include <linux/netlink.h>
// clang-format on

#include <array>
#include <cerrno>
#include <cstring>
#include <string>
#include <string_view>

#include "supervisor/helpers/keeper/network/name_table.h"

namespace ptyd::network {
namespace {

// Only a privileged process could want it, and a sandbox has none.
constexpr uint16_t kCatchAllPort = 1;
constexpr char kTableAndChain[] = "ptyd";
constexpr uint32_t kDestinationInIpHeader = 16;

template <typename T>
std::string RawBytes(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::string Attribute(uint16_t type, const std::string& content) {
  const nlattr header{static_cast<uint16_t>(sizeof(nlattr) + content.size()), type};
  std::string attribute = RawBytes(header) + content;
  attribute.resize(NLA_ALIGN(attribute.size()));
  return attribute;
}

std::string Nested(uint16_t type, const std::string& content) {
  return Attribute(type | NLA_F_NESTED, content);
}
std::string Word(uint16_t type, uint32_t value) { return Attribute(type, RawBytes(htonl(value))); }
std::string Name(uint16_t type, std::string text) { return Attribute(type, text += '\0'); }

std::string Expression(const char* name, const std::string& attributes) {
  return Nested(NFTA_LIST_ELEM, Name(NFTA_EXPR_NAME, name) + Nested(NFTA_EXPR_DATA, attributes));
}

std::string FirstRegisterIs(const std::string& value) {
  return Expression("cmp", Word(NFTA_CMP_SREG, NFT_REG_1) + Word(NFTA_CMP_OP, NFT_CMP_EQ) +
                               Nested(NFTA_CMP_DATA, Attribute(NFTA_DATA_VALUE, value)));
}

std::string SetRegister(uint32_t number, const std::string& value) {
  return Expression("immediate",
                    Word(NFTA_IMMEDIATE_DREG, number) +
                        Nested(NFTA_IMMEDIATE_DATA, Attribute(NFTA_DATA_VALUE, value)));
}

std::string RuleExpressions() {
  return Expression("payload", Word(NFTA_PAYLOAD_DREG, NFT_REG_1) +
                                   Word(NFTA_PAYLOAD_BASE, NFT_PAYLOAD_NETWORK_HEADER) +
                                   Word(NFTA_PAYLOAD_OFFSET, kDestinationInIpHeader) +
                                   Word(NFTA_PAYLOAD_LEN, 2)) +
         FirstRegisterIs(RawBytes(htons(kNameAddresses >> 16))) +
         Expression("meta",
                    Word(NFTA_META_DREG, NFT_REG_1) + Word(NFTA_META_KEY, NFT_META_L4PROTO)) +
         FirstRegisterIs(RawBytes(uint8_t{IPPROTO_TCP})) +
         SetRegister(NFT_REG_1, RawBytes(htonl(kOwnAddress))) +
         SetRegister(NFT_REG_2, RawBytes(htons(kCatchAllPort))) +
         Expression("tproxy", Word(NFTA_TPROXY_FAMILY, NFPROTO_IPV4) +
                                  Word(NFTA_TPROXY_REG_ADDR, NFT_REG_1) +
                                  Word(NFTA_TPROXY_REG_PORT, NFT_REG_2));
}

std::string NetlinkMessage(uint16_t type, uint16_t flags, const std::string& attributes = "") {
  const std::string body =
      RawBytes(nfgenmsg{NFPROTO_IPV4, NFNETLINK_V0, htons(NFNL_SUBSYS_NFTABLES)}) + attributes;
  return RawBytes(nlmsghdr{.nlmsg_len = static_cast<uint32_t>(sizeof(nlmsghdr) + body.size()),
                           .nlmsg_type = type,
                           .nlmsg_flags = static_cast<uint16_t>(NLM_F_REQUEST | flags)}) +
         body;
}

// Only the last step asks for an acknowledgement, so the first reply is that, or the first error.
std::string RuleBatch() {
  constexpr uint16_t kNftables = NFNL_SUBSYS_NFTABLES << 8;
  const std::string hook =
      Word(NFTA_HOOK_HOOKNUM, NF_INET_PRE_ROUTING) + Word(NFTA_HOOK_PRIORITY, 0);
  return NetlinkMessage(NFNL_MSG_BATCH_BEGIN, 0) +
         NetlinkMessage(kNftables | NFT_MSG_NEWTABLE, NLM_F_CREATE,
                        Name(NFTA_TABLE_NAME, kTableAndChain)) +
         NetlinkMessage(kNftables | NFT_MSG_NEWCHAIN, NLM_F_CREATE,
                        Name(NFTA_CHAIN_TABLE, kTableAndChain) +
                            Name(NFTA_CHAIN_NAME, kTableAndChain) + Nested(NFTA_CHAIN_HOOK, hook)) +
         NetlinkMessage(kNftables | NFT_MSG_NEWRULE, NLM_F_CREATE | NLM_F_ACK,
                        Name(NFTA_RULE_TABLE, kTableAndChain) +
                            Name(NFTA_RULE_CHAIN, kTableAndChain) +
                            Nested(NFTA_RULE_EXPRESSIONS, RuleExpressions())) +
         NetlinkMessage(NFNL_MSG_BATCH_END, 0);
}

absl::Status AddRule(const Side& inside) {
  PTYD_ASSIGN_OR_RETURN(const UniqueFd kernel,
                        inside.Socket(AF_NETLINK, SOCK_RAW, NETLINK_NETFILTER));
  const std::string batch = RuleBatch();
  struct {
    nlmsghdr header;
    nlmsgerr outcome;
  } reply{};
  if (send(kernel.get(), batch.data(), batch.size(), 0) < 0 ||
      recv(kernel.get(), &reply, sizeof reply, 0) < 0) {
    return ErrnoError(errno, "add a rule");
  }
  return reply.outcome.error == 0 ? absl::OkStatus()
                                  : ErrnoError(-reply.outcome.error, "add a rule");
}

// On a loopback device, the whole of an address's range is local.
absl::Status AddAddresses(int socket) {
  const auto set = [socket](unsigned long what, uint32_t value) {
    ifreq request{};
    std::string_view("lo:ptyd").copy(request.ifr_name, IFNAMSIZ);
    request.ifr_addr = *SocketAddress(Ipv4Address(value), 0).get();
    return ioctl(socket, what, &request) == 0;
  };
  if (set(SIOCSIFADDR, kOwnAddress) && set(SIOCSIFNETMASK, kOwnNetmask)) return absl::OkStatus();
  return ErrnoError(errno, "give lo its addresses");
}

}  // namespace

absl::StatusOr<UniqueFd> ListenForAllNames(const Side& inside) {
  PTYD_ASSIGN_OR_RETURN(const UniqueFd any, inside.Socket(AF_INET, SOCK_DGRAM));
  PTYD_RETURN_IF_ERROR(AddAddresses(any.get()));
  PTYD_ASSIGN_OR_RETURN(UniqueFd listener,
                        inside.Serve(SOCK_STREAM, Ipv4Address(kOwnAddress), kCatchAllPort));
  if (!SetOption(listener.get(), SOL_IP, IP_TRANSPARENT, 1))
    return ErrnoError(errno, "make a listener transparent");
  PTYD_RETURN_IF_ERROR(
      Annotate(AddRule(inside), "use nftables (has the kernel nf_tables and nft_tproxy?)"));
  return listener;
}

}  // namespace ptyd::network
