#include "supervisor/daemon/journal/reader.h"

#include <systemd/sd-id128.h>
#include <systemd/sd-journal.h>
#include <systemd/sd-login.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <string_view>

#include "base/clock.h"
#include "base/escape.h"
#include "proto/errors.h"
#include "proto/limits.h"
#include "supervisor/daemon/journal/fields.h"
#include "supervisor/daemon/storage/stored_names.h"

namespace ptyd {

// This host's journal, as far as the daemon may read it, from the newest entry backwards.
class Journal {
 public:
  static absl::StatusOr<Journal> Open() {
    sd_journal* journal = nullptr;
    const int flags = SD_JOURNAL_LOCAL_ONLY | SD_JOURNAL_SYSTEM | SD_JOURNAL_CURRENT_USER;
    PTYD_RETURN_IF_ERROR(StatusOf(sd_journal_open(&journal, flags)));
    return Journal(journal);
  }

  // Matches on one name are alternatives; those on different names must all hold.
  absl::Status Match(const char* name, const std::string& value) {
    const std::string match = name + ("=" + value);
    return StatusOf(sd_journal_add_match(journal_.get(), match.data(), match.size()));
  }

  // These return whether there is such an entry.
  absl::StatusOr<bool> GoToNewest() {
    PTYD_RETURN_IF_ERROR(StatusOf(sd_journal_seek_tail(journal_.get())));
    return GoToPrevious();
  }
  absl::StatusOr<bool> GoToNewestReceivedBy(uint64_t time_us) {
    PTYD_RETURN_IF_ERROR(StatusOf(sd_journal_seek_realtime_usec(journal_.get(), time_us)));
    return GoToPrevious();
  }
  absl::StatusOr<bool> GoToPrevious() {
    const int result = sd_journal_previous(journal_.get());
    PTYD_RETURN_IF_ERROR(StatusOf(result));
    return result > 0;
  }

  // Of the current entry; "" if it has none.
  std::string Field(const char* name) const {
    const void* data = nullptr;
    size_t size = 0;
    if (sd_journal_get_data(journal_.get(), name, &data, &size) < 0) return "";
    const size_t prefix = std::strlen(name) + 1;
    return {static_cast<const char*>(data) + prefix, size - prefix};
  }

  // When journald got the current entry.
  int64_t ReceivedAtMicros() const {
    uint64_t time_us = 0;
    sd_journal_get_realtime_usec(journal_.get(), &time_us);
    return static_cast<int64_t>(time_us);
  }

  void AwaitChange(Duration limit) {
    sd_journal_wait(journal_.get(), static_cast<uint64_t>(limit.count()));
  }

  bool HasFiles() const {
    uint64_t bytes = 0;
    return sd_journal_get_usage(journal_.get(), &bytes) >= 0 && bytes > 0;
  }

 private:
  explicit Journal(sd_journal* journal) : journal_(journal, sd_journal_close) {}

  static absl::Status StatusOf(int result) {
    return result < 0 ? ErrnoError(-result, "cannot read the journal") : absl::OkStatus();
  }

