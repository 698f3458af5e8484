#include "supervisor/helpers/keeper/network/resolver_files.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/epoll.h>
#include <sys/inotify.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <map>
#include <string>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/io.h"
#include "supervisor/ipc/host_name.h"

namespace ptyd::network {
namespace {

// Programs look the machine's own name up to find themselves.
std::string HostsFile() {
  utsname machine{};
  uname(&machine);
  std::string hosts = "127.0.0.1 localhost\n::1 localhost ip6-localhost ip6-loopback\n";
  if (CanonicalHostName(machine.nodename))
    absl::StrAppend(&hosts, "127.0.1.1 ", machine.nodename, "\n");
  return hosts;
}

// Other sources, such as mDNS, can end the search before it comes to DNS.
std::string NameServicesFile() {
  const std::string real = ReadFile("/etc/nsswitch.conf", 64 * 1024).value_or("");
  std::string own = "hosts: files dns\n";
  for (const absl::string_view line : absl::StrSplit(real, '\n', absl::SkipEmpty())) {
    if (!absl::StartsWith(absl::StripLeadingAsciiWhitespace(line), "hosts"))
      absl::StrAppend(&own, line, "\n");
  }
  return own;
}

// Without "search", the C library would try each name under the machine's own domain too.
std::string ResolverSettings() { return "nameserver 127.0.0.1\nsearch .\n"; }

struct OwnFile {
  std::string_view name;
  std::string (*text)();
};
constexpr OwnFile kOwnFiles[] = {
    {"resolv.conf", ResolverSettings}, {"hosts", HostsFile}, {"nsswitch.conf", NameServicesFile}};

// Only a file in a mounted file system can be mounted, so each is written to the sandbox's
// /dev/shm, and unlinked afterwards. A link is covered itself: its target may be hidden.
bool CoverFile(const std::string& path, const std::string& text) {
  const UniqueFd place(open(path.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
  if (!place) return errno == ENOENT;
  std::string temporary = "/dev/shm/.ptyd-XXXXXX";
  const UniqueFd file(mkostemp(temporary.data(), O_CLOEXEC));
  struct stat own {};
  struct stat present {};
  bool done = file && fstat(file.get(), &own) == 0 && fstat(place.get(), &present) == 0;
  if (done && present.st_dev != own.st_dev) {
    const UniqueFd tree(
        open_tree(file.get(), "", OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH));
    mount_attr read_only{.attr_set = MOUNT_ATTR_RDONLY};
    done = tree && WriteAll(file.get(), text).ok() &&
           mount_setattr(tree.get(), "", AT_EMPTY_PATH, &read_only, sizeof read_only) == 0 &&
           move_mount(tree.get(), "", place.get(), "",
                      MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH) == 0;
  }
  if (file) unlink(temporary.c_str());
  return done;
}

// Each session has a copy of init's mounts. This has later ones in /etc reach those copies.
bool ShareMountOfEtc() {
  mount_attr shared{.propagation = MS_SHARED};
  return mount_setattr(AT_FDCWD, "/etc", 0, &shared, sizeof shared) == 0 ||
         mount_setattr(AT_FDCWD, "/", 0, &shared, sizeof shared) == 0;
}

}  // namespace

// A user has only so many inotify instances. Without one, the files hold until the host's change.
ResolverFiles::ResolverFiles(helper::EventLoop& loop, int init)
    : init_(init), changes_(inotify_init1(IN_CLOEXEC | IN_NONBLOCK)) {
  if (!changes_) return;
  inotify_add_watch(changes_.get(), "/etc", IN_CREATE | IN_MOVED_TO);
  watch_ = loop.Watch(changes_.get(), EPOLLIN, [this](uint32_t) { OnChangeInEtc(); });
}

// Joining a namespace cannot be undone, so a child does it.
absl::Status ResolverFiles::Mount() const {
  std::map<std::string, std::string> texts;
  for (const OwnFile& file : kOwnFiles) texts["/etc/" + std::string(file.name)] = file.text();
  const pid_t child = fork();
  if (child == 0) {
    const auto cover = [](const auto& file) { return CoverFile(file.first, file.second); };
    const bool done = setns(init_, CLONE_NEWUSER | CLONE_NEWNS) == 0 && ShareMountOfEtc() &&
                      std::ranges::all_of(texts, cover);
    _exit(done ? 0 : errno);
  }
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) < 0) return ErrnoError(errno, "start a process");
  if (status == 0) return absl::OkStatus();
  return ErrnoError(WIFEXITED(status) ? WEXITSTATUS(status) : EINTR, "mount its files in /etc");
}

// Mounting is harmless where nothing is amiss, so it is enough that the events hold such a name.
void ResolverFiles::OnChangeInEtc() const {
  std::array<char, 4096> buffer;
  const ssize_t size = read(changes_.get(), buffer.data(), buffer.size());
  const std::string_view events(buffer.data(), static_cast<size_t>(std::max<ssize_t>(size, 0)));
  const auto named = [events](const OwnFile& file) {
    return events.find(file.name) != std::string_view::npos;
  };
  if (std::ranges::any_of(kOwnFiles, named)) Mount().IgnoreError();
}

}  // namespace ptyd::network
