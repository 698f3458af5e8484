#pragma once

#include <cstddef>
#include <cstdint>

#include "proto/ptyd.pb.h"
#include "supervisor/core/session.h"

namespace ptyd {

// Events and records cut a long command line short.
enum class Detail : uint8_t { kBrief, kWithoutArgv };

// A session as clients see it, without what has to be sampled: activity and live usage.
wire::Session Describe(const Session& session, Detail detail);

// `described`, which has no arguments, with all of the session's, as an encoded wire::Session.
std::string EncodeWithArgv(const wire::Session& described, const Session& session);

void CopyBriefArgv(const google::protobuf::RepeatedPtrField<std::string>& argv, wire::Session& out);

wire::Record SessionRecord(wire::Record::Kind kind, const Session& session);
wire::Record DenialRecord(uid_t uid, const std::string& owner, const absl::Status& cause);

}  // namespace ptyd
