#pragma once

#include "proto/ptyd.pb.h"
#include "ptyd/metrics.h"
#include "ptyd/requests.h"

// History's queries and the metrics, between the protocol's messages and the library's structs.
namespace ptyd::client {

// All but `session`, which is the request's.
wire::History Encode(const HistoryQuery& query);
Metrics Decode(const wire::Metrics& metrics);

}  // namespace ptyd::client
