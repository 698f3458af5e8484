#include "supervisor/daemon/access/accounts/pam_limits.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <set>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/io.h"
#include "proto/limits.h"

namespace ptyd {
namespace {

constexpr size_t kMaxLimitsFileBytes = kMiB;

struct LimitItem {
  std::string_view name;
  int resource;
  // How many of setrlimit's units make one of the file's.
  rlim_t scale = 1;
};

constexpr auto kLimitItems = std::to_array<LimitItem>({{"as", RLIMIT_AS, kKiB},
                                                       {"core", RLIMIT_CORE, kKiB},
                                                       {"cpu", RLIMIT_CPU, 60},
                                                       {"data", RLIMIT_DATA, kKiB},
                                                       {"fsize", RLIMIT_FSIZE, kKiB},
                                                       {"locks", RLIMIT_LOCKS},
                                                       {"memlock", RLIMIT_MEMLOCK, kKiB},
                                                       {"msgqueue", RLIMIT_MSGQUEUE},
                                                       {"nice", RLIMIT_NICE},
                                                       {"nofile", RLIMIT_NOFILE},
                                                       {"nproc", RLIMIT_NPROC},
                                                       {"rss", RLIMIT_RSS, kKiB},
                                                       {"rtprio", RLIMIT_RTPRIO},
                                                       {"rttime", RLIMIT_RTTIME},
                                                       {"sigpending", RLIMIT_SIGPENDING},
                                                       {"stack", RLIMIT_STACK, kKiB}});

// How a line names the account. A closer match beats an earlier or later line; of two equal ones,
// the later wins.
enum class DomainMatch : uint8_t { kNone, kEveryone, kGroup, kUser };

// "MIN:MAX", "MIN:", or ":ID" for that one alone.
bool IsInIdRange(const std::string& range, id_t id) {
  const std::pair<std::string, std::string> ends = absl::StrSplit(range, absl::MaxSplits(':', 1));
  id_t low = 0;
  id_t high = UINT32_MAX;
  if (!ends.second.empty() && !absl::SimpleAtoi(ends.second, &high)) return false;
  if (ends.first.empty()) return id == high;
  return absl::SimpleAtoi(ends.first, &low) && low <= id && id <= high;
}

// As in pam_limits, whatever follows the digits is ignored.
std::optional<int> ParseNiceness(const std::string& text) {
  char* end = nullptr;
  const long value = std::strtol(text.c_str(), &end, 10);
  if (end == text.c_str()) return std::nullopt;
  return static_cast<int>(std::clamp<long>(value, PRIO_MIN, PRIO_MAX - 1));
}

std::optional<rlim_t> ParseLimitValue(const LimitItem& item, const std::string& text) {
  if (item.resource == RLIMIT_NICE) {
    const std::optional<int> niceness = ParseNiceness(text);
    return niceness ? std::optional<rlim_t>(PRIO_MAX - *niceness) : std::nullopt;
  }
  if (text == "unlimited" || text == "infinity" || text == "-") return RLIM_INFINITY;
  char* end = nullptr;
  const rlim_t value = std::strtoull(text.c_str(), &end, 10);
  if (end == text.c_str()) return std::nullopt;
  return value >= RLIM_INFINITY / item.scale ? RLIM_INFINITY : value * item.scale;
}

class LimitsReader {
 public:
  LimitsReader(const Account& account, const Accounts& accounts)
      : account_(account), accounts_(accounts) {}

  absl::StatusOr<AccountLimits> Read(std::string_view text) {
    for (const absl::string_view line : absl::StrSplit(ToAbsl(text), '\n')) {
      const std::vector<std::string> words = absl::StrSplit(
          line.substr(0, line.find('#')), absl::ByAnyChar(" \t\r\v\f"), absl::SkipEmpty());
      const bool exempts = words.size() == 2 && words[1].starts_with('-');
      if (words.size() < 4 && !exempts) continue;
      PTYD_ASSIGN_OR_RETURN(const DomainMatch match, Match(words[0]));
      if (exempts && match > DomainMatch::kEveryone) return AccountLimits();
      if (exempts || match == DomainMatch::kNone) continue;
      Apply(match, absl::AsciiStrToLower(words[1]), absl::AsciiStrToLower(words[2]),
            absl::AsciiStrToLower(words[3]));
    }
    return limits_;
  }

