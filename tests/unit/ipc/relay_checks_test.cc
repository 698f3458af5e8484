#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <string>
#include <string_view>
#include <utility>

#include "supervisor/helpers/relay/bytes.h"
#include "supervisor/helpers/relay/dns.h"
#include "supervisor/helpers/relay/name_check.h"

namespace ptyd::relay {
namespace {

using namespace std::string_literals;

std::string WithLength(size_t length_size, const std::string& content) {
  std::string bytes;
  AppendNumber(bytes, length_size, content.size());
  return bytes + content;
}

std::string ServerName(const std::string& name) {
  return "\0\0"s + WithLength(2, WithLength(2, "\0"s + WithLength(2, name)));
}

std::string Hello(const std::string& extensions, size_t record_size = 16384) {
  const std::string hello =
      "\1" + WithLength(3, "\3\3" + std::string(32, 'r') + WithLength(1, "") +
                               WithLength(2, "\x13\1") + WithLength(1, "\0"s) +
                               WithLength(2, "\0\x15"s + WithLength(2, "padding") + extensions));
  std::string records;
  for (size_t at = 0; at < hello.size(); at += record_size)
    records += "\x16\3\1" + WithLength(2, hello.substr(at, record_size));
  return records;
}

// The fault, or "". It must be the same however the stream is cut up.
std::string FaultIn(const std::string& stream, uint16_t port = 443) {
  const auto run = [&](size_t most) {
    std::minstd_rand random(1);
    NameCheck check("a.test", port);
    for (size_t at = 0; at < stream.size();) {
      const Finding finding =
          check.Inspect(std::string_view(stream).substr(at, 1 + random() % most));
      if (finding.cleared == 0) return finding.fault.empty() ? "no cause" : finding.fault;
      at += std::min<uint64_t>(finding.cleared, stream.size());
    }
    return ""s;
  };
  std::string fault = run(1 << 30);
  for (const size_t most : {1, 7, 100}) EXPECT_EQ(run(most), fault) << most;
  return fault;
}

const std::string kGoodRequest = "GET / HTTP/1.1\r\nHost: a.test\r\n\r\n";
const std::string kBadRequest = "GET / HTTP/1.1\r\nHost: b.test\r\n\r\n";
const std::string kBadHost = "its Host header names b.test";

TEST(NameCheck, ATlsHelloMustNameTheHostOrNone) {
  EXPECT_EQ(FaultIn(Hello(ServerName("A.test.")) + kBadRequest), "");
  EXPECT_EQ(FaultIn(Hello("")), "");
  EXPECT_EQ(FaultIn(Hello(ServerName("b.test"))), "its TLS hello names b.test");
  EXPECT_EQ(FaultIn(Hello(ServerName("b.test")), 8443), "its TLS hello names b.test");
  EXPECT_EQ(FaultIn(Hello(ServerName("a.test\0.b\n"s))), "its TLS hello names a.test?.b?");
}

TEST(NameCheck, AFalseNameCannotHideInTls) {
  const std::string fault = "its TLS hello names b.test";
  EXPECT_EQ(FaultIn(Hello(ServerName("b.test"), /*record_size=*/3)), fault);
  EXPECT_EQ(FaultIn(Hello(ServerName("a.test") + ServerName("b.test"))), fault);
  EXPECT_EQ(FaultIn("\x16\3\1\0\0"s + Hello(ServerName("b.test"))), fault);
  EXPECT_EQ(FaultIn("\x16\0"s + Hello(ServerName("b.test")).substr(2)), fault);
  EXPECT_EQ(FaultIn("\x15\3\1\0\2\1\x5a"s + Hello(ServerName("b.test"))),
            "its TLS starts with no hello");
  EXPECT_EQ(FaultIn(Hello("\0\0\0\xff"s)), "its TLS hello is malformed");
  EXPECT_EQ(FaultIn("\x16\3\1\0\4\1\xff\xff\xff"s), "its TLS hello is over 64K");
}

TEST(NameCheck, EveryRequestOnAConnectionMustNameTheHost) {
  const std::string post = "POST / HTTP/1.1\r\nhOsT:A.TEST.:8080 \r\n";
  const std::string sized =
      post + "Content-Length: " + std::to_string(kBadRequest.size()) + "\r\n\r\n" + kBadRequest;
  const std::string chunked =
      post + "Transfer-Encoding: chunked\r\n\r\n20;x=y\r\n" + kBadRequest + "\r\n0\r\nA: b\r\n\r\n";
  for (const std::string& first : {""s, "\r\n"s, kGoodRequest, sized, chunked}) {
    EXPECT_EQ(FaultIn(first + kGoodRequest), "") << first;
    EXPECT_EQ(FaultIn(first + kBadRequest), kBadHost) << first;
  }
}

TEST(NameCheck, AFalseNameCannotHideInHttp) {
  const std::string malformed = "its HTTP request is malformed";
  const std::pair<std::string, std::string> cases[] = {
      {"GET / HTTP/1.1\nHost: a.test\nHost: b.test\n\n", kBadHost},
      {"GET http://b.test/ HTTP/1.1\r\n", "its HTTP request names b.test"},
      {"GET http://a.test@b.test/ HTTP/1.1\r\n", "its HTTP request names a.test@b.test"},
      {"CONNECT b.test:443 HTTP/1.1\r\n", "its HTTP request names b.test"},
      {"GET / HTTP/1.1\r\nHost : b.test\r\n", malformed},
      {"GET / HTTP/1.1\r\nHost: a.test\r\n .b.test\r\n", malformed},
      {"GET / HTTP/1.1\r\nA: b\rHost: b.test\r\n", malformed},
      {"GET\t/\thttp/1.1 \r\n", malformed},
      {"PUT / HTTP/1.1\r\nContent-Length: 99\r\nContent-Length: 0\r\n", malformed},
      {"PUT / HTTP/1.1\r\nContent-Length: 99\r\nTransfer-Encoding: chunked\r\n\r\n", malformed},
      {kGoodRequest + "\x81 not HTTP\r\n", malformed},
      {"GET / HTTP/1.1\r\nUpgrade: x\r\n\r\n" + kBadRequest, kBadHost},
      {"GET /" + std::string(70'000, 'x'), "its HTTP request has a line of over 64K"},
      {"\r\r\n \n" + kBadRequest, kBadHost},
      {std::string(70'000, '\r') + kBadRequest, "its HTTP request has a line of over 64K"},
      {"GET http://b.test/\r\n", malformed},
      {"PRI * HTTP/2.0\r\n", "it is HTTP/2 without TLS, whose host is not checked"},
  };
  for (const auto& [stream, fault] : cases)
    EXPECT_EQ(FaultIn(stream), fault) << stream.substr(0, 99);
}

TEST(NameCheck, OtherProtocolsPass) {
  for (const std::string& stream :
       {"SSH-2.0-OpenSSH_9.2\r\n"s, "GET key\r\n"s, "\0\0\0\x08\x04\xd2\x16\x2f"s, "\x16\0\0\0"s,
        "PRI * HTTP/2.0\r\n"s, std::string(70'000, 'x'),
        "GET / HTTP/1.1\r\nHost: a.test\r\nUpgrade: websocket\r\n\r\n\x81\x85"s}) {
    EXPECT_EQ(FaultIn(stream + kBadRequest, 5000), "") << stream.substr(0, 99);
  }
}

const std::string kQuestion = "\1a\4Test\0\0\1\0\1"s;

TEST(Dns, AnswersWithTheAddressOrThatThereIsNoSuchName) {
  // With an EDNS record, which the reply leaves out.
  const DnsQuery query =
      ParseDnsQuery("id\1\x20\0\1\0\0\0\0\0\1"s + kQuestion + "\0\0\x29\x10\0\0\0\0\0\0\0"s)
          .value();
  EXPECT_EQ(query.name, "a.Test");
  EXPECT_EQ(DnsReply(query, 0xc6130001), "id\x81\x80\0\1\0\1\0\0\0\0"s + kQuestion +
                                             "\xc0\x0c\0\1\0\1\0\0\0\x3c\0\4\xc6\x13\0\1"s);
  EXPECT_EQ(DnsReply(query, 0), "id\x81\x83\0\1\0\0\0\0\0\0"s + kQuestion);
}

TEST(Dns, ANameHasNoRecordOfAnotherType) {
  const std::string aaaa = "\1a\0\0\x1c\0\1"s;
  EXPECT_EQ(DnsReply(ParseDnsQuery("id\0\0\0\1\0\0\0\0\0\0"s + aaaa).value(), 0xc6130001),
            "id\x80\x80\0\1\0\0\0\0\0\0"s + aaaa);
}

TEST(Dns, OddQueriesAreDroppedOrMadeHarmless) {
  const std::string header = "id\0\0\0\1\0\0\0\0\0\0"s;
  EXPECT_EQ(ParseDnsQuery(header + "\7a.te\nst\0\0\1\0\1"s).value().name, "a?te?st");
  EXPECT_FALSE(ParseDnsQuery(header + "\xc0\x0c\0\1\0\1"s));
  EXPECT_FALSE(ParseDnsQuery("id\x80"s + header.substr(3) + kQuestion));
  const std::string whole = header + kQuestion;
  for (size_t size = 0; size < whole.size(); ++size)
    EXPECT_FALSE(ParseDnsQuery(whole.substr(0, size)));
}

}  // namespace
}  // namespace ptyd::relay
