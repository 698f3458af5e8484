// `ptyctl sandbox homes`. The homes are the user's own files, so the daemon has no part in it.

#include "base/sandbox_homes.h"

#include <fcntl.h>
#include <pwd.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/io.h"
#include "base/subprocess.h"
#include "base/units.h"
#include "client/cli/commands.h"
#include "client/cli/json.h"
#include "client/command_line/print.h"

namespace ptyd::cli {
namespace {

constexpr size_t kMaxHomeTextBytes = size_t{2} * PATH_MAX;

struct KeptHome {
  std::filesystem::path directory;
  std::string profile;
  std::string project;

  std::string name() const { return directory.filename(); }
};

absl::StatusOr<std::vector<KeptHome>> FindKeptHomes() {
  // A keeper goes by the account, and not by $HOME.
  const passwd* account = getpwuid(getuid());
  std::vector<KeptHome> homes;
  if (account == nullptr) return homes;
  const auto store = std::filesystem::path(account->pw_dir) / kSandboxHomesInHome;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(store, error), end; entry != end;
       entry.increment(error)) {
    const std::string label =
        ReadFile(entry->path() / kSandboxHomeLabel, kMaxHomeTextBytes).value_or("");
    const std::pair<std::string, std::string> parts =
        absl::StrSplit(label, absl::MaxSplits('\n', 1));
    homes.push_back({entry->path(), parts.first, parts.second});
  }
  if (error && error.value() != ENOENT) return ErrnoError(error.value(), store.native());
  std::ranges::sort(homes, {}, &KeptHome::directory);
  return homes;
}

// While the descriptor is open, no sandbox can start to use the home.
absl::StatusOr<UniqueFd> ClaimHome(const KeptHome& home) {
  PTYD_ASSIGN_OR_RETURN(UniqueFd lock,
                        OpenFile(home.directory, O_RDONLY | O_DIRECTORY | O_NOFOLLOW));
  if (flock(lock.get(), LOCK_EX | LOCK_NB) == 0) return lock;
  if (errno != EWOULDBLOCK) return ErrnoError(errno, home.directory.native());
  return absl::FailedPreconditionError(
      absl::StrCat(home.name(), " is in use; end its sandbox first, with `ptyctl sandbox rm`"));
}

// A sandbox chose what is in a home. du, chmod and rm follow no link in it, and cope with any
// depth.
absl::StatusOr<std::string> RunOnHome(std::vector<std::string> argv, const KeptHome& home,
                                      int errors) {
  argv.push_back(home.directory);
  PTYD_ASSIGN_OR_RETURN(Pipe output, MakePipe());
  const Subprocess child =
      StartSubprocess({.argv = argv, .output = output.write_end.get(), .errors = errors});
  if (child.error != 0) return ErrnoError(child.error, argv.front());
  output.write_end.Reset();
  absl::StatusOr<std::string> text = ReadAll(output.read_end.get(), kMaxHomeTextBytes);
  waitpid(child.pid, nullptr, 0);
  return text;
}

absl::StatusOr<uint64_t> SizeOfHome(const KeptHome& home) {
  PTYD_ASSIGN_OR_RETURN(const std::string line,
                        RunOnHome({"du", "-sxB1"}, home, SubprocessOptions::kSameAsParent));
  return std::strtoull(line.c_str(), nullptr, 10);
}

absl::Status DeleteHome(const KeptHome& home) {
  PTYD_ASSIGN_OR_RETURN(const UniqueFd claim, ClaimHome(home));
  // Go's cache, for one, has directories that are not writable.
  PTYD_RETURN_IF_ERROR(
      RunOnHome({"chmod", "-R", "u+rwX"}, home, SubprocessOptions::kDevNull).status());
  PTYD_RETURN_IF_ERROR(
      RunOnHome({"rm", "-rf", "--one-file-system"}, home, SubprocessOptions::kSameAsParent)
          .status());
  if (access(home.directory.c_str(), F_OK) < 0) return absl::OkStatus();
  return absl::InternalError(absl::StrCat("could not delete all of ", home.directory.native()));
}

class SandboxHomesCommand final : public Command {
 public:
  void Declare(Options& options) override {
    options.Value("--rm", "HOME", doomed_, "Delete the home of this name, or a project's homes");
    options.Details(
        "A profile with home = \"private\" keeps a home for each project, with the caches and\n"
        "logins that were made in it. One that a sandbox is using cannot be deleted.");
    options.Example("ptyctl sandbox homes --rm ~/src/shop", "Start afresh in that project");
  }

  absl::StatusOr<int> Run(const Globals& globals) override {
    if (!globals.connect.endpoint.host.empty())
      return absl::InvalidArgumentError("this works on local files: run it on that host");
    PTYD_ASSIGN_OR_RETURN(const std::vector<KeptHome> homes, FindKeptHomes());
    if (doomed_.empty()) return List(homes, globals.json);
    int exit_status = 0;
    for (const std::string& wanted : doomed_) {
      const absl::Status deleted = Delete(homes, wanted);
      if (deleted.ok()) continue;
      Warn(ToStd(deleted.message()));
      exit_status = kExitFailure;
    }
    return exit_status;
  }

 private:
  static absl::StatusOr<int> List(const std::vector<KeptHome>& homes, bool as_json) {
    Json list = Json::array();
    Table table;
    table.AddHeader({"NAME", "PROFILE", "SIZE", "STATE", "PROJECT"});
    for (const KeptHome& home : homes) {
      PTYD_ASSIGN_OR_RETURN(const uint64_t bytes, SizeOfHome(home));
      const bool in_use = absl::IsFailedPrecondition(ClaimHome(home).status());
      list.push_back({{"name", home.name()},
                      {"profile", home.profile},
                      {"project", home.project},
                      {"path", (home.directory / kSandboxHomeFiles).native()},
                      {"bytes", bytes},
                      {"inUse", in_use}});
      table.AddRow({{home.name()},
                    {home.profile},
                    {FormatBytes(bytes)},
                    {in_use ? "in use" : "idle", in_use ? Color::kGreen : Color::kDim},
                    {home.project}});
    }
    PTYD_RETURN_IF_ERROR(as_json ? PrintJson(list) : Print(table.Render()));
    return 0;
  }

  static absl::Status Delete(const std::vector<KeptHome>& homes, const std::string& wanted) {
    std::error_code ignored;
    const std::string project =
        std::filesystem::weakly_canonical(std::filesystem::absolute(wanted, ignored), ignored);
    bool found = false;
    for (const KeptHome& home : homes) {
      if (home.name() != wanted && (project.empty() || home.project != project)) continue;
      PTYD_RETURN_IF_ERROR(DeleteHome(home));
      found = true;
    }
    if (found) return absl::OkStatus();
    return absl::NotFoundError(wanted + " is no name or project in `ptyctl sandbox homes`");
  }

  std::vector<std::string> doomed_;
};

}  // namespace

std::unique_ptr<Command> MakeSandboxHomesCommand() {
  return std::make_unique<SandboxHomesCommand>();
}

}  // namespace ptyd::cli
