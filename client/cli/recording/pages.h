#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "base/status.h"
#include "ptyd/client.h"

namespace ptyd::cli {

// One recording, from its first page to its last.
class RecordingPages {
 public:
  RecordingPages(Client& client, std::string session)
      : client_(client), session_(std::move(session)) {}

  // Nothing after the last.
  absl::StatusOr<std::optional<RecordingPage>> Next();

 private:
  Client& client_;
  std::string session_;
  std::optional<uint64_t> offset_ = 0;
};

// What to tell a person about output that a recording lacks.
std::string DescribeLoss(const Gap& gap);
std::string DescribeCut(const std::string& recording_error);

// Says so on standard error if the session's recording ends early.
void WarnIfRecordingIsCut(Client& client, const std::string& session);

}  // namespace ptyd::cli
