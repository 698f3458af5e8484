#include "base/random.h"

#include <cstdlib>

namespace ptyd {

std::string RandomHex(size_t digits) {
  std::string hex(digits, '\0');
  arc4random_buf(hex.data(), hex.size());
  for (char& digit : hex) digit = "0123456789abcdef"[digit & 0xf];
  return hex;
}

uint64_t RandomUint64() {
  uint64_t value = 0;
  arc4random_buf(&value, sizeof(value));
  return value;
}

}  // namespace ptyd
