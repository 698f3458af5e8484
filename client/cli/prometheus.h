#pragma once

#include <string>

#include "ptyd/client.h"
#include "ptyd/metrics.h"

namespace ptyd::cli {

// In Prometheus's text format, without the timestamps that node_exporter refuses in a file. The
// names and labels are stable, and docs/monitoring.md lists them.
std::string PrometheusText(const Metrics& metrics, const Endpoint& endpoint);

}  // namespace ptyd::cli
