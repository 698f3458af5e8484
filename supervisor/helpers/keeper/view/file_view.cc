#include "supervisor/helpers/keeper/view/file_view.h"

#include <fcntl.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <algorithm>
#include <cerrno>
#include <initializer_list>
#include <optional>
#include <utility>

#include "base/paths.h"
#include "base/unique_fd.h"
#include "supervisor/helpers/keeper/view/host_files.h"
#include "supervisor/helpers/keeper/view/new_files.h"
#include "supervisor/helpers/keeper/view/ssh_includes.h"
#include "supervisor/helpers/launch/report.h"
#include "supervisor/ipc/launch_rules.h"

namespace ptyd {
namespace {

// A mount that is attached nowhere yet, and its place in the view.
struct Graft {
  std::string path;
  // Unset: whatever is at `path` by then, mounted on itself.
  UniqueFd tree;
  // Made read-only once everything inside it is attached.
  bool seal = false;
};

using MountOption = std::pair<const char*, const char*>;

constexpr unsigned kCloneFlags = OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH | AT_RECURSIVE;
constexpr unsigned kAttachFlags = MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH;

UniqueFd OpenWithoutLinks(const std::string& path, uint64_t flags = 0) {
  UniqueFd fd = TryOpenWithoutLinks(path, flags);
  RequireForSandbox(fd.get(), errno == ELOOP ? "follow a user's link in" : "open", path);
  return fd;
}

struct stat StatusOf(int fd) {
  struct stat status {};
  RequireForSandbox(fstat(fd, &status), "examine a file");
  return status;
}

// A private mount gets none of the host's later mounts, which would be writable.
void Restrict(int tree, uint64_t attributes, unsigned flags, std::string_view path) {
  mount_attr change{.attr_set = attributes | MOUNT_ATTR_NOSUID, .propagation = MS_PRIVATE};
  RequireForSandbox(mount_setattr(tree, "", AT_EMPTY_PATH | flags, &change, sizeof change),
                    "restrict", path);
}

Graft CloneTree(int source, const std::string& path, uint64_t attributes) {
  UniqueFd tree(RequireForSandbox(open_tree(source, "", kCloneFlags), "share", path));
  Restrict(tree.get(), attributes, AT_RECURSIVE, path);
  return {.path = path, .tree = std::move(tree)};
}

Graft ShareTree(const std::string& path, uint64_t attributes) {
  return CloneTree(OpenWithoutLinks(path).get(), path, attributes);
}

Graft NewFileSystem(const char* type, const std::string& path,
                    std::initializer_list<MountOption> options) {
  const UniqueFd context(RequireForSandbox(fsopen(type, FSOPEN_CLOEXEC), "mount", path));
  for (const auto& [name, value] : options) {
    RequireForSandbox(fsconfig(context.get(), FSCONFIG_SET_STRING, name, value, 0), "mount", path);
  }
  RequireForSandbox(fsconfig(context.get(), FSCONFIG_CMD_CREATE, nullptr, nullptr, 0), "mount",
                    path);
  const int tree = fsmount(context.get(), FSMOUNT_CLOEXEC, MOUNT_ATTR_NOSUID);
  return {.path = path, .tree = UniqueFd(RequireForSandbox(tree, "mount", path))};
}

Graft EmptyDirectory(const std::string& path) {
  Graft graft = NewFileSystem("tmpfs", path, {{"mode", "755"}});
  graft.seal = true;
  return graft;
}

Graft ScratchDirectory(const std::string& path, uint64_t bytes) {
  // Half of the machine's memory is the kernel's own default.
  const std::string size = bytes == 0 ? "50%" : std::to_string(bytes);
  return NewFileSystem("tmpfs", path, {{"mode", "1777"}, {"size", size.c_str()}});
}

// What hides `original`: an empty directory, or for a file a device that cannot be opened.
Graft BlankFor(int original, const std::string& path) {
  if (S_ISDIR(StatusOf(original).st_mode)) return EmptyDirectory(path);
  return CloneTree(OpenWithoutLinks("/dev/null").get(), path, MOUNT_ATTR_RDONLY | MOUNT_ATTR_NODEV);
}

Graft HidePath(const std::string& path) { return BlankFor(OpenWithoutLinks(path).get(), path); }

Graft WorkingDirectory(const FileView& view) {
  const uint64_t access = view.working_directory_is_writable ? 0 : MOUNT_ATTR_RDONLY;
  return CloneTree(AT_FDCWD, view.working_directory, MOUNT_ATTR_NODEV | access);
}

void AddDevices(const FileView& view, std::vector<Graft>& grafts) {
  grafts.push_back(EmptyDirectory("/dev"));
  for (const char* name : {"null", "zero", "full", "random", "urandom", "tty"}) {
    grafts.push_back(ShareTree(std::string("/dev/") + name, MOUNT_ATTR_RDONLY));
  }
  grafts.push_back(NewFileSystem("devpts", "/dev/pts", {{"ptmxmode", "666"}}));
  grafts.push_back(ScratchDirectory("/dev/shm", view.scratch_bytes));
}

// Sorted so that parents are mounted first. Of two at one path, the one added later is on top.
std::vector<Graft> PrepareGrafts(const FileView& view, UniqueFd own_proc) {
  std::vector<Graft> grafts;
  if (own_proc) grafts.push_back({.path = "/proc", .tree = std::move(own_proc)});
  for (const std::string& path : view.covered) grafts.push_back(EmptyDirectory(path));
  grafts.push_back(ScratchDirectory("/tmp", view.scratch_bytes));
  AddDevices(view, grafts);
  if (!view.private_home.empty()) {
    grafts.push_back(
        CloneTree(OpenWithoutLinks(view.private_home).get(), view.home, MOUNT_ATTR_NODEV));
  }
  for (const std::string& path : view.anchored) grafts.push_back({.path = path});
  for (const std::string& path : view.writable) grafts.push_back(ShareTree(path, 0));
  for (const std::string& path : view.readable) {
    grafts.push_back(ShareTree(path, MOUNT_ATTR_RDONLY));
  }
  if (!view.working_directory.empty()) grafts.push_back(WorkingDirectory(view));
  for (const std::string& path : view.hidden) grafts.push_back(HidePath(path));
  std::ranges::stable_sort(grafts, {}, &Graft::path);
  return grafts;
}

void AttachAt(int place, const Graft& graft) {
  RequireForSandbox(move_mount(graft.tree.get(), "", place, "", kAttachFlags), "mount", graft.path);
}

// A mount point can be missing only in an empty directory that we mounted, or in a private home.
void AttachGraft(const FileView& view, const Graft& graft) {
  const bool directory = !graft.tree || S_ISDIR(StatusOf(graft.tree.get()).st_mode);
  MakeMountPoint(graft.path, directory);
  if (!view.private_home.empty() && IsWithin(graft.path, view.home)) {
    const UniqueFd place = TryOpenWithoutLinks(graft.path);
    if (!place || S_ISDIR(StatusOf(place.get()).st_mode) != directory) {
      FailLaunch(LaunchReport::kCannotConfine, 0,
                 "something in the sandbox's private home is in the way of " + graft.path +
                     "; remove it from " + view.private_home +
                     ", or start afresh with `ptyctl sandbox homes --rm`");
    }
  }
  const UniqueFd place = OpenWithoutLinks(graft.path);
  if (graft.tree) return AttachAt(place.get(), graft);
  AttachAt(place.get(), CloneTree(place.get(), graft.path, 0));
}

// The kernel refuses to rename or remove a name on which anything in this namespace is mounted.
// This mount ends up beneath the writable grafts, where it does not split a project into several
// file systems.
void Pin(const std::string& path) {
  const UniqueFd place = OpenWithoutLinks(path, O_NOFOLLOW);
  AttachAt(place.get(), BlankFor(place.get(), path));
}

void AddDeviceLinks() {
  constexpr std::pair<const char*, const char*> kLinks[] = {{"/dev/ptmx", "pts/ptmx"},
                                                            {"/dev/fd", "/proc/self/fd"},
                                                            {"/dev/stdin", "/proc/self/fd/0"},
                                                            {"/dev/stdout", "/proc/self/fd/1"},
                                                            {"/dev/stderr", "/proc/self/fd/2"}};
  for (const auto& [path, target] : kLinks) RequireForSandbox(symlink(target, path), "make", path);
}

void AddFiles(const FileView& view) {
  for (const auto& [path, text] : view.own_files)
    RequireForSandbox(MakeNewFile(path, text) ? 0 : -1, "make", path);
  for (const auto& [path, text] : view.first_files) MakeNewFile(path, text);
  for (const auto& [path, target] : view.first_links) MakeNewLink(path, target);
}

// The copies are read from the finished view, so they show nothing that it hides.
void ReplaceSshIncludesByCopies() {
  const std::string copy = "/run/ssh-include";
  for (const std::string& path : FindSshIncludes()) {
    const std::optional<std::string> text = ReadSmallFile(path);
    if (!text) continue;
    RequireForSandbox(MakeNewFile(copy, *text) ? 0 : -1, "copy", path);
    AttachAt(OpenWithoutLinks(path).get(),
             CloneTree(OpenWithoutLinks(copy).get(), path, MOUNT_ATTR_RDONLY));
    RequireForSandbox(unlink(copy.c_str()), "copy", path);
  }
}

// Each session has a copy of init's mounts. This has later ones reach those copies.
void PassOnMountsBelow(const Graft& graft) {
  mount_attr change{.propagation = MS_SHARED};
  RequireForSandbox(
      mount_setattr(graft.tree.get(), "", AT_EMPTY_PATH | AT_RECURSIVE, &change, sizeof change),
      "share", graft.path);
}

void BindInnerSocket(int socket) {
  const std::string path = kInnerSocketPath;
  MakeMountPoint(path.substr(0, path.rfind('/')), true);
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, path.size());
  RequireForSandbox(bind(socket, reinterpret_cast<sockaddr*>(&address), sizeof(address)), "make",
                    path);
}

}  // namespace

