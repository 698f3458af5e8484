#include <google/protobuf/stubs/logging.h>

#include <cstdio>
#include <cstdlib>
#include <set>
#include <string>

#include "base/log.h"
#include "base/paths.h"
#include "supervisor/daemon/access/policy_gatekeeper.h"
#include "supervisor/daemon/main/daemon.h"
#include "supervisor/daemon/main/options.h"
#include "supervisor/daemon/systemd/processes/cgroups.h"

namespace {

int ExitStatusOf(const absl::Status& status) {
  if (!status.ok()) ptyd::LogError(ptyd::ToStd(status.message()));
  return status.ok() ? EXIT_SUCCESS : EXIT_FAILURE;
}

// The limits that the system's daemon could enforce, as features.
std::set<std::string> LimitsOfThisHost() {
  const absl::StatusOr<ptyd::CgroupTree> cgroups = ptyd::CgroupTree::Open("");
  return cgroups.ok() ? cgroups->LimitFeatures() : std::set<std::string>();
}

}  // namespace

int main(int argc, char** argv) {
  using Action = ptyd::DaemonOptions::Action;
  // protobuf would log each string of a client's that is not UTF-8.
  google::protobuf::SetLogHandler(nullptr);
  const absl::StatusOr<ptyd::DaemonOptions> options = ptyd::ParseDaemonOptions(argc, argv);
  if (!options.ok()) return ExitStatusOf(options.status());
  switch (options->action) {
    case Action::kServe:
      return ExitStatusOf(ptyd::RunDaemon(*options));
    case Action::kCheckPolicy:
      return ptyd::CheckPolicyFile(options->policy_path, LimitsOfThisHost());
    case Action::kPrintHelp:
      std::printf("%s", ptyd::DaemonHelp());
      break;
    case Action::kPrintVersion:
      std::printf("ptyd %s\n", ptyd::Version());
      break;
  }
  return EXIT_SUCCESS;
}
