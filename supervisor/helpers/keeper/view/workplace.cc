#include "supervisor/helpers/keeper/view/workplace.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/str_cat.h"
#include "supervisor/helpers/keeper/view/git/config.h"
#include "supervisor/helpers/keeper/view/git/identity.h"
#include "supervisor/helpers/keeper/view/git/project.h"
#include "supervisor/helpers/keeper/view/home/private_home.h"
#include "supervisor/helpers/keeper/view/home/toolchains.h"
#include "supervisor/helpers/keeper/view/host_files.h"
#include "supervisor/helpers/launch/report.h"
#include "supervisor/ipc/launch_rules.h"
#include "supervisor/ipc/rule_path.h"

namespace ptyd {
namespace {

// What "@usual" stands for. docs/sandbox.md names these.
// clang-format off
constexpr std::array kUsualPaths = {
    // Shells' helpers, which act in whatever directory the person enters.
    "**/.envrc", "**/mise.toml", "**/.mise.toml", "**/mise.local.toml",
    "**/.mise.local.toml", "**/.config/mise.toml",
    // Editors.
    ".vscode", ".idea", ".zed", ".devcontainer", ".devcontainer.json", ".exrc", ".nvim.lua",
    ".nvimrc", ".dir-locals.el",
    // What the hooks of hook managers read.
    ".husky", ".pre-commit-config.yaml", "lefthook.yml", ".lefthook.yml", "lefthook-local.yml",
    "lefthook.yaml", ".lefthook.yaml",
    // Agent hosts.
    "**/.mcp.json", "**/.claude", "**/.codex", "**/.cursor", "**/.gemini", "**/.opencode",
    "**/opencode.json", "**/opencode.jsonc"};
// clang-format on

// Agent hosts run their commands in login shells.
constexpr char kLoginProfile[] =
    R"(# /etc/profile has just replaced PATH. Go back to the one that finds your toolchains.
given=$(tr '\0' '\n' < /proc/$$/environ | sed -n 's/^PATH=//p')
PATH=${given:-$PATH}
unset given
)";

[[noreturn]] void RefuseWorkplace(const std::string& cause) {
  FailLaunch(LaunchReport::kCannotConfine, 0, cause);
}

Project EnterProject(const LaunchRecord& record, const std::string& directory, bool repository) {
  if (!repository) return {.root = directory};
  absl::StatusOr<Project> project = FindRepository(record.rules, directory);
  if (!project.ok()) DenyLaunch(record, "sandbox.project", std::string(project.status().message()));
  // The view mounts the directory that we are in, whatever becomes of its path.
  if (project->root != directory &&
      (chdir(project->root.c_str()) < 0 || RealPath(".") != project->root)) {
    RefuseWorkplace("the sandbox cannot enter its project, " + project->root);
  }
  return *std::move(project);
}

void AddProtectedEntry(std::string_view entry, SurveyScope& scope) {
  if (entry == kUsualProtectedPaths) {
    for (const char* usual : kUsualPaths) AddProtectedEntry(usual, scope);
  } else if (entry.starts_with(kInAnyDirectory)) {
    scope.anywhere.emplace_back(entry.substr(kInAnyDirectory.size()));
  } else {
    scope.at_root.emplace_back(entry);
  }
}

// What it can, it says in more `readable`, `writable` and `hidden` rules, so that those paths get
// the same checks as a profile's own.
class WorkplacePlanner {
 public:
  WorkplacePlanner(const LaunchRecord& record, const std::string& directory)
      : record_(record),
        sandbox_(record.rules.sandbox.value_or(SandboxRules())),
        project_(EnterProject(record, directory, sandbox_.repository)),
        home_{.path = Followed(record.rules.home), .writable = RealPaths(sandbox_.writable)} {}

  FileView Plan(Workplace& workplace) {
    ShareRepository();
    const Toolchains toolchains = sandbox_.toolchains ? ShareToolchains() : Toolchains();
    PrivateHome private_home = sandbox_.private_home ? OpenHome() : PrivateHome();
    LaunchRules rules = record_.rules;
    rules.sandbox = sandbox_;
    view_ = PlanFileView(rules, project_.root);
    view_.home = home_.path;
    if (sandbox_.toolchains) Furnish(toolchains);
    if (sandbox_.private_home) {
      view_.private_home = private_home.files;
      workplace.home_lock = std::move(private_home.lock);
      workplace.variables.push_back("HOME=" + record_.rules.home);
      AnchorInHome();
    }
    if (sandbox_.repository || !sandbox_.protected_paths.empty()) workplace.baseline = Protect();
    return std::move(view_);
  }

 private:
  std::vector<std::string> RealPaths(std::vector<std::string> entries) const {
    for (std::string& entry : entries) entry = Followed(ExpandHome(entry, record_.rules.home));
    return entries;
  }

