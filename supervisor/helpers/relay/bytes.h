#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace ptyd::relay {

// Takes big-endian fields from hostile bytes. Past the end it gives zeros and empty fields, and is
// no longer ok(), so a parser need check only once.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  std::string_view Bytes(size_t size) {
    ok_ = ok_ && size <= rest_.size();
    if (!ok_) return rest_ = {};
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  uint32_t Number(size_t size) {
    uint32_t number = 0;
    for (const char byte : Bytes(size)) number = number << 8 | static_cast<uint8_t>(byte);
    return number;
  }

  // A field that follows its length.
  std::string_view Counted(size_t length_size) { return Bytes(Number(length_size)); }

  bool ok() const { return ok_; }
  size_t left() const { return rest_.size(); }

 private:
  std::string_view rest_;
  bool ok_ = true;
};

// The reverse of ByteReader::Number.
inline void AppendNumber(std::string& bytes, size_t size, uint64_t number) {
  while (size-- > 0) bytes += static_cast<char>(number >> 8 * size);
}

}  // namespace ptyd::relay
