#include "supervisor/daemon/main/options.h"

#include <getopt.h>

#include <array>
#include <filesystem>

#include "absl/strings/str_cat.h"
#include "base/paths.h"

namespace ptyd {
namespace {

using Action = DaemonOptions::Action;

constexpr std::array kDaemonFlags =
    std::to_array<option>({{"user", no_argument, nullptr, 'u'},
                           {"direct", no_argument, nullptr, 'd'},
                           {"socket", required_argument, nullptr, 's'},
                           {"policy", required_argument, nullptr, 'p'},
                           {"check-policy", optional_argument, nullptr, 'c'},
                           {"help", no_argument, nullptr, 'h'},
                           {"version", no_argument, nullptr, 'v'},
                           {}});

absl::Status ApplyFlag(int flag, const char* value, DaemonOptions& options) {
  if (flag == 'u' || flag == 'd') {
    if (options.mode != wire::MODE_SYSTEM)
      return absl::InvalidArgumentError("give one of --user and --direct");
    options.mode = flag == 'u' ? wire::MODE_USER : wire::MODE_DIRECT;
  }
  if (flag == 's') options.socket_path = value;
  if ((flag == 'p' || flag == 'c') && value != nullptr) options.policy_path = value;
  if (flag == 'c') options.action = Action::kCheckPolicy;
  if (flag == 'h') options.action = Action::kPrintHelp;
  if (flag == 'v') options.action = Action::kPrintVersion;
  return flag == '?' ? absl::InvalidArgumentError("see ptyd --help") : absl::OkStatus();
}

absl::Status ResolveSocket(DaemonOptions& options) {
  if (options.mode == wire::MODE_DIRECT) {
    if (options.socket_path.empty())
      return absl::InvalidArgumentError("--direct needs --socket PATH");
    std::error_code error;
    options.socket_path = std::filesystem::absolute(options.socket_path, error);
    return error ? ErrnoError(error.value(), "--socket") : absl::OkStatus();
  }
  if (!options.socket_path.empty())
    return absl::InvalidArgumentError("--socket goes only with --direct");
  options.socket_path =
      options.mode == wire::MODE_USER ? UserSocketPath(getuid()) : kSystemSocketPath;
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<DaemonOptions> ParseDaemonOptions(int argc, char** argv) {
  DaemonOptions options;
  for (int flag = 0; (flag = getopt_long(argc, argv, "h", kDaemonFlags.data(), nullptr)) != -1;) {
    PTYD_RETURN_IF_ERROR(ApplyFlag(flag, optarg, options));
  }
  if (options.action == Action::kCheckPolicy && optind < argc) options.policy_path = argv[optind++];
  if (optind < argc)
    return absl::InvalidArgumentError(absl::StrCat("unexpected argument: ", argv[optind]));
  if (options.action == Action::kServe) PTYD_RETURN_IF_ERROR(ResolveSocket(options));
  return options;
}

const char* DaemonHelp() {
  return R"(Usage: ptyd [--user | --direct --socket PATH] [--policy FILE]

Runs terminal commands for ptyctl and other clients. With no option it is the
system's daemon, which ptyd.socket starts.

Options:
  --user                 run commands as units of your own systemd
  --direct               run commands as child processes, with no systemd
  --socket PATH          where --direct listens
  --policy FILE          read the policy from FILE
  --check-policy [FILE]  validate a policy and exit
  -h, --help             print this text
  --version              print the version

Examples:
  systemctl --user start ptyd.socket
  ptyd --direct --socket /tmp/ptyd.sock
)";
}

}  // namespace ptyd
