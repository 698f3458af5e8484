#include "supervisor/helpers/keeper/view/guard/hazards.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "supervisor/helpers/keeper/view/guard/surveyor.h"
#include "supervisor/helpers/keeper/view/host_files.h"
#include "supervisor/ipc/launch_rules.h"
#include "supervisor/ipc/rule_path.h"

namespace ptyd {
namespace {

constexpr std::chrono::seconds kMaxSurveyTime{5};
constexpr size_t kMaxHazards = 4096;
constexpr size_t kMaxSteps = 2 * kMaxHazards;
constexpr size_t kMaxStateBytes = 4096;
constexpr size_t kMaxBusyDirectories = 64;
// Enough for .claude/hooks/NAME. Deeper down lie whole checkouts, as in .claude/worktrees/NAME/.
constexpr int kMaxLinkDepth = 1;
// `Hazard::changed` is in whole seconds, of a clock that lags.
constexpr std::chrono::seconds kFileClockLag{2};

bool IsLink(const std::string& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0 && S_ISLNK(status.st_mode);
}

// Then only somebody outside can have changed it.
bool HasStayedReadOnly(const Survey& first, const Survey& now, const std::string& path) {
  for (std::string above = ParentOf(path); above != "/"; above = ParentOf(above)) {
    const auto original = first.hazards.find(above);
    const auto present = now.hazards.find(above);
    if (original != first.hazards.end() && present != now.hazards.end() &&
        original->second.protection != Hazard::kNever &&
        original->second.identity == present->second.identity) {
      return true;
    }
  }
  return false;
}

constexpr char kListed[] = "programs outside may run what it says";

// A read-only directory does not protect the files that its links lead to.
void AddLinksBelow(Surveyor& surveyor, const std::string& directory, int depth) {
  ForEachEntry(directory, [&](std::string_view name, bool is_directory) {
    const std::string path = PathFrom(directory, name);
    if (IsLink(path)) {
      if (!IsWithin(Followed(path), directory)) surveyor.Add(path, {.why = kListed});
    } else if (is_directory && depth < kMaxLinkDepth && name != "node_modules") {
      AddLinksBelow(surveyor, path, depth + 1);
    }
    return surveyor.MayGoOn();
  });
}

}  // namespace

Surveyor::Surveyor(const SurveyScope& scope)
    : scope_(scope), deadline_(std::chrono::steady_clock::now() + kMaxSurveyTime) {}

bool Surveyor::MayGoOn() {
  if (survey_.hazards.size() < kMaxHazards && survey_.steps.size() < kMaxSteps &&
      std::chrono::steady_clock::now() < deadline_) {
    return true;
  }
  survey_.failure = "the project has too many hooks and settings to examine";
  return false;
}

bool Surveyor::IsWritable(const std::string& path) const {
  return IsWithinAny(path, scope_.writable);
}

bool Surveyor::Add(const std::string& path, const Hazard& hazard) {
  if (!MayGoOn()) return false;
  const RulePath found = ResolveRulePath(path, "", Links::kAll);
  bool has_link = false;
  for (const std::string& step : found.steps) {
    if (!IsWritable(step) || !IsLink(step)) continue;
    Note(step, {.why = hazard.why, .protection = Hazard::kNever});
    has_link = true;
  }
  if (found.state == RulePath::kUnknown && !found.steps.empty() && IsWritable(found.steps.back()))
    survey_.failure = absl::StrCat("cannot look at ", path, ": ", strerror(found.error));
  const bool there = found.state == RulePath::kFound;
  if (there && IsWritable(found.path)) Note(found.path, hazard);
  if (hazard.protection == Hazard::kNever || !(there || has_link)) return there;
  for (const std::string& step : found.steps) {
    if (step != found.path && IsWritable(step)) survey_.steps.insert(step);
  }
  return there;
}

void Surveyor::Note(const std::string& real_path, Hazard hazard) {
  struct statx status {};
  if (statx(AT_FDCWD, real_path.c_str(), AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS | STATX_BTIME,
            &status) < 0) {
    return;
  }
  // An inode's number is soon used again, but not with the same time of birth.
  hazard.identity =
      absl::StrCat(status.stx_ino, " ", status.stx_btime.tv_sec, ".", status.stx_btime.tv_nsec);
  hazard.changed += std::chrono::seconds(status.stx_ctime.tv_sec);
  if (S_ISDIR(status.stx_mode)) {
    hazard.state = hazard.identity;
  } else if (hazard.state.empty() || hazard.state.size() > kMaxStateBytes) {
    hazard.state = absl::StrCat(hazard.identity, " ", status.stx_ctime.tv_sec, ".",
                                status.stx_ctime.tv_nsec, " ", status.stx_size);
  }
  if (IsWithin(scope_.project.root, real_path)) hazard.protection = Hazard::kNever;
  // A file can have two roles, and an innocent one must not cover for the other.
  const auto [entry, added] = survey_.hazards.try_emplace(real_path, hazard);
  if (added) return;
  const Hazard::Protection protection = std::max(entry->second.protection, hazard.protection);
  if (entry->second.harmless && !hazard.harmless) entry->second = std::move(hazard);
  entry->second.protection = protection;
}

void Surveyor::AddBusy(const std::string& directory) {
  if (survey_.busy.size() < kMaxBusyDirectories && IsWritable(directory))
    survey_.busy.insert(directory);
}

Survey SurveyProject(const SurveyScope& scope, const Places& places) {
  Surveyor surveyor(scope);
  const auto add_listed = [&](const std::string& directory, const std::vector<std::string>& paths) {
    for (const std::string& name : paths) {
      const std::string path = PathFrom(directory, name);
      if (surveyor.Add(path, {.why = kListed})) AddLinksBelow(surveyor, Followed(path), 0);
    }
  };
  surveyor.AddBusy(scope.project.root);
  add_listed(scope.project.root, scope.at_root);
  add_listed(scope.project.root, scope.anywhere);
  if (scope.git) SurveyGit(surveyor, places.directories);
  for (const std::string& directory : places.directories) add_listed(directory, scope.anywhere);
  for (const std::string& directory : places.closed)
    surveyor.Add(directory, {.why = "it cannot be searched, so it could hide anything"});
  Survey survey = surveyor.Take();
  survey.incomplete = places.incomplete;
  return survey;
}

std::vector<std::string> PathsToProtect(const Survey& first, const Survey& now) {
  std::set<std::string> chosen;
  for (const auto& [path, hazard] : now.hazards) {
    const bool wanted = hazard.protection == Hazard::kAlways ||
                        (hazard.protection == Hazard::kIfOriginal && first.hazards.contains(path));
    std::string above = ParentOf(path);
    while (above != "/" && !chosen.contains(above)) above = ParentOf(above);
    if (wanted && above == "/") chosen.insert(path);
  }
  return {chosen.begin(), chosen.end()};
}

std::map<std::string, std::string> Flags(const Survey& first, const Survey& now) {
  std::map<std::string, std::string> flags;
  for (const auto& [path, hazard] : now.hazards) {
    if (hazard.harmless || HasStayedReadOnly(first, now, path)) continue;
    const auto original = first.hazards.find(path);
    if (original != first.hazards.end()) {
      if (original->second.state != hazard.state)
        flags[path] = absl::StrCat("changed, and ", hazard.why);
    } else if (first.incomplete.empty() || hazard.changed >= first.time - kFileClockLag) {
      flags[path] = absl::StrCat("appeared, and ", hazard.why);
    }
  }
  return flags;
}

}  // namespace ptyd
