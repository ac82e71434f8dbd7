#pragma once

#include <sys/types.h>

#include <string>
#include <utility>
#include <vector>

namespace punctuate {

// Runs the rig's help_command, without waiting for it.
class Notifier {
 public:
  explicit Notifier(std::string command) : command_(std::move(command)) {}

  // A failure is only logged, since the learner has been told too.
  void Notify(const std::string& reason);
  // Collects commands that have ended, and logs any that failed.
  void Poll();

 private:
  std::string command_;
  std::vector<pid_t> running_;
};

}  // namespace punctuate
