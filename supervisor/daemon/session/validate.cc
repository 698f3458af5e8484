#include "supervisor/daemon/session/validate.h"

#include <sys/un.h>

#include <algorithm>
#include <csignal>
#include <map>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "proto/errors.h"
#include "proto/limits.h"
#include "supervisor/daemon/storage/stored_names.h"

namespace ptyd {
namespace {

// Far beyond any machine, and small enough that no arithmetic on them overflows.
constexpr uint64_t kMaxCountedLimit = uint64_t{1} << 60;
constexpr uint32_t kMaxCpuPercent = 1'000'000;
// exec needs a pointer for each as well.
constexpr size_t kMaxCommandStrings = kMaxCommandBytes / sizeof(char*);

absl::Status Malformed(std::string_view message) {
  return MakeError(wire::Error::BAD_REQUEST, message);
}

absl::Status CheckAtMost(const char* what, uint64_t value, uint64_t limit,
                         const char* unit = " bytes") {
  if (value <= limit) return absl::OkStatus();
  return MakeError(wire::Error::LIMIT_REACHED,
                   absl::StrCat(what, ": ", value, unit, " is over the limit of ", limit));
}

absl::Status CheckNoNul(const char* what, std::string_view text) {
  if (text.find('\0') == std::string_view::npos) return absl::OkStatus();
  return Malformed(absl::StrCat(what, " contains a NUL byte"));
}

absl::Status CheckLabel(const char* what, std::string_view text, size_t limit) {
  PTYD_RETURN_IF_ERROR(CheckAtMost(what, text.size(), limit));
  if (std::ranges::none_of(text, absl::ascii_iscntrl)) return absl::OkStatus();
  return Malformed(absl::StrCat(what, " contains a control character"));
}

absl::Status CheckDescription(std::string_view text) {
  return CheckAtMost("the description", text.size(), kMaxDescriptionBytes);
}

absl::Status CheckShellCommand(const wire::ShellCommand& command) {
  if (command.id() == 0) return Malformed("a command needs an id");
  PTYD_RETURN_IF_ERROR(
      CheckAtMost("a command's text", command.text().size(), kMaxKeptCommandBytes));
  PTYD_RETURN_IF_ERROR(CheckAtMost("a command's key", command.key().size(), kMaxTokenBytes));
  return CheckDescription(command.description());
}

absl::Status CheckName(std::string_view name) {
  if (IsSessionId(name) || name.ends_with(".service")) {
    return Malformed("a session's name must not look like an id or a unit's name");
  }
  return CheckLabel("the name", name, kMaxNameBytes);
}

// It goes into a variable, and people type it.
absl::Status CheckSandboxName(std::string_view name) {
  const auto fits = [](unsigned char c) {
    return absl::ascii_isalnum(c) || c == '-' || c == '_' || c == '.';
  };
  if (std::ranges::all_of(name, fits) && !name.starts_with('-')) return CheckName(name);
  return Malformed("a sandbox's name can have only letters, digits, dots, _ and inner -");
}

absl::Status CheckCommand(const wire::Spawn& spawn) {
  if (spawn.argv().empty() || spawn.argv(0).empty()) return Malformed("the command is empty");
  size_t total = 0;
  for (const std::string& argument : spawn.argv()) {
    PTYD_RETURN_IF_ERROR(CheckNoNul("an argument", argument));
    total += argument.size() + 1;
  }
  for (const std::string& variable : spawn.env()) {
    PTYD_RETURN_IF_ERROR(CheckNoNul("an environment variable", variable));
    if (variable.starts_with('=') || variable.find('=') == std::string::npos) {
      return Malformed("an environment variable is not of the form NAME=value");
    }
    total += variable.size() + 1;
  }
  PTYD_RETURN_IF_ERROR(CheckAtMost("the arguments and environment", total, kMaxCommandBytes));
  const int strings = spawn.argv_size() + spawn.env_size();
  return CheckAtMost("the arguments and environment", static_cast<size_t>(strings),
                     kMaxCommandStrings, " strings");
}

absl::Status CheckDirectory(std::string_view cwd) {
  if (!cwd.starts_with('/')) return Malformed("the working directory must be an absolute path");
  PTYD_RETURN_IF_ERROR(CheckAtMost("the working directory", cwd.size(), kMaxPathBytes));
  return CheckNoNul("the working directory", cwd);
}

absl::Status CheckAgentLink(std::string_view path) {
  PTYD_RETURN_IF_ERROR(CheckNoNul("the ssh agent's link", path));
  return CheckAtMost("the ssh agent's link", path.size(), sizeof(sockaddr_un::sun_path) - 1);
}

absl::Status CheckLimits(const wire::Limits& limits) {
  constexpr std::chrono::milliseconds kLongest = kMaxTimeout;
  PTYD_RETURN_IF_ERROR(CheckAtMost("the timeout", limits.timeout_ms(), kLongest.count(), " ms"));
  PTYD_RETURN_IF_ERROR(CheckAtMost("the memory", limits.memory_bytes(), kMaxCountedLimit));
  PTYD_RETURN_IF_ERROR(CheckAtMost("the tasks", limits.tasks(), kMaxCountedLimit, ""));
  return CheckAtMost("the CPU share", limits.cpu_percent(), kMaxCpuPercent, "%");
}

}  // namespace

absl::Status ValidateSpawn(const wire::Spawn& spawn) {
  PTYD_RETURN_IF_ERROR(CheckCommand(spawn));
  PTYD_RETURN_IF_ERROR(CheckDirectory(spawn.cwd()));
  PTYD_RETURN_IF_ERROR(CheckName(spawn.name()));
  PTYD_RETURN_IF_ERROR(CheckSandboxName(spawn.sandbox()));
  if (!spawn.sandbox_directory().empty())
    PTYD_RETURN_IF_ERROR(CheckDirectory(spawn.sandbox_directory()));
  PTYD_RETURN_IF_ERROR(CheckLabel("the profile", spawn.profile(), kMaxNameBytes));
  PTYD_RETURN_IF_ERROR(ValidateTitle(spawn.title()));
  PTYD_RETURN_IF_ERROR(CheckDescription(spawn.description()));
  PTYD_RETURN_IF_ERROR(CheckLimits(spawn.limits()));
  PTYD_RETURN_IF_ERROR(CheckAgentLink(spawn.ssh_agent_link()));
  PTYD_RETURN_IF_ERROR(CheckAtMost("the token", spawn.token().size(), kMaxTokenBytes));
  if (spawn.umask() > 0777) return Malformed("the umask is over 0777");
  if (spawn.has_size()) PTYD_RETURN_IF_ERROR(ValidateSize(spawn.size()));
  if (spawn.has_lease()) PTYD_RETURN_IF_ERROR(ValidateLease(spawn.lease()));
  return MergeAnnotations({}, spawn.annotations()).status();
}

absl::Status ValidateName(std::string_view name) { return CheckName(name); }

absl::Status ValidatePlace(const wire::Place& place) {
  PTYD_RETURN_IF_ERROR(CheckLabel("the viewer's terminal", place.terminal(), kMaxPlaceBytes));
  return CheckLabel("the viewer's host", place.host(), kMaxPlaceBytes);
}

absl::Status ValidateOwner(std::string_view owner) {
  return CheckLabel("the owner", owner, kMaxOwnerBytes);
}

absl::Status ValidateTitle(std::string_view title) {
  PTYD_RETURN_IF_ERROR(CheckNoNul("the title", title));
  return CheckAtMost("the title", title.size(), kMaxTitleBytes);
}

absl::Status ValidateSize(const wire::Size& size) {
  if (size.cols() == 0 || size.rows() == 0)
    return Malformed("a terminal needs at least one column and one row");
  PTYD_RETURN_IF_ERROR(CheckAtMost("the width", size.cols(), kMaxCols, " columns"));
  PTYD_RETURN_IF_ERROR(CheckAtMost("the width", size.width_pixels(), kMaxPixels, " pixels"));
  PTYD_RETURN_IF_ERROR(CheckAtMost("the height", size.height_pixels(), kMaxPixels, " pixels"));
  return CheckAtMost("the height", size.rows(), kMaxRows, " rows");
}

absl::Status ValidateLease(const wire::Lease& lease) {
  constexpr std::chrono::milliseconds kLongest = kMaxLeaseGrace;
  if (lease.token().empty()) return Malformed("a lease needs a token");
  PTYD_RETURN_IF_ERROR(CheckAtMost("the lease's token", lease.token().size(), kMaxTokenBytes));
  return CheckAtMost("the lease's grace", lease.grace_ms(), kLongest.count(), " ms");
}

absl::Status ValidateSignal(const wire::Signal& signal) {
  const int number = signal.number();
  if (number < 1 || number > SIGRTMAX)
    return Malformed(absl::StrCat("there is no signal ", number));
  if (!wire::Signal::Target_IsValid(signal.target()))
    return Malformed("unknown target for a signal");
  const bool from_keyboard = number == SIGINT || number == SIGQUIT || number == SIGTSTP;
  if (signal.target() == wire::Signal::FOREGROUND && !from_keyboard) {
    return Malformed("only INT, QUIT and TSTP can be sent to the foreground job");
  }
  return absl::OkStatus();
}

absl::Status ValidateWrite(const wire::Write& write) {
  if (write.has_command()) PTYD_RETURN_IF_ERROR(CheckShellCommand(write.command()));
  PTYD_RETURN_IF_ERROR(CheckAtMost("a write's offset", write.offset(), kMaxCountedLimit));
  return CheckAtMost("a write", write.data().size(), kMaxWriteBytes);
}

absl::Status ValidateCursor(uint64_t cursor, uint64_t end) {
  if (cursor <= end) return absl::OkStatus();
  return Malformed(
      absl::StrCat("cursor ", cursor, " is past the end of the output, which is ", end));
}

absl::StatusOr<Annotations> MergeAnnotations(const Annotations& current,
                                             const Annotations& changes) {
  PTYD_RETURN_IF_ERROR(CheckAtMost("annotations", static_cast<size_t>(changes.size()),
                                   2 * kMaxAnnotations, " changes"));
  std::map<std::string_view, std::string_view> values;
  for (const Annotations* annotations : {&current, &changes}) {
    for (const wire::Annotation& annotation : *annotations) {
      PTYD_RETURN_IF_ERROR(CheckLabel("an annotation's key", annotation.key(), kMaxNameBytes));
      PTYD_RETURN_IF_ERROR(
          CheckAtMost("an annotation", annotation.value().size(), kMaxAnnotationBytes));
      values[annotation.key()] = annotation.value();
    }
  }
  std::erase_if(values, [](const auto& entry) { return entry.second.empty(); });
  PTYD_RETURN_IF_ERROR(CheckAtMost("annotations", values.size(), kMaxAnnotations, ""));
  Annotations merged;
  for (const auto& [key, value] : values) {
    wire::Annotation& annotation = *merged.Add();
    annotation.set_key(std::string(key));
    annotation.set_value(std::string(value));
  }
  return merged;
}

}  // namespace ptyd
