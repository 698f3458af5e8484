#include "client/command_line/suggest.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/cord.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "proto/limits.h"

namespace ptyd::cli {
namespace {

constexpr size_t kMostSuggestions = 3;
constexpr size_t kLeastStartLetters = 2;

// The fewest letters to add, drop, change or swap with a neighbour, to make one word of the other.
size_t SlipsBetween(std::string_view a, std::string_view b) {
  // Each row has the answers for one start of `a` and every start of `b`.
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<size_t> above;
  for (size_t i = 1; i <= a.size(); ++i) {
    const std::vector<size_t> two_above = std::exchange(above, row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t changed = a[i - 1] == b[j - 1] ? 0 : 1;
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + changed});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        row[j] = std::min(row[j], two_above[j - 2] + 1);
    }
  }
  return row.back();
}

// An option's dashes say nothing about which one is meant.
std::string Letters(std::string_view word) {
  word.remove_prefix(std::min(word.find_first_not_of('-'), word.size()));
  return absl::AsciiStrToLower(ToAbsl(word.substr(0, kMaxNameBytes)));
}

bool IsAbout(const absl::Status& failure, std::string_view typed) {
  return GetErrorReason(failure) == ErrorReason::kSessionNotFound &&
         ToStd(failure.message()).ends_with(absl::StrCat("not found: ", ToAbsl(typed)));
}

absl::Status WithSuffix(const absl::Status& failure, const std::string& suffix) {
  absl::Status longer(failure.code(), absl::StrCat(failure.message(), suffix));
  failure.ForEachPayload(
      [&](absl::string_view url, const absl::Cord& payload) { longer.SetPayload(url, payload); });
  return longer;
}

}  // namespace

std::string DidYouMean(std::string_view typed, const std::vector<std::string>& choices) {
  const std::string letters = Letters(typed);
  // About one slip in three letters, so that a short word is not near to everything.
  const size_t most_slips = std::min<size_t>((letters.size() + 1) / 3, 2);
  std::map<size_t, std::set<std::string>> by_slips;
  for (const std::string& choice : choices) {
    const std::string other = Letters(choice);
    const bool starts = letters.size() >= kLeastStartLetters && other.starts_with(letters);
    const size_t slips = starts ? 0 : SlipsBetween(letters, other);
    if (slips <= most_slips && choice != typed && !choice.empty()) by_slips[slips].insert(choice);
  }
  if (by_slips.empty()) return "";
  std::vector<std::string> nearest(by_slips.begin()->second.begin(),
                                   by_slips.begin()->second.end());
  nearest.resize(std::min(nearest.size(), kMostSuggestions));
  return absl::StrCat("; did you mean ", absl::StrJoin(nearest, " or "), "?");
}

absl::Status SuggestSession(const absl::Status& failure, std::string_view typed, Client& client) {
  if (!IsAbout(failure, typed)) return failure;
  std::vector<std::string> choices;
  const std::string as_id = absl::StrCat("pty_", ToAbsl(typed));
  for (SessionInfo& session :
       client.List({.brief_activity = true}).value_or(std::vector<SessionInfo>{})) {
    // Bare digits could be a name, so they never count as an id.
    if (typed.size() > kLeastStartLetters && session.id.starts_with(as_id))
      return WithSuffix(failure, DidYouMean("pty_", {session.id}));
    choices.push_back(std::move(session.name));
    if (typed.size() + 1 >= session.id.size()) choices.push_back(std::move(session.id));
  }
  return WithSuffix(failure, DidYouMean(typed, choices));
}

absl::Status SuggestSandbox(const absl::Status& failure, std::string_view typed, Client& client) {
  if (!IsAbout(failure, typed)) return failure;
  std::vector<std::string> names;
  for (SandboxInfo& sandbox : client.ListSandboxes().value_or(std::vector<SandboxInfo>{}))
    names.push_back(std::move(sandbox.name));
  return WithSuffix(failure, DidYouMean(typed, names));
}

}  // namespace ptyd::cli
