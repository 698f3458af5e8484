#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace ptyd {

// From the kernel's generator: fit for ids, tokens and passwords.
std::string RandomHex(size_t digits);
uint64_t RandomUint64();

}  // namespace ptyd
