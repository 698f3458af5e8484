#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace ptyd::test {

// The guest has root, alice and bob (both in the group ptyd), and carol (outside it).
struct Account {
  std::string name;
  uid_t uid = 0;
  gid_t gid = 0;
  std::vector<gid_t> groups;
  std::string home;
};
Account LookUp(const std::string& user);

// Gives the calling thread, and no other, the ids and groups of `account`. With `for_good` there is
// no way back. It is safe between fork and exec.
[[nodiscard]] bool Become(const Account& account, bool for_good);

// While it lives this thread is `user`, as are the threads that it starts and the connections that
// it makes. Afterwards it is who it was before.
class ActAs {
 public:
  explicit ActAs(const std::string& user);
  ActAs(const ActAs&) = delete;
  ActAs& operator=(const ActAs&) = delete;
  ~ActAs();

 private:
  Account before_;
};

}  // namespace ptyd::test
