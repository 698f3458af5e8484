// Walks a project for the directories that a survey must examine.

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <deque>
#include <utility>

#include "absl/strings/str_cat.h"
#include "supervisor/helpers/keeper/view/guard/hazards.h"
#include "supervisor/helpers/keeper/view/host_files.h"
#include "supervisor/ipc/launch_rules.h"

namespace ptyd {
namespace {

constexpr std::chrono::seconds kMaxWalkTime{3};
constexpr size_t kMaxQueuedPathBytes = size_t{16} << 20;
constexpr size_t kMaxPlaces = 4096;
// Leaves room within PATH_MAX for the names that a survey appends.
constexpr size_t kMaxWalkedPathBytes = 3072;

// Breadth first, so that a walk which runs out of time has seen the likeliest places.
class ProjectWalk {
 public:
  explicit ProjectWalk(const SurveyScope& scope) : git_(scope.git) {
    for (const std::string& path : scope.anywhere) wanted_.insert(path.substr(0, path.find('/')));
    if (!git_ && wanted_.empty()) return;
    Queue(scope.project.root);
    if (!scope.project.repository.empty()) Queue(scope.project.repository);
  }

  Places Finish() && {
    while (!queue_.empty() && HasTime()) {
      const std::string directory = std::move(queue_.front());
      queue_.pop_front();
      queued_bytes_ -= directory.size();
      List(directory);
    }
    return std::move(places_);
  }

 private:
  bool HasTime() {
    if (std::chrono::steady_clock::now() < deadline_) return true;
    places_.incomplete =
        absl::StrCat("the project could not be searched in ", kMaxWalkTime.count(), " s");
    return false;
  }

  void Queue(std::string directory) {
    if (directory.size() > kMaxWalkedPathBytes) {
      places_.incomplete = "the project has directories too deep to search";
    } else if (queued_bytes_ > kMaxQueuedPathBytes) {
      places_.incomplete = "the project has too many directories to search";
    } else {
      queued_bytes_ += directory.size();
      queue_.push_back(std::move(directory));
    }
  }

  void List(const std::string& directory) {
    // Packages often carry their authors' settings, which nothing obeys there.
    const bool is_package = directory.find("/node_modules/") != std::string::npos;
    const bool is_dot_git = BaseName(directory) == ".git";
    bool matters = false;
    bool has_head = false;
    bool has_store = false;
    const int error = ForEachEntry(directory, [&](std::string_view name, bool is_directory) {
      matters |= (git_ && name == ".git") || (!is_package && wanted_.contains(name));
      has_head |= name == "HEAD";
      has_store |= name == "objects" || name == "commondir";
      if (is_directory && !(is_dot_git && name == "objects")) Queue(PathFrom(directory, name));
      return HasTime();
    });
    if (matters || (git_ && has_head && has_store)) Keep(directory, places_.directories);
    if (error != 0) NoteFailure(directory, error);
  }

  void NoteFailure(const std::string& directory, int error) {
    // It went, or became something else, since it was queued.
    if (error == ENOENT || error == ENOTDIR || error == ELOOP) return;
    struct stat status {};
    const bool owned = lstat(directory.c_str(), &status) == 0 && status.st_uid == geteuid();
    // What another user keeps closed, the sandbox cannot open either.
    if (owned || error != EACCES) Keep(directory, places_.closed);
  }

  void Keep(const std::string& directory, std::vector<std::string>& list) {
    if (list.size() < kMaxPlaces) return list.push_back(directory);
    places_.incomplete = "the project has too many repositories and settings to examine";
  }

  const bool git_;
  std::set<std::string, std::less<>> wanted_;
  const std::chrono::steady_clock::time_point deadline_ =
      std::chrono::steady_clock::now() + kMaxWalkTime;
  std::deque<std::string> queue_;
  size_t queued_bytes_ = 0;
  Places places_;
};

}  // namespace

Places FindPlaces(const SurveyScope& scope) { return ProjectWalk(scope).Finish(); }

}  // namespace ptyd
