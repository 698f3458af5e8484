#include "supervisor/ipc/launch_record.h"

#include <charconv>

namespace ptyd {
namespace {

constexpr std::string_view kRecordVersion = "ptyd-launch 1\n";
constexpr std::string_view kRecordEnd = ".";

enum class Tag : char {
  kArgument = 'a',
  kVariable = 'e',
  kCwd = 'c',
  kDevice = 'd',
  kInode = 'i',
  kUmask = 'u',
  kProfile = 'p',
  // "RESOURCE SOFT HARD".
  kLimit = 'r',
  kOnlyLower = 'o',
  kNiceness = 'n',
  kLoginUid = 'l',
  kTrial = 't',
  kHome = 'h',
  kDirectory = 'D',
  kProgram = 'P',
  // The rest need a kSandbox before them.
  kSandbox = 'S',
  kNetwork = 'N',
  kNoLandlock = 'L',
  kReadable = 'R',
  kWritable = 'W',
  kHidden = 'H',
};

void PutField(std::string& out, Tag tag, std::string_view text = {}) {
  out += static_cast<char>(tag);
  out += text;
  out += '\0';
}

void PutFields(std::string& out, Tag tag, const std::vector<std::string>& texts) {
  for (const std::string& text : texts) PutField(out, tag, text);
}

void PutInheritance(std::string& out, const Inheritance& inheritance) {
  using std::to_string;
  for (const auto& [resource, limit] : inheritance.limits) {
    PutField(out, Tag::kLimit,
             to_string(resource) + " " + to_string(limit.soft) + " " + to_string(limit.hard));
  }
  if (inheritance.only_lower) PutField(out, Tag::kOnlyLower);
  if (inheritance.niceness) PutField(out, Tag::kNiceness, to_string(*inheritance.niceness));
  if (inheritance.login_uid) PutField(out, Tag::kLoginUid, to_string(*inheritance.login_uid));
}

void PutRules(std::string& out, const LaunchRules& rules) {
  PutField(out, Tag::kHome, rules.home);
  PutFields(out, Tag::kDirectory, rules.directories);
  PutFields(out, Tag::kProgram, rules.programs);
  if (!rules.sandbox) return;
  PutField(out, Tag::kSandbox);
  if (rules.sandbox->network) PutField(out, Tag::kNetwork);
  if (!rules.sandbox->landlock) PutField(out, Tag::kNoLandlock);
  PutFields(out, Tag::kReadable, rules.sandbox->readable);
  PutFields(out, Tag::kWritable, rules.sandbox->writable);
  PutFields(out, Tag::kHidden, rules.sandbox->hidden);
}

template <typename Number>
bool TakeNumber(std::string_view text, Number& number) {
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  return error == std::errc() && stop == end;
}

bool TakeLimit(std::string_view text, std::map<int, ResourceLimit>& limits) {
  const size_t first = text.find(' ');
  const size_t last = text.rfind(' ');
  int resource = 0;
  return first != last && TakeNumber(text.substr(0, first), resource) &&
         TakeNumber(text.substr(first + 1, last - first - 1), limits[resource].soft) &&
         TakeNumber(text.substr(last + 1), limits[resource].hard);
}

bool TakeSandboxField(Tag tag, std::string_view text, SandboxRules& sandbox) {
  // clang-format off
  switch (tag) {
    case Tag::kNetwork:    sandbox.network = true; return true;
    case Tag::kNoLandlock: sandbox.landlock = false; return true;
    case Tag::kReadable:   sandbox.readable.emplace_back(text); return true;
    case Tag::kWritable:   sandbox.writable.emplace_back(text); return true;
    case Tag::kHidden:     sandbox.hidden.emplace_back(text); return true;
    default:               return false;
  }
  // clang-format on
}

bool TakeField(Tag tag, std::string_view text, LaunchRecord& record) {
  auto& identity = record.cwd_identity;
  Inheritance& inheritance = record.inheritance;
  LaunchRules& rules = record.rules;
  // clang-format off
  switch (tag) {
    case Tag::kArgument:  record.argv.emplace_back(text); return true;
    case Tag::kVariable:  record.env.emplace_back(text); return true;
    case Tag::kCwd:       record.cwd = text; return true;
    case Tag::kDevice:    return TakeNumber(text, identity.emplace(LaunchRecord::Identity{}).device);
    case Tag::kInode:     return identity && TakeNumber(text, identity->inode);
    case Tag::kUmask:     return TakeNumber(text, record.umask);
    case Tag::kProfile:   record.profile = text; return true;
    case Tag::kLimit:     return TakeLimit(text, inheritance.limits);
    case Tag::kOnlyLower: inheritance.only_lower = true; return true;
    case Tag::kNiceness:  return TakeNumber(text, inheritance.niceness.emplace());
    case Tag::kLoginUid:  return TakeNumber(text, inheritance.login_uid.emplace());
    case Tag::kTrial:     record.trial = true; return true;
    case Tag::kHome:      rules.home = text; return true;
    case Tag::kDirectory: rules.directories.emplace_back(text); return true;
    case Tag::kProgram:   rules.programs.emplace_back(text); return true;
    case Tag::kSandbox:   rules.sandbox.emplace(); return true;
    default:              return rules.sandbox && TakeSandboxField(tag, text, *rules.sandbox);
  }
  // clang-format on
}

}  // namespace

std::string EncodeLaunchRecord(const LaunchRecord& record) {
  std::string out(kRecordVersion);
  PutFields(out, Tag::kArgument, record.argv);
  PutFields(out, Tag::kVariable, record.env);
  PutField(out, Tag::kCwd, record.cwd);
  if (record.cwd_identity) {
    PutField(out, Tag::kDevice, std::to_string(record.cwd_identity->device));
    PutField(out, Tag::kInode, std::to_string(record.cwd_identity->inode));
  }
  PutField(out, Tag::kUmask, std::to_string(record.umask));
  PutField(out, Tag::kProfile, record.profile);
  PutInheritance(out, record.inheritance);
  if (record.trial) PutField(out, Tag::kTrial);
  PutRules(out, record.rules);
  out += kRecordEnd;
  return out;
}

std::optional<LaunchRecord> DecodeLaunchRecord(std::string_view bytes) {
  if (!bytes.starts_with(kRecordVersion)) return std::nullopt;
  bytes.remove_prefix(kRecordVersion.size());
  LaunchRecord record;
  while (bytes != kRecordEnd) {
    const size_t end = bytes.find('\0', 1);
    if (end == std::string_view::npos) return std::nullopt;
    const auto tag = static_cast<Tag>(bytes.front());
    if (!TakeField(tag, bytes.substr(1, end - 1), record)) return std::nullopt;
    bytes.remove_prefix(end + 1);
  }
  if (record.argv.empty() || !record.cwd.starts_with('/')) return std::nullopt;
  return record;
}

}  // namespace ptyd
