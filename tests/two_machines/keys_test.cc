#include <filesystem>
#include <map>

#include "tests/two_machines/lab_keys.h"

namespace punctuate {
namespace {

class KeysTest : public LabKeysTest {
 protected:
  std::map<std::string, std::string> Files() const {
    std::map<std::string, std::string> files;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder.Path())) {
      files[entry.path().lexically_relative(folder.Path())] =
          entry.is_directory() ? "" : ReadFile(entry.path());
    }
    return files;
  }
};

TEST_F(KeysTest, EveryFileIsPrivateAndAnotherMachineGetsNoAuthorityKey) {
  ASSERT_EQ(Run(Command{"sh", "-c", R"(umask 0; exec "$@")", "sh"} +
                Punctuate({"keys", "lab", "--machine", "Colony, 10.1.2.3"}))
                .status,
            0);
  std::vector<std::string> names;
  for (const auto& [name, text] : Files()) {
    names.push_back(name);
    const auto mode = static_cast<int>(std::filesystem::status(folder.Path(name)).permissions());
    EXPECT_EQ(mode, text.empty() ? 0700 : 0600) << name;
  }
  EXPECT_THAT(names, testing::ElementsAre("lab", "lab/ca-key.pem", "lab/ca.pem", "lab/cert.pem",
                                          "lab/colony", "lab/colony/ca.pem", "lab/colony/cert.pem",
                                          "lab/colony/key.pem", "lab/colony/watchers.pem",
                                          "lab/key.pem", "lab/watchers.pem"));
  EXPECT_NE(Files()["lab/key.pem"], Files()["lab/colony/key.pem"]);
}

TEST_F(KeysTest, NothingIsOverwrittenAndAFailureLeavesNothing) {
  MakeKeys({"lab", "--machine", "colony"});
  const auto before = Files();
  ExpectBadInput(Punctuate({"keys", "lab"}), "never overwritten");
  ExpectBadInput(Punctuate({"keys", "lab", "--machine", "a", "--machine", "colony"}),
                 "exists already");
  ExpectBadInput(Punctuate({"keys", "lab/colony"}), "exists already");
  ExpectBadInput(Punctuate({"keys", "new", "--machine", "a", "--machine", "A"}), "given twice");
  for (const char* host : {"../up", "colony:7421", "10.0.0.256", "a,,b", "a,URI:b", ""}) {
    ExpectBadInput(Punctuate({"keys", "new", "--machine", host}), "is not a host name");
  }
  ExpectBadInput(Punctuate({"keys", "lab", "--watcher", "../up"}), "is not a host name");
  ExpectBadInput(Punctuate({"keys", "lab", "--renew", "--machine", "absent"}),
                 "there is no lab/absent");
  ExpectBadInput(Punctuate({"keys", "lab", "--renew", "--watcher", "colony"}), "is for a machine");
  ExpectBadInput(Punctuate({"keys", "lab/colony", "--renew"}), "ca-key.pem");
  EXPECT_EQ(Files(), before);
}

TEST_F(KeysTest, RenewingChangesEveryCertificateAndNoKey) {
  MakeKeys({"lab", "--machine", "colony", "--watcher", "student"});
  auto before = Files();
  MakeKeys({"lab", "--renew", "--watcher", "student"});
  ASSERT_EQ(Files().size(), before.size());
  for (const auto& [name, text] : Files()) {
    EXPECT_EQ(text == before[name], text.empty() || name.ends_with("key.pem")) << name;
  }
}

TEST_F(KeysTest, RenewingLengthensNoAccessUnasked) {
  MakeKeys({"lab", "--watcher", "visitor", "--days", "2"});
  const std::string before = Files()["lab/visitor/cert.pem"];
  EXPECT_THAT(Run(Punctuate({"keys", "lab", "--renew"})).out, testing::HasSubstr("lasts 2 days"));
  EXPECT_EQ(Files()["lab/visitor/cert.pem"], before);
  EXPECT_THAT(Run(Punctuate({"keys", "lab", "--renew", "--watcher", "visitor", "--days", "9"})).out,
              testing::HasSubstr("only read; it lasts 9 days"));
}

TEST_F(KeysTest, AnotherLabsCertificateIsNotRenewedIntoThisOne) {
  MakeKeys({"lab"});
  MakeKeys({"lab/guest"});
  ExpectBadInput(Punctuate({"keys", "lab", "--renew"}),
                 "lab/guest: cert.pem is not a certificate of this lab");
}

}  // namespace
}  // namespace punctuate