  std::unique_ptr<sd_journal, void (*)(sd_journal*)> journal_;
};

namespace {

// After this a record is taken to be dropped, as by journald's rate limit.
constexpr std::chrono::seconds kLongestJournalLag{10};
// journald announces a burst of entries only every 250 ms, though each can be read at once.
constexpr std::chrono::milliseconds kJournalRecheck{10};
// The journal is ordered by when it got each record. A search by time allows for that being so much
// later than the event, and for the clock being set back by as much.
constexpr int64_t kTimeSlackMicros = Duration(std::chrono::hours(1)).count();
constexpr size_t kMaxHistoryBytes = kMaxFrameBytes - kMiB;

// The unit whose entries are believed. A daemon that was started by hand shares its unit with other
// programs, so it does not trust that unit.
std::string TrustedUnit(wire::Mode mode) {
  char* name = nullptr;
  const auto find = mode == wire::MODE_USER ? sd_pid_get_user_unit : sd_pid_get_unit;
  const std::string unit = find(0, &name) >= 0 ? name : "";
  std::free(name);
  return unit.starts_with("ptyd") && unit.ends_with(".service") ? unit : "ptyd.service";
}

std::string BootId() {
  sd_id128_t id{};
  std::array<char, SD_ID128_STRING_MAX> text{};
  sd_id128_get_boot(&id);
  return sd_id128_to_string(id, text.data());
}

absl::Status MatchText(const char* field, const std::string& text, Journal& journal) {
  if (text.empty()) return absl::OkStatus();
  // Release 0.1.0 did not escape it.
  PTYD_RETURN_IF_ERROR(journal.Match(field, text));
  return journal.Match(field, EscapeUnreadable(text));
}

const char* FieldNaming(const std::string& session) {
  if (IsSessionId(session)) return kSessionField;
  return session.ends_with(".service") ? kUnitField : kNameField;
}

absl::Status MatchQuery(const Audit::Query& query, Journal& journal) {
  for (const char* id : kMessageIds) {
    if (!query.commands && id == std::string_view(kMessageIds[wire::Record::COMMAND])) continue;
    if (!query.denials_only || id == std::string_view(kMessageIds[wire::Record::DENIAL]))
      PTYD_RETURN_IF_ERROR(journal.Match("MESSAGE_ID", id));
  }
  if (query.uid) PTYD_RETURN_IF_ERROR(journal.Match(kUidField, std::to_string(*query.uid)));
  PTYD_RETURN_IF_ERROR(MatchText(FieldNaming(query.session), query.session, journal));
  return MatchText(kOwnerField, query.owner, journal);
}

absl::StatusOr<bool> GoToEndOfQuery(const Audit::Query& query, Journal& journal) {
  if (query.until_us.value_or(INT64_MAX) >= UnixMicrosNow()) return journal.GoToNewest();
  const int64_t latest = std::max<int64_t>(*query.until_us, 0) + kTimeSlackMicros;
  return journal.GoToNewestReceivedBy(static_cast<uint64_t>(latest));
}

// The journal has no match for a time, and two owners or names can look the same once escaped.
bool Passes(const wire::Record& record, const Audit::Query& query) {
  const wire::Session& session = record.session();
  if (record.time_us() < query.since_us || record.time_us() >= query.until_us.value_or(INT64_MAX))
    return false;
  if (!query.owner.empty() && session.owner() != query.owner) return false;
  return query.session.empty() || query.session == session.id() ||
         query.session == session.name() || query.session == session.unit_name();
}

}  // namespace

JournalReader::JournalReader(wire::Mode mode)
    : unit_field_(mode == wire::MODE_USER ? "_SYSTEMD_USER_UNIT" : "_SYSTEMD_UNIT"),
      unit_(TrustedUnit(mode)),
      this_process_(BootId(), std::to_string(getpid())) {}

absl::StatusOr<wire::Records> JournalReader::Read(const Audit::Query& query,
                                                  const std::string& last_record_id) {
  PTYD_RETURN_IF_ERROR(AwaitRecord(last_record_id));
  PTYD_ASSIGN_OR_RETURN(Journal journal, OpenOwnUsersEntries());
  PTYD_RETURN_IF_ERROR(MatchQuery(query, journal));
  verdicts_ = {{this_process_, true}};
  wire::Records result;
  size_t bytes = 0;
  PTYD_ASSIGN_OR_RETURN(bool found, GoToEndOfQuery(query, journal));
  while (found && journal.ReceivedAtMicros() + kTimeSlackMicros >= query.since_us) {
    auto record = RecordFromFields([&](const char* name) { return journal.Field(name); });
    if (record && Passes(*record, query) && IsTrusted(journal)) {
      result.set_more(static_cast<size_t>(result.records_size()) == query.limit ||
                      bytes >= kMaxHistoryBytes);
      if (result.more()) break;
      bytes += record->ByteSizeLong();
      *result.add_records() = *std::move(record);
    }
    PTYD_ASSIGN_OR_RETURN(found, journal.GoToPrevious());
  }
  std::reverse(result.mutable_records()->begin(), result.mutable_records()->end());
  return result;
}

absl::StatusOr<Journal> JournalReader::OpenOwnUsersEntries() const {
  PTYD_ASSIGN_OR_RETURN(Journal journal, Journal::Open());
  if (!journal.HasFiles()) {
    return MakeError(wire::Error::UNAVAILABLE,
                     "the daemon can read no journal file; users get their own only if the "
                     "journal is persistent (Storage= in journald.conf)");
  }
  PTYD_RETURN_IF_ERROR(journal.Match("_UID", std::to_string(getuid())));
  return journal;
}

absl::Status JournalReader::AwaitRecord(const std::string& record_id) {
  if (record_id == last_awaited_) return absl::OkStatus();
  PTYD_ASSIGN_OR_RETURN(Journal journal, OpenOwnUsersEntries());
  PTYD_RETURN_IF_ERROR(journal.Match(kRecordIdField, record_id));
  const TimePoint deadline = MonotonicNow() + kLongestJournalLag;
  while (MonotonicNow() < deadline) {
    PTYD_ASSIGN_OR_RETURN(const bool stored, journal.GoToNewest());
    if (stored) break;
    journal.AwaitChange(kJournalRecheck);
  }
  last_awaited_ = record_id;
  return absl::OkStatus();
}

// The kernel gives journald the uid and pid with each entry, but journald looks the unit up later.
// A dying daemon's last entries can lack it, as can those of a forger who exits at once. Such an
// entry counts if another shows that its process ran in our unit.
bool JournalReader::IsTrusted(const Journal& entry) {
  if (entry.Field(unit_field_) == unit_) return true;
  const Writer writer(entry.Field("_BOOT_ID"), entry.Field("_PID"));
  if (writer != this_process_ && !entry.Field("_SYSTEMD_CGROUP").empty()) return false;
  const auto [verdict, is_new] = verdicts_.try_emplace(writer);
  if (is_new) verdict->second = RanInOurUnit(writer);
  return verdict->second;
}

bool JournalReader::RanInOurUnit(const Writer& writer) const {
  absl::StatusOr<Journal> journal = OpenOwnUsersEntries();
  return journal.ok() && journal->Match("_BOOT_ID", writer.first).ok() &&
         journal->Match("_PID", writer.second).ok() && journal->Match(unit_field_, unit_).ok() &&
         journal->GoToNewest().value_or(false);
}

}  // namespace ptyd
