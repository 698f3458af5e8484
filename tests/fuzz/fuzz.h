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

// libFuzzer keeps the input that aborts.
inline void Require(bool holds, const char* property) {
  if (holds) return;
  std::fprintf(stderr, "not true: %s\n", property);
  std::abort();
}

}  // namespace ptyd::fuzz
