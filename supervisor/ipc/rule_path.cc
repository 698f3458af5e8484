#include "supervisor/ipc/rule_path.h"

#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <utility>

namespace ptyd {
namespace {

// The kernel's own limit.
constexpr int kMaxLinksFollowed = 40;

bool OnlyRootCanChange(const std::string& directory) {
  struct stat status {};
  return lstat(directory.c_str(), &status) == 0 && status.st_uid == 0 &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

bool IsSomebodyElses(const std::string& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0 && status.st_uid != geteuid();
}

// Goes down a path one name at a time, as the kernel would.
class PathWalk {
 public:
  PathWalk(std::string path, Links links) : rest_(std::move(path)), links_(links) {}

  RulePath Finish() && {
    while (!rest_.empty()) Take(NextName());
    if (result_.path.empty()) result_.path = "/";
    return std::move(result_);
  }

 private:
  std::string NextName() {
    const size_t slash = rest_.find('/');
    std::string name = rest_.substr(0, slash);
    rest_.erase(0, slash == std::string::npos ? slash : slash + 1);
    return name;
  }

  void Take(const std::string& name) {
    std::string& path = result_.path;
    if (name.empty() || name == ".") return;
    if (name == "..") return path.resize(path.empty() ? 0 : path.rfind('/'));
    const std::string parent = path.empty() ? "/" : path;
    path.append("/").append(name);
    if (result_.state == RulePath::kFound) Examine(parent);
  }

  void Examine(const std::string& parent) {
    struct stat status {};
    if (lstat(result_.path.c_str(), &status) < 0) return Fail(errno, parent);
    result_.steps.push_back(result_.path);
    if (!S_ISLNK(status.st_mode)) return;
    if (links_ == Links::kAll || OnlyRootCanChange(parent)) return Follow(parent);
    result_.state = RulePath::kUsersLink;
  }

  void Follow(const std::string& parent) {
    if (++followed_ > kMaxLinksFollowed) return GiveUp(ELOOP);
    std::array<char, PATH_MAX> target;
    const ssize_t size = readlink(result_.path.c_str(), target.data(), target.size());
    if (size <= 0) return GiveUp(size < 0 ? errno : EINVAL);
    rest_.insert(0, std::string(target.data(), static_cast<size_t>(size)) + "/");
    result_.path = target.front() == '/' || parent == "/" ? "" : parent;
  }

  // A user can close a directory of their own and open it again, so that one proves nothing.
  void Fail(int error, const std::string& parent) {
    const bool came_through_parent = !result_.steps.empty() && result_.steps.back() == parent;
    if (error == ENOENT || error == ENOTDIR) {
      result_.state = RulePath::kMissing;
    } else if (error == EACCES && came_through_parent && IsSomebodyElses(parent)) {
      result_.state = RulePath::kBarred;
    } else {
      GiveUp(error);
    }
  }

  void GiveUp(int error) {
    result_.state = RulePath::kUnknown;
    result_.error = error;
  }

  std::string rest_;
  Links links_;
  int followed_ = 0;
  RulePath result_;
};

}  // namespace

RulePath ResolveRulePath(const std::string& entry, const std::string& home, Links links) {
  return PathWalk(ExpandHome(entry, home), links).Finish();
}

std::string ExpandHome(const std::string& entry, const std::string& home) {
  return entry.starts_with('~') ? home + entry.substr(1) : entry;
}

}  // namespace ptyd
