#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <vector>

namespace ptyd::fuzz {

inline std::string_view Bytes(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

// Cuts `bytes` as reads might, at places that its own content chooses.
inline std::vector<std::string_view> Split(std::string_view bytes) {
  std::vector<std::string_view> pieces;
  while (!bytes.empty()) {
    pieces.push_back(bytes.substr(0, 1 + (static_cast<uint8_t>(bytes[0]) + bytes.size()) % 7));
    bytes.remove_prefix(pieces.back().size());
  }
  return pieces;
}

// Reads an input as a series of choices. Past its end, all of them are zero or empty.
class Script {
 public:
  explicit Script(std::string_view bytes) : rest_(bytes) {}

  bool done() const { return rest_.empty(); }

  // Below `count`, which is at most 256.
  size_t Pick(size_t count = 256) {
    const std::string_view byte = Take(1);
    return byte.empty() ? 0 : static_cast<uint8_t>(byte[0]) % count;
  }

  // Up to the next 0xfe, so that an insertion or a deletion shifts nothing after it.
  std::string_view Text() {
    const std::string_view text = Take(rest_.find('\xfe'));
    Take(1);
    return text;
  }

  std::string_view Take(size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }

 private:
  std::string_view rest_;
};

// libFuzzer keeps the input that aborts. Standard error is closed, to silence the daemon's log.
inline void Require(bool holds, const char* property) {
  if (holds) return;
  std::printf("not true: %s\n", property);
  std::fflush(stdout);
  std::abort();
}

}  // namespace ptyd::fuzz
