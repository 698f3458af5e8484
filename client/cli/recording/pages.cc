#include "client/cli/recording/pages.h"

#include "absl/strings/str_cat.h"
#include "client/command_line/print.h"

namespace ptyd::cli {

absl::StatusOr<std::optional<RecordingPage>> RecordingPages::Next() {
  if (!offset_) return std::nullopt;
  PTYD_ASSIGN_OR_RETURN(RecordingPage page, client_.Export(session_, *offset_));
  // Go on by id: between two pages, the name could pass to another session.
  if (page.session) session_ = page.session->id;
  offset_ = page.next_offset != 0 ? std::optional(page.next_offset) : std::nullopt;
  return page;
}

std::string DescribeLoss(const Gap& gap) {
  return gap.to > gap.from ? absl::StrCat(gap.to - gap.from, " bytes were not recorded")
                           : "some output may be missing: the daemon was killed";
}

std::string DescribeCut(const std::string& recording_error) {
  return "the recording ends early: " + (recording_error.empty()
                                             ? "it reached a size limit, or could not be written"
                                             : recording_error);
}

// The session's own state can be too early: its last output may still have been on its way to disk.
void WarnIfRecordingIsCut(Client& client, const std::string& session) {
  const RecordingList list = client.With({.timeout = std::chrono::seconds(5)})
                                 .ListRecordings({.session = session})
                                 .value_or(RecordingList{});
  for (const RecordingInfo& recording : list.recordings) {
    const std::string& error = recording.session.recording_error;
    if (!recording.audit && !error.empty()) Warn(DescribeCut(error));
  }
}

}  // namespace ptyd::cli
