#include "supervisor/daemon/storage/stored_names.h"

#include <charconv>

#include "absl/strings/str_cat.h"

namespace ptyd {
namespace {

constexpr size_t kIdDigits = 8;

}  // namespace

std::string SessionIdFor(std::string_view hex) {
  return std::string(kIdPrefix).append(hex.substr(0, kIdDigits));
}

bool IsSessionId(std::string_view text) {
  return text.size() == kIdPrefix.size() + kIdDigits && text.starts_with(kIdPrefix) &&
         text.find_first_not_of("0123456789abcdef", kIdPrefix.size()) == std::string_view::npos;
}

std::string MasterName(std::string_view id) { return std::string(id.substr(kIdPrefix.size())); }

std::string FileName(std::string_view id, uid_t uid) {
  return absl::StrCat(MasterName(id), "-", absl::Hex(uid));
}

std::string KeeperChannelName(std::string_view id) { return "k" + MasterName(id); }

std::string PipeName(std::string_view id, int stream) {
  return absl::StrCat(MasterName(id), ".", stream);
}

std::optional<ParsedFileName> ParseFileName(std::string_view name) {
  if (name.size() <= kIdDigits + 1) return std::nullopt;
  ParsedFileName parsed{.id = SessionIdFor(name)};
  std::from_chars(name.data() + kIdDigits + 1, name.data() + name.size(), parsed.uid, 16);
  if (!IsSessionId(parsed.id) || FileName(parsed.id, parsed.uid) != name) return std::nullopt;
  return parsed;
}

}  // namespace ptyd
