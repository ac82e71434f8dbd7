#pragma once

#include "tests/support/matchers.h"
#include "tests/support/process.h"

namespace punctuate {

class LabKeysTest : public testing::Test {
 protected:
  static Command Punctuate(const Command& arguments) {
    return Command{ProgramPath("punctuate")} + arguments;
  }
  static Command Executor(const Command& flags) {
    return Command{ProgramPath("punctuate-executor"), SourcePath("examples/rigs/simulated.yaml")} +
           flags;
  }
  static Command Learner(const Command& flags) {
    return Punctuate({"learn", SourcePath("examples/box_push.yaml"), "--threads", "1"}) + flags;
  }

  Finished Run(const Command& command) const { return RunToEnd(command, folder.Path()); }
  void MakeKeys(const Command& arguments) const {
    const Finished made = Run(Punctuate({"keys"}) + arguments);
    ASSERT_EQ(made.status, 0) << made.err;
  }
  void ExpectBadInput(const Command& command, const std::string& cause) const {
    const Finished run = Run(command);
    EXPECT_EQ(run.status, 2);
    EXPECT_THAT(run.err, testing::HasSubstr(cause));
  }

  static Command Evaluate(const std::string& executor) {
    return Punctuate({"evaluate", SourcePath("examples/box_push.yaml"), "--controller",
                      std::string(64, '0'), "--on", "robot", "--episodes", "1", "--robot",
                      executor});
  }
  static std::string AddressOf(Process& server) {
    return server.AwaitLog("listening on ([0-9.:]+)");
  }

  const Command serve_flags = {"--listen", "127.0.0.1:0", "--tls", "lab"};
  Scratch folder;
};

}  // namespace punctuate
