#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>

namespace ptyd::network {

// Addresses are in host byte order, and lie in 198.18.0.0/15, which RFC 2544 keeps off real
// networks.
inline constexpr uint32_t kOwnAddress = 0xc6120001;  // 198.18.0.1
inline constexpr uint32_t kOwnNetmask = 0xfffe0000;
inline constexpr uint32_t kNameAddresses = 0xc6130000;  // 198.19.0.0/16

// Gives each name that a sandbox looks up an address of its own, so that a connection's address
// tells which name it is for.
class NameTable {
 public:
  // Beyond this the oldest is forgotten. Its address then means nothing for a long while, so a
  // program that kept it fails, and does not reach another host.
  static constexpr size_t kMaxNames = 4096;

  uint32_t AddressOf(const std::string& name);
  // Null if the address stands for none.
  const std::string* NameAt(uint32_t address) const;

 private:
  std::map<std::string, uint32_t> addresses_;
  std::map<uint32_t, std::string> names_;
  uint64_t given_ = 0;
};

}  // namespace ptyd::network