// Debuggers write to /proc. Root's commands may not, since root can change the kernel's settings
// there without any capability.
UniqueFd MakeOwnProc() {
  const UniqueFd context(RequireForSandbox(fsopen("proc", FSOPEN_CLOEXEC), "mount", "/proc"));
  if (fsconfig(context.get(), FSCONFIG_CMD_CREATE, nullptr, nullptr, 0) < 0) return {};
  const unsigned access = getuid() == 0 ? MOUNT_ATTR_RDONLY : 0;
  return UniqueFd(fsmount(context.get(), FSMOUNT_CLOEXEC,
                          MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV | MOUNT_ATTR_NOEXEC | access));
}

void EnterFileView(const FileView& view, UniqueFd own_proc) {
  const std::vector<Graft> grafts = PrepareGrafts(view, std::move(own_proc));
  Restrict(OpenWithoutLinks("/").get(), MOUNT_ATTR_RDONLY | MOUNT_ATTR_NODEV, AT_RECURSIVE, "/");
  for (const std::string& path : view.pinned) Pin(path);
  for (const Graft& graft : grafts) AttachGraft(view, graft);
  AddDeviceLinks();
  // Each session's launcher mounts its own terminal there.
  MakeMountPoint("/dev/console", false);
  if (view.inner_socket >= 0) BindInnerSocket(view.inner_socket);
  AddFiles(view);
  ReplaceSshIncludesByCopies();
  for (const std::string& path : view.protected_paths)
    RequireForSandbox(ProtectInView(path) ? 0 : -1, "protect", path);
  for (const Graft& graft : grafts) {
    if (graft.seal) Restrict(graft.tree.get(), MOUNT_ATTR_RDONLY, 0, graft.path);
    const bool guarded =
        graft.path == view.working_directory || std::ranges::count(view.writable, graft.path) > 0;
    if (guarded && graft.tree) PassOnMountsBelow(graft);
  }
  // Our working directory is still the one beneath the new mounts, from which ".." leads to what
  // they hide.
  RequireForSandbox(chdir("/"), "enter", "/");
}

bool ProtectInView(const std::string& path) {
  const UniqueFd place = TryOpenWithoutLinks(path);
  if (!place) return errno == ENOENT;
  const UniqueFd tree(open_tree(place.get(), "", kCloneFlags));
  mount_attr change{.attr_set = MOUNT_ATTR_RDONLY, .propagation = MS_PRIVATE};
  return tree &&
         mount_setattr(tree.get(), "", AT_EMPTY_PATH | AT_RECURSIVE, &change, sizeof change) == 0 &&
         move_mount(tree.get(), "", place.get(), "", kAttachFlags) == 0;
}

}  // namespace ptyd