  // Whether the sandbox would see the real `path`, by the rules so far.
  bool IsInSight(const std::string& path) const {
    std::vector<std::string> covered(kCoveredDirectories.begin(), kCoveredDirectories.end());
    covered.insert(covered.end(), {"/tmp", "~"});
    return !IsWithinAny(path, RealPaths(covered)) || IsWithin(path, project_.root) ||
           IsWithinAny(path, RealPaths(sandbox_.readable)) || IsWithinAny(path, home_.writable);
  }

  void ShareRepository() {
    if (project_.repository.empty()) return;
    const bool read_only = IsKeptReadOnly(record_.rules, project_.root) ||
                           IsKeptReadOnly(record_.rules, project_.repository);
    (read_only ? sandbox_.readable : sandbox_.writable).push_back(project_.repository);
  }

  Toolchains ShareToolchains() {
    Toolchains toolchains = FindToolchains(home_);
    // A profile's own rule about a toolchain prevails.
    std::vector<std::string> decided = RealPaths(sandbox_.hidden);
    decided.insert(decided.end(), home_.writable.begin(), home_.writable.end());
    for (const auto& [place, real] : toolchains.places) {
      if (!IsWithinAny(real, decided)) sandbox_.readable.push_back(real);
    }
    for (const std::string& secret : toolchains.secrets) {
      if (!IsWithinAny(secret, decided) && IsInSight(secret)) sandbox_.hidden.push_back(secret);
    }
    return toolchains;
  }

  PrivateHome OpenHome() {
    if (home_.path == "/" || !IsThere(home_.path))
      RefuseWorkplace("the sandbox cannot keep a private home: the account has no home directory");
    absl::StatusOr<PrivateHome> home = OpenPrivateHome(home_, record_.profile, project_.root);
    if (!home.ok()) {
      RefuseWorkplace(
          absl::StrCat("the sandbox cannot keep a private home: ", home.status().message()));
    }
    // Other projects' homes hold their agents' logins.
    if (IsInSight(home->store)) sandbox_.hidden.push_back(home->store);
    return *std::move(home);
  }

  void Furnish(const Toolchains& toolchains) {
    view_.own_files = CopyGitIdentity(home_.path);
    view_.first_files[home_.path + "/.gitconfig"] =
        FormatGitConfig({{"include.path", kGitIdentityPath}});
    view_.first_files[home_.path + "/.profile"] = kLoginProfile;
    for (const auto& [place, real] : toolchains.places) {
      if (place != real) view_.first_links[place] = real;
    }
    // Where the real home shows through, nothing is added to it.
    const auto is_real = [this](const auto& entry) {
      return IsWithinAny(entry.first, view_.writable) || IsWithin(entry.first, project_.root);
    };
    std::erase_if(view_.first_files, is_real);
    std::erase_if(view_.first_links, is_real);
  }

  std::vector<std::string> WritablePaths() const {
    std::vector<std::string> paths = view_.writable;
    if (view_.working_directory_is_writable) paths.push_back(project_.root);
    return paths;
  }

  void AnchorInHome() {
    const std::vector<std::string> writable = WritablePaths();
    std::vector<std::string> paths = writable;
    paths.insert(paths.end(), view_.hidden.begin(), view_.hidden.end());
    for (const std::string& path : paths) {
      for (std::string above = ParentOf(path); above.starts_with(home_.path + "/");
           above = ParentOf(above)) {
        if (!IsWithinAny(above, writable) && !IsWithinAny(above, view_.readable))
          view_.anchored.insert(above);
      }
    }
  }

  Baseline Protect() {
    SurveyScope scope{.project = project_,
                      .home = home_.path,
                      .writable = WritablePaths(),
                      .git = sandbox_.repository};
    for (const std::string& entry : sandbox_.protected_paths) AddProtectedEntry(entry, scope);
    Places places = FindPlaces(scope);
    Survey survey = SurveyProject(scope, places);
    if (!survey.failure.empty())
      RefuseWorkplace("the sandbox cannot protect its project: " + survey.failure);
    view_.protected_paths = PathsToProtect(survey, survey);
    for (const std::string& step : survey.steps) {
      if (IsWithinAny(ParentOf(step), scope.writable)) view_.pinned.insert(step);
    }
    return {std::move(scope), std::move(places), std::move(survey)};
  }

  const LaunchRecord& record_;
  SandboxRules sandbox_;
  const Project project_;
  const RealHome home_;
  FileView view_;
};

}  // namespace

FileView PlanWorkplace(const LaunchRecord& record, const std::string& directory,
                       Workplace& workplace) {
  return WorkplacePlanner(record, directory).Plan(workplace);
}

}  // namespace ptyd
