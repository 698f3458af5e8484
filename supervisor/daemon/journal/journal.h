#pragma once

#include <systemd/sd-journal.h>

#include <memory>
#include <string>

#include "base/clock.h"
#include "base/status.h"

namespace ptyd {

// This host's journal, as far as the caller may read it, from the newest entry backwards.
class Journal {
 public:
  static absl::StatusOr<Journal> Open();

  // Matches on one name are alternatives; those on different names must all hold.
  absl::Status Match(const char* name, const std::string& value);

  // Both return whether there is such an entry.
  absl::StatusOr<bool> GoToNewest();
  absl::StatusOr<bool> GoToPrevious();
  // Of the current entry; "" if it has none.
  std::string Field(const char* name) const;

  void AwaitChange(Duration limit);
  bool HasFiles() const;

 private:
  explicit Journal(sd_journal* journal) : journal_(journal, sd_journal_close) {}

  std::unique_ptr<sd_journal, void (*)(sd_journal*)> journal_;
};

}  // namespace ptyd
