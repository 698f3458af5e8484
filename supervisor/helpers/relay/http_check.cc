#include "supervisor/helpers/relay/http_check.h"

#include <algorithm>
#include <charconv>
#include <utility>

namespace ptyd::relay {
namespace {

constexpr size_t kMaxLineBytes = 64 * 1024;
constexpr uint64_t kMaxBodyBytes = uint64_t{1} << 60;
constexpr std::string_view kBlanks = " \t";
// What some server or other skips before a request, or takes for the space within one.
constexpr std::string_view kSpaces = " \t\v\f\r";

constexpr char kMalformedRequest[] = "its HTTP request is malformed";

std::string Lowered(std::string_view text) {
  std::string lowered(text);
  for (char& c : lowered) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lowered;
}

std::string_view Trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

bool IsToken(std::string_view text) {
  const auto fits = [](char c) {
    return c > ' ' && c <= '~' &&
           std::string_view("\"(),/:;<=>?@[\\]{}").find(c) == std::string::npos;
  };
  return !text.empty() && std::ranges::all_of(text, fits);
}

// Generous, since some servers are: any line whose last word is a version of HTTP.
bool EndsLikeRequest(std::string_view line) {
  line = line.substr(0, line.find_last_not_of(kSpaces) + 1);
  return Lowered(line.substr(line.find_last_of(kSpaces) + 1, 5)) == "http/";
}

std::optional<uint64_t> ParseLength(std::string_view text, int base) {
  uint64_t length = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), length, base);
  if (error != std::errc() || end != text.end() || length > kMaxBodyBytes) return std::nullopt;
  return length;
}

std::string CheckAuthority(std::string_view where, std::string_view authority,
                           const std::string& host) {
  const size_t colon = authority.rfind(':');
  const bool has_port = colon != std::string_view::npos && ParsePort(authority.substr(colon + 1));
  return CompareNames(where, has_port ? authority.substr(0, colon) : authority, host);
}

}  // namespace

bool CouldStartHttp(char byte) {
  return IsToken({&byte, 1}) || byte == ' ' || (byte >= '\t' && byte <= '\r');
}

bool StartsLikeRequest(std::string_view line) {
  const size_t space = line.find(' ');
  if (space == std::string_view::npos || !IsToken(line.substr(0, space))) return false;
  return line.substr(space).starts_with(" /") || Lowered(line.substr(space, 5)) == " http";
}

Finding HttpCheck::Inspect(std::string_view bytes, const std::string& host) {
  size_t taken = 0;
  while (taken < bytes.size() && skip_ == 0 && !done()) {
    const size_t end = std::min(bytes.find('\n', taken), bytes.size());
    line_ += bytes.substr(taken, std::min(end - taken, kMaxLineBytes + 1 - line_.size()));
    if (line_.size() > kMaxLineBytes) {
      const bool padded = kSpaces.find(line_.front()) != std::string_view::npos;
      if (state_ == State::kRequestLine && !expected_ && !padded && !StartsLikeRequest(line_))
        return {Finding::kEverything};
      return {.fault = "its HTTP request has a line of over 64K"};
    }
    if (end == bytes.size()) return {bytes.size()};
    taken = end + 1;
    std::string fault = TakeLine(std::exchange(line_, {}), host);
    if (!fault.empty()) return {.fault = std::move(fault)};
  }
  if (skip_ == Finding::kEverything) return {Finding::kEverything};
  return {taken + std::exchange(skip_, 0)};
}

std::string HttpCheck::TakeLine(std::string_view line, const std::string& host) {
  const bool crlf = line.ends_with('\r');
  if (crlf) line.remove_suffix(1);
  if (state_ == State::kRequestLine) return TakeRequestLine(line, host);
  if (line.find('\r') != std::string_view::npos) return kMalformedRequest;
  if (state_ == State::kHeaders) return line.empty() ? EndHeaders() : TakeHeader(line, host);
  if (!crlf) return kMalformedRequest;
  if (state_ == State::kChunkSize) return TakeChunkSize(line);
  if (!line.empty()) return state_ == State::kTrailers ? TakeHeader(line, host) : kMalformedRequest;
  state_ = state_ == State::kChunkEnd ? State::kChunkSize : State::kDone;
  return "";
}

std::string HttpCheck::TakeRequestLine(std::string_view line, const std::string& host) {
  const size_t start = line.find_first_not_of(kSpaces);
  if (start == std::string_view::npos) return "";
  // HTTP/0.9 has no version at the end of its line.
  const bool other_protocol = !expected_ && !EndsLikeRequest(line) &&
                              !(web_port_ && line.substr(start).starts_with("GET "));
  if (other_protocol || line == "PRI * HTTP/2.0") {
    if (web_port_ && !other_protocol) return "it is HTTP/2 without TLS, whose host is not checked";
    skip_ = Finding::kEverything;
    return "";
  }
  const size_t first = line.find(' ');
  const size_t last = line.rfind(' ');
  if (first == last || !IsToken(line.substr(0, first)) ||
      !line.substr(last).starts_with(" HTTP/1.") || line.find('\r') != std::string_view::npos) {
    return kMalformedRequest;
  }
  state_ = State::kHeaders;
  upgrades_ = line.starts_with("CONNECT ");
  std::string_view target = line.substr(first + 1, last - first - 1);
  if (target.starts_with('/') || target == "*") return "";
  const size_t scheme_end = target.find("://");
  if (scheme_end != std::string_view::npos && IsToken(target.substr(0, scheme_end))) {
    target.remove_prefix(scheme_end + 3);
    target = target.substr(0, target.find_first_of("/?"));
  }
  return CheckAuthority("its HTTP request", target, host);
}

std::string HttpCheck::TakeHeader(std::string_view line, const std::string& host) {
  const size_t colon = line.find(':');
  if (colon == std::string_view::npos || !IsToken(line.substr(0, colon))) return kMalformedRequest;
  const std::string name = Lowered(line.substr(0, colon));
  const std::string_view value = Trimmed(line.substr(colon + 1));
  if (name == "host") return CheckAuthority("its Host header", value, host);
  if (name == "upgrade") upgrades_ = true;
  if (name == "transfer-encoding") {
    chunked_ = Lowered(Trimmed(value.substr(value.rfind(',') + 1))) == "chunked";
    if (!chunked_) return kMalformedRequest;
  }
  if (name == "content-length") {
    const std::optional<uint64_t> length = ParseLength(value, 10);
    if (!length || content_length_.value_or(*length) != *length) return kMalformedRequest;
    content_length_ = length;
  }
  return "";
}

std::string HttpCheck::EndHeaders() {
  if (chunked_ && content_length_) return kMalformedRequest;
  state_ = chunked_ ? State::kChunkSize : State::kDone;
  skip_ = content_length_.value_or(0);
  return "";
}

std::string HttpCheck::TakeChunkSize(std::string_view line) {
  const std::optional<uint64_t> size = ParseLength(Trimmed(line.substr(0, line.find(';'))), 16);
  if (!size) return kMalformedRequest;
  state_ = *size == 0 ? State::kTrailers : State::kChunkEnd;
  skip_ = *size;
  return "";
}

}  // namespace ptyd::relay
