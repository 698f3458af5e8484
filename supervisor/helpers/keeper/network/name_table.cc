#include "supervisor/helpers/keeper/network/name_table.h"

namespace ptyd::network {
namespace {

// The last address of the range is its broadcast address.
uint32_t NthAddress(uint64_t n) { return kNameAddresses + 1 + static_cast<uint32_t>(n % 0xfffe); }

}  // namespace

uint32_t NameTable::AddressOf(const std::string& name) {
  if (const auto known = addresses_.find(name); known != addresses_.end()) return known->second;
  if (given_ >= kMaxNames)
    addresses_.erase(names_.extract(NthAddress(given_ - kMaxNames)).mapped());
  const uint32_t address = NthAddress(given_++);
  addresses_[name] = address;
  names_[address] = name;
  return address;
}

const std::string* NameTable::NameAt(uint32_t address) const {
  const auto found = names_.find(address);
  return found == names_.end() ? nullptr : &found->second;
}

}  // namespace ptyd::network
