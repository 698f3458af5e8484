#include "client/cli/attach/piped_input.h"

#include <sys/ttydefaults.h>

#include <utility>

#include "proto/limits.h"

namespace ptyd::cli {
namespace {

// The piece and its ^D must fit the kernel's buffer together.
constexpr size_t kMaxPieceBytes = kMaxCanonicalLineBytes - 1;

}  // namespace

std::string PipedInputEncoder::Encode(std::string_view data) {
  std::string encoded;
  encoded.reserve(data.size());
  for (const char byte : data) {
    if (byte == CEOF || byte == CLNEXT) encoded += CLNEXT;
    encoded += byte;
    line_bytes_ = byte == '\n' ? 0 : line_bytes_ + 1;
    if (line_bytes_ == kMaxPieceBytes) encoded += Flush();
  }
  return encoded;
}

std::string PipedInputEncoder::Flush() {
  return std::exchange(line_bytes_, 0) > 0 ? std::string{CEOF} : std::string();
}

std::string PipedInputEncoder::End() { return Flush() + std::string{CEOF}; }

}  // namespace ptyd::cli
