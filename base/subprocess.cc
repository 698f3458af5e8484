#include "base/subprocess.h"

#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>

namespace ptyd {
namespace {

// What posix_spawn does in the child before the exec.
struct SpawnSteps {
  SpawnSteps() {
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    // The mask of new attributes is empty, so this unblocks every signal.
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  }
  SpawnSteps(const SpawnSteps&) = delete;
  SpawnSteps& operator=(const SpawnSteps&) = delete;
  ~SpawnSteps() {
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
  }

  void SetStream(int stream, int source) {
    if (source == SubprocessOptions::kDevNull) {
      posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
    } else if (source != SubprocessOptions::kSameAsParent) {
      posix_spawn_file_actions_adddup2(&actions, source, stream);
    }
  }

  void Isolate() {
    // sigfillset leaves out the C library's own two, which posix_spawn would then leave ignored.
    sigset_t every_signal;
    std::memset(&every_signal, 0xff, sizeof(every_signal));
    posix_spawnattr_setsigdefault(&attributes, &every_signal);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSID);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    posix_spawn_file_actions_addchdir_np(&actions, "/");
  }

  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
};

}  // namespace

Subprocess StartSubprocess(SubprocessOptions options) {
  SpawnSteps steps;
  steps.SetStream(STDIN_FILENO, options.input);
  steps.SetStream(STDOUT_FILENO, options.output);
  steps.SetStream(STDERR_FILENO, options.errors);
  if (options.isolated) steps.Isolate();

  std::vector<char*> argv(options.argv.size() + 1);
  for (size_t i = 0; i < options.argv.size(); ++i) argv[i] = options.argv[i].data();
  std::array<char*, 1> no_environment{};
  Subprocess child;
  child.error = posix_spawnp(&child.pid, argv[0], &steps.actions, &steps.attributes, argv.data(),
                             options.isolated ? no_environment.data() : environ);
  return child;
}

}  // namespace ptyd
