#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <utility>

#include "supervisor/daemon/access/policy/policy.h"
#include "supervisor/ipc/host_list.h"
#include "supervisor/ipc/ip_address.h"

namespace ptyd {
namespace {

absl::StatusOr<Policy> ParseSandboxKeys(const std::string& keys) {
  return ParsePolicy("[profiles.a.sandbox]\n" + keys, "p.toml", 0);
}

NetworkRules NetworkRulesOf(const std::string& keys) {
  return ParseSandboxKeys(keys).value().profiles.at(0).launch.sandbox.value().reach;
}

// Such as "allow hosts @npm".
std::string Judged(const std::string& keys, const std::string& destination) {
  const HostVerdict verdict =
      HostList(NetworkRulesOf(keys)).Judge(ParseDestination(destination).value());
  constexpr const char* kKinds[] = {"allow ", "deny ", "ask "};
  return kKinds[verdict.kind] + verdict.key + (verdict.entry.empty() ? "" : " " + verdict.entry);
}

TEST(HostList, ANameMatchesWithoutRegardToCaseOrAFinalDot) {
  EXPECT_EQ(Judged("hosts = ['Example.ORG.']", "eXample.org:443"), "allow hosts Example.ORG.");
  EXPECT_EQ(Judged("hosts = ['example.org']", "EXAMPLE.org.:80"), "allow hosts example.org");
  for (const char* other : {"a.example.org:80", "badexample.org:80", "example.org.evil.test:80"})
    EXPECT_EQ(Judged("hosts = ['example.org']", other), "deny unlisted") << other;
}

TEST(HostList, AWildcardCoversOnlyTheNamesBelow) {
  const std::string keys = "hosts = ['*.example.org']";
  EXPECT_EQ(Judged(keys, "a.b.example.org:443"), "allow hosts *.example.org");
  EXPECT_EQ(Judged(keys, "example.org:443"), "deny unlisted");
  EXPECT_EQ(Judged(keys, "badexample.org:443"), "deny unlisted");
}

TEST(HostList, APortReplacesTheDefaultOnes) {
  EXPECT_EQ(Judged("hosts = ['a.test']", "a.test:22"), "deny unlisted");
  EXPECT_EQ(Judged("hosts = ['a.test:22']", "a.test:22"), "allow hosts a.test:22");
  EXPECT_EQ(Judged("hosts = ['a.test:22']", "a.test:443"), "deny unlisted");
  EXPECT_EQ(Judged("hosts = ['a.test:22']", "a.test"), "allow hosts a.test:22");
}

TEST(HostList, ADenialWinsOnEveryPortUnlessItNamesOne) {
  const std::string keys =
      "hosts = ['*.test', 'a.test:22']\ndenied_hosts = ['a.test', 'b.test:80']\nunlisted = 'ask'";
  for (const char* denied : {"a.test", "a.test:22", "a.test:443", "a.test:9"})
    EXPECT_EQ(Judged(keys, denied), "deny denied_hosts a.test") << denied;
  EXPECT_EQ(Judged(keys, "b.test:80"), "deny denied_hosts b.test:80");
  EXPECT_EQ(Judged(keys, "b.test:443"), "allow hosts *.test");
  EXPECT_EQ(Judged(keys, "b.test"), "allow hosts *.test");
  EXPECT_EQ(Judged(keys, "b.test:9"), "ask unlisted");
}

TEST(HostList, APresetStandsForItsHostsInBothLists) {
  EXPECT_EQ(Judged("hosts = ['@pypi']", "files.pythonhosted.org:443"), "allow hosts @pypi");
  EXPECT_EQ(Judged("hosts = ['@github']", "github.com:22"), "allow hosts @github");
  EXPECT_EQ(Judged("denied_hosts = ['@npm']", "registry.npmjs.org:443"), "deny denied_hosts @npm");
}

TEST(HostName, NothingThatAResolverTakesForAnAddressIsAName) {
  for (const char* text : {"127.0.0.1", "127.1", "2130706433", "0x7f000001", "1.0x1", "::1", ""})
    EXPECT_FALSE(CanonicalHostName(text)) << text;
  EXPECT_EQ(CanonicalHostName("1.2.XN--p1ai."), "1.2.xn--p1ai");
}

TEST(AddressRange, EndsWhereItsPrefixSays) {
  const auto holds = [](const char* range, const char* address) {
    return ParseAddressRange(range).value().Contains(ParseIpAddress(address).value());
  };
  EXPECT_TRUE(holds("172.16.0.0/12", "172.31.255.255"));
  EXPECT_FALSE(holds("172.16.0.0/12", "172.32.0.0"));
  EXPECT_TRUE(holds("10.1.2.3", "::ffff:10.1.2.3"));
  EXPECT_FALSE(holds("10.1.2.3", "10.1.2.4"));
  EXPECT_TRUE(holds("fc00::/7", "fdff::1"));
  EXPECT_FALSE(holds("0.0.0.0/0", "fdff::1"));
}

TEST(NetworkKeys, AreRead) {
  const NetworkRules expected{.private_addresses = {"10.1.0.0/16"},
                              .ask = true,
                              .ask_timeout_ms = 120'000,
                              .host_ports = {80, 5432},
                              .publish = true,
                              .proxy_host = "::1",
                              .proxy_port = 3128};
  EXPECT_TRUE(NetworkRulesOf("private_addresses = ['10.1.0.0/16']\nunlisted = 'ask'\n"
                             "ask_timeout = '2min'\nhost_ports = [5432, 80, 80]\npublish = true\n"
                             "proxy = 'http://[::1]:3128/'") == expected);
}

TEST(NetworkKeys, AMistakeIsToldWhatToWrite) {
  const std::pair<std::string, std::string> faults[] = {
      {"hosts = ['https://a.test/x']", R"(is a URL; write only its host: "a.test")"},
      {"hosts = ['https://me@a.test:8443']", R"(write only its host: "a.test:8443")"},
      {"hosts = ['*']", "would be every host; write names"},
      {"denied_hosts = ['*:22']", "would be every host"},
      {"hosts = ['.a.test']", R"(must start with "*.")"},
      {"hosts = ['api.*.test']", R"(must start with "*.")"},
      {"hosts = ['10.0.0.1:80']", "is an address"},
      {"hosts = ['[::1]']", "is an address"},
      {"hosts = ['localhost:5432']", "list it in host_ports"},
      {"hosts = ['a.test:0']", "must have a port from 1 to 65535"},
      {"hosts = ['a.test:*']", "must have a port from 1 to 65535"},
      {"hosts = ['a.test:65536']", "must have a port from 1 to 65535"},
      {"hosts = ['bücher.test']", "its xn-- form"},
      {"hosts = ['a.test, b.test']", "is not a host"},
      {"hosts = ['@pip']", "is not a preset; there are @npm @pypi"},
      {"private_addresses = ['10.0.0.0/33']", "is not a range"},
      {"unlisted = 'allow'", R"(must be "deny" or "ask")"},
      {"host_ports = ['80']", "without quotes"},
      {"host_ports = 80", "must be a list"},
      {"approvers = []", "is empty"},
      {"proxy = 'proxy.test:3128'", R"(must be "http://HOST:PORT")"},
      {"proxy = 'http://me:pw@proxy.test:3128'", "proxy: cannot hold a password"},
      {"network = true\nhosts = ['a.test']", "network: is true, which gives"},
  };
  for (const auto& [keys, message] : faults) {
    EXPECT_THAT(std::string(ParseSandboxKeys(keys).status().message()), testing::HasSubstr(message))
        << keys;
  }
}

}  // namespace
}  // namespace ptyd
