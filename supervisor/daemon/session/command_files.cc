#include "supervisor/daemon/session/command_files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>

#include "base/io.h"
#include "supervisor/daemon/storage/encoded_fields.h"
#include "supervisor/daemon/storage/session_file.h"

namespace ptyd {
namespace {

absl::StatusOr<UniqueFd> SealedMemfd(std::string_view content) {
  UniqueFd fd(memfd_create("ptyd-launch", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (!fd) return ErrnoError(errno, "memfd_create");
  PTYD_RETURN_IF_ERROR(WriteAll(fd.get(), content));
  constexpr int kAllSeals = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE | F_SEAL_SEAL;
  if (fcntl(fd.get(), F_ADD_SEALS, kAllSeals) < 0 || lseek(fd.get(), 0, SEEK_SET) < 0) {
    return ErrnoError(errno, "cannot seal the launch record");
  }
  return fd;
}

}  // namespace

absl::StatusOr<CommandFiles> CommandFiles::Make(const wire::Spawn& spawn, std::string_view record) {
  CommandFiles files{.launch_record_bytes = record.size()};
  PTYD_ASSIGN_OR_RETURN(files.session, SessionFile::Begin(EncodeArgv(spawn.argv())));
  PTYD_ASSIGN_OR_RETURN(files.launch_record, SealedMemfd(record));
  return files;
}

}  // namespace ptyd
