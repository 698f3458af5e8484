#include "supervisor/daemon/journal/journal_audit.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <systemd/sd-journal.h>

#include <atomic>
#include <cerrno>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/io.h"
#include "base/log.h"
#include "base/random.h"
#include "supervisor/daemon/journal/fields.h"
#include "supervisor/daemon/journal/reader.h"
#include "supervisor/daemon/loop/worker.h"

namespace ptyd {
namespace {

// Records wait here only while journald is not taking them.
constexpr size_t kMaxQueuedRecords = 8192;

// How many records journald has neither taken nor been told are lost. It is the content of a mapped
// file, so however a daemon ends, the next one finds how many records went with it.
using UnsentCount = std::shared_ptr<std::atomic<uint64_t>>;

// `path` is on a file system in memory, where no write waits for a disk.
absl::StatusOr<UnsentCount> OpenUnsentCount(const std::string& path) {
  constexpr size_t kSize = sizeof(UnsentCount::element_type);
  PTYD_ASSIGN_OR_RETURN(const UniqueFd file, OpenFile(path, O_RDWR | O_CREAT | O_NOFOLLOW, 0600));
  // Otherwise a full file system would show as SIGBUS.
  if (const int error = posix_fallocate(file.get(), 0, kSize)) return ErrnoError(error, path);
  void* memory = mmap(nullptr, kSize, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (memory == MAP_FAILED) return ErrnoError(errno, path);
  return UnsentCount(static_cast<UnsentCount::element_type*>(memory),
                     [](void* mapped) { munmap(mapped, kSize); });
}

int SendToJournal(std::vector<std::string>& fields) {
  std::vector<iovec> pieces;
  pieces.reserve(fields.size());
  for (std::string& field : fields) pieces.push_back({field.data(), field.size()});
  return sd_journal_sendv(pieces.data(), static_cast<int>(pieces.size()));
}

class JournalAudit : public Audit {
 public:
  JournalAudit(wire::Mode mode, UnsentCount unsent, std::unique_ptr<Worker> writing,
               std::unique_ptr<Worker> reading)
      : mode_(mode),
        unsent_(std::move(unsent)),
        lost_records_(unsent_->load()),
        reader_(mode),
        writing_(std::move(writing)),
        reading_(std::move(reading)) {
    writing_->Post([this] {
      ReportLosses();
      return Worker::Completion();
    });
  }

  // Sending blocks while journald is behind, so it is done on a worker.
  void Write(const wire::Record& record) override {
    ++*unsent_;
    if (queued_records_ >= kMaxQueuedRecords) {
      ++lost_records_;
      return;
    }
    ++queued_records_;
    last_record_id_ = RandomHex(16);
    std::vector<std::string> fields = JournalFields(record, mode_, last_record_id_);
    writing_->Post([this, fields = std::move(fields)]() mutable {
      Send(fields);
      return Worker::Completion();
    });
  }

  void Read(const Query& query, std::function<void(absl::StatusOr<wire::Records>)> done) override {
    reading_->Post(query.uid.value_or(0), [this, query, done = std::move(done),
                                           last = last_record_id_]() mutable {
      return [done = std::move(done), records = reader_.Read(query, last)]() mutable {
        done(std::move(records));
      };
    });
  }

 private:
  void Send(std::vector<std::string>& fields) {
    const int result = SendToJournal(fields);
    --queued_records_;
    if (result < 0) {
      ++lost_records_;
      return LogError(ToStd(ErrnoError(-result, "cannot write to the journal").message()));
    }
    --*unsent_;
    ReportLosses();
  }

  void ReportLosses() {
    const uint64_t lost = lost_records_;
    if (lost == 0) return;
    std::vector<std::string> fields = LossFields(lost);
    if (SendToJournal(fields) < 0) return;
    lost_records_ -= lost;
    *unsent_ -= lost;
  }

  const wire::Mode mode_;
  std::string last_record_id_;
  // The sum of the two below.
  const UnsentCount unsent_;
  std::atomic<size_t> queued_records_ = 0;
  std::atomic<uint64_t> lost_records_;
  // Used only by `reading_`.
  JournalReader reader_;
  // Last, so that their jobs finish while the other members live.
  std::unique_ptr<Worker> writing_;
  std::unique_ptr<Worker> reading_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Audit>> CreateJournalAudit(Loop& loop, wire::Mode mode,
                                                          const std::string& count_path) {
  absl::StatusOr<UnsentCount> unsent = OpenUnsentCount(count_path);
  // A full /run must not keep the daemon from its sessions.
  if (!unsent.ok()) {
    LogWarning(
        absl::StrCat("records lost at an exit will not be counted: ", unsent.status().message()));
    unsent = std::make_shared<UnsentCount::element_type>(0);
  }
  PTYD_ASSIGN_OR_RETURN(std::unique_ptr<Worker> writing, Worker::Create(loop));
  PTYD_ASSIGN_OR_RETURN(std::unique_ptr<Worker> reading, Worker::Create(loop));
  return std::make_unique<JournalAudit>(mode, *std::move(unsent), std::move(writing),
                                        std::move(reading));
}

}  // namespace ptyd
