#pragma once

#include <string_view>

#include "base/status.h"
#include "proto/ptyd.pb.h"

// The protocol's typed errors as absl::Status, so that they pass through ordinary code unchanged.
namespace ptyd {

absl::Status MakeError(wire::Error::Reason reason, std::string_view message);

// `cause`'s message and errno, under `reason`.
absl::Status WithReason(wire::Error::Reason reason, const absl::Status& cause);

// INTERNAL for a status that was given none.
wire::Error::Reason ReasonOf(const absl::Status& status);

wire::Error ToWire(const absl::Status& status);
absl::Status FromWire(const wire::Error& error);

}  // namespace ptyd
