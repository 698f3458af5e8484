#pragma once

#include <sys/types.h>

#include <string>

namespace ptyd::test {

std::string Contents(const std::string& path);
bool Exists(const std::string& path);
// Makes missing directories too. All that is new belongs to `user`.
void PutFile(const std::string& path, const std::string& content, const std::string& user = "root",
             mode_t mode = 0644);

// A new directory of `user`'s that others may enter, removed with all that is in it.
class TempDir {
 public:
  explicit TempDir(const std::string& user = "alice", const std::string& parent = "/tmp");
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  const std::string& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ + "/" + name; }

 private:
  std::string path_;
};

// Replaces or adds a file, and puts back what was there.
class ScopedFile {
 public:
  ScopedFile(std::string path, const std::string& content, const std::string& user = "root");
  ScopedFile(const ScopedFile&) = delete;
  ScopedFile& operator=(const ScopedFile&) = delete;
  ~ScopedFile();

 private:
  std::string path_;
  std::string saved_path_;
};

}  // namespace ptyd::test
