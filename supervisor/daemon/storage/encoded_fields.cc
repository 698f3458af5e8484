#include "supervisor/daemon/storage/encoded_fields.h"

#include <cstdint>

namespace ptyd {
namespace {

// A field starts with its number, shifted left past its type.
constexpr int kTypeBits = 3;
constexpr uint64_t kIntegerType = 0;
constexpr uint64_t kBytesType = 2;

uint64_t BytesTag(int number) { return static_cast<uint64_t>(number) << kTypeBits | kBytesType; }

// Seven bits a byte, lowest first. The eighth says that more follow.
bool TakeVarint(std::string_view& bytes, uint64_t& value) {
  value = 0;
  for (int shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    value |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return true;
  }
  return false;
}

void AppendVarint(uint64_t value, std::string& bytes) {
  for (; value >= 0x80; value >>= 7) bytes.push_back(static_cast<char>(value | 0x80));
  bytes.push_back(static_cast<char>(value));
}

}  // namespace

std::optional<EncodedField> TakeField(std::string_view& message) {
  std::string_view rest = message;
  uint64_t tag = 0;
  uint64_t value = 0;
  if (!TakeVarint(rest, tag) || !TakeVarint(rest, value)) return std::nullopt;
  const uint64_t type = tag % (1U << kTypeBits);
  const uint64_t size = type == kBytesType ? value : 0;
  if ((type != kIntegerType && type != kBytesType) || size > rest.size()) return std::nullopt;
  message = rest.substr(size);
  return EncodedField{static_cast<int>(tag >> kTypeBits), rest.substr(0, size)};
}

void AppendField(int number, std::string_view bytes, std::string& message) {
  AppendFieldHead(number, bytes.size(), message);
  message.append(bytes);
}

void AppendFieldHead(int number, size_t size, std::string& message) {
  AppendVarint(BytesTag(number), message);
  AppendVarint(size, message);
}

std::string EncodeArgv(const google::protobuf::RepeatedPtrField<std::string>& argv) {
  std::string encoded;
  for (const std::string& argument : argv) {
    AppendField(wire::Session::kArgvFieldNumber, argument, encoded);
  }
  return encoded;
}

}  // namespace ptyd
