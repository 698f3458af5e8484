#include "supervisor/helpers/launch/program.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "supervisor/helpers/launch/inherit.h"
#include "supervisor/helpers/launch/report.h"

namespace ptyd {
namespace {

[[noreturn]] void FailToRun(std::string_view what, int error) {
  FailLaunch(error == ENOENT ? LaunchReport::kCommandNotFound : LaunchReport::kCannotExecute, error,
             what);
}

// A program that the user has just run outside may well be missing in a sandbox.
std::string CannotRun(const LaunchRecord& record) {
  return "cannot run " + record.argv.front() +
         (record.rules.sandbox ? " in the sandbox, which hides most of the home" : "");
}

std::string_view SearchPath(const std::vector<std::string>& env) {
  constexpr std::string_view kPrefix = "PATH=";
  for (const std::string_view variable : env) {
    if (variable.starts_with(kPrefix)) return variable.substr(kPrefix.size());
  }
  return "/bin:/usr/bin";  // As execvp.
}

// As execvp, except that a directory which cannot be searched does not turn "not found" into
// "permission denied".
std::string FindProgram(const LaunchRecord& record) {
  const std::string& name = record.argv.front();
  const std::string_view path = SearchPath(record.env);
  if (name.find('/') != std::string::npos) return name;
  int error = ENOENT;
  for (size_t start = 0, end = 0; end != std::string_view::npos; start = end + 1) {
    end = path.find(':', start);
    std::string candidate(path.substr(start, end - start));
    candidate.append(candidate.empty() ? "./" : "/").append(name);
    struct stat status {};
    if (stat(candidate.c_str(), &status) < 0 || S_ISDIR(status.st_mode)) continue;
    if (access(candidate.c_str(), X_OK) == 0) return candidate;
    error = EACCES;
  }
  FailToRun(CannotRun(record), error);
}

// Gives the profile's own path to the program. Running that one leaves no time to swap a link.
std::string AdmitProgram(LaunchRecord& record, const ProgramList& programs,
                         const std::string& found) {
  std::string& name = record.argv.front();
  const std::optional<std::string> real = RealPath(found);
  if (const int error = errno; !real) FailToRun(CannotRun(record), error);
  std::optional<std::string> listed = programs.Find(*real, BaseName(name));
  if (!listed) DenyLaunch(record, "programs", *real + " is not an allowed program");
  // Programs such as busybox and git choose what to do by the name that they are given.
  if (BaseName(name) != BaseName(*listed)) name = *listed;
  return *std::move(listed);
}

std::vector<char*> NullTerminated(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& string : strings) pointers.push_back(string.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

void ExecuteProgram(LaunchRecord& record, const ProgramList& programs) {
  std::string program = FindProgram(record);
  if (!programs.allows_any()) program = AdmitProgram(record, programs, program);
  const std::vector<char*> argv = NullTerminated(record.argv);
  const std::vector<char*> env = NullTerminated(record.env);
  // Made now, while there is memory for them.
  const std::string no_program = CannotRun(record);
  const std::string no_interpreter = "cannot run the interpreter of " + program;
  AdoptLimits(record.inheritance);
  ReportExecuting();
  // The path has a slash, so nothing is searched. Unlike execve, this hands a script without a
  // "#!" line to sh.
  execvpe(program.c_str(), argv.data(), env.data());
  const int error = errno;
  const bool lacks_interpreter = error == ENOENT && access(program.c_str(), F_OK) == 0;
  FailToRun(lacks_interpreter ? no_interpreter : no_program, error);
}

}  // namespace ptyd
