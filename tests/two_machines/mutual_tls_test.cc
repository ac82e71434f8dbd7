#include <grpcpp/generic/generic_stub.h>

#include <filesystem>
#include <future>

#include "core/rpc.h"
#include "tests/camera_service/rig.h"
#include "tests/two_machines/lab_keys.h"

namespace punctuate {
namespace {

class MutualTlsTest : public LabKeysTest {
 protected:
  void SetUp() override {
    MakeKeys({"lab"});
    MakeKeys({"lab", "--machine", "later"});
    MakeKeys({"other"});
    // It trusts this lab's servers, so that the refusal must be the server's.
    std::filesystem::copy(folder.Path("lab/ca.pem"), folder.Path("other/ca.pem"),
                          std::filesystem::copy_options::overwrite_existing);
  }

  // Calls the health service, with the certificate in `keys` if that is not empty.
  bool Admits(const std::string& address, const std::string& keys) const {
    grpc::SslCredentialsOptions options{.pem_root_certs = ReadFile(folder.Path("lab/ca.pem"))};
    if (!keys.empty()) {
      options.pem_private_key = ReadFile(folder.Path(keys + "/key.pem"));
      options.pem_cert_chain = ReadFile(folder.Path(keys + "/cert.pem"));
    }
    grpc::ChannelArguments arguments;
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    grpc::GenericStub stub(
        grpc::CreateCustomChannel(address, grpc::SslCredentials(options), arguments));
    grpc::ClientContext context;
    const grpc::Slice empty;
    const grpc::ByteBuffer request(&empty, 1);
    grpc::ByteBuffer reply;
    std::promise<bool> answered;
    stub.UnaryCall(&context, "/grpc.health.v1.Health/Check", {}, &request, &reply,
                   [&](const grpc::Status& status) { answered.set_value(status.ok()); });
    return answered.get_future().get();
  }

  // `client` is one of our own commands for that server, without --tls.
  void ExpectLabAlone(const std::string& address, const Command& client) const {
    EXPECT_TRUE(Admits(address, "lab/later"));
    EXPECT_FALSE(Admits(address, ""));
    EXPECT_FALSE(Admits(address, "other"));
    for (const Command& outsider : {client, client + Command{"--tls", "other"}}) {
      const Finished refused = Run(outsider);
      EXPECT_NE(refused.status, 0);
      EXPECT_THAT(refused.err, testing::HasSubstr(address));
    }
    const Finished member = Run(client + Command{"--tls", "lab/later"});
    EXPECT_EQ(member.status, 0) << member.err;
  }
};

TEST_F(MutualTlsTest, TheExecutorAdmitsItsLabAlone) {
  Process executor(Executor(serve_flags), folder.Path());
  const std::string address = AddressOf(executor);
  ExpectLabAlone(address, Evaluate(address));
}

TEST_F(MutualTlsTest, TheLearnerAdmitsItsLabAlone) {
  // A robot in real time keeps the learner waiting.
  Process executor(Executor(serve_flags + Command{"--set", "simulated.speed=1"}), folder.Path());
  Process learner(Learner(serve_flags + Command{"--robot", AddressOf(executor)}), folder.Path());
  const std::string address = AddressOf(learner);
  ExpectLabAlone(address, Punctuate({"status", address}));
  EXPECT_EQ(Run(Punctuate({"stop", address, "--tls", "lab/later"})).status, 0);
  EXPECT_EQ(learner.Wait(), 0) << learner.err();
}

TEST_F(MutualTlsTest, TheCameraAdmitsItsLabAlone) {
  camera::RenderedRig rig;
  // Two frames a minute keep the service up.
  rig.Record(
      "slow.avi", 6, [&](int) { return rig.renderer.Render(camera::kRobotPose, camera::kBoxPose); },
      1 / 30.0);
  Process server(camera::CameraCommand({"serve", rig.folder.Path("camera.yaml"), "--source",
                                        rig.folder.Path("slow.avi")}) +
                     serve_flags,
                 folder.Path());
  const std::string address = AddressOf(server);
  ExpectLabAlone(address, camera::CameraCommand({"snapshot", address}));
}

TEST_F(MutualTlsTest, AnEmulatedEpisodeIsScoredThroughBothLinks) {
  if (!std::filesystem::exists(ProgramPath("punctuate-colony")))
    GTEST_SKIP() << "no colony is built";
  Process colony(
      {ProgramPath("punctuate-colony"), "--set", "real_time=false", "--set", "frame_rate=10"},
      folder.Path());
  colony.AwaitLog("ready");
  Process camera(camera::CameraCommand({"serve", "colony/camera.yaml"}) + serve_flags,
                 folder.Path());
  Process executor({ProgramPath("punctuate-executor"), "colony/rig.yaml", "--listen", "0", "--tls",
                    "lab/later", "--set", "arduino.camera=" + AddressOf(camera)},
                   folder.Path());
  const Finished run = Run(Evaluate(AddressOf(executor)) +
                           Command{"--set", "box_push.episode_time=2s", "--tls", "lab"});
  EXPECT_EQ(run.status, 0) << run.err;
  EXPECT_THAT(run.out, testing::HasSubstr("emulated"));
}

TEST_F(MutualTlsTest, NoServiceListensBeyondLoopbackWithoutIt) {
  const camera::RenderedRig rig;
  const Command open = {"--listen", "0.0.0.0:0"};
  const Command camera =
      camera::CameraCommand({"serve", rig.folder.Path("camera.yaml"), "--source", "none"});
  for (const Command& server : {Executor(open), Learner(open), camera + open}) {
    ExpectBadInput(server, "`punctuate keys DIR`");
  }
}

TEST_F(MutualTlsTest, AFolderThatCannotWorkIsNamedBeforeAnyConnection) {
  const Command server = Executor({"--listen", "0", "--tls", "lab/later"});
  const Command client = Punctuate({"status", "127.0.0.1:0", "--tls", "lab/later"});
  const auto expect_both = [&](const std::string& cause) {
    for (const Command& command : {server, client}) ExpectBadInput(command, cause);
  };
  folder.Write("lab/later/key.pem", ReadFile(folder.Path("lab/key.pem")));
  expect_both("key.pem is not the key of cert.pem");
  folder.Write("lab/later/cert.pem", "junk");
  expect_both("cert.pem is not a certificate");
  std::filesystem::remove(folder.Path("lab/later/ca.pem"));
  expect_both("cannot read ca.pem");
}

}  // namespace
}  // namespace punctuate
