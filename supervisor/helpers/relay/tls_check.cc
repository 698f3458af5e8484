#include "supervisor/helpers/relay/tls_check.h"

#include "supervisor/helpers/relay/bytes.h"

namespace ptyd::relay {
namespace {

constexpr size_t kRecordHeaderBytes = 5;
constexpr uint32_t kHandshakeRecord = 22;
constexpr uint32_t kClientHello = 1;
constexpr uint32_t kServerNameExtension = 0;
constexpr size_t kVersionAndRandomBytes = 2 + 32;
constexpr size_t kMaxHelloBytes = 64 * 1024;

constexpr char kMalformedHello[] = "its TLS hello is malformed";

std::string CheckServerNames(std::string_view extension, const std::string& host) {
  ByteReader outer(extension);
  ByteReader names(outer.Counted(2));
  while (names.left() > 0) {
    names.Bytes(1);  // The kind of name. There is only one.
    std::string fault = CompareNames("its TLS hello", names.Counted(2), host);
    if (!fault.empty()) return fault;
  }
  return outer.ok() && outer.left() == 0 ? "" : kMalformedHello;
}

std::string CheckHello(std::string_view body, const std::string& host) {
  ByteReader hello(body);
  hello.Bytes(kVersionAndRandomBytes);
  hello.Counted(1);  // The session.
  hello.Counted(2);  // The ciphers.
  hello.Counted(1);  // The kinds of compression.
  ByteReader extensions(hello.left() > 0 ? hello.Counted(2) : "");
  while (extensions.left() > 0) {
    const uint32_t type = extensions.Number(2);
    const std::string_view content = extensions.Counted(2);
    if (type != kServerNameExtension) continue;
    if (std::string fault = CheckServerNames(content, host); !fault.empty()) return fault;
  }
  return hello.ok() && hello.left() == 0 && extensions.ok() ? "" : kMalformedHello;
}

}  // namespace

Finding TlsCheck::Inspect(std::string_view bytes, const std::string& host) {
  for (const char byte : bytes) {
    if (left_of_record_ == 0) {
      record_header_ += byte;
      if (record_header_.size() < kRecordHeaderBytes) continue;
      ByteReader header(record_header_);
      if (header.Number(1) != kHandshakeRecord) return {.fault = "its TLS starts with no hello"};
      header.Bytes(2);  // The version.
      left_of_record_ = header.Number(2);
      record_header_.clear();
      continue;
    }
    --left_of_record_;
    hello_ += byte;
    ByteReader message(hello_);
    if (message.Number(1) != kClientHello) return {.fault = "its TLS starts with no hello"};
    const size_t size = message.Number(3);
    if (size > kMaxHelloBytes) return {.fault = "its TLS hello is over 64K"};
    if (!message.ok() || message.left() < size) continue;
    std::string fault = CheckHello(message.Bytes(size), host);
    return {fault.empty() ? Finding::kEverything : 0, fault};
  }
  return {bytes.size()};
}

}  // namespace ptyd::relay
