// A workstation and a colony's computer, as two network namespaces joined by a virtual cable.
#include <absl/strings/match.h>
#include <yaml-cpp/yaml.h>

#include "tests/two_machines/lab_keys.h"

namespace punctuate {
namespace {

// A network namespace, held open by a process. Inside a user namespace, it needs no privilege.
class Machine {
 public:
  explicit Machine(const Command& unshare)
      : holder_(unshare + Command{"--net", "sh", "-c", "echo up >&2; exec sleep 600"}, "/") {
    holder_.AwaitLog("up");
  }

  Command Inside(const Command& command) const {
    return Command{"nsenter", "--target", Id(), "--user", "--net", "--preserve-credentials"} +
           command;
  }
  std::string Id() const { return absl::StrCat(holder_.pid()); }

 private:
  Process holder_;
};

class NamespacesTest : public LabKeysTest {
 protected:
  void SetUp() override {
    const Command unshare = {"unshare", "--user", "--map-root-user"};
    const Finished probe =
        Run(unshare + Command{"--net"} + Shell("ip link add one type veth peer name two"));
    if (probe.status != 0) GTEST_SKIP() << "cannot make network namespaces here: " << probe.err;
    workstation.emplace(unshare);
    colony.emplace(workstation->Inside({"unshare"}));
    const auto connect = [&](const Machine& machine, const std::string& first,
                             const std::string& address) {
      const Finished done = Run(machine.Inside(
          Shell(absl::StrCat(first, "; ip address add ", address,
                             "/24 dev cable; ip link set cable up; ip link set lo up"))));
      ASSERT_EQ(done.status, 0) << done.err;
    };
    connect(*workstation, "ip link add cable type veth peer name cable netns " + colony->Id(),
            "10.77.0.1");
    connect(*colony, "true", "10.77.0.2");
    // The workstation's own address is found without a flag.
    ASSERT_EQ(Run(workstation->Inside(Punctuate({"keys", "lab", "--machine", "colony,10.77.0.2"})))
                  .status,
              0);
  }

  // A user's PATH may lack the folders that hold `ip`.
  static Command Shell(const std::string& script) {
    return {"sh", "-ec", "PATH=$PATH:/usr/sbin:/sbin; " + script};
  }

  // The colony's computer, with this folder of keys.
  Command ColonyExecutor(const std::string& keys, const Command& flags = {}) const {
    return colony->Inside(Executor(Command{"--listen", "0.0.0.0:7421", "--tls", keys} + flags));
  }
  static Command ShortRun(const Command& flags) {
    return Learner(Command{"--budget", "40m", "--set", "generations=10", "--json"} + flags);
  }

  const Command across = {"--robot",        "10.77.0.2:7421", "--listen",
                          "10.77.0.1:7420", "--tls",          "lab"};
  std::optional<Machine> workstation;
  std::optional<Machine> colony;
};

TEST_F(NamespacesTest, ARunAcrossTwoMachinesEqualsTheRunInOneProcess) {
  Process executor(ColonyExecutor("lab/colony"), folder.Path());
  executor.AwaitLog("listening");
  const Finished remote = Run(workstation->Inside(ShortRun(across)));
  const Finished local = Run(workstation->Inside(ShortRun({})));
  ASSERT_EQ(remote.status, 0) << remote.err;
  ASSERT_EQ(local.status, 0) << local.err;
  EXPECT_GT(YAML::Load(remote.out)["robot_trials"].as<int>(), 0);
  for (const char* key : {"champion", "estimated_fitness", "robot_trials", "robot_minutes"}) {
    EXPECT_EQ(YAML::Load(remote.out)[key].Scalar(), YAML::Load(local.out)[key].Scalar()) << key;
  }
}

TEST_F(NamespacesTest, GrpcurlWatchesFromTheOtherMachine) {
  if (Run({"grpcurl", "-version"}).status != 0) GTEST_SKIP() << "grpcurl is not installed";
  const auto grpcurl = [&](const Command& arguments) {
    return colony->Inside(
        Command{"env", "no_proxy=*", "NO_PROXY=*", "grpcurl", "-cacert", "lab/colony/ca.pem"} +
        arguments);
  };
  const Command member = {"-cert", "lab/colony/cert.pem", "-key", "lab/colony/key.pem",
                          "10.77.0.1:7420"};
  Process executor(ColonyExecutor("lab/colony", {"--set", "simulated.speed=1"}), folder.Path());
  executor.AwaitLog("listening");
  Process learner(workstation->Inside(ShortRun(across)), folder.Path());
  learner.AwaitLog("listening");

  Process watcher(grpcurl(member + Command{"punctuate.v1.Learner/Watch"}), folder.Path());
  ASSERT_TRUE(Eventually(
      [&] { return absl::StrContains(watcher.out(), "ON_ROBOT") || !watcher.Running(); }));
  EXPECT_THAT(watcher.out(), testing::HasSubstr("10.77.0.2:7421")) << watcher.err();
  EXPECT_NE(
      Run(grpcurl({"-connect-timeout", "1", "10.77.0.1:7420", "punctuate.v1.Learner/Stop"})).status,
      0);
  EXPECT_TRUE(learner.Running());
  EXPECT_EQ(Run(grpcurl(member + Command{"punctuate.v1.Learner/Stop"})).status, 0);
  EXPECT_EQ(watcher.Wait(), 0) << watcher.err();
  EXPECT_THAT(watcher.out(), testing::HasSubstr("STOPPED"));
}

TEST_F(NamespacesTest, AServerWithAnotherMachinesCertificateIsNotTrusted) {
  Process executor(ColonyExecutor("lab"), folder.Path());
  executor.AwaitLog("listening");
  EXPECT_THAT(Run(workstation->Inside(ShortRun(across))).err,
              testing::HasSubstr("and not for 10.77.0.2"));
}

}  // namespace
}  // namespace punctuate
