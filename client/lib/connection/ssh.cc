#include "client/lib/connection/ssh.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/subprocess.h"
#include "proto/errors.h"
#include "proto/limits.h"

namespace ptyd::client {
namespace {

constexpr size_t kMaxSshErrorBytes = 16 * kKiB;
// ssh closes its output a moment before it exits.
constexpr int kSshExitPatienceMs = 500;
constexpr int kShellCommandNotFound = 127;

// ssh hands the name to ProxyCommand's shell, so it is held to what names are made of.
absl::Status CheckHostName(const std::string& host) {
  const bool plain = std::ranges::all_of(host, [](char c) {
    return absl::ascii_isalnum(c) || std::string_view("._-+@:%/[]").find(c) != std::string::npos;
  });
  if (plain && !host.starts_with('-') && host.find("@-") == std::string::npos) {
    return absl::OkStatus();
  }
  return MakeError(wire::Error::BAD_REQUEST, absl::StrCat("\"", host, "\" is not a host name"));
}

std::string BridgeCommand(const Endpoint& endpoint) {
  std::string command = "ptyctl bridge";
  if (!endpoint.socket_path.empty()) {
    absl::StrAppend(&command, " --socket '",
                    absl::StrReplaceAll(endpoint.socket_path, {{"'", "'\\''"}}), "'");
  } else if (endpoint.user) {
    command += " --user";
  }
  if (endpoint.peer_uid) absl::StrAppend(&command, " --peer-uid ", *endpoint.peer_uid);
  return command;
}

std::vector<std::string> SshArguments(const Endpoint& endpoint, bool may_prompt) {
  std::vector<std::string> arguments = {
      "ssh", "-xT", "-oRemoteCommand=none", "-oClearAllForwardings=yes",
      // A link that goes silent is given up well inside a lease's grace.
      "-oServerAliveInterval=5", "-oServerAliveCountMax=3"};
  if (!may_prompt) arguments.emplace_back("-oBatchMode=yes");
  arguments.insert(arguments.end(), {"--", endpoint.host, BridgeCommand(endpoint)});
  return arguments;
}

// A file that cannot grow: unlike a pipe, it needs no draining.
absl::StatusOr<UniqueFd> MakeErrorFile() {
  UniqueFd file(memfd_create("ssh-errors", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (!file || ftruncate(file.get(), kMaxSshErrorBytes) < 0 ||
      fcntl(file.get(), F_ADD_SEALS, F_SEAL_GROW) < 0) {
    return ErrnoError(errno, "memfd_create");
  }
  return file;
}

}  // namespace

absl::StatusOr<std::unique_ptr<SshProcess>> SshProcess::Start(const Endpoint& endpoint, int channel,
                                                              bool may_prompt) {
  PTYD_RETURN_IF_ERROR(CheckHostName(endpoint.host));
  PTYD_ASSIGN_OR_RETURN(UniqueFd errors, MakeErrorFile());
  // Not isolated: it needs the user's agent, from the environment, and the terminal for prompts.
  const Subprocess ssh = StartSubprocess({.argv = SshArguments(endpoint, may_prompt),
                                          .input = channel,
                                          .output = channel,
                                          .errors = errors.get(),
                                          .isolated = false});
  if (ssh.error != 0) {
    return WithReason(wire::Error::UNAVAILABLE, ErrnoError(ssh.error, "cannot run ssh"));
  }
  return std::make_unique<SshProcess>(ssh.pid, std::move(errors));
}

SshProcess::SshProcess(pid_t pid, UniqueFd errors) : pid_(pid), errors_(std::move(errors)) {}

SshProcess::~SshProcess() { Reap(0); }

std::string SshProcess::Finish() {
  const int exit_code = Reap(kSshExitPatienceMs);
  std::string text(kMaxSshErrorBytes, '\0');
  if (pread(errors_.get(), text.data(), text.size(), 0) < 0) text.clear();
  text = absl::StrReplaceAll(text.c_str(), {{"\r", ""}, {"ptyctl: cannot", "cannot"}});
  absl::StripAsciiWhitespace(&text);
  if (exit_code == kShellCommandNotFound) {
    text += "\nptyctl is not installed on that host. Fix: install ptyd there";
  }
  return text;
}

int SshProcess::Reap(int patience_ms) {
  if (pid_ == 0) return -1;
  const UniqueFd process(static_cast<int>(syscall(SYS_pidfd_open, pid_, 0)));
  pollfd ended{.fd = process.get(), .events = POLLIN};
  if (poll(&ended, 1, patience_ms) <= 0) {
    // TERM lets it put the terminal back if it was asking for a password.
    kill(pid_, SIGTERM);
    if (poll(&ended, 1, kSshExitPatienceMs) <= 0) kill(pid_, SIGKILL);
  }
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(pid_, &status, 0));
  pid_ = 0;
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

}  // namespace ptyd::client