 private:
  absl::StatusOr<DomainMatch> Match(const std::string& domain) const {
    if (domain == "*") return DomainMatch::kEveryone;
    if (domain.starts_with('@')) {
      PTYD_ASSIGN_OR_RETURN(const bool member, IsInGroup(domain.substr(1)));
      return member ? DomainMatch::kGroup : DomainMatch::kNone;
    }
    const bool named = domain.find(':') == std::string::npos ? domain == account_.name
                                                             : IsInIdRange(domain, account_.uid);
    return named ? DomainMatch::kUser : DomainMatch::kNone;
  }

  // A range is compared with the primary group alone.
  absl::StatusOr<bool> IsInGroup(const std::string& group) const {
    std::optional<gid_t> gid;
    if (group.starts_with(':')) {
      if (!absl::SimpleAtoi(group.substr(1), &gid.emplace())) return false;
    } else if (group.find(':') != std::string::npos) {
      return IsInIdRange(group, account_.gid);
    } else {
      PTYD_ASSIGN_OR_RETURN(gid, accounts_.GroupByName(group));
    }
    if (!gid) return false;
    PTYD_ASSIGN_OR_RETURN(const std::vector<gid_t> groups, accounts_.GroupsOf(account_));
    return std::ranges::count(groups, *gid) > 0;
  }

  void Apply(DomainMatch match, const std::string& type, const std::string& name,
             const std::string& text) {
    if (type != "soft" && type != "hard" && type != "-") return;
    if (name == "priority" && ParseNiceness(text)) limits_.niceness = ParseNiceness(text);
    if (name == "nonewprivs") limits_.no_new_privileges = text == "1";
    const auto* item = std::ranges::find(kLimitItems, name, &LimitItem::name);
    if (item == kLimitItems.end()) return;
    const std::optional<rlim_t> value = ParseLimitValue(*item, text);
    if (!value) return;
    // pam_limits drops the whole of a "-" line whose soft half is outranked.
    if (type != "hard" && !Claim(soft_matches_[item->resource], match)) return;
    if (type != "hard") limits_.soft[item->resource] = *value;
    if (type != "soft" && Claim(hard_matches_[item->resource], match)) {
      limits_.hard[item->resource] = *value;
    }
  }

  static bool Claim(DomainMatch& closest, DomainMatch match) {
    closest = std::max(closest, match);
    return closest == match;
  }

  const Account& account_;
  const Accounts& accounts_;
  AccountLimits limits_;
  std::map<int, DomainMatch> soft_matches_;
  std::map<int, DomainMatch> hard_matches_;
};

absl::StatusOr<std::set<std::string>> ListDropIns(const std::string& directory) {
  std::set<std::string> paths;
  std::error_code error;
  std::filesystem::directory_iterator entry(directory, error);
  for (; entry != end(entry); entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (name.ends_with(".conf") && !name.starts_with('.')) paths.insert(entry->path());
  }
  if (error && error.value() != ENOENT) return ErrnoError(error.value(), directory);
  return paths;
}

}  // namespace

absl::StatusOr<std::string> ReadLimitsFiles(const std::string& directory) {
  PTYD_ASSIGN_OR_RETURN(std::set<std::string> paths, ListDropIns(directory + "/limits.d"));
  // It sorts before the drop-ins.
  paths.insert(directory + "/limits.conf");
  std::string joined;
  for (const std::string& path : paths) {
    const absl::StatusOr<std::string> text = ReadFile(path, kMaxLimitsFileBytes);
    if (!text.ok() && ErrnoOf(text.status()) != ENOENT) return text.status();
    absl::StrAppend(&joined, text.value_or(""), "\n");
  }
  return joined;
}

absl::StatusOr<AccountLimits> FindAccountLimits(std::string_view text, const Account& account,
                                                const Accounts& accounts) {
  return LimitsReader(account, accounts).Read(text);
}

}  // namespace ptyd
