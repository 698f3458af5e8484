#include "supervisor/daemon/storage/session_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/io.h"
#include "supervisor/daemon/storage/encoded_fields.h"

namespace ptyd {
namespace {

size_t MarkBytesFor(uint64_t ring_bytes) { return ring_bytes / 8 + 1; }

}  // namespace

static_assert(sizeof(SessionHeader) == 47776, "the stored layout has changed");
static_assert(std::atomic<uint64_t>::is_always_lock_free);

absl::StatusOr<UniqueFd> SessionFile::Begin(std::string_view encoded_argv) {
  UniqueFd fd(memfd_create("ptyd-session", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (!fd || lseek(fd.get(), sizeof(SessionHeader), SEEK_SET) < 0) {
    return ErrnoError(errno, "cannot make the session's memfd");
  }
  std::string head;
  AppendFieldHead(stored::Spec::kEncodedArgvFieldNumber, encoded_argv.size(), head);
  PTYD_RETURN_IF_ERROR(WriteAll(fd.get(), head));
  PTYD_RETURN_IF_ERROR(WriteAll(fd.get(), encoded_argv));
  return fd;
}

absl::StatusOr<std::unique_ptr<SessionFile>> SessionFile::Create(const stored::Spec& spec,
                                                                 stored::Status status,
                                                                 size_t ring_bytes, UniqueFd fd) {
  if (!fd) {
    PTYD_ASSIGN_OR_RETURN(fd, Begin({}));
  }
  PTYD_RETURN_IF_ERROR(WriteAll(fd.get(), spec.SerializeAsString()));
  const off_t spec_end = lseek(fd.get(), 0, SEEK_CUR);
  const size_t size =
      static_cast<size_t>(spec_end) + (spec.pipes() ? MarkBytesFor(ring_bytes) : 0) + ring_bytes;
  if (spec_end < 0 || ftruncate(fd.get(), static_cast<off_t>(size)) < 0 ||
      fcntl(fd.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) < 0) {
    return ErrnoError(errno, "cannot make the session's memfd");
  }
  PTYD_ASSIGN_OR_RETURN(std::unique_ptr<SessionFile> file, Map(std::move(fd), size));
  SessionHeader& header = file->header();
  header.magic = SessionHeader::kMagic;
  header.version = spec.pipes() ? SessionHeader::kPipesVersion : SessionHeader::kVersion;
  header.spec_bytes = static_cast<size_t>(spec_end) - sizeof(SessionHeader);
  header.ring_bytes = ring_bytes;
  if (!file->LoadSpec()) return absl::InternalError("the session's spec cannot be read back");
  file->Update([&](stored::Status& first) { first = std::move(status); });
  if (spec.pipes()) file->SeekToRingEnd();
  return file;
}

absl::StatusOr<std::unique_ptr<SessionFile>> SessionFile::Recover(UniqueFd fd) {
  struct stat info {};
  if (fstat(fd.get(), &info) < 0) return ErrnoError(errno, "fstat");
  const auto size = static_cast<size_t>(info.st_size);
  if (size < sizeof(SessionHeader)) return absl::DataLossError("its file is too short");
  PTYD_ASSIGN_OR_RETURN(std::unique_ptr<SessionFile> file, Map(std::move(fd), size));
  PTYD_RETURN_IF_ERROR(file->Load());
  if (file->spec().pipes()) {
    file->FinishSplice();
  } else if (file->header().reading != 0) {
    file->ring().MarkBreak();
  }
  file->header().reading = 0;
  file->header().writers.Recover();
  return file;
}

SessionFile::~SessionFile() { munmap(memory_.data(), memory_.size()); }

Ring SessionFile::ring() const {
  return {header().ring, memory_.last(header().ring_bytes),
          memory_.first(ring_position()).last(mark_bytes())};
}

size_t SessionFile::mark_bytes() const {
  return header().version == SessionHeader::kPipesVersion ? MarkBytesFor(header().ring_bytes) : 0;
}

std::optional<uint64_t> SessionFile::FirstNeededCursor() const {
  if (!status_.lease().lossless()) return unrecorded_from_;
  return std::min<uint64_t>(header().acknowledged, unrecorded_from_.value_or(UINT64_MAX));
}

size_t SessionFile::BeginSplice(size_t max_bytes, bool standard_error) {
  header().reading = standard_error ? 1 : 0;
  SeekToRingEnd();
  // A splice of the whole ring would leave the position where it was.
  return ring().MakeRoom(std::min(max_bytes, ring().capacity() - 1));
}

size_t SessionFile::FinishSplice() {
  const size_t bytes = SplicedBytes();
  ring().Commit(bytes, header().reading != 0);
  return bytes;
}

void SessionFile::SeekToRingEnd() const {
  lseek(fd(), static_cast<off_t>(ring_position() + ring().end_offset()), SEEK_SET);
}

size_t SessionFile::SplicedBytes() const {
  const size_t offset = static_cast<size_t>(lseek(fd(), 0, SEEK_CUR)) - ring_position();
  return (offset - ring().end_offset()) % ring().capacity();
}

absl::StatusOr<std::unique_ptr<SessionFile>> SessionFile::Map(UniqueFd fd, size_t size) {
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd.get(), 0);
  if (memory == MAP_FAILED) return ErrnoError(errno, "cannot map the session's memfd");
  return std::unique_ptr<SessionFile>(
      new SessionFile(std::move(fd), {static_cast<char*>(memory), size}));
}

absl::Status SessionFile::Load() {
  const SessionHeader& stored = header();
  if (stored.magic != SessionHeader::kMagic) return absl::DataLossError("its file is not ptyd's");
  if (stored.version != SessionHeader::kVersion && stored.version != SessionHeader::kPipesVersion) {
    return absl::DataLossError(absl::StrCat("its file has the unknown version ", stored.version));
  }
  const size_t room = memory_.size() - sizeof(stored);
  const bool sizes_fit = stored.spec_bytes < room && stored.spec_bytes <= kMaxFrameBytes &&
                         stored.ring_bytes > 0 && stored.ring_bytes < room &&
                         stored.ring_bytes + mark_bytes() == room - stored.spec_bytes;
  const std::string_view status = stored.status.Load();
  const bool readable = sizes_fit && ring().IsConsistent() && stored.acknowledged <= ring().end() &&
                        LoadSpec() && spec_.pipes() == (mark_bytes() > 0) &&
                        (!spec_.pipes() || SpliceFits()) &&
                        status_.ParseFromArray(status.data(), static_cast<int>(status.size())) &&
                        wire::State_IsValid(status_.state()) && status_.has_size() &&
                        static_cast<uint64_t>(status_.exited_at_monotonic_us()) <= INT64_MAX / 2;
  return readable ? absl::OkStatus() : absl::DataLossError("its file is damaged");
}

bool SessionFile::SpliceFits() const {
  const Ring kept = ring();
  return SplicedBytes() <= kept.capacity() - std::max(kept.end_offset(), kept.end() - kept.start());
}

bool SessionFile::LoadSpec() {
  const std::string_view all(&memory_[sizeof(SessionHeader)], header().spec_bytes);
  std::string others;
  for (std::string_view rest = all; !rest.empty();) {
    const char* const start = rest.data();
    const std::optional<EncodedField> field = TakeField(rest);
    if (!field) return false;
    if (field->number == stored::Spec::kEncodedArgvFieldNumber) {
      encoded_argv_ = field->bytes;
    } else if (field->number == stored::Spec::kArgvFieldNumber) {
      AppendField(wire::Session::kArgvFieldNumber, field->bytes, converted_argv_);
    } else {
      others.append(start, rest.data());
    }
  }
  if (!converted_argv_.empty()) encoded_argv_ = converted_argv_;
  return spec_.ParseFromString(others);
}

}  // namespace ptyd
