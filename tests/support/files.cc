#include "tests/support/files.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <filesystem>

#include "base/io.h"
#include "base/random.h"
#include "tests/support/check.h"
#include "tests/support/users.h"

namespace ptyd::test {

namespace fs = std::filesystem;

std::string Contents(const std::string& path) { return Must(ReadFile(path, size_t{1} << 30)); }

bool Exists(const std::string& path) {
  struct stat ignored {};
  return lstat(path.c_str(), &ignored) == 0;
}

void PutFile(const std::string& path, const std::string& content, const std::string& user,
             mode_t mode) {
  const ActAs owner(user);
  fs::create_directories(fs::path(path).parent_path());
  const UniqueFd file = Must(OpenFile(path, O_WRONLY | O_CREAT | O_TRUNC, mode));
  fchmod(file.get(), mode);
  Must(WriteAll(file.get(), content));
}

TempDir::TempDir(const std::string& user, const std::string& parent)
    : path_(parent + "/test-" + RandomHex(8)) {
  const ActAs root("root");
  const Account owner = LookUp(user);
  if (mkdir(path_.c_str(), 0755) < 0 || chown(path_.c_str(), owner.uid, owner.gid) < 0) {
    Must(ErrnoError(errno, path_));
  }
}

TempDir::~TempDir() {
  const ActAs root("root");
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

ScopedFile::ScopedFile(std::string path, const std::string& content, const std::string& user)
    : path_(std::move(path)), saved_path_(path_ + ".saved-" + RandomHex(8)) {
  const ActAs root("root");
  if (Exists(path_)) fs::rename(path_, saved_path_);
  PutFile(path_, content, user);
}

ScopedFile::~ScopedFile() {
  const ActAs root("root");
  std::error_code ignored;
  fs::remove_all(path_, ignored);
  fs::rename(saved_path_, path_, ignored);
}

}  // namespace ptyd::test
