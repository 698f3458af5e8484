#include "supervisor/daemon/journal/journal.h"

#include <cstring>

namespace ptyd {
namespace {

absl::Status JournalStatus(int result) {
  return result < 0 ? ErrnoError(-result, "cannot read the journal") : absl::OkStatus();
}

}  // namespace

absl::StatusOr<Journal> Journal::Open() {
  sd_journal* journal = nullptr;
  const int flags = SD_JOURNAL_LOCAL_ONLY | SD_JOURNAL_SYSTEM | SD_JOURNAL_CURRENT_USER;
  PTYD_RETURN_IF_ERROR(JournalStatus(sd_journal_open(&journal, flags)));
  return Journal(journal);
}

absl::Status Journal::Match(const char* name, const std::string& value) {
  const std::string match = name + ("=" + value);
  return JournalStatus(sd_journal_add_match(journal_.get(), match.data(), match.size()));
}

absl::StatusOr<bool> Journal::GoToNewest() {
  PTYD_RETURN_IF_ERROR(JournalStatus(sd_journal_seek_tail(journal_.get())));
  return GoToPrevious();
}

absl::StatusOr<bool> Journal::GoToPrevious() {
  const int result = sd_journal_previous(journal_.get());
  PTYD_RETURN_IF_ERROR(JournalStatus(result));
  return result > 0;
}

std::string Journal::Field(const char* name) const {
  const void* data = nullptr;
  size_t size = 0;
  if (sd_journal_get_data(journal_.get(), name, &data, &size) < 0) return "";
  const size_t prefix = std::strlen(name) + 1;
  return {static_cast<const char*>(data) + prefix, size - prefix};
}

void Journal::AwaitChange(Duration limit) {
  sd_journal_wait(journal_.get(), static_cast<uint64_t>(limit.count()));
}

bool Journal::HasFiles() const {
  uint64_t bytes = 0;
  return sd_journal_get_usage(journal_.get(), &bytes) >= 0 && bytes > 0;
}

}  // namespace ptyd
