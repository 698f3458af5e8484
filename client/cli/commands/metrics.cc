#include "client/cli/commands.h"
#include "client/cli/prometheus.h"
#include "client/command_line/print.h"

namespace ptyd::cli {
namespace {

class MetricsCommand final : public Command {
 public:
  void Declare(Options& options) override {
    options.Details(
        "Sessions by state and profile, results, denials, gaps, the daemon's stalls and the use "
        "of\n"
        "quotas. They are your own, unless you give --all-users. Counters start at 0 with each\n"
        "daemon.");
    options.Example("sudo ptyctl metrics --all-users >new && mv new ptyd.prom",
                    "Write a file for node_exporter");
  }

  absl::StatusOr<int> Run(const Globals& globals) override {
    if (globals.json) return absl::InvalidArgumentError("metrics are Prometheus text, not JSON");
    PTYD_ASSIGN_OR_RETURN(Client client, Client::Connect(globals.connect));
    PTYD_ASSIGN_OR_RETURN(const Metrics metrics, client.ReadMetrics());
    PTYD_RETURN_IF_ERROR(Print(PrometheusText(metrics, client.endpoint())));
    return 0;
  }
};

}  // namespace

std::unique_ptr<Command> MakeMetricsCommand() { return std::make_unique<MetricsCommand>(); }

}  // namespace ptyd::cli
