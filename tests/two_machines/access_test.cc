// Watchers' certificates, and those that have expired or are for another host.
#include <openssl/pem.h>

#include <filesystem>

#include "core/rpc.h"
#include "core/tls.h"
#include "punctuate/v1/learner.grpc.pb.h"
#include "tests/two_machines/lab_keys.h"

namespace punctuate {
namespace {

using testing::HasSubstr;

class AccessTest : public LabKeysTest {
 protected:
  void SetUp() override { MakeKeys({"lab", "--machine", "colony", "--watcher", "student"}); }

  // Signs the colony's certificate again, to end so many seconds from now.
  void EndColonysCertificateIn(long seconds) const {
    const std::string path = folder.Path("lab/colony/cert.pem");
    const Certificate certificate = ParseCertificate(ReadFile(path));
    X509_gmtime_adj(X509_getm_notAfter(certificate.get()), seconds);
    X509_sign(certificate.get(), ParsePrivateKey(ReadFile(folder.Path("lab/ca-key.pem"))).get(),
              EVP_sha256());
    const std::unique_ptr<BIO, FreeWith<BIO_free>> file(BIO_new_file(path.c_str(), "w"));
    PEM_write_bio_X509(file.get(), certificate.get());
  }

  std::string Failure(const Command& command) const {
    const Finished run = Run(command);
    EXPECT_NE(run.status, 0);
    return run.err;
  }

  // A robot in real time keeps the learner waiting.
  std::string StartRun() {
    executor.emplace(Executor(serve_flags + Command{"--set", "simulated.speed=1"}), folder.Path());
    learner.emplace(Learner(serve_flags + Command{"--robot", AddressOf(*executor)}), folder.Path());
    return AddressOf(*learner);
  }

  const Command as_watcher = {"--tls", "lab/student"};
  std::optional<Process> executor;
  std::optional<Process> learner;
};

TEST_F(AccessTest, AWatcherReadsButDoesNotControl) {
  const std::string address = StartRun();
  for (const char* verb : {"pause", "continue", "stop"}) {
    EXPECT_THAT(Failure(Punctuate({verb, address}) + as_watcher),
                HasSubstr("can read, but not control"));
  }
  EXPECT_THAT(Failure(Evaluate(AddressOf(*executor)) + as_watcher),
              HasSubstr("can read, but not control"));
  const Finished check = Run(Punctuate({"check", AddressOf(*executor)}) + as_watcher);
  EXPECT_THAT(check.out, testing::ContainsRegex("not run lease .*can read, but not control"));
  const Finished status = Run(Punctuate({"status", address, "--json"}) + as_watcher);
  EXPECT_THAT(status.out, testing::ContainsRegex("SEARCHING|ON_ROBOT")) << status.err;
  ExpectBadInput(Executor(Command{"--listen", "0"} + as_watcher), "cannot serve");
}

TEST_F(AccessTest, AServerThatKnowsNothingOfWatchersRefusesThem) {
  std::filesystem::remove(folder.Path("lab/watchers.pem"));
  Process server(Executor(serve_flags), folder.Path());
  EXPECT_THAT(Failure(Evaluate(AddressOf(server)) + as_watcher),
              HasSubstr("does not admit a watcher's certificate"));
}

TEST_F(AccessTest, WatchersAndMessagesPastTheirLimitsAreRefused) {
  const std::string address = StartRun();
  v1::Learner::Stub stub(Must(OpenChannel({address, folder.Path("lab/student")})));
  v1::PageRequest huge;
  huge.set_page_token(std::string(64 << 20, 'x'));
  grpc::ClientContext call;
  v1::TrialPage page;
  EXPECT_EQ(stub.ListTrials(&call, huge, &page).error_code(), grpc::StatusCode::RESOURCE_EXHAUSTED);

  std::vector<grpc::ClientContext> calls(Watchers::kMost);
  std::vector<std::unique_ptr<grpc::ClientReader<v1::RunStatus>>> streams;
  for (grpc::ClientContext& each : calls) {
    v1::RunStatus status;
    ASSERT_TRUE(streams.emplace_back(stub.Watch(&each, {}))->Read(&status));
  }
  EXPECT_THAT(Failure(Punctuate({"watch", address}) + as_watcher),
              HasSubstr("already has 100 watchers"));
  EXPECT_EQ(Run(Punctuate({"stop", address, "--tls", "lab"})).status, 0);
  EXPECT_EQ(learner->Wait(), 0);
}

TEST_F(AccessTest, AnExpiredCertificateIsNamedAtBothEndsAndRenewed) {
  const Command serve = Executor({"--listen", "0", "--tls", "lab/colony"});
  EndColonysCertificateIn(24 * 3600);
  Process(serve, folder.Path()).AwaitLog("cert.pem expires on");
  EndColonysCertificateIn(-60);
  EXPECT_THAT(Failure(serve), testing::ContainsRegex("cert.pem expired on 2.*--renew"));
  {
    // As a server that was started before its certificate expired.
    grpc::SslServerCredentialsOptions options;
    options.pem_key_cert_pairs.push_back({ReadFile(folder.Path("lab/colony/key.pem")),
                                          ReadFile(folder.Path("lab/colony/cert.pem"))});
    v1::Learner::Service service;
    int port = 0;
    const auto server =
        grpc::ServerBuilder()
            .AddListeningPort("127.0.0.1:0", grpc::SslServerCredentials(options), &port)
            .RegisterService(&service)
            .BuildAndStart();
    EXPECT_THAT(Failure(Punctuate({"status", std::to_string(port), "--tls", "lab"})),
                testing::ContainsRegex("its certificate expired on 2.*--renew"));
  }
  // A machine that has not been given its new files yet goes on working.
  std::filesystem::copy(folder.Path("lab"), folder.Path("before"));
  MakeKeys({"lab", "--renew"});
  Process server(serve, folder.Path());
  EXPECT_EQ(Run(Evaluate(AddressOf(server)) + Command{"--tls", "before"}).status, 0);
}

TEST_F(AccessTest, ACertificateForAnotherHostOrLabIsNamed) {
  const Command serve = Executor({"--listen", "127.0.0.2:0", "--tls", "lab/colony"});
  MakeKeys({"other"});
  executor.emplace(serve, folder.Path());
  const auto status = [&](const std::string& keys) {
    return Failure(Punctuate({"status", AddressOf(*executor), "--tls", keys}));
  };
  EXPECT_THAT(status("lab"),
              HasSubstr("is for colony, localhost, 127.0.0.1, ::1, and not for 127.0.0.2"));
  EXPECT_THAT(status("lab"), HasSubstr("--machine colony,127.0.0.2"));
  EXPECT_THAT(status("other"), HasSubstr("its certificate is from another lab"));
  MakeKeys({"lab", "--renew", "--machine", "colony,127.0.0.2"});
  executor.emplace(serve, folder.Path());
  EXPECT_EQ(Run(Evaluate(AddressOf(*executor)) + Command{"--tls", "lab"}).status, 0);
}

}  // namespace
}  // namespace punctuate
