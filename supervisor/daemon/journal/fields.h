#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "proto/ptyd.pb.h"

// A record as journal fields, and back. Old entries stay in the journal and operators match on
// these names, so fields and message ids are only ever added.
namespace ptyd {

// By wire::Record::Kind. ptyd.catalog explains each.
inline constexpr std::array<const char*, 5> kMessageIds = {
    "3a948dcbb6894b6f94d187805bc7da59", "d4a7e4c0c81c4a1880b9ae00842454f3",
    "817865a8c760466fab99d6aa0a4df0df", "af1a63e2ba9a490dbc4298732e738aeb",
    "c27b5e08d1f64a39b7e2906a4f3d8c15"};
// The id of the entry that says how many records were lost.
inline constexpr char kLossMessageId[] = "6f0c1de2b7a94c58a3e59d41c8b2f7e6";

inline constexpr char kUidField[] = "PTYD_UID";
inline constexpr char kOwnerField[] = "PTYD_OWNER";
inline constexpr char kSessionField[] = "PTYD_SESSION";
inline constexpr char kUnitField[] = "PTYD_UNIT";
inline constexpr char kNameField[] = "PTYD_NAME";
inline constexpr char kRecordIdField[] = "PTYD_RECORD_ID";

// Each is "NAME=value". Titles and annotations are left out. Text that a client chose is escaped
// for reading. Where that changes it, the field NAME_HEX has its exact bytes.
std::vector<std::string> JournalFields(const wire::Record& record, wire::Mode mode,
                                       const std::string& record_id);

std::vector<std::string> LossFields(uint64_t lost_records);

// Gives a field's value, or "" if the entry lacks it.
using FieldSource = std::function<std::string(const char* name)>;
// Nothing if the message id is not one of ours.
std::optional<wire::Record> RecordFromFields(const FieldSource& field);

}  // namespace ptyd
