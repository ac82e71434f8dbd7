#include "executor/robots/shared/notifier.h"

#include <spawn.h>
#include <spdlog/spdlog.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

namespace punctuate {

void Notifier::Notify(const std::string& reason) {
  if (command_.empty()) return;
  // The reason and the command are arguments of this fixed script, so neither is spliced into it.
  const char* const arguments[] = {
      "sh",
      "-c",
      R"(printf '%s\n' "$1" | PUNCTUATE_REASON="$1" timeout --kill-after=5 60 sh -c "$2")",
      "sh",
      reason.c_str(),
      command_.c_str(),
      nullptr};
  // The command must inherit neither the serial port nor this program's handling of signals.
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  pid_t child = 0;
  const int error = posix_spawn(&child, "/bin/sh", &files, &attributes,
                                const_cast<char* const*>(arguments), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error == 0) {
    running_.push_back(child);
  } else {
    spdlog::warn("Cannot run the help_command: {}", std::strerror(error));
  }
}

void Notifier::Poll() {
  std::erase_if(running_, [](pid_t child) {
    int status = 0;
    if (waitpid(child, &status, WNOHANG) == 0) return false;
    if (status != 0) spdlog::warn("The help_command failed with status {}", WEXITSTATUS(status));
    return true;
  });
}

}  // namespace punctuate
