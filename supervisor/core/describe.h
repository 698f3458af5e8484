#pragma once

#include <cstddef>
#include <cstdint>

#include "proto/ptyd.pb.h"
#include "supervisor/core/session.h"

namespace ptyd {

// Events and records cut a long command line short.
enum class Detail : uint8_t { kBrief, kFull };

// A session as clients see it, without what has to be sampled: activity and live usage.
wire::Session Describe(const Session& session, Detail detail);

void CopyArgv(const google::protobuf::RepeatedPtrField<std::string>& argv, Detail detail,
              wire::Session& out);

wire::Record SessionRecord(wire::Record::Kind kind, const Session& session);
wire::Record DenialRecord(uid_t uid, const std::string& owner, const absl::Status& cause);

}  // namespace ptyd
