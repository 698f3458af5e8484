#include "supervisor/helpers/launch/release_0_1.h"

#include <array>
#include <charconv>
#include <cstdint>

namespace ptyd::release_0_1 {
namespace {

// A record is this, its fields, and the end mark. A field is a letter, some text and a NUL.
constexpr std::string_view kRecordVersion = "ptyd-launch 1\n";
constexpr std::string_view kRecordEnd = ".";

struct RawReport {
  int32_t kind = 0;
  int32_t error = 0;
  // Padded with NULs.
  std::array<char, 1016> what{};
};

template <typename Number>
bool TakeNumber(std::string_view text, Number& number) {
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  return error == std::errc() && stop == end;
}

bool TakeSandboxField(char tag, std::string_view text, SandboxRules& sandbox) {
  // clang-format off
  switch (tag) {
    case 'N': sandbox.network = true; return true;
    case 'L': sandbox.landlock = false; return true;
    case 'R': sandbox.readable.emplace_back(text); return true;
    case 'W': sandbox.writable.emplace_back(text); return true;
    case 'H': sandbox.hidden.emplace_back(text); return true;
    default:  return false;
  }
  // clang-format on
}

bool TakeField(char tag, std::string_view text, LaunchRecord& record) {
  auto& identity = record.cwd_identity;
  LaunchRules& rules = record.rules;
  // clang-format off
  switch (tag) {
    case 'a': record.argv.emplace_back(text); return true;
    case 'e': record.env.emplace_back(text); return true;
    case 'c': record.cwd = text; return true;
    case 'd': return TakeNumber(text, identity.emplace(LaunchRecord::Identity{}).device);
    case 'i': return identity && TakeNumber(text, identity->inode);
    case 'u': return TakeNumber(text, record.umask);
    case 'p': record.profile = text; return true;
    case 'h': rules.home = text; return true;
    case 'D': rules.directories.emplace_back(text); return true;
    case 'P': rules.programs.emplace_back(text); return true;
    case 'S': rules.sandbox.emplace(); return true;
    default:  return rules.sandbox && TakeSandboxField(tag, text, *rules.sandbox);
  }
  // clang-format on
}

}  // namespace

std::optional<LaunchRecord> DecodeLaunchRecord(std::string_view bytes) {
  if (!bytes.starts_with(kRecordVersion)) return std::nullopt;
  bytes.remove_prefix(kRecordVersion.size());
  LaunchRecord record;
  while (bytes != kRecordEnd) {
    const size_t end = bytes.find('\0', 1);
    if (end == std::string_view::npos) return std::nullopt;
    if (!TakeField(bytes.front(), bytes.substr(1, end - 1), record)) return std::nullopt;
    bytes.remove_prefix(end + 1);
  }
  if (!record.runnable()) return std::nullopt;
  return record;
}

void SendLaunchReport(const ipc::PacketSocket& socket, const LaunchReport& report) {
  RawReport raw{.kind = report.kind, .error = report.error};
  report.what.copy(raw.what.data(), raw.what.size() - 1);
  socket.SendPacket({reinterpret_cast<const char*>(&raw), sizeof(raw)});
}

}  // namespace ptyd::release_0_1
