#pragma once

#include <cstdint>
#include <string_view>

#include "base/status.h"
#include "proto/ptyd.pb.h"

// Whether what a client sent is well-formed and within proto/limits.h. The policy comes after.
namespace ptyd {

absl::Status ValidateSpawn(const wire::Spawn& spawn);
absl::Status ValidateName(std::string_view name);
absl::Status ValidatePlace(const wire::Place& place);
absl::Status ValidateOwner(std::string_view owner);
absl::Status ValidateTitle(std::string_view title);
absl::Status ValidateSize(const wire::Size& size);
absl::Status ValidateLease(const wire::Lease& lease);
absl::Status ValidateSignal(const wire::Signal& signal);
absl::Status ValidateWrite(const wire::Write& write);
absl::Status ValidateCursor(uint64_t cursor, uint64_t end);

using Annotations = google::protobuf::RepeatedPtrField<wire::Annotation>;
// `current` with `changes` applied, if the result is within the limits.
absl::StatusOr<Annotations> MergeAnnotations(const Annotations& current,
                                             const Annotations& changes);

}  // namespace ptyd
